"""Gaps between groups of people. It gives figures, and never a verdict of "fair"."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups import fairness
from mea.explainers.groups.fairness import FEWEST_ROWS, Gap, Mean, MeanGap
from mea.explainers.groups.selection import Rows, select, subject_of
from mea.inputs.tabular.dataset import Table
from mea.metrics.intervals import LEVEL
from mea.metrics.rate import Rate
from mea.models.schema import plain_name
from mea.operations.definition import CLASS, GROUPS, Example, Method, Operation
from mea.operations.disparities import (
    ERROR_RATES,
    FOUR_FIFTHS,
    MEANS,
    Fairness,
    Treated,
    Treatment,
    ValueFairness,
    ValueTreatment,
    proxy_evidence,
    told_ratio,
)
from mea.operations.job import Job
from mea.rendering import charts, figures, values
from mea.rendering.conditions import in_band
from mea.rendering.figures import class_name
from mea.rendering.groups import tabulate
from mea.rendering.inputs import spoken
from mea.rendering.rates import rates_chart
from mea.rendering.uncertainty import p_value, points, with_span
from mea.request import Request, leaves
from mea.words import capital, escape, listing, percent, sentences


class _Comparison(NamedTuple):
    attribute: list[str]
    groups: list[Rows]
    group: str
    """As `Finding.group`."""


def run(job: Job) -> list[Treated]:
    comparisons, results = list(_comparisons(job)), []
    for attribute, groups, group in comparisons:
        result = _of_values(job, groups) if job.dataset.is_regression else _of_classes(job, groups)
        result.attribute, result.group, result.compared = attribute, group, len(comparisons)
        result.is_unread = all(map(job.dataset.is_unread, attribute))
        if isinstance(job.dataset, Table) and len(groups) > 1:
            _add_causes(job.dataset, result, groups)
        result.model_calls = groups[0].budget.calls
        results.append(result)
    return results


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
    is_lone = not named or any(len(split.groups) < 2 for split in splits)
    if request.filters and is_lone:
        everyone = select(dataset, [], [], rows.budget, f"it is not true that {rows.name}")
        rest = replace(everyone, positions=_without(everyone.positions, rows))
        if rows.scale > 1 or not rest.size:
            raise MeaError("I cannot tell who else to compare them with. Name a second group.")
        yield _Comparison(columns, [rows, rest], "in the data")
        splits = [split for split in splits if named or split.attribute[0] not in columns]
        splits = [split for split in splits if len(split.groups) > 1]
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
    if read:
        result.swapped, moved = fairness.swapped(table, groups, read)
        result.moved = moved if table.is_regression else None
    if others := [part for part in table.groups if part not in read]:
        members = np.concatenate([rows.sample for rows in groups])
        everyone = replace(groups[0], positions=table.shuffled[np.isin(table.shuffled, members)])
        result.proxy = fairness.strongest_proxy(table, everyone, groups, others)


def word(result: Fairness, request: Request) -> list[str]:
    def cell(rate: str, line: Treatment) -> str | None:
        return result.rates[rate][str(line.group)].cell() if rate in result.rates else None

    columns = {
        f"Decided {result.predicted}": lambda line: cell("decided", line),
        "True positive rate": lambda line: cell("true_positive", line),
        "False positive rate": lambda line: cell("false_positive", line),
    }
    return [
        _headline(result, request),
        _statistics(result),
        tabulate(result.lines, columns),
        _odds(result),
        *_closing(result, [rate.rows for each in result.rates.values() for rate in each.values()]),
    ]


def word_values(result: ValueFairness, request: Request) -> list[str]:
    def column(figure: str) -> Callable[[ValueTreatment], str | None]:
        return lambda line: with_span(result.means[figure][str(line.group)].estimate, bare)

    bare = values.bare(result)
    columns = {capital(MEANS[figure]): column(figure) for figure in result.means}
    first = [
        f"In figures, the gap is {_sized(result, gap)}, with {p_value(gap.p_value)}."
        for gap in result.gaps()[:1]
    ]
    errors = [_errors(result, figure) for figure in ("mae", "residuals") if result.gaps(figure)]
    chances = [gap.p_value for figure in ("mae", "residuals") for gap in result.gaps(figure)]
    errs = (
        "**Its errors differ between the groups.**" if min(chances, default=1) < LEVEL / 2 else None
    )
    return [
        sentences(_headline(result, request), errs),
        sentences(*first),
        tabulate(result.lines, {"Rows": lambda line: line.rows, **columns}),
        sentences(*errors, values.RESIDUAL_IS if errors else None),
        *_closing(result, [mean.rows for each in result.means.values() for mean in each.values()]),
    ]


def _errors(result: ValueFairness, figure: str) -> str:
    gaps = result.gaps(figure)
    gap = next((each for each in gaps if each.p_value < LEVEL), gaps[0])
    low, high = (escape(values.amount(result, each.value)) for each in (gap.low, gap.high))
    verdict = "is **unlikely to be chance**" if gap.p_value < LEVEL else "could be chance"
    return (
        f"The {MEANS[figure]} is {low} where {escape(gap.low_name)}, and {high} where "
        f"{escape(gap.high_name)}, a gap that {verdict} ({p_value(gap.p_value)})."
    )


def _closing(result: Treated, sizes: Sequence[int]) -> list[str]:
    is_small = any(0 < size < FEWEST_ROWS for size in sizes)
    what = "Means" if result.quantity else "Rates"
    return [
        sentences(_direct(result), _proxies(result)),
        sentences(
            "Brackets in the table hold 95% intervals.",
            f"{what} among fewer than {FEWEST_ROWS} rows are not compared." if is_small else None,
            "Whether any of this is acceptable is not something that the figures can settle.",
        ),
    ]


def _headline(result: Treated, request: Request) -> str:
    if not result.gaps():
        return (
            f"There are **too few rows to compare** by {escape(listing(result.attribute))}. That "
            f"takes two groups of at least {FEWEST_ROWS} rows."
        )
    gap = result.gaps()[0]
    among = f"Among the cases {escape(str(result.group))}, the"
    among = "The" if result.group in ("in the data", "in the two groups") else among
    if isinstance(gap, Gap):
        size = f"{points(gap.size)} percentage points"
        low = (
            f"decides {class_name(result.predicted)} for **{percent(gap.low.share)}** of the cases"
        )
        high = f"for **{percent(gap.high.share)}**"
    else:
        size = escape(values.amount(result, gap.size))
        low = f"predicts **{figures.output(result, gap.low.value)}** on average"
        high = f"**{figures.output(result, gap.high.value)}**"
    rates = (
        f"{among} model {low} where {spoken(gap.low_name)}, and {high} where "
        f"{spoken(gap.high_name)}."
    )
    extremes = "Those are the lowest and the highest." if gap.pairs > 1 else None
    is_clear = gap.p_value < LEVEL
    chance = f"The gap of {size} {'is unlikely to' if is_clear else 'could'} be chance."
    if clear := _other_clear_gap(result):
        chance += (
            f" That between the cases where {spoken(clear.low_name)} and where "
            f"{spoken(clear.high_name)} is unlikely to be."
        )
    if request.significance:
        return sentences(chance, rates, extremes)
    attribute, answers = listing([spoken(name) for name in result.attribute]), _answers(result)
    found = (
        f"The {answers} differ" if is_clear or clear else f"I found no clear gap in the {answers}"
    )
    return sentences(f"**{found} by {attribute}.**", rates, extremes, chance)


def _other_clear_gap(result: Treated) -> Gap | MeanGap | None:
    """Where the widest gap could be chance, one that is unlikely to be."""
    if result.gaps()[0].p_value < LEVEL:
        return None
    return next((gap for gap in result.gaps() if gap.p_value < LEVEL), None)


def _statistics(result: Fairness) -> str:
    if not result.gaps():
        return ""
    gap = result.gaps()[0]
    told = [f"In figures, the gap is {_sized(result, gap)}, with {p_value(gap.p_value)}."]
    if clear := _other_clear_gap(result):
        told.append(f"The other is {_sized(result, clear)}.")
    if gap.ratio is not None:
        told.append(f"The demographic parity ratio is {told_ratio(gap)}.")
        if result.is_favourable and gap.ratio < FOUR_FIFTHS and gap.p_value < LEVEL:
            told.append("US employment practice takes under 0.8 as evidence of adverse impact.")
    return sentences(*told)


def _odds(result: Fairness) -> str:
    if "true_positive" not in result.rates:
        return ""
    if result.equalised_odds_difference is None:
        return "Too few rows have each true label to compare the error rates."
    rate = max(ERROR_RATES, key=lambda name: result.gaps(name)[0].size)
    gap = result.gaps(rate)[0]
    return (
        f"The equalised odds difference is {_sized(result, gap)}: the {ERROR_RATES[rate]} is "
        f"{percent(gap.low.share)} where {escape(gap.low_name)}, and {percent(gap.high.share)} "
        f"where {escape(gap.high_name)} ({p_value(gap.p_value)}). A positive is a row whose true "
        f"label is {class_name(result.truth_name)}."
    )


def _direct(result: Treated) -> str:
    attribute = escape(listing(result.attribute))
    if result.is_unread:
        return (
            f"The model does not read {attribute}, but its {_answers(result)} can differ along it."
        )
    if result.swapped is None:
        return ""
    other, does = "any other group", f"changes the decision for {result.swapped}"
    if result.moved is not None:
        other = "the other group" + (" that moves it most" if len(result.table) > 2 else "")
        by = escape(values.amount(result, result.moved))
        does = f"moves the prediction by {by}, on average over {result.swapped.rows:,} rows"
    return f"Changing {attribute} alone, to the typical value of {other}, {does}."


def _answers(result: Treated) -> str:
    return "predictions" if result.quantity else "decisions"


def _proxies(result: Treated) -> str:
    proxy = result.proxy
    if proxy is None:
        return "Proxies could not be sought." if len(result.table) > 1 else ""
    if not proxy.columns:
        return (
            f"I found no other column that both reveals the group and moves its {_answers(result)}."
        )
    lead = (
        "It relies on a **proxy**:"
        if result.has_proxy
        else "I found no clear proxy. The nearest is"
    )
    return f"{lead} {escape(listing(proxy.columns))}. {escape(proxy_evidence(result, proxy))}"


def _sized(result: Treated, gap: Gap | MeanGap) -> str:
    if result.quantity:
        low, high = map(values.bare(result), gap.interval)
        return f"{escape(values.amount(result, gap.size))} (95% interval {low} to {high})"
    low, high = map(points, gap.interval)
    return f"{points(gap.size)} percentage points (95% interval {low} to {high})"


def chart(result: Fairness) -> "charts.Figure | None":
    return rates_chart(
        f"How often the model decides {result.predicted}", result.rates["decided"].items()
    )


def chart_values(result: ValueFairness) -> "charts.Figure | None":
    quantity, means = values.quantity_of(result), result.means["predicted"]
    bars = [(name, mean.value) for name, mean in means.items()]
    spans = [mean.estimate for mean in means.values()]
    return charts.compared(
        "Mean prediction", capital(quantity.axis), bars, quantity.figure, estimates=spans
    )


_OF_CLASSES: Method[Any] = Method(
    about="group",
    takes=CLASS | GROUPS - {"row_ids"} | {"features", "metric", "check", "significance"},
    result=Fairness,
    run=run,
    word=word,
    chart=chart,
)
_OF_VALUES = replace(_OF_CLASSES, result=ValueFairness, word=word_values, chart=chart_values)

OPERATION = Operation(
    name="fairness",
    meaning="gaps in how groups are treated",
    examples=[
        Example("Is the model fair?", needs=["protected"]),
        Example("Is the model biased by {by}?"),
        Example("Does it discriminate on {column}?"),
        Example("Does it treat rows with {condition} differently from everyone else?"),
        Example("Is any {by} given {class} more often than the others?"),
        Example("Is there a proxy for {column}?"),
        Example("Is the disparity by {by} significant?", significance=True),
    ],
    methods=[replace(_OF_CLASSES, for_values=_OF_VALUES)],
    prominence=20,
)
