"""Letting the language model word an answer, if all that it says matches the finding.

No extractor of claims from prose can be trusted to catch every falsehood. So the test is the other
way round: a sentence passes only if it holds the facts in their places and plain words between.
"""

import re
from itertools import groupby

from mea.agents.inquiry import Inquiry
from mea.agents.prompts import quoted
from mea.backbones.protocol import BackboneFailed, form, prose
from mea.explainers.reasons import level_of
from mea.results import Finding, Part, Principal

_CHARACTERS = 400
# Nothing here can deny, judge, advise, compare or predict.
_PLAIN = """a also an and are as assigned at based because being both by chiefly chose class classed
classified classifier decided decision due followed for given got had has having in is it its
labeled labelled largely made mainly marked model model's mostly of on predicted prediction
have primarily reason reasons rows s since that the their then they this those to together value was
were where whereas which while with"""
_WORDS = dict.fromkeys(_PLAIN.split(), "") | {
    **dict.fromkeys(("typical", "typically", "usual", "usually"), "t"),
    **dict.fromkeys(("against", "compared", "than", "versus"), "="),
    **dict.fromkeys(("above", "greater", "higher", "larger"), ">"),
    **dict.fromkeys(("below", "less", "lower", "smaller"), "<"),
    **{"too": "!", "high": "H", "low": "L"},
}


def write_sentence(inquiry: Inquiry, finding: Finding) -> str | None:
    claim = finding.principal
    if not claim or finding.kind != "most_responsible" or claim.check.verdict != "confirmed":
        return None
    if finding.edits or finding.quantity or any(part.assumed for part in claim.parts):
        return None
    lines = [_reason(part, claim) for part in claim.parts]
    with inquiry.case.budget.progress.step("Wording") as step:
        try:
            sentence = inquiry.ask(
                "sentence.txt",
                form(sentence=prose(_CHARACTERS)),
                subject=quoted(_subject(finding)),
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
    """The decision, then each principal reason in order, with its own direction and values."""
    claim = finding.principal
    assert claim is not None
    reasons, subject = claim.parts, _subject(finding).casefold()
    facts = [subject, str(finding.predicted), *filter(None, [claim.compared_with])]
    facts += [text for p in reasons for text in (p.label, p.value, p.typical) if text]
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
    opening = [word for word in runs[0] if word != subject]
    # "a and b are 1 and 2" is refused: each value must follow its own name.
    told = list(zip(runs[1::2], runs[2::2], strict=False))
    return (
        opening == [str(finding.predicted).casefold()]
        and len(told) == len(reasons)
        and all(
            _tells(said, reason, claim) for (_, said), reason in zip(told, reasons, strict=True)
        )
    )


def _tells(said: list[str], part: Part, claim: Principal) -> bool:
    """Each word becomes a letter: v is the value, y the typical one, and o the other decision."""
    facts = {str(claim.compared_with): "o", str(part.typical): "y", str(part.value): "v"}
    letters = _WORDS | {fact.casefold(): letter for fact, letter in facts.items()}
    way, sign = {"high": ("H", ">"), "low": ("L", "<")}.get(str(part.direction), ("", ""))
    # A typical value is the other decision's, and must be called so.
    typical = "(?:oty|toy|tyo)" if part.share is None else "(?!)"
    if not way:
        pattern = f"v(?:=?{typical})?"
    else:
        # "Too" needs a decision that is unwanted, or else one that the value is too high for.
        too = {False: f"!{way}o?", None: f"!{way}o", True: "(?!)"}[claim.favourable]
        state = f"(?:{way}|{too})"
        pattern = f"(?:{state}v?|v{state})(?:{sign}?=?{typical})?|v{sign}=?{typical}"
    return re.fullmatch(pattern, "".join(letters.get(word, "?") for word in said)) is not None


def _reason(part: Part, claim: Principal) -> str:
    value, level = _quoted(str(part.value)), level_of(part, claim)
    return f"{_quoted(part.label)} is {f'{level} ({value})' if level else value}"


def _subject(finding: Finding) -> str:
    return "this case" if finding.row_id is None else f"row {finding.row_id}"


def _quoted(text: str) -> str:
    return quoted(text, 80)
