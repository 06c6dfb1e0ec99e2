"""Gaps between groups of people. It gives figures, and never a verdict of "fair"."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from mea.explainers.groups.fairness import FEWEST_ROWS, Gap, MeanGap
from mea.metrics.intervals import LEVEL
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
from mea.operations.treatment import run
from mea.rendering import charts, figures, values
from mea.rendering.figures import class_name
from mea.rendering.groups import tabulate
from mea.rendering.inputs import spoken
from mea.rendering.rates import rates_chart
from mea.rendering.uncertainty import p_value, points, with_span
from mea.request import Request
from mea.words import capital, escape, listing, percent, sentences


def word(result: Fairness, request: Request) -> list[str]:
    if result.only:
        return _word_proxies(result)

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
    if result.only:
        return _word_proxies(result)

    def column(figure: str) -> Callable[[ValueTreatment], str | None]:
        return lambda line: with_span(result.means[figure][str(line.group)].estimate, bare)

    bare = values.bare(result)
    columns = {capital(MEANS[figure]): column(figure) for figure in result.means}
    first = ""
    if result.gaps():
        gap = _leading(result)
        first = f"In figures, the gap is {_sized(result, gap)}, with {p_value(gap.p_value)}."
    errors = [_errors(result, figure) for figure in ("mae", "residuals") if result.gaps(figure)]
    chances = [gap.p_value for figure in ("mae", "residuals") for gap in result.gaps(figure)]
    errs = (
        "**Its errors differ between the groups.**" if min(chances, default=1) < LEVEL / 2 else None
    )
    return [
        sentences(_headline(result, request), errs),
        first,
        tabulate(result.lines, {"Rows": lambda line: line.rows, **columns}),
        sentences(*errors, values.RESIDUAL_IS if errors else None),
        *_closing(result, [mean.rows for each in result.means.values() for mean in each.values()]),
    ]


def _word_proxies(result: Treated) -> list[str]:
    proxy, attribute = result.proxy, escape(listing(result.attribute))
    unread = f"The model does not read {attribute} itself." if result.is_unread else None
    if proxy is None:
        return [
            sentences(f"There are **too few rows** to look for a proxy for {attribute}.", unread)
        ]
    if not proxy.columns:
        lead = (
            f"I found **no proxy** for {attribute}: no other column both reveals it and moves the "
            f"{_answers(result)}."
        )
        return [sentences(lead, unread)]
    columns = escape(listing(proxy.columns))
    lead = f"I found **no clear proxy** for {attribute}. The nearest is {columns}."
    if result.has_proxy:
        lead = f"The model relies on a **proxy** for {attribute}: **{columns}**."
    return [sentences(lead, escape(proxy_evidence(result, proxy)), unread)]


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
    gap = _leading(result)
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
    widest = result.gaps()[0]
    extremes = "Those are the lowest and the highest." if gap.pairs > 1 and gap == widest else None
    is_clear = gap.p_value < LEVEL
    chance = f"The gap of {size} {'is unlikely to' if is_clear else 'could'} be chance."
    if gap != widest:
        chance += (
            f" A wider one, between the cases where {spoken(widest.low_name)} and where "
            f"{spoken(widest.high_name)}, could be."
        )
    if request.significance:
        return sentences(chance, rates, extremes)
    attribute, answers = listing([spoken(name) for name in result.attribute]), _answers(result)
    found = f"The {answers} differ" if is_clear else f"I found no clear gap in the {answers}"
    return sentences(f"**{found} by {attribute}.**", rates, extremes, chance)


def _leading(result: Treated) -> Gap | MeanGap:
    """The widest gap that is unlikely to be chance, or else the widest."""
    return next((gap for gap in result.gaps() if gap.p_value < LEVEL), result.gaps()[0])


def _statistics(result: Fairness) -> str:
    if not result.gaps():
        return ""
    gap = _leading(result)
    assert isinstance(gap, Gap)
    told = [f"In figures, the gap is {_sized(result, gap)}, with {p_value(gap.p_value)}."]
    if gap != (widest := result.gaps()[0]):
        told.append(f"The wider one is {_sized(result, widest)}.")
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
    if result.only:
        return None
    return rates_chart(
        f"How often the model decides {result.predicted}", result.rates["decided"].items()
    )


def chart_values(result: ValueFairness) -> "charts.Figure | None":
    if result.only:
        return None
    quantity, means = values.quantity_of(result), result.means["predicted"]
    bars = [(name, mean.value) for name, mean in means.items()]
    spans = [mean.estimate for mean in means.values()]
    return charts.compared(
        "Mean prediction", capital(quantity.axis), bars, quantity.figure, estimates=spans
    )


def read_as(request: Request, parts: str) -> str | None:
    if request.check == "proxies":
        return f"proxies for {parts}" if parts else "proxies"
    return None


_OF_CLASSES: Method[Any] = Method(
    about="group",
    takes=CLASS | GROUPS - {"row_ids"} | {"source", "features", "metric", "check", "significance"},
    checks=["proxies"],
    result=Fairness,
    run=run,
    word=word,
    chart=chart,
)
_OF_VALUES = replace(_OF_CLASSES, result=ValueFairness, word=word_values, chart=chart_values)

OPERATION = Operation(
    name="fairness",
    meaning="gaps in how groups are treated",
    read_as=read_as,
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
