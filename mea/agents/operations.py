"""What can be asked. A new operation is a function here, and its wording."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mea.agents.starters import starters
from mea.agents.team import Team
from mea.errors import MeaError
from mea.explainers.kinds import KINDS
from mea.explainers.search import with_something_to_find
from mea.models.budget import Budget
from mea.models.dataset import Dataset
from mea.progress import Progress
from mea.request import Request
from mea.results import Finding

_MOST_ROWS = 10


@dataclass(frozen=True)
class Job:
    """One operation of one request."""

    operation: str
    request: Request
    dataset: Dataset
    team: Team
    progress: Progress

    def budget(self) -> Budget:
        return Budget(self.dataset.limits, self.progress)

    def positions(self) -> list[int]:
        """Of the rows that were named."""
        ids = self.request.row_ids
        if not ids:
            raise MeaError(f"Which row? Name one, as in 'row {self.dataset.ids.values[0]}'.")
        if len(ids) > _MOST_ROWS:
            raise MeaError(f"That is {len(ids)} rows. Ask about {_MOST_ROWS} or fewer at a time.")
        return [self.dataset.ids.position(row_id) for row_id in ids]


def _claim(job: Job) -> list[Finding]:
    kind, names = KINDS[job.operation], job.dataset.classifier.names
    findings = []
    for position in job.positions():
        case = job.dataset.case(position, job.budget())
        if kind.seeks_effect:
            with case.budget.up_to(0.2):
                case = with_something_to_find(case)
        for name in (job.request.assumed, job.request.against):
            if name in names and name != names[case.decided]:
                case.rival = names.index(name)
        findings.append(job.team.find(case, kind))
    return findings


def _predict(job: Job) -> list[Finding]:
    dataset, positions = job.dataset, job.positions()
    outputs = dataset.predict(np.array(positions), job.budget())
    return [
        Finding(
            kind="predict",
            row_id=dataset.ids.values[position],
            model_calls=1,
            **dataset.classifier.describe(row),
        )
        for position, row in zip(positions, outputs, strict=True)
    ]


def _help(job: Job) -> list[Finding]:
    return [Finding(kind="help", table=[{"question": text} for text in starters(job.dataset)])]


OPERATIONS: dict[str, Callable[[Job], list[Finding]]] = {
    **dict.fromkeys(KINDS, _claim),
    "predict": _predict,
    "help": _help,
}
