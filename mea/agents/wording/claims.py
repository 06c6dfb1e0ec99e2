"""Wording a checked claim: the reasons, the verdict with its figures, and the parts."""

from collections.abc import Callable

from mea.agents.wording import figures
from mea.agents.wording.decisions import decision
from mea.agents.wording.figures import class_name
from mea.results import Check, Finding, Part
from mea.words import count, escape, listing

_MOST_LEADING = 3
_MOST_LISTED = 12
_MASKS = {"paper": "with typical values", "second": "with other rows' values"}


def leading(finding: Finding) -> list[Part]:
    """The few parts that carry a claim by themselves."""
    strongest = max((part.effect or 0 for part in finding.parts), default=0)
    strong = [part for part in finding.parts if (part.effect or 0) > max(strongest / 4, 0)]
    return strong[:_MOST_LEADING]


def most_responsible(finding: Finding) -> list[str]:
    lead = escape(finding.sentence) if finding.sentence else _reasons(finding, decision(finding))
    return [lead, *_evidence(finding)]


def distinctive(finding: Finding) -> list[str]:
    opening = f"{decision(finding)} and not **{class_name(finding.rival)}**"
    return [_reasons(finding, opening), *_evidence(finding)]


def least_responsible(finding: Finding) -> list[str]:
    check, names = _check(finding), _names(finding.parts, most=5)
    if check.verdict == "confirmed":
        use = "does not use" if check.effect == 0 else "makes almost no use of"
        lead = f"In reaching it, the model {use} {names}."
    elif check.verdict == "weak":
        lead = f"It relies least on {names}, though these do move it a little."
    else:
        lead = f"No set of {_amount(finding)} was found that it ignores. The best try was {names}."
    moved = (
        f"Changing {_these(finding)} moves the {figures.measure(finding)} by "
        f"{figures.effect(finding, check.effect)} {figures.effect_scale(finding)[1]} on average"
    )
    return [
        f"{decision(finding)}. {lead}",
        f"{_verdict(check)} {moved}. It is {figures.output(finding, check.before)} now, and "
        f"{_afters(finding)}.{_flips(finding)}",
        _table(finding, "Movement", lambda part: figures.effect(finding, part.effect)),
        "A column that the model does not use may still bear on the outcome, and others may "
        "carry the same information.",
    ]


def _reasons(finding: Finding, opening: str) -> str:
    verdict, reasons = _check(finding).verdict, leading(finding)
    if verdict == "not found":
        return f"{opening}. No small set of columns was found that decides this."
    because = listing([_state(part) for part in reasons or finding.parts[:_MOST_LEADING]])
    if not reasons:
        return f"{opening}. No one column decides this, but together it matters that {because}."
    if verdict == "weak":
        return f"{opening}. There is no clear reason; the strongest found is that {because}."
    return f"{opening}, mainly because {because}."


def _state(part: Part) -> str:
    typical = "as is typical" if part.value == part.typical else f"typical: {part.typical}"
    return f"**{escape(part.label)}** is {escape(str(part.value))} ({escape(typical)})"


def _evidence(finding: Finding) -> list[str]:
    check = _check(finding)
    these = _these(finding) if check.verdict != "not found" else f"the best {_amount(finding)}"
    text = (
        f"{_verdict(check)} The {figures.measure(finding)} is "
        f"{figures.output(finding, check.before)}. Replacing {these} makes it {_afters(finding)}."
        f"{_flips(finding)}"
    )
    if finding.effect_unit == "log-odds":
        text += f" In log-odds, that is a change of {figures.effect(finding, -check.effect, '+')}."
    if check.random is not None:
        text += f" Replacing as many at random makes it {figures.output(finding, check.random)}."
    if check.verdict == "not found":
        return [text]
    ties = [f"{listing([escape(label) for label in tie])} are a near tie." for tie in finding.ties]
    changes = _table(finding, "Change", lambda p: figures.effect(finding, -(p.effect or 0), "+"))
    return [text, changes, " ".join(f"In their effect, {tie}" for tie in ties)]


def _afters(finding: Finding) -> str:
    check = _check(finding)
    afters = {"paper": check.after, "second": check.after_second or 0}
    shown = [f"{figures.output(finding, afters[mask])} {_MASKS[mask]}" for mask in check.rests_on]
    return listing(shown) or "no different, since every row has the same values"


def _flips(finding: Finding) -> str:
    check = _check(finding)
    if not check.flips:
        return " The decision stays the same." if finding.kind != "distinctive" else ""
    how = "" if len(check.flips) == len(check.rests_on) else f" {_MASKS[check.flips[0]]}"
    if finding.kind == "distinctive" and len(finding.outputs) > 2:
        return f" That puts {class_name(finding.rival)} ahead{how}."
    return f" That changes the decision{how}."


def _table(finding: Finding, what: str, show: Callable[[Part], str]) -> str:
    _, unit = figures.effect_scale(finding)
    header = ["Column", "Value", "Typical", f"{what} if replaced alone ({unit})"]
    rows = [
        [*(escape(str(text)) for text in (part.label, part.value, part.typical)), show(part)]
        for part in finding.parts[:_MOST_LISTED]
    ]
    if len(finding.parts) > _MOST_LISTED:
        rows.append([f"and {len(finding.parts) - _MOST_LISTED} more", "", "", ""])
    return figures.table(header, rows)


def _names(parts: list[Part], most: int) -> str:
    rest = [f"{len(parts) - most} more"] if len(parts) > most else []
    return listing([*(f"**{escape(part.label)}**" for part in parts[:most]), *rest])


def _amount(finding: Finding) -> str:
    return count(len(finding.parts), "column")


def _these(finding: Finding) -> str:
    return "this column" if len(finding.parts) == 1 else f"the {_amount(finding)} below"


def _verdict(check: Check) -> str:
    return f"**{check.verdict.capitalize()}.**"


def _check(finding: Finding) -> Check:
    assert finding.check is not None
    return finding.check
