"""An answer's paragraphs, in the order of the page: the lead and the verdict, the chart, the fold.

Only what is known to be evidence is folded away, so that no caveat ever is.
"""

import re
from typing import NamedTuple

from mea.rendering import claims, figures
from mea.results import Answer, Finding, Verdict
from mea.words import capital, escape

# chat.css puts the chart at the first of these headings, and folds what follows the second.
CHART, FOLD = "#####", "######"

_RULE = "\n\n---\n\n"
_TESTED: dict[Verdict, str] = {
    "confirmed": "This was tested on the model, and it held.",
    "weak": "This was tested on the model, and the evidence is slight or mixed.",
    "not found": "The tests on the model showed nothing clear.",
}
_TOLD_IN_A_TABLE = ("audit", "rules")  # Their charts do not show what their tables do.


class _Parts(NamedTuple):
    first: list[str]
    notes: list[str]
    folded: list[str]


def arranged(answer: Answer, has_chart: bool) -> str:
    """Markdown that holds all of `answer.text`, but for the choices, which become buttons."""
    text, findings = answer.text, answer.findings
    if answer.error and answer.choices:
        text = re.sub(r"\n\n1\. .*(\n\d+\. .*)*", "", text)
    sections = text.split(_RULE)
    if len(sections) != len(findings):
        return text
    parts = [_parts(*each, has_chart) for each in zip(findings, sections, strict=True)]
    names = [f"**{escape(capital(figures.subject(each)))}**" for each in findings]
    if len({*names}) < len(names):  # They are of the same rows, so each goes by its first sentence.
        names = [re.split(r"(?<=\.)\s|(?<=\.\*\*)\s", each.first[0])[0] for each in parts]

    def named(groups: list[list[str]]) -> list[str]:
        if len(groups) == 1:
            return groups[0]
        return [p for name, own in zip(names, groups, strict=True) if own for p in (name, *own)]

    shown = [_RULE.join("\n\n".join(each.first) for each in parts)]
    if has_chart or findings[0].input_kind == "image":
        shown += [CHART, *named([each.notes for each in parts])]
    else:
        shown = [_RULE.join("\n\n".join([*each.first, *each.notes]) for each in parts)]
    if folded := [paragraph for each in parts for paragraph in each.folded]:
        is_figures = all(paragraph.startswith("|") for paragraph in folded)
        shown.append(f"{FOLD} {'The figures as a table' if is_figures else 'Details of the test'}")
        shown += named([each.folded for each in parts])
    return "\n\n".join(shown)


def _parts(finding: Finding, text: str, has_chart: bool) -> _Parts:
    lead, *rest = _paragraphs(text)
    parts, check = _Parts([lead], [], []), finding.check
    verdict = claims.verdict(check) if check else None
    evidence = _evidence(finding, rest)
    has_rows = any("row" in line for line in finding.table)
    folds_tables = evidence or (has_chart and not has_rows and finding.kind not in _TOLD_IN_A_TABLE)
    # What comes before the verdict belongs to the lead, as the options of a flip do.
    is_leading = any(verdict and each.startswith(verdict) for each in rest)
    for before, paragraph in zip([lead, *rest], rest, strict=False):
        is_verdict = bool(verdict and paragraph.startswith(verdict))
        is_introduced = before.endswith(":") and before not in evidence
        carries_on = not parts.notes and (is_introduced or paragraph.startswith(("**", ">")))
        if paragraph in evidence or (folds_tables and paragraph[0] == "|" and not is_introduced):
            if check and is_verdict:
                parts.first.append(f"{verdict} {_TESTED[check.verdict]}")
            parts.folded.append(paragraph.removeprefix("**Details.** "))
        else:
            (parts.first if is_leading or carries_on else parts.notes).append(paragraph)
        is_leading = is_leading and not is_verdict
    return parts


def _evidence(finding: Finding, paragraphs: list[str]) -> list[str]:
    """Those that give the model's output under each mask."""
    if finding.check is None:
        return []
    if finding.principal:
        return [each for each in _paragraphs(*claims.details(finding)) if each in paragraphs]
    verdict = claims.verdict(finding.check)
    for at, paragraph in enumerate(paragraphs):
        if paragraph.startswith(verdict) and paragraph.endswith(":"):
            more = [] if finding.members else _paragraphs(claims.outcome(finding))[2:]
            return [*paragraphs[at : at + 2], *more]
    return []


def _paragraphs(*texts: str) -> list[str]:
    return [each for text in texts for each in text.split("\n\n") if each]
