"""Changing words of a text exactly as a person would who was told to."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from mea.errors import MeaError
from mea.inputs.text.spans import Word, bare, find_words
from mea.request import Request
from mea.results import Edit, Part
from mea.words import listing, shorten

Rewrite = Mapping[Word, str]
"""Spans of characters, each with what takes its place. An empty text deletes it."""

# From the first letter or digit to the last. Reviews often hold HTML's line breaks.
_CORE = re.compile(r"(?=\w).*?(?=(?:\W|<br)*\Z)", re.DOTALL)
# A "period", a "colon" and a "dash" are left out, since texts have them as words.
_MARKS = {
    "!": "exclamation (mark|point)s?",
    "?": "question marks?",
    ".": "full stops?",
    ",": "commas?",
    ";": "semi-?colons?",
    '"': "quotation marks?",
    "...": "ellips[ie]s",
}


@dataclass(frozen=True)
class Rewording:
    """An edit that a question names, which can be made in any text."""

    words: Sequence[str]
    to: str
    """What replaces them, which may be nothing; or, with `place`, what is added."""
    place: Literal["before", "after"] | None = None

    @classmethod
    def of(cls, request: Request) -> Self:
        if request.place and not (request.replacement or "").strip():
            raise MeaError("Which words should be added? Put them in quotes.")
        return cls(request.words, request.replacement or "", request.place)

    def rewrite(self, texts: Sequence[str]) -> Rewrite:
        """Empty where the texts have none of the words."""
        found = [span for phrase in self.words for span in spans_of(texts, phrase)]
        if self.place and not self.words:
            words = find_words(texts)
            found = words[:1] if self.place == "before" else words[-1:]
        spans = without_overlaps(found)
        return {span: self._for(texts[span.field][span.start : span.end]) for span in spans}

    def edit(self, part: Part) -> Edit:
        """How a reader is told of it, at one span of a `rewrite`."""
        if self.place and not self.words:
            part = Part(label="the text", feature=part.feature)
        return Edit(part=part, to=self.to or None, place=self.place)

    @property
    def told(self) -> str:
        """As a clause, in plain text."""
        words, to = listing([f"“{shorten(w, 40)}”" for w in self.words]), shorten(self.to, 40)
        if self.place and words:
            return f"“{to}” is added {self.place} {words}"
        if self.place:
            return f"“{to}” is added at the {'start' if self.place == 'before' else 'end'}"
        verb = "are" if len(self.words) > 1 else "is"
        return f"{words} {verb} replaced with “{to}”" if to else f"{words} {verb} deleted"

    def _for(self, old: str) -> str:
        if not self.place:
            return self.to
        left, right = (self.to.strip(), old) if self.place == "before" else (old, self.to.strip())
        is_unspaced = len(find_words([left[-1] + right[0]])) > 1
        return left + ("" if is_unspaced or right[0] in ".,;:!?" else " ") + right


def as_mark(words: str) -> str:
    """The punctuation that these words name, as "question marks" do; or else the words."""
    named = (m for m, name in _MARKS.items() if re.fullmatch(f"(an? |the )?{name}", words, re.I))
    return next(named, words)


def is_mark(phrase: str) -> bool:
    return bool(re.fullmatch(r"[^\w\s]+", phrase))


def spans_of(texts: Sequence[str], phrase: str) -> list[Word]:
    """Wherever the phrase stands. Punctuation is found even where it is joined to a word."""
    if is_mark(phrase):
        mark = re.compile(re.escape(phrase))
        return [
            Word(n, *each.span()) for n, text in enumerate(texts) for each in mark.finditer(text)
        ]
    folded = " ".join(texts).casefold()
    if any(bare(phrase[start:end]) not in folded for _, start, end in find_words([phrase])):
        return []  # Most of a dataset's texts end here, without being split.
    words = find_words(texts)
    return [core(texts, joined(words, piece)) for piece in places(texts, phrase)]


def core(texts: Sequence[str], span: Word) -> Word:
    """The span without the punctuation round it, unless that is all it holds."""
    found = _CORE.search(texts[span.field], span.start, span.end)
    return Word(span.field, *found.span()) if found and found[0] else span


def places(texts: Sequence[str], phrase: str) -> list[tuple[int, ...]]:
    """Wherever the phrase stands, whatever its case: the positions of its words in the texts."""
    spans = find_words(texts)
    words = [bare(texts[field][start:end]) for field, start, end in spans]
    wanted = [bare(phrase[start:end]) for _, start, end in find_words([phrase])]
    return [
        tuple(range(at, at + len(wanted)))
        for at in range(len(words))
        if wanted
        and words[at : at + len(wanted)] == wanted
        and spans[at].field == spans[at + len(wanted) - 1].field
    ]


def joined(spans: Sequence[Word], piece: Sequence[int]) -> Word:
    """The one span that these neighbouring words make."""
    return spans[piece[0]]._replace(end=spans[piece[-1]].end)


def without_overlaps(spans: Sequence[Word]) -> list[Word]:
    """In reading order. Of two that overlap, the first or else the longer is kept."""
    kept: list[Word] = []
    for span in sorted(spans, key=lambda span: (span.field, span.start, -span.end)):
        if not kept or (span.field, span.start) >= (kept[-1].field, kept[-1].end):
            kept.append(span)
    return kept


def rewritten(texts: Sequence[str], rewrite: Rewrite) -> tuple[str, ...]:
    """Nothing else changes, except that a deletion leaves no spare space behind."""
    result = list(texts)
    for span in sorted(rewrite, reverse=True):
        before, after = result[span.field][: span.start], result[span.field][span.end :]
        if not rewrite[span]:
            if after.startswith(" ") and not before[-1:].strip(' ("“'):
                after = after[1:]
            elif not after[:1].isalnum():
                before = before.removesuffix(" ")
        result[span.field] = before + rewrite[span] + after
    return tuple(result)


def occurrence(text: str, start: int, end: int) -> tuple[int, int]:
    """Which of the places where these same words stand this one is, from 1, and out of how many."""
    words = text[start:end]
    opening, closing = (
        r"\b" if each.isascii() and each.isalnum() else "" for each in (words[0], words[-1])
    )
    found = re.finditer(opening + re.escape(words) + closing, text, re.IGNORECASE)
    starts = sorted({start, *(each.start() for each in found)})
    return starts.index(start) + 1, len(starts)
