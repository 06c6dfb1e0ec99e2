"""The claims that can be made about a picture."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from mea.inputs.claims import ClaimSpace, Parts, Shortlist, best_first
from mea.inputs.image.grid import Box, Grid, distinct
from mea.models.decision import Floats

_MOST_OFFERED = 7
_RUNNERS_UP, _ALIKE = 10, 0.6  # boxes that overlap more than this are the same answer


@dataclass(frozen=True)
class Boxes(ClaimSpace):
    """One box of cells."""

    grid: Grid

    def allows(self, parts: Parts) -> bool:
        return super().allows(parts) and self.grid.around(parts).area == len(parts)

    def is_full(self, parts: Parts) -> bool:
        return len(parts) >= min(w * h for w, h in self.grid.shapes)

    def pick(self, preference: Floats, full: bool) -> Parts:
        return self.smallest(preference)

    def smallest(self, preference: Floats) -> Parts:
        return self.grid.cells(self.grid.ranked(preference)[0])

    def at_random(self, like: Parts, count: int) -> list[Parts]:
        """Squares no smaller than the claim, so that claims of about one size share them."""
        side, grid = math.ceil(math.sqrt(len(like))), self.grid
        room = [grid.columns - side, grid.rows - side]
        corners = np.random.default_rng(0).random((count, 2)) * room
        return [grid.cells(grid.inside(x, y, side, side)) for x, y in corners]

    def shortlist(self, preferences: Sequence[Floats], most_picks: int) -> Shortlist:
        grid = self.grid
        ranks = zip(*(distinct(grid.ranked(each), 2) for each in preferences), strict=False)
        boxes = distinct([*chain.from_iterable(ranks), *self._regions()], _MOST_OFFERED, 0.6)
        options = [(grid.place(box).split(" of ")[0], grid.cells(box)) for box in boxes]
        if self.most > grid.quarter:  # as in the paper, which has no budget
            strongest = best_first(preferences[0])[: len(self.labels) // 8]
            options.append(("all that stands out", grid.cells(grid.around(strongest))))
            options.append(("the whole picture", tuple(range(len(self.labels)))))
        return Shortlist(options, 1)

    def runners_up(self, preference: Floats, full: bool) -> list[Parts]:
        return [*map(self.grid.cells, distinct(self.grid.ranked(preference), _RUNNERS_UP, _ALIKE))]

    def _regions(self) -> list[Box]:
        """The centre and the four corners."""
        width, height = self.grid.shapes[0]
        room = np.array([self.grid.columns - width, self.grid.rows - height])
        corners = (0.5, 0.5), (0, 0), (1, 0), (0, 1), (1, 1)
        return [self.grid.inside(x, y, width, height) for x, y in room * corners]
