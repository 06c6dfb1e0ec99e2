"""A picture as a grid of cells, and the boxes that can be drawn on it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mea.inputs.claims import Parts
from mea.models.decision import Floats

_SIDE = 16
_NARROWEST = 4  # a box is at most so many times as long as it is wide


class Box(NamedTuple):
    """In cells."""

    left: int
    top: int
    width: int
    height: int

    @property
    def area(self) -> int:
        return self.width * self.height


@dataclass(frozen=True)
class Grid:
    """Cells are numbered row by row."""

    width: int
    height: int
    """In pixels."""

    @cached_property
    def columns(self) -> int:
        return min(_SIDE, self.width)

    @cached_property
    def rows(self) -> int:
        return min(_SIDE, self.height)

    @property
    def quarter(self) -> int:
        return max(1, self.rows * self.columns // 4)

    def cells(self, box: Box) -> Parts:
        rows, columns = range(box.top, box.top + box.height), range(box.left, box.left + box.width)
        return tuple(row * self.columns + column for row in rows for column in columns)

    def around(self, cells: Parts) -> Box:
        rows, columns = np.divmod(cells, self.columns)
        left, top = int(columns.min()), int(rows.min())
        return Box(left, top, int(columns.max()) - left + 1, int(rows.max()) - top + 1)

    def inside(self, left: float, top: float, width: int, height: int) -> Box:
        """A box of this size, moved onto the grid if it would stick out."""
        width, height = min(max(width, 1), self.columns), min(max(height, 1), self.rows)
        left, top = min(max(left, 0), self.columns - width), min(max(top, 0), self.rows - height)
        return Box(round(left), round(top), width, height)

    def from_shares(self, left: float, top: float, right: float, bottom: float) -> Box:
        size = round((right - left) * self.columns), round((bottom - top) * self.rows)
        return self.inside(left * self.columns, top * self.rows, *size)

    def from_pixels(self, box: tuple[int, int, int, int]) -> Box:
        """The inverse of `pixels`."""
        left, top = box[0] * self.columns // self.width, box[1] * self.rows // self.height
        right, bottom = (
            -(-box[2] * self.columns // self.width),
            -(-box[3] * self.rows // self.height),
        )
        return Box(left, top, right - left, bottom - top)

    def pixels(self, box: Box) -> tuple[int, int, int, int]:
        """Those wholly inside the box, so that a quarter of the cells is never more than that."""
        return (
            -(-box.left * self.width // self.columns),
            -(-box.top * self.height // self.rows),
            (box.left + box.width) * self.width // self.columns,
            (box.top + box.height) * self.height // self.rows,
        )

    def covered(self, mask: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """Height by width: the pixels that lie wholly in hidden cells."""
        hidden = mask.reshape(self.rows, self.columns)
        for axis, (pixels, cells) in enumerate(
            [(self.height, self.rows), (self.width, self.columns)]
        ):
            edges = np.arange(pixels + 1) * cells
            first, last = edges[:-1] // pixels, (edges[1:] - 1) // pixels
            hidden = hidden.take(first, axis) & hidden.take(last, axis)
        return hidden

    @cached_property
    def shapes(self) -> list[tuple[int, int]]:
        """The widths and heights of the largest boxes allowed, the squarest first."""
        heights = {w: min(self.rows, self.quarter // w) for w in range(1, self.columns + 1)}
        widest = {height: width for width, height in heights.items() if height}
        shapes = [(w, h) for h, w in widest.items() if max(w, h) <= _NARROWEST * min(w, h)]
        full = [(w, h) for w, h in shapes if w * h >= 0.9 * self.quarter] or shapes or [(1, 1)]
        return sorted(full, key=lambda shape: abs(math.log(shape[0] / shape[1])))

    def ranked(self, weights: Floats, shapes: list[tuple[int, int]] | None = None) -> list[Box]:
        """Every largest box, by the weight inside it."""
        sums = np.pad(weights.reshape(self.rows, self.columns), (1, 0)).cumsum(0).cumsum(1)
        scored: dict[Box, float] = {}
        for w, h in shapes or self.shapes:
            inside = sums[h:, w:] - sums[:-h, w:] - sums[h:, :-w] + sums[:-h, :-w]
            scored |= {Box(x, y, w, h): total for (y, x), total in np.ndenumerate(inside)}
        return sorted(scored, key=scored.__getitem__, reverse=True)

    def place(self, box: Box) -> str:
        """Where a box is, in words."""
        x = (box.left + box.width / 2) / self.columns
        y = (box.top + box.height / 2) / self.rows
        across = "left" if x < 0.4 else "right" if x > 0.6 else ""
        down = "top" if y < 0.4 else "bottom" if y > 0.6 else ""
        return f"the {f'{down} {across}'.strip() or 'centre'} of the picture"


def overlap(one: Box, other: Box) -> float:
    """The share of their union that both cover."""
    width = min(one.left + one.width, other.left + other.width) - max(one.left, other.left)
    height = min(one.top + one.height, other.top + other.height) - max(one.top, other.top)
    both = max(width, 0) * max(height, 0)
    return both / (one.area + other.area - both)


def distinct(boxes: list[Box], most: int, alike: float = 0.4) -> list[Box]:
    """The first few that differ from all before them."""
    kept: list[Box] = []
    for box in boxes:
        if len(kept) < most and all(overlap(box, other) <= alike for other in kept):
            kept.append(box)
    return kept
