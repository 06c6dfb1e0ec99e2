"""A regressor's errors and movements in words and charts."""

from collections.abc import Sequence
from functools import partial

from mea.explainers.groups.columns import MOVE
from mea.quantity import Quantity
from mea.rendering import charts, figures
from mea.rendering.uncertainty import IN_UNITS, Show, metric_name, precise, size
from mea.request import HIGH, LOW
from mea.results import Finding
from mea.words import capital, escape

RESIDUAL_IS = (
    "A residual is the true value less the prediction, so it is positive where the model predicts "
    "too little."
)


def quantity_of(finding: Finding) -> Quantity:
    assert finding.quantity
    return finding.quantity


def bare(finding: Finding) -> Show:
    """Writes an error, or a difference, without its units."""
    return partial(size, quantity_of(finding))


def amount(finding: Finding, value: float) -> str:
    """The same with its units, in plain text."""
    return precise(quantity_of(finding), value).amount(value)


def heading(finding: Finding, name: str) -> str:
    """For a column or an axis of errors."""
    units = quantity_of(finding).difference_units
    return f"{name} ({units})" if units else name


def metric_heading(finding: Finding, metric: str) -> str:
    name = capital(metric_name(metric))
    return heading(finding, name) if metric in IN_UNITS else name


def too(residual: float) -> str:
    """What a prediction with this residual is."""
    return f"too {LOW if residual > 0 else HIGH}"


def off_by(finding: Finding, subject: str, predicted: float, true: float) -> str:
    """How far off one prediction is. `subject` is Markdown."""
    fine = finding.model_copy(update={"quantity": precise(quantity_of(finding), true - predicted)})
    said, real = figures.output(fine, predicted), figures.output(fine, true)
    lead = f"For {subject} the {figures.measure(finding)} is {said}"
    if said == real:
        return f"{lead}, which is **right**."
    miss = f"{figures.amount(fine, abs(true - predicted))} {too(true - predicted)}"
    return f"{lead} and the true one is {real}, so the model is **{miss}**."


def moves(finding: Finding) -> str:
    """What counts as a change in the model's answer, as a verb and its object in plain text."""
    if not finding.quantity:
        return "changes the decision"
    return f"moves the prediction by over {real_move(finding)}"


def real_move(finding: Finding) -> str:
    quantity = quantity_of(finding)
    return quantity.amount(MOVE * quantity.spread)


def side_name(finding: Finding, name: str | None) -> str:
    """A class or, for a regressor, `HIGH` or `LOW`, in Markdown."""
    if finding.quantity:
        return f"a {name} {escape(finding.quantity.label)}"
    return figures.class_name(name)


def residuals_chart(finding: Finding, points: Sequence[tuple[float, float]]) -> "charts.Figure":
    """Each point is a row's prediction and its residual."""
    across, up = zip(*points, strict=True)
    title = "Residuals"
    if len(points) < (finding.rows or 0):
        title += f" of a random {len(points):,} of the rows"
    axes = f"Predicted {quantity_of(finding).axis}", heading(finding, "True less predicted")
    figure = charts.curves(title, *axes, {"Rows": (across, up)})
    figure.update_traces(mode="markers", marker={"size": 5, "opacity": 0.6})
    line = {"color": charts.NEUTRAL, "dash": "dot"}
    ends = [min(across), max(across)]
    return figure.add_scatter(x=ends, y=[0, 0], name="No error", mode="lines", line=line)
