"""A message as the tagger reads it: its words, and what is known of each."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import lru_cache
from typing import get_args

from mea.parser import numbers
from mea.parser.context import NUMBERED, Context
from mea.parser.vocabulary import Input, Kind, Vocabulary
from mea.parser.words import find_words, stem, stems

_HEAD, _TAIL = 72, 40  # words; between them a long message can only be pasted text
_ALIKE = 0.33
_THOUSANDS = re.compile(r"k\b", re.IGNORECASE)
_NAMED = (*get_args(Kind), "level", "decision", "outcome", "target")
HINTS = (
    *(f"{extent} {named}" for named in _NAMED for extent in ("whole", "part of")),
    *("description", "row id", "capital", "joined"),
    *(f"like the last {field}" for field in NUMBERED),
)
"""What is known of a word, which is how the tagger comes to know an unseen table."""


@dataclass(frozen=True)
class Message:
    text: str
    words: list[tuple[int, int]]
    hints: list[list[int]]
    """For each word, positions in `HINTS`."""
    input: Input
    context: Context
    is_regression: bool
    compounds: list[int]
    """Where the words start that stand for an id of several parts, and so can only be rows."""


def message(text: str, vocabulary: Vocabulary, context: Context) -> Message:
    words = find_words(text)
    compounds: list[int] = []
    for match in re.finditer(r"\([^()]+,[^()]+\)", text):
        if vocabulary.find_row(match[0]) is not None:  # Its first part stands for a compound id.
            its = [word for word in words if match.start() <= word[0] < match.end()]
            words = [word for word in words if word not in its or word == its[1]]
            compounds.append(its[1][0])
    if len(words) > _HEAD + _TAIL:
        words = words[:_HEAD] + words[-_TAIL:]
    hints: list[set[str]] = [set() for _ in words]
    whole, parts = _index(vocabulary)
    places = [at for at, (start, _) in enumerate(words) if text[start].isalnum()]
    keys = [stem(text[slice(*words[at])]) for at in places]
    for first, at in enumerate(places):
        hints[at] |= parts.get(keys[first], set())
        for end in range(first + 1, min(first + 8, len(keys)) + 1):
            for inside in places[first:end]:
                hints[inside] |= whole.get(tuple(keys[first:end]), set())
    for at, (start, end) in enumerate(words):
        around = text[:start].rsplit(" ", 1)[-1] + text[start:].split(" ", 1)[0]
        flags = {
            "row id": start in compounds
            or vocabulary.find_row(around.strip("#?.,!:;'\"()")) is not None,
            "capital": text[start:end].istitle(),
            "joined": at > 0 and words[at - 1][1] == start,
        }
        hints[at] |= {name for name, holds in flags.items() if holds}
        for amount in numbers.amounts(text[start:end] + "k" * bool(_THOUSANDS.match(text, end))):
            alike = (each for each in context.mentions if each.likeness(amount.value) > _ALIKE)
            hints[at] |= {f"like the last {each.field}" for each in alike}
    positions = [sorted(map(HINTS.index, each)) for each in hints]
    is_regression = vocabulary.predicted is not None
    return Message(text, words, positions, vocabulary.input, context, is_regression, compounds)


@lru_cache(maxsize=256)
def _index(vocabulary: Vocabulary) -> tuple[dict[tuple[str, ...], set[str]], dict[str, set[str]]]:
    """The hints for whole names, and for single words of them."""
    names = [("target", vocabulary.target)]
    for each in vocabulary.classes:
        names += [("decision", each.decision), ("outcome", each.outcome)]
    whole, parts = defaultdict(set), defaultdict(set)
    for column in vocabulary.columns:
        names.append((column.kind, column.name))
        if column.kind != "flag":
            names += [("level", level.label) for level in column.levels]
        for key in stems(column.description):
            if len(key) > 3:
                parts[key].add("description")
    for named, name in names:
        whole[stems(name)].add(f"whole {named}")
        for key in stems(name):
            if len(key) > 2:
                parts[key].add(f"part of {named}")
    return dict(whole), dict(parts)
