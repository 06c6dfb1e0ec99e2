"""The faithfulness scores, from changes in probability. All lie between 0 and 1."""

import numpy as np
from numpy.typing import ArrayLike

from mea.models.decision import Floats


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


def strict(scores: ArrayLike, altered: ArrayLike) -> Floats:
    """The mean over the masks, on the first axis, that changed the input; 0 if none did."""
    altered = np.asarray(altered, dtype=bool)
    return _score(np.where(altered, scores, 0).sum(0) / np.maximum(altered.sum(0), 1))


def _score(values: ArrayLike) -> Floats:
    return np.nan_to_num(np.asarray(values, dtype=float), nan=0, posinf=0, neginf=0).clip(0, 1)
