"""The word lists of english.toml, ready to be looked up."""

import tomllib
from collections import defaultdict
from functools import lru_cache
from importlib.resources import files

import snowballstemmer

TEXT = files(__package__).joinpath("english.toml").read_text("utf-8")
_LISTS = tomllib.loads(TEXT)


_UNSTEMMED = {"confusion", "specificity", "precision"}  # Not forms of confuse, specific, precise.


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    if word in _UNSTEMMED or len(word) < 4 or not word.isalpha() or len(word) > 40:
        return word
    return snowballstemmer.stemmer("english").stemWord(word)  # A stemmer is not thread-safe.


def _split(listed: str) -> list[str]:
    return [" ".join(entry.split()) for entry in listed.split(",")]


def _stems(listed: str) -> frozenset[str]:
    return frozenset(map(stem, _split(listed)))


def _inverted(table: str) -> dict[str, str]:
    return {entry: name for name, listed in _LISTS[table].items() for entry in _split(listed)}


def _synonyms() -> dict[str, set[str]]:
    found: dict[str, set[str]] = defaultdict(set)
    for alike in map(_stems, _LISTS["synonyms"]):
        for word in alike:
            found[word] |= alike - {word}
    return dict(found)


TAGS = _inverted("tags") | {",": "comma"}
REWRITES = _inverted("rewrites")
UNITS = _inverted("units")
CONCEPTS = {stem(word): concept for word, concept in _inverted("concepts").items()}
CUES = {stem(word): cue for word, cue in _inverted("cues").items()} | CONCEPTS
SYNONYMS = _synonyms()
HARMLESS = _stems(_LISTS["harmless"])
THINGS = _stems(_LISTS["things"])
POINTERS = _stems(_LISTS["pointers"])
MEASURES = _stems(_LISTS["measures"])
GENERIC = _stems(_LISTS["generic"])
VERDICTS: dict[str, str] = _LISTS["verdicts"]
VAGUE = frozenset(_split(_LISTS["vague"]))
UNSURE = _split(_LISTS["cues"]["borderline"])
SPELLINGS = sorted({*_inverted("concepts"), *(w for phrase in TAGS for w in phrase.split())})
"""The words that a slip of the finger is put right to, besides the data's own."""
