"""The search over a picture: a few boxes far apart, and then small moves of the best."""

from collections.abc import Sequence

from mea.explainers.search.base import Search
from mea.inputs.case import Parts
from mea.inputs.image.case import Picture
from mea.inputs.image.grid import Box, distinct
from mea.models.decision import Floats

_FINALISTS = 7
_AT_ONCE = 4


class BoxSearch(Search):
    case: Picture

    def run(self, seeds: Sequence[Parts], hints: Sequence[Floats] = ()) -> None:
        self.best = seeds[0]
        tried = self.explore(seeds, hints)
        leaders = distinct(sorted(tried, key=tried.__getitem__, reverse=True), _FINALISTS, 0.8)
        finalists = [*map(self.case.grid.cells, leaders), seeds[0]]
        self.best = finalists[self._merit(finalists, self.case.baselines.finalists).argmax()]

    def explore(self, seeds: Sequence[Parts], hints: Sequence[Floats]) -> dict[Box, float]:
        """Boxes with their pull under the paper's mask."""
        case, grid = self.case, self.case.grid
        allowance = case.effort - _FINALISTS
        tried: dict[Box, float] = {}

        def attempt(boxes: list[Box], most: int) -> int:
            new = [box for box in dict.fromkeys(boxes) if box not in tried]
            new = new[: max(0, min(most, allowance - len(tried)))] if tried else new[: max(most, 1)]
            if new:
                tried.update(zip(new, self._pull([*map(grid.cells, new)]).tolist(), strict=True))
            return len(new)

        starts = [grid.around(seed) for seed in seeds]
        for hint in hints:
            starts += distinct(grid.ranked(hint), 3, 0.5)
        attempt(distinct([*starts, *self._lattice()], allowance, 0.6), allowance * 2 // 5)
        while len(tried) < allowance:
            leaders = sorted(tried, key=tried.__getitem__, reverse=True)
            moves = (self._moves(box, step) for box in leaders for step in (2, 1))
            if not any(attempt(boxes, _AT_ONCE) for boxes in moves):
                break
        return tried

    def _lattice(self) -> list[Box]:
        """Squares that cover the picture, from the middle outwards."""
        grid = self.case.grid
        width, height = grid.shapes[0]
        places = [(x, y) for x in (0.5, 0.12, 0.88) for y in (0.5, 0.12, 0.88)]
        places.sort(key=lambda place: abs(place[0] - 0.5) + abs(place[1] - 0.5))
        room = grid.columns - width, grid.rows - height
        return [grid.inside(x * room[0], y * room[1], width, height) for x, y in places]

    def _moves(self, box: Box, step: int) -> list[Box]:
        """The box shifted each way, and reshaped about its centre."""
        grid = self.case.grid
        shifts = [(step, 0), (-step, 0), (0, step), (0, -step)]
        moves = [grid.inside(box.left + x, box.top + y, box.width, box.height) for x, y in shifts]
        shapes = sorted(grid.shapes)
        at = min(range(len(shapes)), key=lambda index: abs(shapes[index][0] - box.width))
        for index in (at + step, at - step):
            w, h = shapes[min(max(index, 0), len(shapes) - 1)]
            moves.append(
                grid.inside(box.left + (box.width - w) / 2, box.top + (box.height - h) / 2, w, h)
            )
        return moves
