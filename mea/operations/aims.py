"""What a flip aims at, and the limits that it keeps to, for one input or for many."""

from mea.explainers import goals
from mea.explainers.counterfactuals import Constraints
from mea.explainers.groups.columns import class_position, label_of
from mea.inputs.case import Case
from mea.inputs.tabular.case import Row
from mea.models.value_target import ValueTarget, opposite
from mea.operations.job import C, Job
from mea.rendering import inputs
from mea.rendering.conditions import conditions
from mea.request import Request
from mea.results import Finding
from mea.words import first_few, listing, sentences

_WAYS = {"increase": "up", "decrease": "down"}


def wanted_class(job: Job) -> int | None:
    name = job.request.against or job.request.towards
    return class_position(job.dataset, name) if name else None


def wanted_side(request: Request) -> str | None:
    """The way in which a question wants a regressor's prediction to go."""
    away = opposite(request.assumed) if request.assumed and not request.goal else None
    return request.against or request.towards or away


def aimed(job: Job, case: C) -> C:
    """At the class that the question names, or else at the favourable one."""
    if isinstance(case.target, ValueTarget):
        request, favourable = job.request, job.dataset.favourable_side
        goal, note = goals.to_reach(request.goal, case.target, wanted_side(request), favourable)
        case.target = case.target.reaching(goal)
        case.notes += [note] if note else []
        return case
    for position in (job.dataset.favourable, job.named_class(against=False), wanted_class(job)):
        if position is not None:
            case.aim(position)
    return case


def limit_notes(job: Job, case: Case, in_full: bool) -> list[str]:
    """Notes on the question's limits and, `in_full`, on the columns that the agent holds."""
    if not isinstance(case, Row):
        return []
    table, request = job.table, job.request
    held = [label_of(table, name) for name in request.frozen]
    if in_full and not request.features:
        is_held = case.frozen | table.is_protected
        held += [part.label for part, each in zip(case.parts, is_held, strict=True) if each]
    limits = []
    if request.features:
        limits.append(f"only {listing([label_of(table, n) for n in request.features])} may change")
    if held:
        limits.append(f"no change to {listing(first_few([*dict.fromkeys(held)], 8), 'or')}")
    for name, way in request.directions.items():
        limits.append(f"{label_of(table, name)} may only go {_WAYS[way]}")
    if request.bounds:
        limits.append(f"if it changes, {conditions(request.bounds, table)}")
    told = f"The limits were: {'; '.join(limits)}." if limits else None
    note = sentences(told, Constraints.of(request).barred(table, case.frozen))
    return [note] if note else []


def none_found(finding: Finding) -> str:
    terms = inputs.terms(finding)
    known = ", and no value made unknown" if terms.has_columns else ""
    return f"**None found within these limits**: {terms.flip_limits}{known}."
