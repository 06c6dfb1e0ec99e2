"""From a request to its rows, and from their figures to a finding."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import wraps

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.changes import beyond_the_data, changed, stopped_at_zero
from mea.inputs.tabular.dataset import Table
from mea.operations.job import Job
from mea.results import Finding, Record
from mea.words import count as counted
from mea.words import percent

Answering = Callable[[Job], Finding]

LISTED, _MOST_LISTED = 5, 50
CLASS, GROUPS = ("assumed", "against"), ("by", "versus")
_FIELDS = {
    "changes": "under a what-if",
    "features": "for named columns",
    "top": "as a list of a set length",
    "order": "in an order",
    "metric": "with a metric",
    **dict.fromkeys(GROUPS, "for several groups at once"),
    **dict.fromkeys(CLASS, "for one class"),
    **dict.fromkeys(("words", "box", "replacement"), "for a part of many inputs at once"),
}


def takes(*fields: str) -> Callable[[Answering], Answering]:
    """Refuses the other fields of a request, since to ignore one answers another question."""

    def guard(answer: Answering) -> Answering:
        @wraps(answer)
        def guarded(job: Job) -> Finding:
            request = job.request
            if request.texts or (request.new_case and job.operation != "sweep"):
                raise MeaError("That is a question about the data, so it cannot take a new input.")
            # Among several operations, a field may be meant for another.
            for name in _FIELDS if len(request.operations) == 1 else GROUPS:
                if getattr(request, name) and name not in fields:
                    raise MeaError(f"I cannot answer that {_FIELDS[name]}. Ask without it.")
            return answer(job)

        return guarded

    return guard


def groups_of(job: Job) -> list[Rows]:
    return [replace(rows, changes=job.request.changes) for rows in job.groups()]


def group_of(job: Job) -> Rows:
    return replace(job.group(), changes=job.request.changes)


def labelled(groups: list[Rows]) -> tuple[list[Rows], list[str]]:
    """The rows that have a true label, and a note if some have none."""
    known = [each for rows in groups if (each := rows.labelled()).size]
    if not known:
        raise MeaError("None of those rows has a true label.")
    left = sum(rows.size for rows in groups) - sum(rows.size for rows in known)
    return known, [f"This leaves out {counted(left, 'row')} with no true label."] * bool(left)


def compared(
    job: Job,
    groups: list[Rows],
    measure: Callable[[Rows], list[Record]],
    ran: bool = False,
    notes: Sequence[str] = (),
) -> Finding:
    compares = bool(job.request.by or job.request.versus)
    records = [({"group": g.name} if compares else {}) | r for g in groups for r in measure(g)]
    return found(job, groups, records, ran, notes)


def found(
    job: Job,
    groups: list[Rows],
    records: list[Record],
    ran: bool | int = False,
    notes: Sequence[str] = (),
) -> Finding:
    """`ran` is on how many rows the model was run, or True for the groups' samples."""
    size, classifier = sum(rows.size for rows in groups), job.dataset.classifier
    read = sum(len(rows.sample if ran else rows.positions) for rows in groups)
    used = read if isinstance(ran, bool) else ran
    notes = [*notes, *supposing(groups), *(classifier.notes if ran else ())]
    if (scale := max(rows.scale for rows in groups)) > 1:
        notes.append(
            f"Sizes are estimated from a random {percent(1 / scale)} of the rows in question."
        )
    is_named = job.request.row_ids and size == len(groups[0].positions) == 1
    return Finding(
        kind=job.operation,
        input_kind=job.dataset.input_kind,
        row_id=job.dataset.ids.values[groups[0].positions[0]] if is_named else None,
        unit=classifier.rule.unit,
        effect_unit=classifier.rule.unit,
        rows=size,
        sampled=used if ran and used < size else None,
        table=[
            {k: v.item() if isinstance(v, np.generic) else v for k, v in r.items()} for r in records
        ],
        model_calls=groups[0].budget.calls,
        figures={"estimated": 1} if scale > 1 else {},
        notes=notes,
    )


def supposing(groups: list[Rows]) -> list[str]:
    """What a reader should know of a what-if."""
    table, changes = groups[0].dataset, groups[0].changes
    if not changes or not isinstance(table, Table):
        return []
    before = table.inputs(np.unique(np.concatenate([rows.sample for rows in groups])))
    beyond = beyond_the_data(table, changed(table, before, changes), changes)
    stopped = stopped_at_zero(table, before, changes)
    return [*beyond, *stopped, "The answer is for the rows as they would be after your change."]


def table_of(job: Job) -> Table:
    if not isinstance(job.dataset, Table):
        raise MeaError(
            f"For a model of {job.dataset.input_kind}s, that can only be asked about one at a "
            f"time. Name one, as in 'Why row {job.dataset.ids.values[0]}?'."
        )
    return job.dataset


def listed(job: Job, usually: int = LISTED) -> int:
    return min(job.request.top or usually, _MOST_LISTED)
