"""The Agent: a classifier, its data, and the team that answers questions about them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import pandas as pd
from pydantic import ValidationError

from mea.agents.answering import answer
from mea.agents.conversation import Conversation
from mea.agents.router import Router
from mea.agents.team import Team
from mea.backbones import choose_backbone
from mea.backbones.protocol import Backbone
from mea.errors import MeaError, unknown
from mea.limits import Limits
from mea.models.adapters import Output
from mea.models.classes import ClassNames
from mea.models.photos import Source
from mea.models.source import open_dataset
from mea.models.table import Direction
from mea.progress import Progress
from mea.request import Request, RowId
from mea.results import Answer, Strategy


class Agent:
    """Answers questions about `model`, having checked each claim against it.

    The model is tried on the data at once, and `MeaError` says what is wrong if the two do not
    fit. Neither is ever changed. docs/models.md describes the arguments.
    """

    def __init__(
        self,
        model: Any,
        data: pd.DataFrame | str | os.PathLike[str],
        *,
        target: str | None = None,
        id_column: str | None = None,
        class_names: ClassNames | None = None,
        descriptions: Mapping[str, str] | None = None,
        threshold: float | None = None,
        output: Output | None = None,
        concepts: Any = None,
        # Tables
        features: Sequence[str] | None = None,
        groups: Mapping[str, Sequence[str]] | None = None,
        frozen: Sequence[str] = (),
        directions: Mapping[str, Direction] | None = None,
        ranges: Mapping[str, tuple[float, float]] | None = None,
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
        improve: bool = True,
        strategy: Strategy | None = None,
        critic: bool = False,
        limits: Limits | None = None,
    ) -> None:
        for name, value, choices in (("strategy", strategy, Strategy), ("output", output, Output)):
            if value not in (None, *get_args(choices)):
                raise unknown(name, value, get_args(choices))
        self.team = Team(choose_backbone(llm, llm_base_url), strategy, critic, improve)
        self.dataset = open_dataset(
            model,
            data,
            target=target,
            id_column=id_column,
            features=features,
            groups=groups,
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
            class_names=class_names,
            threshold=threshold,
            output=output,
            limits=limits or Limits(),
        )
        self._router = Router(self.dataset)

    def ask(self, question: str, image: Source | None = None) -> Answer:
        """One question, with no memory. One that cannot be answered sets `Answer.error`."""
        return self.conversation().ask(question, image)

    def conversation(self) -> Conversation:
        """A series of questions in which later ones may lean on earlier ones."""
        return Conversation(self.dataset, self._router, self.team)

    def understand(self, question: str) -> Request:
        """How a question is read, without answering it."""
        return self._router.understand(question)

    def explain(self, kind: str, rows: Sequence[RowId] = (), **details: Any) -> Answer:
        """A kind of question by name. `details` are other fields of `Request`, such as `against`.

        Raises `MeaError` if it cannot be answered.
        """
        for name in details.keys() - Request.model_fields.keys():
            raise unknown("argument", name, Request.model_fields)
        ids = [rows] if isinstance(rows, str) or not hasattr(rows, "__iter__") else rows
        named = [self.dataset.ids.values[self.dataset.ids.position(row)] for row in ids]
        try:
            request = Request(operations=[kind], row_ids=named, **details)
        except ValidationError as error:
            first = error.errors()[0]
            raise MeaError(f"{first['loc'][0]} is not valid. {first['msg']}.") from None
        return answer(request, self.dataset, self.team, Progress())
