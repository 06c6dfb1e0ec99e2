"""Wording the principal reasons for a table's decision."""

from collections.abc import Sequence

from mea.explainers.reasons import word_reason
from mea.rendering import charts, claims, figures
from mea.rendering.figures import class_name
from mea.results import Finding, Part, Principal
from mea.words import count, escape, listing, paragraph, sentences, shorten


def clauses(parts: Sequence[Part], claim: Principal) -> str:
    return listing([word_reason(part, claim, name=_bold, text=escape) for part in parts])


def paragraphs(finding: Finding, opening: str, top: int | None) -> list[str]:
    """The reasons, their verdict, and then the paper's claim. `opening` gives the decision."""
    claim = finding.principal
    assert claim is not None
    reasons, further = clauses(claim.parts, claim), None
    if finding.sentence:
        lead = f"{paragraph(finding.sentence)}\n\nIn figures: {reasons}."
    elif claim.check.verdict == "confirmed":
        lead = f"{opening}, mainly because of {reasons}."
    elif claim.check.verdict == "not found":
        lead = f"{opening}. No few columns were found that account for that."
    elif top == len(claim.parts):
        lead = f"{opening}, in part because of {reasons}."
    else:
        largest = "The largest is" if len(claim.parts) == 1 else "The largest are"
        lead = (
            f"{opening}. No four reasons were found that account for that: many small things add "
            f"up. {largest} {reasons}."
        )
    if claim.further:
        further = f"What also counts is {clauses(claim.further, claim)}."
    if top and top > len(claim.parts) + len(claim.further) and claim.check.verdict != "not found":
        further = sentences(further, "No further column was found that counts towards it.")
    lead = sentences(_guess(claim), lead)
    return [
        lead,
        caution(finding),
        _outcome(finding, claim),
        further or "",
        *claims.details(finding),
    ]


def caution(finding: Finding) -> str:
    """For whoever might repeat the reasons to the person."""
    if not (labels := finding.details.get("personal")):
        return ""
    answer = "prediction" if finding.quantity else "decision"
    return (
        f"**Take care.** This {answer} rests in part on who the person is "
        f"({listing([*map(escape, labels)])}). Have it reviewed before you pass it on."
    )


def _guess(claim: Principal) -> str | None:
    labels = [_bold(part.label) for part in claim.parts if part.assumed]
    if not labels or claim.check.verdict == "not found":
        return None
    return f"**This rests on a guess**, since you did not give {listing(labels, 'or')}."


def chart(finding: Finding, title: str) -> "charts.Figure | None":
    claim = finding.principal
    if claim is None:
        return charts.claim(finding, title)
    if claim.check.verdict == "not found":
        return None
    parts, (factor, unit) = [*claim.parts, *claim.further], figures.effect_scale(finding)
    watched = "prediction" if finding.quantity else f"{finding.unit} of {finding.predicted}"
    return charts.bars(
        title,
        f"Effect on the {watched}, in {unit}",
        [f"{shorten(part.label, 30)} = {part.value}" for part in parts],
        [factor * (part.effect or 0) for part in parts],
        [figures.effect(finding, part.effect) for part in parts],
        [charts.NEUTRAL if part in claim.further else charts.TOWARDS for part in parts],
    )


def _outcome(finding: Finding, claim: Principal) -> str:
    check, these = claim.check, "that column"
    if check.verdict == "not found":
        these = "the likeliest columns"
    elif len(claim.parts) > 1:
        these = f"those {len(claim.parts)} columns"
    if finding.quantity:
        return _gap_closed(finding, claim, these)
    others = "with another decision"
    if claim.compared_with:
        others = f"classed as {class_name(claim.compared_with)}"
    what = "The decision changed"
    if claim.compared_with and len(finding.outputs) > 2:
        what = f"That put {class_name(claim.compared_with)} ahead"
    text = (
        f"{claims.verdict(check)} To test this, {these} took the values of "
        f"{count(claim.rows, 'case')} {others}, one at a time. {what} "
        f"{count(round(claim.changed * claim.rows), 'time')}"
    )
    if finding.unit == "label":
        return f"{text}."
    measure, (before, after) = figures.told(
        finding, finding.predicted, check.before, check.after_second or 0
    )
    return (
        f"{text}, and on average the {measure} went from {before} to {after}"
        f"{figures.cut_off(finding, finding.predicted)}."
    )


def _gap_closed(finding: Finding, claim: Principal, these: str) -> str:
    check, after = claim.check, claim.check.after_second or 0
    text = (
        f"{claims.verdict(check)} To test this, {these} took the values of "
        f"{count(claim.rows, 'other case')}, one at a time. On average the prediction went from "
        f"{figures.output(finding, check.before)} to {figures.output(finding, after)}"
        f"{claims.closes(finding, after)}."
    )
    if len(claim.parts) == 1 or check.verdict == "not found":
        return text
    shares = [
        f"{figures.amount(finding, part.effect or 0)} to {escape(part.label)}"
        for part in claim.parts
    ]
    return f"{text} That move owes {listing(shares)}."


def _bold(label: str) -> str:
    return f"**{escape(label)}**"
