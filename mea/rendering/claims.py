"""Wording a checked claim about one input: the reasons, the verdict and its figures, the parts."""

from collections.abc import Callable

from mea.rendering import figures, inputs
from mea.rendering.decisions import side_of
from mea.rendering.figures import class_name
from mea.request import HIGH
from mea.results import Check, Finding, MaskName, Part
from mea.words import count, escape, listing

State = Callable[[Finding, Part], str]

_MOST_LEADING = 3
_MOST_ON_A_SIDE = 4
_MOST_LISTED, _MOST_MARKED = 12, 8
_ALL_OF_IT = 1.05  # of a gap
_VISIBLE = 0.03  # a change in probability that needs no second scale


def leading(finding: Finding) -> list[Part]:
    """The few parts that carry a claim by themselves."""
    strongest = max((part.effect or 0 for part in finding.parts), default=0)
    strong = [part for part in finding.parts if (part.effect or 0) > max(strongest / 4, 0)]
    return strong[:_MOST_LEADING]


def in_row(finding: Finding, part: Part) -> str:
    """A column's value, beside what the paper's mask puts there."""
    usual = _typical(finding).replace("Typical", "typical", 1)
    typical = f"as is {usual}" if part.value == part.typical else f"{usual}: {_cell(part.typical)}"
    verb = "is assumed to be" if part.assumed else "is"
    return f"**{escape(part.label)}** {verb} {_cell(part.value)} ({typical})"


def reasons(finding: Finding, opening: str, link: str = ",", state: State = in_row) -> str:
    """The first sentence: `opening`, which gives the decision, and what it rests on."""
    verdict, strong, terms = check_of(finding).verdict, leading(finding), inputs.terms(finding)
    if verdict == "not found":
        does = "accounts for that" if finding.quantity else "decides this"
        return f"{opening}. No small {terms.claim} was found that {does}."
    parts = strong or finding.parts[:_MOST_LEADING]
    if terms.has_columns:
        of, that, what = "", "that ", listing([state(finding, part) for part in parts])
    else:
        where = f" {inputs.box(parts[0])}" if parts[0].box else ""
        of, that, what = "of ", "", inputs.names(parts) + where
    if verdict == "weak":
        return f"{opening}. There is no clear reason; the strongest found is {that}{what}."
    all_idle = not strong and all(part.effect is not None for part in finding.parts)
    how = "in large part, though by no one of them alone," if all_idle else "mainly"
    if finding.quantity and check_of(finding).score <= 0.5:
        how = "in part"
    return f"{opening}{link} {how} because {of}{what}."


def one_side(
    finding: Finding, opening: str, top: int | None, state: State | None = None
) -> list[str]:
    """What counts for or against a class, where that is not what supports the decision."""
    verdict, terms = check_of(finding).verdict, inputs.terms(finding)
    way = f"{'towards' if finding.side == 'for' else 'against'} **{class_name(finding.towards)}**"
    counts = pushes(finding) if finding.quantity else f"counts {way}"

    def with_opening(lead: str) -> str:
        if finding.quantity and not side_of(finding):
            return f"{opening}, so there is little to account for. {lead}"
        return f"{lead} {opening}."

    if verdict == "not found":
        return [
            with_opening(f"Nothing was found that {counts}."),
            f"{_verdict(finding)} No {terms.claim} that was tried made a real difference that way "
            f"when {terms.hide}.",
        ]
    parts = [part for part in finding.parts if (part.effect or 0) > 0] or finding.parts
    parts = parts[: top or _MOST_ON_A_SIDE]
    if state:
        what = f"that {listing([state(finding, part) for part in parts])}"
    elif terms.has_columns:  # Beside a typical value, one that helps could seem to do harm.
        what = listing([f"{inputs.name(part)} ({inputs.value(part.value)})" for part in parts])
    else:
        what = inputs.names(parts, len(parts)) + (
            f" {inputs.box(parts[0])}" if parts[0].box else ""
        )
    lead = f"What {counts} is {what}."
    if verdict == "weak":
        lead = f"Little {counts}. What does so most, though only slightly, is {what}."
    return [with_opening(lead), *evidence(finding)]


def pushes(finding: Finding) -> str:
    return f"pushes the prediction **{'up' if finding.towards == HIGH else 'down'}**"


def closes(finding: Finding, after: float) -> str:
    """What a regressor's prediction under a mask does to the gap, to follow that figure."""
    is_of_the_gap = finding.kind not in ("least_responsible", "mask_effect") and not finding.side
    if not is_of_the_gap or not side_of(finding):
        return ""
    assert finding.value is not None and finding.reference is not None
    share = round((finding.value - after) / (finding.value - finding.reference), 2)
    if share >= 1:
        return f", which {'more than closes the' if share > _ALL_OF_IT else 'closes the whole'} gap"
    return ", which widens the gap" if share < 0 else f", which closes {abs(share):.0%} of the gap"


