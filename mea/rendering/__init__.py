"""Turning findings into Markdown. Every figure and name comes from the finding itself."""

from collections.abc import Callable

from mea.agents.narrative import word_story
from mea.rendering import claims, comparisons, decisions, flips, groups, influence
from mea.rendering.figures import class_name, subject
from mea.request import Request
from mea.results import Finding
from mea.words import escape

_WORDING: dict[str, Callable[[Finding], list[str]]] = {
    "most_responsible": claims.most_responsible,
    "least_responsible": claims.least_responsible,
    "distinctive": claims.distinctive,
    "contrast": comparisons.contrast,
    "mask_effect": claims.mask_effect,
    "flip": flips.flip,
    "change_effect": decisions.prediction,
    "misleading": claims.misleading,
    "shared_mistake": comparisons.shared_mistake,
    "similar_but_different": comparisons.contrast,
    "concept": claims.concept,
    "predict": decisions.prediction,
    "narrative": lambda finding: [word_story(finding)],
    "help": lambda finding: [
        "You can ask, for example:",
        "\n".join(f"- {escape(str(row['question']))}" for row in finding.table),
    ],
}
_FOR_GROUPS: dict[str, Callable[[Finding], list[str]]] = {
    **dict.fromkeys(
        ("importance", "most_responsible", "least_responsible", "distinctive", "mask_effect"),
        influence.importance,
    ),
    "interactions": influence.interactions,
    "sweep": influence.sweep,
    "flip": influence.flips,
    "predict": groups.predict,
    "score": groups.score,
    "mistakes": groups.mistakes,
    "mistake_patterns": groups.mistake_patterns,
    "labels": lambda finding: (groups.show if "row" in finding.table[0] else groups.labels)(
        finding
    ),
    "count": groups.count,
    "show": groups.show,
    "ranking": groups.ranking,
    "statistic": groups.statistic,
    "describe": groups.describe,
}
_NOT_CAUSAL = "This shows what the model does, not what causes the outcome in the world."


def word(findings: list[Finding], request: Request, reading: str | None) -> str:
    texts = ["\n\n".join(filter(None, _paragraphs(finding, request))) for finding in findings]
    explains = any(f.check or f.kind in ("importance", "sweep", "flip") for f in findings)
    footer = [_NOT_CAUSAL] * explains + [f"Read as: {escape(reading or '')}."] * bool(reading)
    return "\n\n".join(["\n\n---\n\n".join(texts), *(f"*{line}*" for line in footer)])


def _paragraphs(finding: Finding, request: Request) -> list[str]:
    is_computed = finding.is_computed
    lead, *rest = (_FOR_GROUPS if is_computed else _WORDING)[finding.kind](finding)
    opening = "" if is_computed else _correction(finding, request) + decisions.supposing(finding)
    caveats = " ".join(decisions.caveats(finding))
    if finding.kind == "describe":  # What it notes of the model would be lost under a long table.
        return [f"{caveats} {lead}".strip(), *rest]
    return [opening + lead, *rest, caveats]


def _correction(finding: Finding, request: Request) -> str:
    """A question that has the decision wrong must hear so first."""
    if finding.predicted is None or finding.members or finding.kind in ("predict", "change_effect"):
        return ""
    if finding.kind == "flip" and finding.predicted == request.against:
        return f"That is already {class_name(finding.predicted)}, so here is the way back. "
    about = "any of " * bool(finding.rows) + escape(subject(finding))
    if request.assumed not in (None, finding.predicted):
        return f"In fact, the model does not class {about} as {class_name(request.assumed)}. "
    if request.against == finding.predicted:
        return f"In fact, the model does class {about} as {class_name(request.against)}. "
    return ""
