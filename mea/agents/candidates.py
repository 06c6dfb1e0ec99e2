"""Whole claims that the Actor may test. They are made from the evidence, with no model call."""

from collections.abc import Sequence

import numpy as np

from mea.explainers.search.base import Search
from mea.inputs.case import Parts
from mea.models.decision import Floats

MOST_CANDIDATES = 10


def candidates(search: Search, preferences: Sequence[Floats]) -> list[Parts]:
    """In order: what all the evidence puts first, what each piece does, and the runners-up."""
    claims, full = search.case.claims, not search.kind.seeks_effect
    together = np.mean([_scaled(each) for each in preferences], axis=0)
    firsts = [claims.pick(each, full) for each in (together, *preferences)]
    distinct: dict[frozenset[int], Parts] = {}
    for parts in (*firsts, *claims.runners_up(together, full)):
        distinct.setdefault(frozenset(parts), parts)
    return [*distinct.values()][:MOST_CANDIDATES]


def _scaled(preference: Floats) -> Floats:
    """To a mean size of 1, since tools have their own units."""
    finite = np.abs(preference[np.isfinite(preference)])
    return preference / (finite.mean() if finite.any() else 1)
