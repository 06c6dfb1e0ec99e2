"""Words, as the rule-based extractor knows them."""

import re
from functools import lru_cache
from pathlib import Path

import snowballstemmer

from mea.inputs.tabular.naming import spaced

GLUE = frozenset((Path(__file__).parent / "glue.txt").read_text(encoding="utf-8").split())
"""Words that claim nothing. In a story that we deliver, every other word has been checked."""

WORD = re.compile(r"[^\W_]+")
NEGATION = re.compile(
    r"\b(?:no|not|non|never|none|without|lack\w*|absence|absent|zero|fail\w* to|unlikely)\b|n't\b"
)

# Too common in prose or in descriptions to say which feature is meant.
_VAGUE = """
    all any each some more less most least high higher highest low lower lowest very good bad
    positive negative risk average avg typical mean above below between over under out if or else no
    not yes one two three hot variable binary numeric actual current during per time times year
    years month months hour hours number count total much many how took take taken taking get
    gets long length situation status type rate rating category strong small large increasing
    against towards away favour mm cm kg hg likely past previous same missing financial financially
"""
VAGUE = GLUE | frozenset(_VAGUE.split())

# Forms of one word that a stemmer does not join.
_SAME = {
    **dict.fromkeys(("young", "younger", "youth", "old", "older"), "age"),
    **dict.fromkeys(("marital", "marriage"), "married"),
    "children": "child",
    "gender": "sex",
}


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    # A new stemmer each time, since one is not thread-safe.
    return snowballstemmer.stemmer("english").stemWord(_SAME.get(word, word))


def words_of(text: str) -> list[str]:
    return WORD.findall(spaced(text).lower())


def keywords(text: str) -> set[str]:
    return {stem(word) for word in words_of(text) if word not in VAGUE and not word.isdigit()}
