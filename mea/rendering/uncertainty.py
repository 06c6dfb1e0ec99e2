"""Metrics, intervals and tests in words."""

from collections.abc import Callable

from mea.metrics.estimates import HANDFUL, Estimate, Gap
from mea.metrics.intervals import LEVEL
from mea.words import count, percent, sentences

Show = Callable[[float], str]

DECIMALS = {
    "f1": "F1",
    "auc": "AUC",
    "gini": "Gini coefficient",
    "ks": "KS statistic",
    "brier": "Brier score",
    "log_loss": "log loss",
    "average_precision": "average precision",
}
"""The names of the metrics that are not shown as a percentage."""

ASSUMPTION = "Intervals and tests take the rows for a random sample of the cases that matter."


def metric_name(metric: str) -> str:
    return DECIMALS.get(metric, metric.replace("_", " "))


def decimal(value: float) -> str:
    return f"{round(value, 3) + 0.0:.3f}".replace("-", "−")


def points(share: float) -> str:
    """A difference between two percentages, without its unit."""
    return f"{round(100 * share, 1) + 0.0:.1f}".replace("-", "−")


def shown(metric: str) -> Show:
    return decimal if metric in DECIMALS else percent


def span(estimate: Estimate, show: Show = percent) -> str:
    return f"{show(estimate.low)} to {show(estimate.high)}"


def interval(estimate: Estimate | None, show: Show = percent) -> str:
    """To follow the figure, with a space before it."""
    return f" (95% interval {span(estimate, show)})" if estimate else ""


def with_span(estimate: Estimate | None, show: Show = percent) -> str | None:
    """For a cell of a table."""
    return f"{show(estimate.value)} ({span(estimate, show)})" if estimate else None


def p_value(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {value:.{3 if value < 0.1 else 2}f}"


def difference(estimate: Estimate, show: Show = percent) -> str:
    """Its size and interval, whichever way round it was taken."""
    sign = -1 if estimate.value < 0 else 1
    low, high = sorted([sign * estimate.low, sign * estimate.high])
    show, unit = (points, " percentage points") if show is percent else (show, "")
    return f"{show(abs(estimate.value))}{unit} (95% interval {show(low)} to {show(high)})"


def chance(gap: Gap | None, what: str, show: Show = percent) -> str:
    """Whether the gap between groups in `what` could be chance."""
    if gap is None:
        return f"Too few groups have enough rows to test a gap in {what}."
    if gap.p_value is None:
        return (
            "The groups share rows, so I cannot test the gap between them. Set one against "
            "everyone else."
        )
    is_clear = gap.p_value < LEVEL
    verdict = "is **unlikely to be chance**" if is_clear else "**could be chance**"
    return sentences(
        f"The gap in {what} between the groups {verdict} ({p_value(gap.p_value)}).",
        f"It is {difference(gap.difference, show)}." if gap.difference else None,
        None if is_clear else "That does not show that there is none.",
    )


def how_sure(estimate: Estimate | None, what: str, show: Show = percent) -> str:
    if estimate is None:
        return f"I can give no interval for {what} on these rows."
    rows = count(estimate.rows, "row")
    basis = f"only {rows}" if estimate.rows < 3 * HANDFUL else rows
    return f"The 95% interval of {what} is **{span(estimate, show)}**, which rests on {basis}."
