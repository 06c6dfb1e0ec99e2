"""Wording a checked claim about one input: the reasons, the verdict and its figures, the parts."""

from mea.rendering import figures, inputs
from mea.rendering.decisions import decision
from mea.rendering.figures import class_name
from mea.results import Check, Finding, Part
from mea.words import count, escape, listing, paragraph

_MOST_LEADING = 3
_MOST_LISTED, _MOST_MARKED = 12, 8
_VISIBLE = 0.03  # a change in probability that needs no second scale


def leading(finding: Finding) -> list[Part]:
    """The few parts that carry a claim by themselves."""
    strongest = max((part.effect or 0 for part in finding.parts), default=0)
    strong = [part for part in finding.parts if (part.effect or 0) > max(strongest / 4, 0)]
    return strong[:_MOST_LEADING]


def most_responsible(finding: Finding) -> list[str]:
    lead = paragraph(finding.sentence) if finding.sentence else reasons(finding, decision(finding))
    return [lead, *evidence(finding)]


def distinctive(finding: Finding) -> list[str]:
    opening = f"{decision(finding)} and not **{class_name(finding.rival)}**"
    return [reasons(finding, opening), *evidence(finding)]


def misleading(finding: Finding) -> list[str]:
    opening = f"{decision(finding)}, but the true class is **{class_name(finding.truth)}**"
    return [reasons(finding, opening, ". It goes wrong"), *evidence(finding)]


def concept(finding: Finding) -> list[str]:
    verdict, (part,) = check_of(finding).verdict, finding.parts
    found = f"{inputs.name(part)}, which it sees as {part.value}"
    lead = {
        "confirmed": f"The concept that it leans on most is {found}.",
        "weak": f"It leans clearly on none of the concepts; the strongest is {found}.",
        "not found": f"It leans on none of the labelled concepts. The best try was {found}.",
    }
    return [
        f"{decision(finding)}. {lead[verdict]}",
        outcome(finding),
        "A concept that goes with a class in the data can simply stand in for that class.",
    ]


def least_responsible(finding: Finding) -> list[str]:
    check, names, noun = check_of(finding), inputs.names(finding.parts), inputs.terms(finding).noun
    if check.verdict == "confirmed":
        use = "does not use" if check.effect == 0 else "makes almost no use of"
        lead = f"In reaching it, the model {use} {names}."
    elif check.verdict == "weak":
        lead = f"It relies least on {names}, though even there a change moves it a little."
    else:
        lead = f"No quarter of the input was found that it ignores. The best try was {names}."
    return [
        f"{decision(finding)}. {lead}",
        outcome(finding),
        parts_shown(finding),
        "A column that the model does not use may still bear on the outcome, and others may "
        "carry the same information." * (noun == "column"),
    ]


def mask_effect(finding: Finding) -> list[str]:
    check, names = check_of(finding), inputs.names(finding.parts)
    does = "changes" if check.flips else "does not change"
    lead = f"Hiding {names} {does} that."
    if check.verdict == "weak":
        lead = f"Whether hiding {names} changes that depends on how it is hidden."
    return [f"{decision(finding)}. {lead}", outcome(finding), inputs.quotation(finding)]


def reasons(finding: Finding, opening: str, link: str = ",") -> str:
    verdict, strong = check_of(finding).verdict, leading(finding)
    if verdict == "not found":
        small = {"table": "set of columns", "text": "set of words", "image": "area"}
        return f"{opening}. No small {small[finding.input_kind]} was found that decides this."
    parts = strong or finding.parts[:_MOST_LEADING]
    if finding.input_kind == "table":
        of, that, what = "", "that ", listing([_state(part, finding) for part in parts])
    else:
        where = f" {inputs.box(parts[0])}" if parts[0].box else ""
        of, that, what = "of ", "", inputs.names(parts) + where
    if verdict == "weak":
        return f"{opening}. There is no clear reason; the strongest found is {that}{what}."
    all_idle = not strong and all(part.effect is not None for part in finding.parts)
    how = "in large part, though by no one of them alone," if all_idle else "mainly"
    return f"{opening}{link} {how} because {of}{what}."


