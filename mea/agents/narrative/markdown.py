"""A story and its rounds as Markdown. Words that failed their check never appear in it."""

import re

from mea import words
from mea.results import Finding
from mea.story import Round, Story
from mea.words import escape

_MOST_FAULTS = 8
_FAULTS = {
    "rank": "Wrong order",
    "sign": "Wrong direction",
    "value": "Wrong or missing value",
    "average": "Wrong comparison",
    "size": "Wrong size",
    "omitted": "Left out",
    "invented": "Does not belong",
    "class": "Wrong or missing decision",
    "probability": "Wrong or missing figure",
    "summary": "Wrong summary",
    "wording": "Wording",
}
_VERDICTS = {
    "confirmed": "That confirms the reason.",
    "weak": "That is only weak support for the reason.",
    "not found": "That does not confirm the reason.",
}
_MASKS = {
    "table": ("with typical values", "with other rows' values"),
    "text": ("when deleted", "when masked"),
    "image": ("when greyed out", "when blurred"),
}


def word_story(finding: Finding) -> str:
    """The story, its verdict, who wrote it, and what the model did when it was put to the test."""
    story = finding.story
    assert story is not None
    source = "the SHAP table" if story.method else "the checked finding"
    verdict = f"**Faithful** to {source}. {_authorship(story, source)}"
    return "\n\n".join(filter(None, [_paragraph(story.text), verdict, _test(finding)]))


def word_round(attempt: Round) -> str:
    report = attempt.report
    if report.verdict == "faithful":
        edits = attempt.edits_kept + attempt.edits_refused
        kept = f" Edits for coherence kept: {attempt.edits_kept} of {edits}." if edits else ""
        return f"Passed its check.{kept}\n\n{_paragraph(attempt.text)}"
    lines = [f"- {_FAULTS[each.kind]}. {escape(each.advice)}" for each in report.faults]
    lines += [f"- Could not be checked. {escape(each.advice)}" for each in report.doubts]
    lines = list(dict.fromkeys(lines))
    more = [f"- And {len(lines) - _MOST_FAULTS} more."] if len(lines) > _MOST_FAULTS else []
    return "\n".join(
        ["Did not pass its check, so it is not shown.\n", *lines[:_MOST_FAULTS], *more]
    )


def _paragraph(text: str) -> str:
    # Piece by piece, or one address in a cell would turn the whole story into code.
    pieces = re.split(r"(\S*(?:://|www\.|\w@\w)[^\s”]*)", text, flags=re.IGNORECASE)
    escaped = "".join(map(_escaped_between_spaces, pieces))
    return re.sub(r"^(?=[-+#>])|(?<=^\d)(?=[.)] )", r"\\", escaped)


def _escaped_between_spaces(piece: str) -> str:
    before = " " if piece.startswith(" ") else ""
    after = " " if piece[1:].endswith(" ") else ""
    return before + escape(piece) + after


def _authorship(story: Story, source: str) -> str:
    if story.author == "user":
        return "Your draft passed unchanged."
    if story.author == "held":
        from_draft = story.rounds[0].author == "user"
        kept = " Sentences of your draft that passed were kept." if from_draft else ""
        return f"The facts were held fixed, and the language model chose the wording.{kept}"
    if story.author == "backbone":
        return "The language model wrote it, and every statement was checked."
    if not story.rounds:
        return "No language model wrote any of it."
    if " ".join(story.from_table) == story.text:
        return f"No draft passed its check, so the story was made from {source}."
    if not story.from_table:
        return "No draft passed its check as a whole, so the sentences that failed were dropped."
    made = words.count(len(story.from_table), "sentence")
    return f"No draft passed its check as a whole, so {made} came from {source}."


def _test(finding: Finding) -> str:
    if (check := finding.check) is None or not finding.parts or not check.rests_on:
        return ""
    shown = words.number if finding.unit == "score" else words.percent
    unit = "share" if finding.unit == "label" else finding.unit
    change, masks = "hiding what counted", _MASKS[finding.input_kind]
    if finding.input_kind == "table":
        names = words.listing([f"“{escape(part.label)}”" for part in finding.parts])
        change = f"replacing {names}"
    tried = zip(("paper", "second"), (check.after, check.after_second), masks, strict=True)
    afters = [
        f"to {shown(after or 0)} {how}" for mask, after, how in tried if mask in check.rests_on
    ]
    return (
        f"Tested on the model: {change} takes the {unit} of “{escape(finding.predicted or '')}” "
        f"from {shown(check.before)} {words.listing(afters)}. {_VERDICTS[check.verdict]}"
    )
