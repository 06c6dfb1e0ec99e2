"""The words that differ between tables, texts, images and concepts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from mea.results import Edit, Finding, Part, Passage
from mea.words import count, escape, listing, paragraph, phrase, unbroken

_WHOLE = 900  # characters; a longer text is quoted only round its evidence
_CONTEXT = 70


@dataclass(frozen=True)
class Terms:
    noun: str
    hide: str
    masks: dict[str, str]
    """How each mask is put, after a figure."""
    chance: str


_TERMS = {
    "table": Terms(
        "column",
        "replaced",
        {"paper": "with typical values", "second": "with other rows' values"},
        "with as many random columns replaced",
    ),
    "text": Terms(
        "word",
        "hidden",
        {"paper": "when deleted", "second": "when blanked out"},
        "with as many random words hidden",
    ),
    "image": Terms(
        "area",
        "hidden",
        {"paper": "when greyed out", "second": "when blurred"},
        "with a random area of that size hidden",
    ),
    "concept": Terms(
        "concept",
        "taken out of the network's last hidden layer",
        {"paper": "when removed", "second": "when set to its average"},
        "with a random direction taken out",
    ),
}


def terms(finding: Finding) -> Terms:
    return _TERMS["concept" if finding.kind == "concept" else finding.input_kind]


def name(part: Part) -> str:
    return f"“**{escape(phrase(part.label))}**”" if part.text else f"**{escape(part.label)}**"


def names(parts: Sequence[Part], most: int = 5) -> str:
    shown = list(dict.fromkeys(map(name, parts)))
    return listing(shown[:most] + [f"{len(shown) - most} more"] * (len(shown) > most))


def these(finding: Finding) -> str:
    """The claim's parts, as a later sentence refers to them."""
    noun = terms(finding).noun
    if finding.input_kind == "text" and noun == "word":
        one = len(finding.parts) == 1 and len(str(finding.parts[0].text).split()) == 1
        return "the marked word" if one else "the marked words"
    return f"that {noun}" if len(finding.parts) == 1 else f"these {count(len(finding.parts), noun)}"


def edit(change: Edit) -> str:
    part = change.part
    if part.box:
        return f"paint over {name(part)} {box(part)}"
    if change.to is None:
        return f"delete {name(part)}"
    if part.text:
        return f"replace {name(part)} with “**{escape(change.to)}**”"
    return f"change {name(part)} from {escape(str(part.value))} to **{escape(change.to)}**"


def edits(changes: Sequence[Edit], most: int = 20) -> str:
    times = Counter(map(edit, changes))
    phrases = [text + f" ({n} times)" * (n > 1) for text, n in times.items()][:most]
    rest = [f"{len(times) - most} more"] * (len(times) > most)
    verb = phrases[0].split()[0] + " "
    return listing([phrases[0], *(text.removeprefix(verb) for text in phrases[1:]), *rest])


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
        unread = " *[… the model reads no further]*" * (passage.read < len(passage.text.rstrip()))
        quotes.append(f"> {heading}{_marked(passage, own)}{unread}")
    return "\n>\n".join(quotes)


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
