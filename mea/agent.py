"""The Agent: a model, its data, and all that it takes to answer questions about them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np
from pydantic import ValidationError

from mea.agents.pipeline import ExplanationPipeline
from mea.agents.testing import MOST_TESTS
from mea.audit import Audit, run_audit
from mea.backbones import choose_backbone
from mea.backbones.protocol import Backbone
from mea.conversation import Conversation
from mea.errors import MeaError, unknown
from mea.inputs.source import open_dataset
from mea.io.pictures import Source
from mea.limits import Limits
from mea.models.adapters import Output
from mea.models.classes import ClassNames
from mea.operations.answering import answer
from mea.parser.state import State
from mea.parser.understanding import Parser
from mea.progress import Progress
from mea.request import Direction, Request, RowId, Value
from mea.results import Answer, Strategy
from mea.story import Design


class Agent:
    """Answers questions about `model`, having checked each claim against it.

    The model is tried on the data at once, and `MeaError` says what is wrong if the two do not fit.
    Neither is ever changed. Every argument is also a key of `mea.toml`.

    Args:
        model: A classifier or a regressor of tables, texts or images: a fitted estimator, a
            network, a hub name or a function. docs/models.md#models lists the kinds.
        data: The rows to ask about: a frame, an array, a file or a folder of images. See
            docs/models.md#data.
        target: The column of true labels or values, or an array of them. Questions about accuracy
            and mistakes need it.
        id_column: The column that "row 12" refers to. By default it is the frame's index.
        class_names: What the model's decisions are called, as `{label: name}` or as a list in the
            order of its outputs.
        outcome_names: What the true outcomes are called, such as "defaulted" where the decision is
            "declined". A dict is keyed by the target's labels or by the classes. By default they
            are `class_names`.
        favourable: The decision that a person wants, such as `"approved"`. Letters need it. For a
            regressor it is `"high"` or `"low"`.
        protected: Columns that are audited for fairness and never offered as a change. The model
            need not read them.
        about: A sentence or two on what the model is for and what a row is. It is shown on the
            chat's first screen, in an audit, and when someone asks about the model or the data.
        descriptions: What each column means, as `{column: meaning}`, with any units and codes.
            Answers use these words, and questions are read with their help.
        threshold: With two classes, the output from which the second is decided. A model in one of
            scikit-learn's threshold wrappers needs none.
        output: What the model returns, where that cannot be told: `"probability"`, `"logit"`,
            `"score"`, `"label"` or, for a regressor, `"value"`.
        output_name: Which output of a multi-label or multi-output model to explain, by its name or
            its position. See docs/regression.md#one-output-of-several.
        output_names: What all those outputs are called, if the model does not say.
        concepts: For a network, the concepts to probe it for: 0/1 columns of the data, or a table
            of them that is indexed by row id or by class.
        file_format: How to read a file that could be read in two ways, such as `{"encoding":
            "cp1250"}`. docs/models.md#data lists the keys.
        reference: Other data to compare with, for drift and overfitting. It is usually the training
            data, and is read as `data` is.
        challenger: Another model to compare with. It may be anything that `model` may be.
        features: A table model's columns in order, if it does not remember them. For an array,
            these are the names of all its columns.
        groups: Columns to mask together, such as near duplicates, as `{name: columns}`. Sets of
            one-hot columns are found without it.
        frozen: Columns that a counterfactual never changes.
        directions: The only way in which a counterfactual may move a number, as in `{"age":
            "increase"}`.
        ranges: The limits within which a counterfactual keeps a number, as in `{"hours": (20,
            60)}`. By default they are the data's range.
        allowed: The only categories to which a counterfactual may move a column, as in `{"savings":
            ["low", "high"]}`.
        reason_codes: How a reason is worded for customers, as in `{"debt": "Too much existing
            debt"}`. A column may instead have a dict, keyed by `"low"`, `"high"`, `"missing"` or a
            category.
        text_columns: For a text model, the column of texts, or two columns for pairs.
        tokenizer: For a torch module of texts, a tokenizer from transformers, or a function from a
            list of texts to a tensor or a dict of them.
        image_column: For an image model, the column of paths, PIL images or arrays.
        preprocess: For a torch module of images, a processor from transformers, or a function from
            one PIL image to a tensor. By default, channels come first and run from 0 to 1.
        inpainter: What paints over part of a picture: a function of a picture and a mask, or a
            diffusers model's name or folder, which needs the `inpaint` extra. By default the
            surrounding colours are continued.
        llm: The agents' language model: `"local"`, `"none"`, `"hf/<hub name>"`, a training run's
            folder, a LiteLLM name or a `Backbone`. docs/backbones.md says what a service is sent.
        llm_base_url: The address of your own server for `llm`.
        parser_base: A folder with the question parser's base model, for a machine with no
            connection. `mea download --to` makes one.
        improve: Whether a search improves the agents' claim. The claim is checked either way.
        strategy: Forces the kind of plan: `"tools"`, `"autonomous"` or `"hybrid"`. By default the
            Proposer chooses.
        critic: Whether a Critic reads the checked claim and advises the agents, who then try again.
        tests: How many candidate claims the Actor may test on the model before it makes its own,
            from 0 to 7. By default it is as many as the language model was trained with.
        limits: A `Limits`, which bounds the size of an input and the work done for an answer.
    """

    def __init__(
        self,
        model: Any,
        data: Any,
        *,
        target: Any = None,
        id_column: str | None = None,
        class_names: ClassNames | None = None,
        outcome_names: ClassNames | None = None,
        favourable: str | int | None = None,
        protected: Sequence[str] = (),
        about: str | None = None,
        descriptions: Mapping[str, str] | None = None,
        threshold: float | None = None,
        output: Output | None = None,
        output_name: str | int | None = None,
        output_names: Sequence[str] | None = None,
        concepts: Any = None,
        file_format: Mapping[str, str] | None = None,
        reference: Any = None,
        challenger: Any = None,
        # Tables
        features: Sequence[str] | None = None,
        groups: Mapping[str, Sequence[str]] | None = None,
        frozen: Sequence[str] = (),
        directions: Mapping[str, Direction] | None = None,
        ranges: Mapping[str, tuple[float, float]] | None = None,
        allowed: Mapping[str, Sequence[Value]] | None = None,
        reason_codes: Mapping[str, str | Mapping[str, str]] | None = None,
        # Texts
        text_columns: Sequence[str] | str | None = None,
        tokenizer: Any = None,
        # Images
        image_column: str | None = None,
        preprocess: Any = None,
        inpainter: Any = None,
        # The agents
        llm: str | os.PathLike[str] | Backbone = "local",
        llm_base_url: str | None = None,
        parser_base: str | os.PathLike[str] | None = None,
        improve: bool = True,
        strategy: Strategy | None = None,
        critic: bool = False,
        tests: int | None = None,
        limits: Limits | None = None,
    ) -> None:
        for name, value, choices in (("strategy", strategy, Strategy), ("output", output, Output)):
            if value not in (None, *get_args(choices)):
                raise unknown(name, value, get_args(choices))
        if tests not in (None, *range(MOST_TESTS + 1)):
            raise MeaError(f"tests is {tests!r}. Give a whole number from 0 to {MOST_TESTS}.")
        self.pipeline = ExplanationPipeline(
            choose_backbone(llm, llm_base_url), strategy, critic, improve, tests=tests
        )
        self.dataset = open_dataset(
            model,
            data,
            target=target,
            id_column=id_column,
            features=features,
            groups=groups,
            favourable=favourable,
            protected=protected,
            reference=reference,
            challenger=challenger,
            allowed=allowed,
            reason_codes=reason_codes,
            about=about,
            descriptions=descriptions,
            frozen=frozen,
            directions=directions,
            ranges=ranges,
            text_columns=text_columns,
            tokenizer=tokenizer,
            image_column=image_column,
            preprocess=preprocess,
            inpainter=inpainter,
            concepts=concepts,
            file_format=file_format,
            class_names=class_names,
            outcome_names=outcome_names,
            threshold=threshold,
            output=output,
            output_name=output_name,
            output_names=output_names,
            limits=limits or Limits(),
        )
        self.parser = Parser(self.dataset, self.pipeline.backbone, parser_base)
        self.source_options: list[str] | None = None
        """If a command made the agent, the options that name its model and data."""

    def ask(self, question: str | Request, image: Source | None = None) -> Answer:
        """Answer one question, with no memory of any other.

        A question that cannot be answered raises nothing, and sets `Answer.error`.

        Args:
            question: The question in English, or a `Request`, which is answered without being
                parsed.
            image: For an image model, a new picture to ask about: a path, bytes, a PIL image or an
                array.
        """
        return self.conversation().ask(question, image)

    def conversation(self) -> Conversation:
        """Start a `Conversation`, in which later questions may lean on earlier ones."""
        return Conversation(self.dataset, self.pipeline, self.parser)

    def understand(self, question: str) -> Request:
        """Return the `Request` that a question is read as, without answering it.

        Args:
            question: The question, in English.
        """
        return self.parser.understand(question, State(), Progress()).request

    def explain(self, kind: str, rows: Sequence[RowId] = (), **details: Any) -> Answer:
        """Answer a kind of question by its name, or raise `MeaError` if it cannot be answered.

        Args:
            kind: The operation, such as `"most_responsible"` or `"flip"`. docs/questions.md lists
                them.
            rows: The ids of the rows that it is about. With none, it is about those that `filters`
                select, or about them all.
            details: Other fields of `Request`, such as `against` or `filters`. A field that this
                kind does not take is refused.
        """
        return answer(self._request(kind, rows, details), self.dataset, self.pipeline, Progress())

    def narrate(
        self,
        row: RowId,
        *,
        features: int | None = None,
        design: Design = "critic-rule",
        rounds: int = 3,
        draft: str | None = None,
        reader: Literal["customer", "analyst"] | None = None,
        length: Literal["short", "long"] | None = None,
        readers: Sequence[str | Backbone] = (),
    ) -> Answer:
        """Tell the story of one row's prediction, refined until it is faithful.

        It raises `MeaError` if there can be none. See docs/narratives.md#stories.

        Args:
            row: The row's id.
            features: How many of the largest effects to tell. By default there are four.
            design: The feedback that the Narrator gets after a failed round: `"basic"`, `"critic"`,
                `"critic-rule"`, `"coherent"` or `"coherent-rule"`.
            rounds: The most rounds of checking and revising.
            draft: A story of your own to start from.
            reader: Whom it is for. `"customer"` says "you" and leaves out the model's figures, and
                `"analyst"` adds the size of each effect.
            length: `"short"` or `"long"`, in place of the usual length.
            readers: More language models, named as for `llm`, that vote on what the story says.
        """
        story: dict[str, Any] = {"design": design, "rounds": rounds, "draft": draft}
        story["readers"] = [backbone for name in readers if (backbone := choose_backbone(name))]
        story |= {} if features is None else {"features": features}
        request = self._request("narrative", [row], {"reader": reader, "length": length})
        return answer(request, self.dataset, self.pipeline, Progress(), story=story)

    def audit(self) -> Audit:
        """Run every check of the whole model that applies, and return an `Audit`."""
        return run_audit(self.dataset, self.pipeline, Progress())

    def _request(self, kind: str, rows: Any, details: Mapping[str, Any]) -> Request:
        for name in details.keys() - Request.model_fields.keys():
            raise unknown("argument", name, Request.model_fields)
        if details.keys() & {"operations", "row_ids"}:
            raise MeaError("Give the kind and the rows as the first two arguments.")
        ids = self.dataset.ids
        named = [ids.values[ids.position(row)] for row in np.atleast_1d(np.array(rows, object))]
        try:
            return Request(operations=[kind], row_ids=named, **details)
        except ValidationError as error:
            first = error.errors()[0]
            raise MeaError(f"{first['loc'][0]} is not valid. {first['msg']}.") from None
