"""The Agent: a classifier, its data, and the team that answers questions about them."""

import os
from collections.abc import Mapping, Sequence
from typing import Any, get_args

import pandas as pd

from mea.agents.conversation import Conversation
from mea.agents.operations import OPERATIONS, Job
from mea.agents.router import Router
from mea.agents.team import Team
from mea.agents.wording import word
from mea.backbones import choose_backbone
from mea.backbones.protocol import Backbone
from mea.errors import MeaError, unknown
from mea.limits import Limits
from mea.models.adapters import Output
from mea.models.classes import ClassNames
from mea.models.files import load_model, read_table
from mea.models.table import Table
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
        frozen: Sequence[str] = (),
        features: Sequence[str] | None = None,
        groups: Mapping[str, Sequence[str]] | None = None,
        output: Output | None = None,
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
        self.dataset = Table(
            load_model(model) if isinstance(model, str | os.PathLike) else model,
            read_table(data) if isinstance(data, str | os.PathLike) else pd.DataFrame(data),
            target=target,
            id_column=id_column,
            features=features,
            groups=groups,
            descriptions=descriptions,
            frozen=frozen,
            class_names=class_names,
            threshold=threshold,
            output=output,
            limits=limits or Limits(),
        )
        self._router = Router(self.dataset)

    def ask(self, question: str) -> Answer:
        """One question, with no memory. One that cannot be answered sets `Answer.error`."""
        return self.conversation().ask(question)

    def conversation(self) -> Conversation:
        """A series of questions in which later ones may lean on earlier ones."""
        return Conversation(self._router, self._answer)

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
        return self._answer(Request(operations=[kind], row_ids=named, **details), Progress())

    def _answer(self, request: Request, progress: Progress) -> Answer:
        if request.unclear:
            raise MeaError(request.unclear)
        findings = []
        for name in request.operations:
            if name not in OPERATIONS:
                raise unknown("kind of question", name, OPERATIONS)
            findings += OPERATIONS[name](Job(name, request, self.dataset, self.team, progress))
        return Answer(text=word(findings, request), request=request, findings=findings)
