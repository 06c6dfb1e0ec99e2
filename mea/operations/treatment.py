"""Choosing the groups that `fairness` compares, and measuring how each is treated."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups import fairness
from mea.explainers.groups.fairness import FEWEST_ROWS, Mean
from mea.explainers.groups.selection import Rows, select, subject_of
from mea.inputs.tabular.dataset import Table
from mea.metrics.rate import Rate
from mea.models.schema import plain_name
from mea.operations.disparities import (
    ERROR_RATES,
    Fairness,
    Treated,
    Treatment,
    ValueFairness,
    ValueTreatment,
)
from mea.operations.job import Job
from mea.operations.scoring import Score, scored
from mea.rendering.conditions import conditions, in_band
from mea.request import Bracket, leaves
from mea.words import count


class _Comparison(NamedTuple):
    attribute: list[str]
    groups: list[Rows]
    group: str
    """As `Finding.group`."""


def run(job: Job) -> Sequence[Treated | Score]:
    request, comparisons, results = job.request, list(_comparisons(job)), []
    if request.check and not isinstance(job.dataset, Table):
        raise MeaError("Proxies are sought only in tables. Ask whether the model is biased.")
    if request.metric not in (None, "all") and not request.check:
        return [_scored(job, each) for each in comparisons]
    for attribute, groups, group in comparisons:
        result = _of_values(job, groups) if job.dataset.is_regression else _of_classes(job, groups)
        result.attribute, result.group, result.compared = attribute, group, len(comparisons)
        result.only = request.check
        result.is_unread = all(map(job.dataset.is_unread, attribute))
        if isinstance(job.dataset, Table) and len(groups) > 1:
            _add_causes(job.dataset, result, groups)
        result.model_calls = groups[0].budget.calls
        results.append(result)
    return results


def _scored(job: Job, comparison: _Comparison) -> Score:
    """As `score` gives it, so that the two never differ on a figure or on the positive class."""
    job.labelled()  # which refuses if there are no labels
    by = comparison.attribute[0] if comparison.attribute else job.request.by
    job = replace(job, operation="score", request=job.request.model_copy(update={"by": by}))
    groups = [known for rows in comparison.groups if (known := rows.labelled()).size]
    result = job.result(Score, groups, group=comparison.group, **scored(job, groups))
    if left := sum(rows.size for rows in comparison.groups) - (result.rows or 0):
        result.notes.append(f"This leaves out {count(left, 'row')} with no true outcome.")
    return result


def _comparisons(job: Job) -> Iterator[_Comparison]:
    """A lone group is set against everyone else, unless a column is named to split it by."""
    request, dataset = job.request, job.dataset
    chosen = replace(job, request=request.model_copy(update={"by": None})).groups()
    named = list(dict.fromkeys([*request.features, *filter(None, [request.by])]))
    first, second = list(leaves(request.filters)), list(leaves(request.versus))
    differing = [each for each in first + second if (each in first) != (each in second)]
    columns = list(dict.fromkeys(subject_of(dataset, each) for each in differing))
    group = job.naming()["group"]
    if request.versus:
        yield _Comparison(columns, chosen, group)
        named = [name for name in named if name not in columns]
        for rows in chosen:
            yield from (_split(job, rows, name, f"where {rows.name}") for name in named)
        return
    (rows,) = chosen
    splits = [_split(job, rows, name, group) for name in named or dataset.protected]
    # "Is it biased by age against the over-50s?" does not ask for bands among those.
    is_of_them = {*named} <= {*columns} if named else {*columns} <= {*dataset.protected}
    is_of_them = is_of_them and not request.by
    is_lone = not named or is_of_them or any(len(split.groups) < 2 for split in splits)
    if request.filters and is_lone:
        others = conditions([Bracket(filters=request.filters, negated=True)], dataset)
        everyone = select(dataset, [], [], rows.budget, others)
        rest = replace(everyone, positions=_without(everyone.positions, rows))
        if rows.scale > 1 or not rest.size:
            raise MeaError("I cannot tell who else to compare them with. Name a second group.")
        yield _Comparison(columns, [rows, rest], "in the data")
        if is_of_them:
            return
        splits = [split for split in splits if named or split.attribute[0] not in columns]
        splits = [s for s in splits if sum(rows.size >= FEWEST_ROWS for rows in s.groups) > 1]
    elif not splits:
        raise MeaError(
            "No column is named as protected, and I do not guess which are. Name one, as in 'Is "
            "it biased by sex?', or list them in protected."
        )
    yield from splits


def _without(positions: np.ndarray, rows: Rows) -> np.ndarray:
    return positions[~np.isin(positions, rows.positions)]


def _split(job: Job, rows: Rows, name: str, group: str) -> _Comparison:
    bands = job.request.bands if name == job.request.by else None
    # One sample for all of the groups, or a slow model would be run on so many rows of each.
    scale = rows.scale * len(rows.positions) / len(rows.sample)
    is_slow = job.dataset.classifier.is_expensive
    parts = (replace(rows, positions=rows.sample, scale=scale) if is_slow else rows).split(
        name, bands
    )
    groups = [replace(part, name=in_band(job.dataset, name, part.name)) for part in parts]
    return _Comparison([name], groups, group)


def _of_values(job: Job, groups: Sequence[Rows]) -> Treated:
    means, notes = {"predicted": {rows.name: Mean.of(rows.predicted) for rows in groups}}, []
    if job.dataset.has_truth:
        known = {rows.name: rows.residuals[~np.isnan(rows.residuals)] for rows in groups}
        means["mae"] = {name: Mean.of(np.abs(own)) for name, own in known.items()}
        means["residuals"] = {name: Mean.of(own) for name, own in known.items()}
    else:
        notes.append("To compare its errors I need the true values.")

    def line(name: str) -> ValueTreatment:
        own = {figure: each[name].value for figure, each in means.items() if each[name].rows}
        return ValueTreatment(group=name, rows=means["predicted"][name].rows, **own)

    lines = [line(rows.name) for rows in groups]
    return job.result(
        ValueFairness, groups, ran=True, notes=notes, lines=lines, attribute=[], means=means
    )


def _of_classes(job: Job, groups: Sequence[Rows]) -> Treated:
    dataset = job.dataset
    watched, notes = _watched(job, groups)
    rates = {"decided": {rows.name: Rate.of(rows.decisions == watched) for rows in groups}}
    if dataset.has_truth:
        rates |= {name: {} for name in ERROR_RATES}
        for rows in groups:
            decided, real = rows.decisions == watched, rows.truth == watched
            rates["true_positive"][rows.name] = Rate.of(decided[real])
            rates["false_positive"][rows.name] = Rate.of(decided[~real & (rows.truth >= 0)])
    else:
        notes.append("Error rates need the true labels.")
    result = job.result(
        Fairness,
        groups,
        ran=True,
        notes=notes,
        lines=[_line(rows.name, rates) for rows in groups],
        attribute=[],
        predicted=dataset.classifier.names[watched],
        truth_name=dataset.outcome_names[watched],
        rates=rates,
        is_favourable=watched == dataset.favourable,
    )
    result.parity_ratio = next((gap.ratio for gap in result.gaps()), None)
    if all(spreads := [result.gaps(rate) for rate in ERROR_RATES]):
        result.equalised_odds_difference = max(each[0].size for each in spreads)
    return result


def _watched(job: Job, groups: Sequence[Rows]) -> tuple[int, list[str]]:
    classifier = job.dataset.classifier
    for position in (job.named_class(), job.dataset.favourable):
        if position is not None:
            return position, []
    position = classifier.rule.positive
    if len(classifier.names) > 2:
        position = int(np.bincount(np.concatenate([rows.decisions for rows in groups])).argmax())
    return position, [
        f"No decision is named as favourable, so these are the rates of "
        f"“{classifier.names[position]}”. The ratio depends on that choice."
    ]


def _line(name: str, rates: dict[str, dict[str, Rate]]) -> Treatment:
    own = {kind: each[name] for kind, each in rates.items()}
    errors = {f"{k}_rate": own[k].share if own[k].rows else None for k in own if k in ERROR_RATES}
    return Treatment(group=name, rows=own["decided"].rows, rate=own["decided"].share, **errors)


def _add_causes(table: Table, result: Treated, groups: Sequence[Rows]) -> None:
    names = {*map(plain_name, result.attribute)}
    read = [p for p in table.groups if names & {*map(plain_name, (p.name, *p.columns))}]
    if read and not result.only:
        result.swapped, moved = fairness.swapped(table, groups, read)
        result.moved = moved if table.is_regression else None
    if others := [part for part in table.groups if part not in read]:
        members = np.concatenate([rows.sample for rows in groups])
        everyone = replace(groups[0], positions=table.shuffled[np.isin(table.shuffled, members)])
        result.proxy = fairness.strongest_proxy(table, everyone, groups, others)
