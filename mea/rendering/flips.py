"""Wording the ways to change a decision."""

from mea.rendering import figures, inputs
from mea.rendering.claims import check_of
from mea.rendering.decisions import decision
from mea.rendering.figures import class_name
from mea.results import Finding, Outcome

_LIMITS = {
    "table": "at most five columns, none of them frozen, each kept to its range and direction",
    "text": "deleting at most a quarter of the words, or replacing one",
    "image": "painting over one box of at most a quarter of the picture",
}


def flip(finding: Finding) -> list[str]:
    opening = decision(finding) + _figure(finding, finding.predicted, finding.outputs)
    if check_of(finding).verdict != "confirmed":
        return [
            f"{opening}. A way to change it? **None found within these limits**: "
            f"{_LIMITS[finding.input_kind]}."
        ]
    many = len(finding.outcomes) > 1
    lines = [f"{n}. {_option(finding, each)}" for n, each in enumerate(finding.outcomes, 1)]
    return [
        f"{opening}. {'Any one of these' if many else 'This'} would change it:",
        "\n".join(lines),
        f"**Confirmed.** {'Each' if many else 'It'} was run through the model exactly as shown.",
        inputs.quotation(finding),
    ]


def _option(finding: Finding, outcome: Outcome) -> str:
    what = inputs.edits(outcome.edits)
    result = f"**{class_name(outcome.predicted)}**"
    figure = _figure(finding, outcome.predicted, outcome.outputs)
    return f"{what[0].upper()}{what[1:]}, and it becomes {result}{figure}."


def _figure(finding: Finding, name: str | None, outputs: dict[str, float]) -> str:
    """Under a cut-off, a decided class's own figure can be small and would only puzzle."""
    if finding.unit == "label":
        return ""
    name = finding.threshold[0] if finding.threshold else str(name)
    about = figures.measure(finding, name) if finding.threshold else finding.unit
    return f" ({about}: {figures.output(finding, outputs[name])})"
