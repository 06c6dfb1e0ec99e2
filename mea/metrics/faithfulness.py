"""The faithfulness scores, from changes in probability. All lie between 0 and 1."""

from collections.abc import Collection, Sequence

import numpy as np
from numpy.typing import ArrayLike

from mea.models.decision import Floats

_SIZE_COST, _EACH_CHANGE = 0.9, 0.8


def drop(fall: ArrayLike) -> Floats:
    """Q1: how far the decided class falls."""
    return _score(fall)


def stillness(swing: ArrayLike) -> Floats:
    """Q2: how little the decided class moves, up or down."""
    return _score(1 - np.abs(swing))


def gap_closed(before: float, after: ArrayLike, swapped: ArrayLike) -> Floats:
    """Q3, from the gap between two classes: a half when it closes, 1 when it is reversed."""
    if before <= 0:
        return _score(swapped)
    with np.errstate(over="ignore"):
        return _score(np.subtract(before, after) / (2 * before))


def difference(one: Collection[object], other: Collection[object]) -> float:
    """Q4 and Q10 in the paper: 1 minus the overlap of two claims. The model is never asked."""
    either = {*one, *other}
    return 1 - len({*one} & {*other}) / len(either) if either else 0.0


def share_closed(gap: float, moved: ArrayLike) -> Floats:
    """Q4 and Q10 on a table: how much of a gap a swap closes. Overshooting opens it again."""
    return _score(1 - np.abs(gap - np.asarray(moved)) / gap if gap > 0 else np.zeros_like(moved))


def balanced(truths: Sequence[object], guesses: Sequence[object]) -> float:
    """Q5 and Q7: the share guessed right, with each true answer weighing the same."""
    pairs = list(zip(truths, guesses, strict=True))
    shares = [np.mean([g == t for t, g in pairs if t == truth]) for truth in set(truths)]
    return float(np.mean(shares))


def flip(is_valid: bool, sizes: Sequence[float]) -> float:
    """Q6: 0 unless the changes are allowed and flip the decision; then less for more or larger.

    A size is the share of the largest change allowed: of a column's range, or of the budget.
    """
    if not is_valid or not len(sizes):
        return 0.0
    return float(_score((1 - _SIZE_COST * np.max(sizes)) * _EACH_CHANGE ** (len(sizes) - 1)))


def recovery(before: float, rise: ArrayLike) -> Floats:
    """Q8: how much of what the true class lacked it regains."""
    return share_closed(1 - before, rise)


def strict(scores: ArrayLike, altered: ArrayLike) -> Floats:
    """The mean over the masks, on the first axis, that changed the input; 0 if none did."""
    altered = np.asarray(altered, dtype=bool)
    return _score(np.where(altered, scores, 0).sum(0) / np.maximum(altered.sum(0), 1))


def _score(values: ArrayLike) -> Floats:
    return np.nan_to_num(np.asarray(values, dtype=float), nan=0, posinf=0, neginf=0).clip(0, 1)
