"""The words of a text, as spans of its characters."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

# Chinese, Japanese, Thai and their neighbours have no spaces, so there a character is a word.
_UNSPACED = "\u0e00-\u0eff\u1780-\u17ff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef"
_MARKS = "\u0e31\u0e33-\u0e3a\u0e47-\u0e4e\u0eb1\u0eb3-\u0ebc\u0ec8-\u0ecd\u17b6-\u17d3\u3099\u309a"
_WORD = re.compile(rf"[{_UNSPACED}][{_MARKS}]*|[^\s{_UNSPACED}]+")
_SENTENCE_END = re.compile(r"[.!?;\u3002\uff01\uff1f][\"'”’)]*(?:<br|$)")


class Word(NamedTuple):
    field: int
    """Which text of a pair."""
    start: int
    end: int


def find_words(texts: Sequence[str]) -> list[Word]:
    return [Word(n, *word.span()) for n, text in enumerate(texts) for word in _WORD.finditer(text)]


def count_words(text: str) -> int:
    """Punctuation that stands alone is no word."""
    return sum(any(map(str.isalnum, word)) for word in _WORD.findall(text))


def bare(word: str) -> str:
    """What is the same about "Great!" and "great"."""
    return re.sub(r"^\W+|\W+$", "", word.casefold()) or word


def passages(words: Sequence[str], most: int) -> list[range]:
    """At most so many runs of words, of about one length, that end where sentences do."""
    ends = [at + 1 for at, word in enumerate(words) if _SENTENCE_END.search(word)]
    length, cuts = len(words) / most, {0, len(words)}
    for even in (round(length * n) for n in range(1, most)):
        nearest = min(ends, key=lambda end: abs(end - even), default=even)
        cuts.add(nearest if abs(nearest - even) <= length / 2 else even)
    return [range(start, stop) for start, stop in pairwise(sorted(cuts))]
