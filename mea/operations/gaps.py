"""What a "why" sets a regressor's prediction against, and which way it asks that it is pushed."""

from collections.abc import Iterator
from dataclasses import replace

from mea.errors import MeaError
from mea.explainers.groups.selection import Rows
from mea.inputs.case import Case
from mea.inputs.tabular.case import Row
from mea.inputs.tabular.cohort import Cohort
from mea.models.value_target import of_values, opposite
from mea.operations.job import Job
from mea.rendering.conditions import which_rows
from mea.request import HIGH, Request


def alone(job: Job) -> Job:
    """Without the group that its inputs are set against."""
    return replace(job, request=job.request.model_copy(update={"versus": []}))


def cases(job: Job) -> Iterator[Case]:
    """As `job.cases`, each against the mean prediction of `versus`, if the question has one."""
    others = _others(job)
    for case in alone(job).cases():
        if others and isinstance(case, Row):
            case = case.compared_with(job.table.background_of(others.sample))
        yield _beside(case, job, others)


def cohort(job: Job, rows: Rows) -> tuple[Case, float]:
    """The rows as one case, and the share of them that is in it.

    All rows together are typical by definition, so of those it takes the high or the low ones.
    """
    table, request, others = job.table, job.request, _others(job)
    inputs, outputs = rows.inputs, rows.outputs
    if not request.filters and not others:
        side = way_asked(request, request.assumed or HIGH) or request.assumed or HIGH
        fits = (rows.predicted >= table.quantity.typical) == (side == HIGH)
        if not fits.any():
            raise MeaError(f"None of the rows that were tried has a {side} prediction.")
        inputs, outputs = inputs[fits], outputs[fits]
    background = table.background_of(others.sample) if others else table.background
    case = Cohort(table, inputs, background, rows.budget)
    case.before = outputs.mean(0)  # of them all, as any other answer gives it
    return _beside(case, job, others), len(outputs) / len(rows.outputs)


def way_asked(request: Request, own: str) -> str | None:
    """`HIGH` or `LOW`, if the question asks what pushes one way. `own` is the prediction's side."""
    if request.side or request.towards:
        way = request.towards or request.assumed or own
        return opposite(way) if request.side == "against" else way
    return opposite(request.against) if request.against else None


def other_way(request: Request, case: Case) -> str | None:
    """None where the question is answered by accounting for the gap."""
    target = of_values(case.target)
    way = way_asked(request, target.side)
    if target.has_gap:
        return None if way == target.side else way
    return way or request.assumed or target.side


def read_as(request: Request, named: str) -> str:
    if request.side and not request.towards and not request.assumed:
        return f"what {'holds back' if request.side == 'against' else 'drives'} the prediction"
    if way := way_asked(request, HIGH):
        return f"what pushes the prediction {'up' if way == HIGH else 'down'}"
    return f"why the prediction is {request.assumed or 'what it is'}"


def _others(job: Job) -> Rows | None:
    if not job.request.versus:
        return None
    return replace(job, request=Request(filters=job.request.versus)).group()


def _beside(case: Case, job: Job, others: Rows | None) -> Case:
    if others:
        named = f"the rows {which_rows(job.request.versus, job.dataset)}"
        case.target = of_values(case.target).beside(
            others.predicted.mean(), f"the mean prediction for {named}"
        )
        if case.input_kind == "table":
            case.about_masks.append(f"Typical values and other cases here are those of {named}.")
    return case
