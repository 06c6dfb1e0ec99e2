"""The search over a picture: each box that is tried tells of all the boxes that overlap it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from mea.explainers.search.base import Search
from mea.explainers.search.surrogate import Surrogate
from mea.inputs.case import Baseline, Parts
from mea.inputs.image.case import Picture
from mea.inputs.image.grid import Box, distinct
from mea.models.decision import Floats

_WITH_GRADIENTS = 38  # model calls, of which the first claim's check has paid for eight
_OPTIMISM = 2.2
_ROUNDS = 30


class BoxSearch(Search):
    case: Picture

    def run(self, seeds: Sequence[Parts], hints: Sequence[Floats] = ()) -> None:
        case, self.best = self.case, seeds[0]
        calls = min(case.effort, _WITH_GRADIENTS) if case.gradients else case.effort
        surrogate = self._started(seeds, hints, case.baselines.finalists)
        while True:
            self.best, merit = surrogate.best()
            if self._is_enough(merit) or not self._advance(surrogate, calls):
                break

    def explore(self, seeds: Sequence[Parts], hints: Sequence[Floats]) -> dict[Box, float]:
        """Boxes with their pull under the paper's mask."""
        surrogate = self._started(seeds, hints, self.case.baselines.search)
        while self._advance(surrogate, self.case.effort):
            pass
        return {self.case.grid.around(parts): pull for parts, (pull,) in surrogate.pulls.items()}

    def _started(
        self, seeds: Sequence[Parts], hints: Sequence[Floats], baselines: Sequence[Baseline]
    ) -> Surrogate:
        grid = self.case.grid
        surrogate = Surrogate(self.case, self.kind, baselines, hints, _OPTIMISM)
        surrogate.start([grid.cells(grid.around(seed)) for seed in seeds])
        return surrogate

    def _advance(self, surrogate: Surrogate, calls: int) -> bool:
        """Try the most promising boxes. False once the calls or the boxes have run out."""
        if (left := calls - surrogate.calls) <= 0:
            return False
        ranked = [self._boxes[parts] for parts in surrogate.ranked([*self._boxes], left)]
        chosen = distinct(ranked, min(left, max(1, calls // _ROUNDS)), 0.7)
        surrogate.attempt([*map(self.case.grid.cells, chosen)])
        return bool(chosen)

    @cached_property
    def _boxes(self) -> dict[Parts, Box]:
        grid = self.case.grid
        return {grid.cells(box): box for box in grid.ranked(np.zeros(len(self.case.parts)))}
