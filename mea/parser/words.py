"""Splitting questions, and names from the data, into words."""

import re
from functools import lru_cache

import snowballstemmer

# CamelCase comes apart, and a number stays whole.
_WORD = re.compile(r"[A-Z]{2,}s\b|[A-Z]+(?![^\W\d_A-Z])|[A-Z]?[^\W\d_A-Z]+|\d+(?:[.,]\d+)*|[^\s_]")


def find_words(text: str) -> list[tuple[int, int]]:
    """Where each word, number or mark of punctuation starts and ends."""
    return [match.span() for match in _WORD.finditer(text)]


@lru_cache(maxsize=50_000)
def spaced(name: str) -> str:
    """ "loan amount" for LoanAmount or loan_amount."""
    return " ".join(_WORD.findall(name)).casefold()


@lru_cache(maxsize=50_000)
def stems(text: str) -> tuple[str, ...]:
    """Without the punctuation."""
    return tuple(stem(word) for word in _WORD.findall(text) if word[0].isalnum())


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    # A stemmer keeps the word that it works on, so threads cannot share one.
    return str(snowballstemmer.stemmer("english").stemWord(word.casefold()))
