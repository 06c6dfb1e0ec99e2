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
    return number(round(value, 3)).replace("-", "−") if finding.unit == "score" else percent(value)


def measure(finding: Finding, name: str | None = None) -> str:
    """What `output` is a figure of, for the decided class unless another is named."""
    named = class_name(name or finding.predicted)
    if finding.unit == "label":
        return f"share of tries that get {named}"
    return f"score for {named}" if finding.unit == "score" else f"probability of {named}"


def effect_scale(finding: Finding) -> tuple[float, str]:
    """What effects are multiplied by for reading, and the unit that they are then in."""
    if finding.effect_unit in ("probability", "label"):
        return 100, "percentage points"
    return 1, "log-odds" if finding.effect_unit == "log-odds" else "units of score"


def effect(finding: Finding, value: float | None, sign: str = "") -> str:
    factor, _ = effect_scale(finding)
    text = f"{factor * (value or 0):{sign}.{1 if factor > 1 else 2}f}"
    return text.lstrip("+-") if float(text) == 0 else text.replace("-", "−")


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Cells are Markdown already."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def share(value: float | None) -> str | None:
    """For a cell of a table, which may be empty."""
    return None if value is None else percent(value)
