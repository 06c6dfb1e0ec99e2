"""Metrics, intervals and tests in words."""

from collections.abc import Callable
from functools import partial

from mea.metrics.estimates import HANDFUL, Estimate, Gap
from mea.metrics.intervals import LEVEL
from mea.quantity import Quantity
from mea.words import count, escape, percent, sentences

Show = Callable[[float], str]

DECIMALS = {
    "f1": "F1",
    "auc": "AUC",
    "gini": "Gini coefficient",
    "ks": "KS statistic",
    "brier": "Brier score",
    "log_loss": "log loss",
    "average_precision": "average precision",
    "r2": "R²",
    "mse": "MSE",
}
"""The names of the metrics that are shown as a plain number."""
IN_UNITS = {"mae": "mean absolute error", "rmse": "RMSE", "residuals": "mean residual"}
"""Those of a regressor that are in its target's units."""
_ROUNDING = 1e-6  # of the predictions' spread

ASSUMPTION = "Intervals and tests take the rows for a random sample of the cases that matter."


def metric_name(metric: str) -> str:
    names = DECIMALS | IN_UNITS | {"mape": "MAPE", "all": "every metric"}
    return names.get(metric, metric.replace("_", " "))


def decimal(value: float) -> str:
    return f"{round(value, 3) + 0.0:.3f}".replace("-", "−")


def points(share: float) -> str:
    """A difference between two percentages, without its unit."""
    return f"{round(100 * share, 1) + 0.0:.1f}".replace("-", "−")


def precise(quantity: Quantity, value: float) -> Quantity:
    """The same, written finely enough for two digits of `value`. A good model's errors are tiny."""
    if abs(value) < _ROUNDING * quantity.spread:
        return quantity
    return quantity.model_copy(update={"spread": min(quantity.spread, 10 * abs(value))})


def size(quantity: Quantity, value: float) -> str:
    """An error or a difference, without its units."""
    return precise(quantity, value).figure(value)


def any_percent(share: float) -> str:
    """For a share that may be negative, or more than the whole."""
    return f"{round(share, 3) + 0.0:,.1%}".replace("-", "−")


def shown(metric: str, quantity: Quantity | None = None) -> Show:
    """Without units, so that it is both plain text and Markdown."""
    if quantity and metric in IN_UNITS:
        return partial(size, quantity)
    if quantity and metric == "mse":
        return partial(size, quantity.model_copy(update={"spread": quantity.spread**2}))
    if metric == "mape":
        return any_percent
    return decimal if metric in DECIMALS else percent


def stated(metric: str, value: float, quantity: Quantity | None = None) -> str:
    """As `shown`, with any units, in Markdown."""
    if quantity and metric in IN_UNITS:
        return escape(precise(quantity, value).amount(value))
    return shown(metric, quantity)(value)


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
    show, unit = (points, " percentage points") if show in (percent, any_percent) else (show, "")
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
