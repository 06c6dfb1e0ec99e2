"""Turning findings into Markdown. Every figure and name comes from the finding itself."""

from collections.abc import Callable

from mea.agents.wording import claims, comparisons, decisions, flips
from mea.agents.wording.figures import class_name, subject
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
    "help": lambda finding: [
        "You can ask, for example:",
        "\n".join(f"- {escape(str(row['question']))}" for row in finding.table),
    ],
}
_NOT_CAUSAL = "*This shows what the model does, not what causes the outcome in the world.*"


def word(findings: list[Finding], request: Request) -> str:
    texts = ["\n\n".join(filter(None, _paragraphs(finding, request))) for finding in findings]
    footer = f"\n\n{_NOT_CAUSAL}" if any(finding.check for finding in findings) else ""
    return "\n\n---\n\n".join(texts) + footer


def _paragraphs(finding: Finding, request: Request) -> list[str]:
    lead, *rest = _WORDING[finding.kind](finding)
    return [
        _correction(finding, request) + decisions.supposing(finding) + lead,
        *rest,
        " ".join(decisions.caveats(finding)),
    ]


def _correction(finding: Finding, request: Request) -> str:
    """A question that has the decision wrong must hear so first."""
    if finding.predicted is None or finding.members or finding.kind in ("predict", "change_effect"):
        return ""
    if finding.kind == "flip" and finding.predicted == request.against:
        return f"That is already {class_name(finding.predicted)}, so here is the way back. "
    about = escape(subject(finding))
    if request.assumed not in (None, finding.predicted):
        return f"In fact, the model does not class {about} as {class_name(request.assumed)}. "
    if request.against == finding.predicted:
        return f"In fact, the model does class {about} as {class_name(request.against)}. "
    return ""
