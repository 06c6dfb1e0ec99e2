"""A finding's names and numbers, each in its own unit."""

from collections.abc import Iterable, Sequence

from mea.rendering.inputs import TERMS
from mea.results import Finding
from mea.words import class_label, escape, number, percent


def subject(finding: Finding) -> str:
    """Plain text."""
    if finding.row_id is not None:
        return f"row {finding.row_id}"
    if finding.rows is None or (finding.rows == 1 and not finding.group):
        return TERMS[finding.input_kind].new_input
    if not finding.group:
        return f"these {finding.rows:,} rows"
    size = "one row" if finding.rows == 1 else f"{finding.rows:,} rows"
    return f"the {size} {finding.group}"


def class_name(name: str | None) -> str:
    return escape(class_label(name))


def output(finding: Finding, value: float) -> str:
    if finding.quantity:
        return escape(finding.quantity.show(value))
    return number(round(value, 3)).replace("-", "−") if finding.unit == "score" else percent(value)


def measure(finding: Finding, name: str | None = None) -> str:
    """What `output` is a figure of, for the decided class unless another is named."""
    if finding.quantity:
        return f"predicted {escape(finding.quantity.label)}"
    named = class_name(name or finding.predicted)
    if finding.unit == "label":
        return f"share of tries that get {named}"
    return f"score for {named}" if finding.unit == "score" else f"probability of {named}"


def told(finding: Finding, name: str | None, *values: float) -> tuple[str, list[str]]:
    """The measure and the figures for these outputs of a class.

    Under a cut-off they become the probability that it is on, so that an answer has only one.
    """
    if finding.threshold and finding.unit == "probability" and name != finding.threshold[0]:
        name, values = finding.threshold[0], tuple(1 - value for value in values)
    return measure(finding, name), [output(finding, value) for value in values]


def cut_off(finding: Finding, name: str | None = None) -> str:
    """To follow a figure. Give the `name` that `told` had, since it leaves a score as it is."""
    if not finding.threshold:
        return ""
    if finding.unit != "probability" and name not in (None, finding.threshold[0]):
        return ""
    return f", against a cut-off of {output(finding, finding.threshold[1])}"


def standing(finding: Finding, name: str | None, outputs: dict[str, float]) -> str:
    """A decision's figure, for brackets. Under a cut-off, it is the one that the cut-off is on."""
    name = finding.threshold[0] if finding.threshold else str(name)
    what = measure(finding, name) if finding.threshold else finding.unit
    return f"{what}: {output(finding, outputs[name])}"


def effect_scale(finding: Finding) -> tuple[float, str]:
    """What effects are multiplied by for reading, and the unit that they are then in."""
    if quantity := finding.quantity:
        return 1, quantity.difference_units or f"units of {quantity.label}"
    if finding.effect_unit in ("probability", "label"):
        return 100, "percentage points"
    return 1, "log-odds" if finding.effect_unit == "log-odds" else "units of score"


def effect(finding: Finding, value: float | None, sign: str = "") -> str:
    if finding.quantity:
        return finding.quantity.figure(value or 0, sign)
    factor, _ = effect_scale(finding)
    text = f"{factor * (value or 0):{sign}.{1 if factor > 1 else 2}f}"
    return text.lstrip("+-") if float(text) == 0 else text.replace("-", "−")


def amount(finding: Finding, difference: float, sign: str = "") -> str:
    """A difference between two of a regressor's values, with its units."""
    assert finding.quantity
    return escape(finding.quantity.amount(difference, sign))


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Cells are Markdown already."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def share(value: float | None) -> str | None:
    """For a cell of a table, which may be empty."""
    return None if value is None else percent(value)
