"""Which sets of an input's parts may be put forward as an explanation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, product
from typing import NamedTuple

import numpy as np

from mea.models.decision import Floats
from mea.words import shorten

Parts = tuple[int, ...]
"""Positions in `Case.parts`."""

_SPARE = 4  # options beyond those that can be picked
_BUNDLES = 6  # a claim of many parts is varied a bundle at a time


def best_first(merit: Floats) -> Parts:
    return tuple(np.argsort(-merit, kind="stable").tolist())


class Shortlist(NamedTuple):
    options: list[tuple[str, Parts]]
    picks: int
    """How many of them make a full claim."""


@dataclass(frozen=True)
class ClaimSpace:
    """Any few parts."""

    labels: Sequence[str]
    """One for each part."""
    most: int
    """The most parts that one claim may name."""

    def allows(self, parts: Parts) -> bool:
        within = all(0 <= part < len(self.labels) for part in parts)
        return within and 0 < len(set(parts)) == len(parts) <= self.most

    def is_full(self, parts: Parts) -> bool:
        return len(parts) == self.most

    def pick(self, preference: Floats, full: bool) -> Parts:
        """The most preferred parts: only those above 0, unless the claim must be `full`."""
        wanted = (preference > (-np.inf if full else 0)).sum()
        return best_first(preference)[: int(np.clip(wanted, 1, self.most))]

    def smallest(self, preference: Floats) -> Parts:
        """The one thing that is most preferred."""
        return best_first(preference)[:1]

    def at_random(self, like: Parts, count: int) -> list[Parts]:
        """Up to `count` seeded claims of the same size as `like`, but not the same."""
        random, parts = np.random.default_rng(0), len(self.labels)
        drawn = (random.choice(parts, len(like), replace=False) for _ in range(4 * count))
        return [tuple(each.tolist()) for each in drawn if set(each) != set(like)][:count]

    def shortlist(self, preferences: Sequence[Floats], most_picks: int) -> Shortlist:
        """What the preferences put first. A part that the first one bars is not offered."""
        ranks = zip(*map(best_first, preferences), strict=True)
        merged = dict.fromkeys(chain.from_iterable(ranks))
        order = tuple(part for part in merged if preferences[0][part] > -np.inf) or tuple(merged)
        # Where a claim may name many parts, they come in bundles.
        size = math.ceil(self.most / most_picks)
        picks = math.ceil(self.most / size)
        starts = range(0, min(len(order), size * (picks + _SPARE)), size)
        bundles = [order[start : start + size] for start in starts]
        return Shortlist([(self._name(each), each) for each in bundles], min(picks, len(bundles)))

    def runners_up(self, preference: Floats, full: bool) -> list[Parts]:
        """Claims that differ from the `pick` by one swap, the most preferred first."""
        options, picks = self.shortlist([preference], _BUNDLES)
        bundles = [parts for _, parts in options]
        weights = np.array([preference[list(parts)].sum() for parts in bundles])
        taken = picks if full else int(np.clip((weights > 0).sum(), 1, picks))
        inside, outside = range(taken), range(taken, len(bundles))
        swaps = sorted(product(inside, outside), key=lambda at: weights[at[0]] - weights[at[1]])
        varied = [[*(at for at in inside if at != gone), new] for gone, new in swaps]
        if taken < picks:  # What does nothing alone may count beside the rest.
            varied.insert(0, [*range(picks)])
        claims = (tuple(chain.from_iterable(bundles[at] for at in each)) for each in varied)
        return [parts[: self.most] for parts in claims]

    def _name(self, bundle: Parts) -> str:
        name = shorten(" ".join(self.labels[bundle[0]].split()), 40)
        return f"{name} and {len(bundle) - 1} more" if len(bundle) > 1 else name
