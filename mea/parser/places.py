"""From the words that the tagger marked to the exact characters that they stand for."""

import re

from mea.parser.message import Message
from mea.parser.taggings import Place

_QUOTES = "\"'“”‘’«»`"
_QUOTED = re.compile(r"(?<!\w)(?:\".+?\"|“.+?”|['‘].+?['’])(?!\w)", re.DOTALL)
_ID = re.compile(r"\([\w-]+(?:, ?[\w-]+)+\)|\w+(?:[-/.]\w+)*")
_WORD = re.compile(r"\w+(?:['’]\w+)*")
_SURNAME = re.compile(r"(?: [A-Z][a-z]+)*")


def rejoined(message: Message, places: list[Place]) -> list[Place]:
    """Pieces of one pasted text, or of one name, with nothing between them to set them apart."""
    joined: list[Place] = []
    for role, start, end in places:
        if joined and joined[-1].role == role:
            gap = message.text[message.words[joined[-1].end - 1][1] : message.words[start][0]]
            is_one_text = role == "text" and message.input == "text" and not {*gap} & {*'"“”'}
            if is_one_text or (role in ("name", "term") and not gap.strip()):
                start = joined.pop().start
        joined.append(Place(role, start, end))
    return joined


def text_of(message: Message, place: Place) -> str:
    """Quoted words end where their quotes do, and an id or a name is never cut."""
    text, start, end = message.text, message.words[place.start][0], message.words[place.end - 1][1]
    if place.role in ("text", "word", "into"):
        for match in _QUOTED.finditer(text):
            shared = min(end, match.end()) - max(start, match.start())
            if shared > 0.7 * max(end - start, len(match[0]) - 2):
                return match[0][1:-1]
    if place.role == "text":
        if not re.search(r"\w", text[:start] + text[end:]):
            return text.strip()
        return text[start : len(text) - len(text[end:].lstrip(".!"))]
    if place.role in ("row", "name", "word", "into"):
        for match in (_ID if place.role in ("row", "name") else _WORD).finditer(text):
            if match.start() < end and start < match.end():
                start, end = min(start, match.start()), max(end, match.end())
    if place.role == "name" and text[start].isupper() and (rest := _SURNAME.match(text, end)):
        end = rest.end()
    return text[start:end].strip(_QUOTES + " ") or text[start:end]


def literal(message: Message, place: Place, is_literal: list[bool]) -> str:
    """The words inside a statement that a text is to have, or to be."""
    start, end = message.words[place.start][0], message.words[place.end - 1][1]
    for match in _QUOTED.finditer(message.text):
        if start <= match.start() < end:
            return match[0][1:-1]
    inside = [at for at in range(place.start, place.end) if is_literal[at]]
    return text_of(message, Place("word", inside[0], inside[-1] + 1)) if inside else ""