def evidence(finding: Finding) -> list[str]:
    if check_of(finding).verdict == "not found":
        return [outcome(finding, f"the best try ({inputs.names(finding.parts)})")]
    ties = [listing([escape(label) for label in tie]) for tie in finding.ties]
    tied = " ".join(f"In their effect, {tie} are a near tie." for tie in ties)
    parts, these = finding.parts, None
    if finding.input_kind == "text" and len(parts) > _MOST_MARKED:  # Or half of it would be bold.
        hidden = count(sum(len(str(part.text).split()) for part in parts), "word")
        these = f"{hidden}, of which the strongest are marked below,"
        return [outcome(finding, these), inputs.quotation(finding, parts[:_MOST_MARKED]), tied]
    if finding.input_kind == "table" and len(parts) > 1:
        these = f"the {len(parts)} columns below"
    return [outcome(finding, these), parts_shown(finding), tied]


def outcome(finding: Finding, these: str | None = None) -> str:
    """The verdict, and the model's output under each mask that it rests on."""
    check, terms = check_of(finding), inputs.terms(finding)
    watched = finding.rival if finding.kind == "misleading" else finding.predicted
    mean = "mean " * (finding.rows is not None)
    now = (
        f"The {mean}{figures.measure(finding, watched)} is {figures.output(finding, check.before)}."
    )
    if not check.rests_on:
        return f"{verdict(check)} {now} Every row has the same values there, so nothing changes."
    afters = {"paper": check.after, "second": check.after_second or 0}
    lines = [
        f"**{figures.output(finding, afters[mask])}** {terms.masks[mask]}"
        + _flip(finding) * (mask in check.flips and finding.rows is None)
        for mask in check.rests_on
    ]
    if check.random is not None and finding.kind != "mask_effect":
        lines.append(f"{figures.output(finding, check.random)} {terms.chance}, for comparison")
    text = f"{verdict(check)} {now} With {these or inputs.these(finding)} {terms.hide}, it is:\n\n"
    text += "\n".join(f"- {line}" for line in lines)
    if finding.effect_unit == "log-odds" and abs(check.before - check.after) < _VISIBLE:
        moved = figures.effect(finding, check.effect)
        text += f"\n\nSo near certainty, changes show best in log-odds. This one is {moved}."
    return text


def parts_shown(finding: Finding) -> str:
    if finding.input_kind != "table":
        return inputs.quotation(finding)
    _, unit = figures.effect_scale(finding)
    rows = [
        [escape(str(text)) for text in (part.label, part.value, part.typical)]
        + ["not measured" if part.effect is None else figures.effect(finding, part.effect)]
        for part in finding.parts[:_MOST_LISTED]
    ]
    if len(finding.parts) > _MOST_LISTED:
        rows.append([f"and {len(finding.parts) - _MOST_LISTED} more", "", "", ""])
    return figures.table(["Column", "Value", "Typical", f"Effect alone ({unit})"], rows)


def verdict(check: Check) -> str:
    return f"**{check.verdict.capitalize()}.**"


def check_of(finding: Finding) -> Check:
    assert finding.check is not None
    return finding.check


def _state(part: Part, finding: Finding) -> str:
    if finding.rows is not None:
        theirs, overall = escape(str(part.value)), escape(str(part.typical))
        beside = "as it is overall" if theirs == overall else f"overall: {overall}"
        return f"their **{escape(part.label)}** is typically {theirs} ({beside})"
    typical = "as is typical" if part.value == part.typical else f"typical: {part.typical}"
    return f"**{escape(part.label)}** is {escape(str(part.value))} ({escape(typical)})"


def _flip(finding: Finding) -> str:
    if finding.kind == "distinctive" and len(finding.outputs) > 2:
        return f", which puts {class_name(finding.rival)} ahead"
    return f", which {'corrects' if finding.kind == 'misleading' else 'changes'} the decision"