def details(finding: Finding) -> list[str]:
    """The paper's claim, below principal reasons. The answer's verdict is theirs."""
    rows = "those rows" if finding.compared_with or finding.reference_name else "all rows"
    heading = (
        "**Details.** A second test looks for the largest effect of up to a quarter of the "
        f"columns, and comes out as “{check_of(finding).verdict}”. Here an average is the "
        f"mean, or the commonest category, of {rows}."
    )
    first, *rest = evidence(finding)
    return [heading + first.removeprefix(_verdict(finding)), *rest]


def evidence(finding: Finding) -> list[str]:
    if check_of(finding).verdict == "not found":
        return [outcome(finding, f"the best try ({inputs.names(finding.parts)})")]
    ties = [listing([escape(label) for label in tie]) for tie in finding.ties]
    tied = " ".join(f"In their effect, {tie} are a near tie." for tie in ties)
    parts, these = finding.parts, None
    if finding.texts and len(parts) > _MOST_MARKED:  # Or half of it would be bold.
        hidden = count(sum(len(str(part.text).split()) for part in parts), "word")
        these = f"{hidden}, of which the strongest are marked below,"
        return [outcome(finding, these), inputs.quotation(finding, parts[:_MOST_MARKED]), tied]
    if inputs.terms(finding).has_columns:
        these = f"the {len(parts)} columns below" if len(parts) > 1 else "the column below"
    return [outcome(finding, these), parts_shown(finding), tied]


def outcome(finding: Finding, these: str | None = None) -> str:
    """The verdict, and the model's output under each mask that it rests on."""
    check, terms = check_of(finding), inputs.terms(finding)
    watched = finding.rival if finding.kind == "misleading" else finding.predicted
    watched = finding.towards or watched
    measure, (before, paper, second, random) = figures.told(
        finding, watched, check.before, check.after, check.after_second or 0, check.random or 0
    )
    cut_off = "" if finding.principal else figures.cut_off(finding, watched)  # Its test gave that.
    now = f"{measure} is {before}{cut_off}."
    if finding.rows is None:
        now = f"The {now}"
    elif finding.quantity:
        now = f"Their mean {now}"
    else:
        now = f"Over those classed as {class_name(finding.predicted)}, the mean {now}"
    if not check.rests_on:
        return f"{verdict(check)} {now} Every row has the same values there, so nothing changes."
    afters = {"paper": paper, "second": second}
    masks = terms.masks | {"paper": "with average values"} if finding.principal else terms.masks
    lines = [
        f"**{afters[mask]}** {masks[mask]}" + _result(finding, mask) for mask in check.rests_on
    ]
    if check.random is not None and finding.kind != "mask_effect":
        lines.append(f"{random} {terms.chance}, for comparison")
    text = f"{verdict(check)} {now} With {these or inputs.these(finding)} {terms.hide}, it is:\n\n"
    text += "\n".join(f"- {line}" for line in lines)
    moved = figures.effect(finding, check.effect)
    if finding.effect_unit == "log-odds" and abs(check.before - check.after) < _VISIBLE:
        text += f"\n\nSo near certainty, changes show best in log-odds. This one is {moved}."
    elif len(finding.parts) > 1 and check.verdict != "not found":
        both = ", on average over the two ways," if len(check.rests_on) > 1 else ""
        unit = escape(figures.effect_scale(finding)[1])
        text += f"\n\nTheir effect together{both} is {moved} {unit}."
    return text


def parts_shown(finding: Finding) -> str:
    if not inputs.terms(finding).has_columns:
        return inputs.quotation(finding)
    _, unit = figures.effect_scale(finding)
    rows = [
        [
            escape(part.label),
            _cell(part.value) + inputs.if_assumed(part),
            _cell(part.typical),
            "not measured" if part.effect is None else figures.effect(finding, part.effect),
        ]
        for part in finding.parts[:_MOST_LISTED]
    ]
    if len(finding.parts) > _MOST_LISTED:
        rows.append([f"and {len(finding.parts) - _MOST_LISTED} more", "", "", ""])
    return figures.table(
        ["Column", "Value", _typical(finding), f"Effect alone ({escape(unit)})"], rows
    )


def verdict(check: Check) -> str:
    return f"**{check.verdict.capitalize()}.**"


def check_of(finding: Finding) -> Check:
    assert finding.check is not None
    return finding.check


def _verdict(finding: Finding) -> str:
    return verdict(check_of(finding))


def _typical(finding: Finding) -> str:
    """Principal reasons call a median typical, so below them the mean needs another word."""
    word, other = "Average" if finding.principal else "Typical", finding.compared_with
    return f"{word} for {class_name(other)}" if other else word


def _cell(value: str | None) -> str:
    return escape(str(value))


def _result(finding: Finding, mask: MaskName) -> str:
    check = check_of(finding)
    if finding.quantity:
        return closes(finding, check.after if mask == "paper" else check.after_second or 0)
    if mask not in check.flips or finding.rows is not None:
        return ""
    if finding.kind == "distinctive" and len(finding.outputs) > 2:
        return f", which puts {class_name(finding.rival)} ahead"
    return f", which {'corrects' if finding.kind == 'misleading' else 'changes'} the decision"
