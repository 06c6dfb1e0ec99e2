"""Letting the language model word an answer, if all that it says matches the finding.

No extractor of claims from prose can be trusted to catch every falsehood. So the test is the other
way round: a sentence passes only if it holds the facts in their places and plain words between.
"""

import re
from itertools import groupby

from mea.agents.inquiry import Inquiry
from mea.agents.prompts import quoted
from mea.backbones.protocol import BackboneFailed, form, prose
from mea.rendering.claims import leading
from mea.rendering.figures import subject
from mea.results import Finding, Part

_CHARACTERS = 400
# Nothing here can deny, judge, advise, compare or predict.
_PLAIN = """a also an and are as assigned at based because being both by chiefly chose class classed
classified classifier decided decision due followed for given got had has having in is it its
labeled labelled largely made mainly marked model model's mostly of on predicted prediction
primarily reason reasons s since that the their then they this to together value was were where
whereas which while with"""
_WORDS = dict.fromkeys(_PLAIN.split(), "") | {
    **dict.fromkeys(("typical", "typically", "usual", "usually"), "t"),
    **dict.fromkeys(("against", "compared", "than", "versus"), "="),
    **dict.fromkeys(("above", "greater", "higher", "larger"), ">"),
    **dict.fromkeys(("below", "less", "lower", "smaller"), "<"),
}


def write_sentence(inquiry: Inquiry, finding: Finding) -> str | None:
    assert finding.check is not None
    reasons = leading(finding)
    is_plain = finding.kind == "most_responsible" and all(p.typical is not None for p in reasons)
    if not is_plain or finding.edits or finding.check.verdict != "confirmed" or not reasons:
        return None
    lines = [
        f"{quoted(part.label, 80)}: {quoted(part.value, 80)} (typical: {quoted(part.typical, 80)})"
        for part in reasons
    ]
    with inquiry.case.budget.progress.step("Wording") as step:
        try:
            sentence = inquiry.ask(
                "sentence.txt",
                form(sentence=prose(_CHARACTERS)),
                subject=quoted(subject(finding)),
                decided=quoted(finding.predicted),
                reasons="\n".join(lines),
            )["sentence"]
        except BackboneFailed as failure:
            finding.notes.append(f"The language model did not word this answer: {failure}.")
            return None
        passes = matches(sentence, finding)
        step.output = "The language model's sentence " + (
            "matches the finding." if passes else "could not be verified, and is not shown."
        )
    return sentence.strip() if passes else None


def matches(sentence: str, finding: Finding) -> bool:
    """The decision, then the leading reasons in order, each with its own values or none."""
    reasons = leading(finding)
    facts = {subject(finding): "", str(finding.predicted): ""}
    facts |= {text: "" for p in reasons for text in (p.label, p.value, p.typical) if text}
    known = sorted({fact.casefold() for fact in facts}, key=len, reverse=True)
    token = rf"(?<![\w.-])(?:{'|'.join(map(re.escape, known))})(?!\w|[.,]\d)|[\w']+|\S"
    tokens = [
        word
        for word in re.findall(token, sentence.casefold().replace("’", "'"))
        if word in known or (_WORDS.get(word) != "" and word not in ',.:;()"“”')
    ]
    labels = [part.label.casefold() for part in reasons]
    runs = [list(run) for _, run in groupby(tokens, labels.__contains__)]
    if len(runs) < 2 or [word for word in tokens if word in labels] != labels:
        return False
    opening = [word for word in runs[0] if word != subject(finding).casefold()]
    # "a and b are 1 and 2" is refused: each value must follow its own name.
    told = zip(runs[1::2], runs[2::2], strict=False)
    return opening == [str(finding.predicted).casefold()] and all(
        len(names) == 1 and _tells(said, reasons[labels.index(names[0])]) for names, said in told
    )


def _tells(said: list[str], part: Part) -> bool:
    value, typical = str(part.value).casefold(), str(part.typical).casefold()
    if said[0] != value or len(said) == 1:
        return said == [value]
    link = "".join(_WORDS.get(word, "?") for word in said[1:-1])
    try:
        difference = float(value.replace(",", "")) - float(typical.replace(",", ""))
    except ValueError:
        difference = 0
    direction = ">?" if difference > 0 else "<?" if difference < 0 else ""
    return said[-1] == typical and re.fullmatch(f"{direction}=?t", link) is not None
