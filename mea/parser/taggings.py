"""Cutting a message into spans, with a linear-chain CRF over the tagger's score for each word.

Neighbours are not independent. If "so high" is one span or only "high" is, then to multiply the two
words' guesses would make up a third reading, with a span each. So a span that follows one of the
same role has a tag of its own, and only the sequences of tags that make sense have any probability.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from mea.parser.labels import ROLES

TAGS = ("", *(f"{place} {role}" for role in ROLES for place in ("begin", "inside", "next")))
_BEAM, _SLIGHT = 8, 0.02


class Place(NamedTuple):
    role: str
    start: int
    end: int
    """In words, and not included."""


def _may_follow(before: str, tag: str) -> bool:
    place, _, role = tag.partition(" ")
    return not tag or (before.partition(" ")[2] == role) == (place != "begin")


_ALLOWED = torch.tensor([[_may_follow(a, b) for b in TAGS] for a in TAGS], dtype=torch.float64)


def tags_of(places: Sequence[Place], words: int) -> list[int]:
    tags = [""] * words
    for role, start, end in places:
        is_next = start > 0 and tags[start - 1].partition(" ")[2] == role
        tags[start:end] = [f"inside {role}"] * (end - start)
        tags[start] = f"{'next' if is_next else 'begin'} {role}"
    return [*map(TAGS.index, tags)]


def log_likelihood(scores: Tensor, tags: Tensor, is_word: Tensor) -> Tensor:
    """Of each message's tags. `scores` are messages by words by tags."""
    scores = scores.double().log_softmax(2)
    total = (scores.gather(2, tags[..., None])[..., 0] * is_word).sum(1)
    reached = torch.eye(len(TAGS), dtype=torch.float64)[:1]
    for now, is_real in zip(scores.exp().unbind(1), is_word.unbind(1), strict=True):
        reached = (reached @ _ALLOWED) * now
        total = total - reached.sum(1).log() * is_real
        reached = reached / reached.sum(1, keepdim=True)
    return total.float()


def taggings(scores: Tensor) -> list[tuple[float, list[Place]]]:
    """The likeliest, with their probabilities. `scores` are one message's words by tags."""
    allowed, weights = _ALLOWED.numpy(), scores.double().softmax(1).numpy() + 1e-30
    for at in range(len(weights) - 2, -1, -1):  # Each tag gains the weight of all that may follow.
        weights[at] *= allowed @ (weights[at + 1] / weights[at + 1].sum())
    beam: list[tuple[float, tuple[int, ...]]] = [(1.0, (0,))]
    for now in weights:
        grown = []
        for p, tags in beam:
            follows = allowed[tags[-1]] * now
            follows /= follows.sum()
            grown += [(p * follows[at], (*tags, at)) for at in (follows > 1e-3).nonzero()[0]]
        beam = sorted(grown, reverse=True)[:_BEAM]
    return [(float(p), _places(tags[1:])) for p, tags in beam if p > _SLIGHT * beam[0][0]]


def _places(tags: Sequence[int]) -> list[Place]:
    places: list[Place] = []
    for at, tag in enumerate(tags):
        place, _, role = TAGS[tag].partition(" ")
        if place == "inside":
            places[-1] = places[-1]._replace(end=at + 1)
        elif role:
            places.append(Place(role, at, at + 1))
    return places
