"""The words that differ between tables, texts, images and concepts."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from mea.inputs.text.edits import occurrence
from mea.results import Edit, Finding, Part, Passage
from mea.words import (
    MISSING,
    count,
    escape,
    first_few,
    grouped_alike,
    is_figure,
    listing,
    paragraph,
    phrase,
    unbroken,
)

_WHOLE = 900  # characters; a longer text is quoted only round its evidence
_CONTEXT = 70


@dataclass(frozen=True)
class Terms:
    noun: str
    hide: str
    masks: dict[str, str]
    """How each mask is put, after a figure."""
    chance: str
    claim: str = ""
    """What a claim names."""
    new_input: str = ""
    """An input that is not in the data."""
    paper_mask: str = ""
    """What that mask does to parts."""
    flip_limits: str = ""
    has_columns: bool = False
    """Whether parts are columns, with values, and mean the same in every input."""


TERMS = {
    "table": Terms(
        "column",
        "replaced",
        {"paper": "with typical values", "second": "with other rows' values"},
        "with as many random columns replaced",
        claim="set of columns",
        new_input="this case",
        paper_mask="set to typical values",
        flip_limits="at most five columns, none frozen, each kept to its range and direction",
        has_columns=True,
    ),
    "text": Terms(
        "word",
        "hidden",
        {"paper": "when deleted", "second": "when blanked out"},
        "with as many random words hidden",
        claim="set of words",
        new_input="this text",
        paper_mask="deleted",
        flip_limits="deleting at most a quarter of the words, or replacing one",
    ),
    "image": Terms(
        "area",
        "hidden",
        {"paper": "when greyed out", "second": "when blurred"},
        "with a random area of that size hidden",
        claim="area",
        new_input="this picture",
        paper_mask="greyed out",
        flip_limits="painting over one box of at most a quarter of the picture",
    ),
    "concept": Terms(
        "concept",
        "taken out of the network's last hidden layer",
        {"paper": "when removed", "second": "when set to its average"},
        "with a random direction taken out",
    ),
}


def terms(finding: Finding) -> Terms:
    return TERMS["concept" if finding.kind == "concept" else finding.input_kind]


def name(part: Part) -> str:
    if part.text:
        return f"“**{escape(phrase(part.label))}**”"
    return f"**{spoken(part.label)}**{if_assumed(part)}"


def spoken(label: str) -> str:
    """A column's name for a sentence: `loan_term` is said without its underscore."""
    return escape(re.sub(r"(?<=[^\W_])_(?=[^\W_])", " ", label))


def value(shown: str | None) -> str:
    """A category is quoted, so that it cannot run into the sentence."""
    text = escape(str(shown))
    return text if is_figure(shown) or shown == MISSING else f"“{text}”"


def if_assumed(part: Part) -> str:
    return " (assumed)" if part.assumed else ""


def names(parts: Sequence[Part], most: int = 5) -> str:
    return listing(first_few(list(dict.fromkeys(map(name, parts))), most))


def these(finding: Finding) -> str:
    """The claim's parts, as a later sentence refers to them."""
    noun = terms(finding).noun
    if noun == "word":
        one = len(finding.parts) == 1 and len(str(finding.parts[0].text).split()) == 1
        return "the marked word" if one else "the marked words"
    return f"that {noun}" if len(finding.parts) == 1 else f"these {count(len(finding.parts), noun)}"


def edit(change: Edit, texts: Sequence[Passage] = ()) -> str:
    """With the `texts` as they were, words that stand there more than once are told apart."""
    part = change.part
    if part.box:
        return f"paint over {name(part)} {box(part)}"
    if change.place:
        end = "at the start" if change.place == "before" else "at the end"
        where = f"{change.place} “{escape(part.text)}”" if part.text else end
        return f"add “**{escape(str(change.to))}**” {where}"
    if part.text:
        words = f"“**{escape(part.text)}**”"
        for passage in texts:
            if part.feature in (None, passage.name):
                place, places = occurrence(passage.text, part.start or 0, part.end or 0)
                words += f" (number {place} of the {places} in the text)" if places > 1 else ""
        return f"replace {words} with “**{escape(change.to)}**”" if change.to else f"delete {words}"
    if change.to is None:
        return f"delete {name(part)}"
    old, new = grouped_alike(str(part.value), change.to)
    return f"change {name(part)} from {value(old)} to **{value(new)}**"


def edits(changes: Sequence[Edit], texts: Sequence[Passage] = (), most: int = 20) -> str:
    times = Counter(edit(change, texts) for change in changes)
    first, *rest = (text if n == 1 else f"{text} ({n} times)" for text, n in times.items())
    verb = first.split()[0] + " "
    return listing(first_few([first, *(text.removeprefix(verb) for text in rest)], most))


def box(part: Part) -> str:
    left, top, right, bottom = part.box or (0, 0, 0, 0)
    return f"(pixels {left}–{right} across, {top}–{bottom} down)"


def quotation(finding: Finding, parts: Sequence[Part] | None = None) -> str:
    """The text with the evidence in bold, and a mark where the model stops reading."""
    quotes = []
    for passage in finding.texts:
        own = [
            p
            for p in (finding.parts if parts is None else parts)
            if p.feature in (None, passage.name)
        ]
        heading = f"*{escape(passage.name)}:* " if len(finding.texts) > 1 else ""
        is_cut = passage.read < len(passage.text.rstrip())
        unread = " *[… the model reads no further]*" if is_cut else ""
        quotes.append(f"> {heading}{_marked(passage, own)}{unread}")
    return "\n>\n".join(quotes)


def edited(before: str, after: str) -> str:
    """A text as it is after an edit. Of a long one, the stretch that holds every change."""
    if len(after) > _WHOLE:
        start = max(_alike(before, after) - _CONTEXT, 0)
        tail = max(_alike(before[::-1], after[::-1]) - _CONTEXT, 0)
        after = f"{'…' if start else ''}{after[start : len(after) - tail]}{'…' if tail else ''}"
    return paragraph(unbroken(after)) or "*(nothing is left)*"


def _alike(one: str, other: str) -> int:
    """For how many characters two texts start alike."""
    differences = (
        at for at, pair in enumerate(zip(one, other, strict=False)) if pair[0] != pair[1]
    )
    return next(differences, min(len(one), len(other)))


def _marked(passage: Passage, parts: Sequence[Part]) -> str:
    text = unbroken(passage.text)[: passage.read]
    is_long = len(text) > _WHOLE
    states = ["cut" if is_long and at >= _CONTEXT else "plain" for at in range(len(text))]
    for state, margin in (("plain", _CONTEXT), ("marked", 0)):
        for part in parts:
            start, end = (
                max((part.start or 0) - margin, 0),
                min((part.end or 0) + margin, len(text)),
            )
            if margin:  # whole words only
                start, end = text.rfind(" ", 0, start + 1) + 1, max(text.find(" ", end), end)
            states[start:end] = [state] * (end - start)
    runs = groupby(zip(states, text, strict=True), lambda pair: pair[0])
    pieces = ((state, paragraph("".join(character for _, character in run))) for state, run in runs)
    forms = {"cut": "…", "plain": "{}", "marked": "**{}**"}
    return " ".join(forms[state].format(piece) for state, piece in pieces if piece)
