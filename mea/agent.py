"""The Agent: a model, its data, and all that it takes to answer questions about them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args

import numpy as np
from pydantic import ValidationError

from mea.agents.pipeline import ExplanationPipeline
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

    The model is tried on the data at once, and `MeaError` says what is wrong if the two do not
    fit. Neither is ever changed. docs/models.md describes the arguments.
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
        limits: Limits | None = None,
    ) -> None:
        for name, value, choices in (("strategy", strategy, Strategy), ("output", output, Output)):
            if value not in (None, *get_args(choices)):
                raise unknown(name, value, get_args(choices))
        self.pipeline = ExplanationPipeline(
            choose_backbone(llm, llm_base_url), strategy, critic, improve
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
        """One question, with no memory. One that cannot be answered sets `Answer.error`."""
        return self.conversation().ask(question, image)

    def conversation(self) -> Conversation:
        """A series of questions in which later ones may lean on earlier ones."""
        return Conversation(self.dataset, self.pipeline, self.parser)

    def understand(self, question: str) -> Request:
        """How a question is read, without answering it."""
        return self.parser.understand(question, State(), Progress()).request

    def explain(self, kind: str, rows: Sequence[RowId] = (), **details: Any) -> Answer:
        """A kind of question by name. `details` are other fields of `Request`, such as `against`.

        Raises `MeaError` if it cannot be answered.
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
        """The story of one row's decision, refined until it is faithful. See docs/narratives.md.

        `readers` are language models, named as for `llm`, that vote on what the story says.
        """
        story: dict[str, Any] = {"design": design, "rounds": rounds, "draft": draft}
        story["readers"] = [backbone for name in readers if (backbone := choose_backbone(name))]
        story |= {} if features is None else {"features": features}
        request = self._request("narrative", [row], {"reader": reader, "length": length})
        return answer(request, self.dataset, self.pipeline, Progress(), story=story)

    def audit(self) -> Audit:
        """Every check of the whole model that applies, and its flags. See docs/audit.md."""
        return run_audit(self.dataset, self.pipeline, Progress())

    def _request(self, kind: str, rows: Any, details: Mapping[str, Any]) -> Request:
        for name in details.keys() - Request.model_fields.keys():
            raise unknown("argument", name, Request.model_fields)
        ids = self.dataset.ids
        named = [ids.values[ids.position(row)] for row in np.atleast_1d(np.array(rows, object))]
        try:
            return Request(operations=[kind], row_ids=named, **details)
        except ValidationError as error:
            first = error.errors()[0]
            raise MeaError(f"{first['loc'][0]} is not valid. {first['msg']}.") from None
