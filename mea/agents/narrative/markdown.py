"""A story's text and its rounds as Markdown. Words that failed their check never appear in it."""

import re

from mea.story import Round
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


def word_round(attempt: Round) -> str:
    report = attempt.report
    if report.verdict == "faithful":
        edits = attempt.edits_kept + attempt.edits_refused
        kept = f" Edits for coherence kept: {attempt.edits_kept} of {edits}." if edits else ""
        return f"Passed its check.{kept}\n\n{word_text(attempt.text)}"
    lines = [f"- {_FAULTS[each.kind]}. {escape(each.advice)}" for each in report.faults]
    lines += [f"- Could not be checked. {escape(each.advice)}" for each in report.doubts]
    lines = list(dict.fromkeys(lines))
    more = [f"- And {len(lines) - _MOST_FAULTS} more."] if len(lines) > _MOST_FAULTS else []
    return "\n".join(
        ["Did not pass its check, so it is not shown.\n", *lines[:_MOST_FAULTS], *more]
    )


def word_text(text: str) -> str:
    # Piece by piece, or one address in a cell would turn the whole story into code.
    pieces = re.split(r"(\S*(?:://|www\.|\w@\w)[^\s”]*)", text, flags=re.IGNORECASE)
    escaped = "".join(map(_escaped_between_spaces, pieces))
    return re.sub(r"^(?=[-+#>])|(?<=^\d)(?=[.)] )", r"\\", escaped)


def _escaped_between_spaces(piece: str) -> str:
    before = " " if piece.startswith(" ") else ""
    after = " " if piece[1:].endswith(" ") else ""
    return before + escape(piece) + after
