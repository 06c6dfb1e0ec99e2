"""Remembering the model's output for each masked input, however it was arrived at."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from numpy.typing import NDArray

from mea.models.decision import Floats

Masks = NDArray[np.bool_]
"""Masks by parts. True hides the part."""
Draws = NDArray[np.intp]


class Cache:
    """Each replacement of a part gets a random number, and their sum identifies a masked input.

    `changes` and `codes` are draws by parts: whether the draw alters the part, and a number that is
    equal only for the same replacement. `origins` numbers the input that each draw is laid over.
    """

    def __init__(self, changes: Masks, codes: Draws, origins: Draws, classes: int) -> None:
        random = np.random.default_rng(0)
        numbers = random.integers(2**64, size=codes.max() + 1, dtype="u8")
        self._prints = np.where(changes, numbers[codes], np.uint64(0))
        self._origins = random.integers(2**64, size=origins.max() + 1, dtype="u8")[origins]
        self._rows: dict[int, int] = {}
        self._outputs: Floats = np.empty((0, classes))

    def missing(self, wanted: Sequence[tuple[Masks, Draws]]) -> tuple[Masks, Draws, Draws]:
        """All the masks, and for each input not yet seen, once: its mask's place and its draw."""
        new: dict[int, tuple[int, int]] = {}
        first = 0
        for masks, draws in wanted:
            places = product(range(first, first + len(masks)), draws.tolist())
            keyed = zip(self._keys(masks, draws).ravel().tolist(), places, strict=True)
            new |= {key: place for key, place in keyed if key not in self._rows}
            first += len(masks)
        positions, drawn = np.array(list(new.values()), dtype=np.intp).reshape(-1, 2).T
        return np.vstack([masks for masks, _ in wanted]), positions, drawn

    def store(self, masks: Masks, draws: Draws, outputs: Floats) -> None:
        """For `masks[i]` filled from `draws[i]`."""
        keys = (masks * self._prints[draws]).sum(1) + self._origins[draws]
        start = len(self._outputs)
        self._rows.update(zip(keys.tolist(), range(start, start + len(keys)), strict=True))
        self._outputs = np.concatenate([self._outputs, outputs])

    def look_up(self, masks: Masks, draws: Draws) -> Floats:
        """Masks by draws by classes."""
        keys = self._keys(masks, draws)
        rows = np.array([self._rows[key] for key in keys.ravel().tolist()], dtype=np.intp)
        return self._outputs[rows.reshape(keys.shape)]

    def _keys(self, masks: Masks, draws: Draws) -> NDArray[np.uint64]:
        return masks.astype(np.uint64) @ self._prints[draws].T + self._origins[draws]
