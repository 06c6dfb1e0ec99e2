"""Changing words of a text exactly as a person would who was told to."""

import re
from collections.abc import Mapping, Sequence

from mea.inputs.text.spans import Word, bare, find_words

Rewrite = Mapping[Word, str]
"""Spans of characters, each with what takes its place. An empty text deletes it."""

# From the first letter or digit to the last. Reviews often hold HTML's line breaks.
_CORE = re.compile(r"(?=\w).*?(?=(?:\W|<br)*\Z)", re.DOTALL)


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
