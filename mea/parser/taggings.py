"""The likeliest ways to cut a message into spans, from the tagger's guess at each word alone."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mea.parser.places import Place
from mea.parser.tagger import TAGS

Floats = NDArray[np.float64]

_BEAM, _SLIGHT = 8, 0.02
_SPLIT = 0.05  # the odds of two spans of one role side by side, against one span
_ROUNDS = 30


def _affinity(before: str, tag: str) -> float:
    is_same = bool(tag) and before.partition(" ")[2] == tag.partition(" ")[2]
    if tag.startswith("inside"):
        return 1.0 if is_same else 1e-4
    return _SPLIT if is_same else 1.0


_AFFINITIES = np.array([[_affinity(before, tag) for tag in TAGS] for before in TAGS])


def taggings(probabilities: Floats) -> list[tuple[float, list[Place]]]:
    """A beam search over words by tags. The weights are relative to the first's."""
    beam: list[tuple[float, tuple[int, ...]]] = [(1.0, (0,))]
    before = np.eye(len(TAGS))[0]
    for now in probabilities:
        follows, likely = _transitions(before, now), np.argsort(-now)[:4].tolist()
        grown = [(p * follows[tags[-1], at], (*tags, at)) for p, tags in beam for at in likely]
        grown.sort(reverse=True)
        beam, before = [(p / grown[0][0], tags) for p, tags in grown[:_BEAM]], now
    return [(p, _places([TAGS[at] for at in tags[1:]])) for p, tags in beam if p > _SLIGHT]


def _transitions(before: Floats, now: Floats) -> Floats:
    """The probability of each tag after each, by iterative proportional fitting.

    Neighbours are not independent. If "so high" is one span or only "high" is, then to multiply the
    two words' guesses would make up a third reading, with a span each.
    """
    weights = np.ones(len(TAGS))
    for _ in range(_ROUNDS):
        weights = (now + 1e-12) / ((before / (_AFFINITIES @ weights)) @ _AFFINITIES)
    joint = _AFFINITIES * weights
    return joint / joint.sum(1, keepdims=True)


def _places(tags: Sequence[str]) -> list[Place]:
    places: list[Place] = []
    for at, tag in enumerate(tags):
        place, _, role = tag.partition(" ")
        if place == "inside" and places and (places[-1].role, places[-1].end) == (role, at):
            places[-1] = places[-1]._replace(end=at + 1)
        elif tag:
            places.append(Place(role, at, at + 1))
    return places
