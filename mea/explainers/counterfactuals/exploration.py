"""Looking for a counterfactual where the model's output does not point the way.

Anything that reaches the goal will do as a start, however much it changes, since changes that it
does not need can then be undone. Starts come from real rows, a tree's own leaves, grids and chance.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, compress

import numpy as np
from numpy.typing import NDArray

from mea.explainers.counterfactuals.base import MOST_CHANGES, SHORT
from mea.explainers.counterfactuals.leaves import leaf_changes
from mea.explainers.counterfactuals.moves import OWN, Indices, State
from mea.explainers.counterfactuals.personal import is_personal
from mea.explainers.counterfactuals.realistic import RealisticMoves
from mea.inputs.tabular.value_grid import as_numbers
from mea.models.budget import BudgetSpent

Candidates = NDArray[np.intp]
"""Candidates by free parts: the position of each part's value in its grid, or `OWN`."""

_SHARE = 0.65  # of the budget, with what was spent before; the rest is for tightening and the check
_MOST_CELLS = 20_000_000  # candidates times columns, in all
_STEPS = 10**9, 128, 64, 32, 1  # of a number in a grid, from all of them down to its landmarks
_BRIEF = 8  # times less work, where a counterfactual of some sort is in hand
_ROUNDS = 12
_MOST_PRUNED = 400  # starts at a time
_ELITE = 32
_AT_AN_END = 0.2  # the share of random numbers that are a column's lowest or highest


class Exploration:
    def __init__(
        self, realistic: RealisticMoves, briefly: bool = False, longest: int = MOST_CHANGES
    ) -> None:
        """`longest` is the most changes that a counterfactual may have and still be of use."""
        self.realistic, moves = realistic, realistic.moves
        self.moves, self.row, self.random = moves, moves.row, np.random.default_rng(0)
        self.parts = [
            p for p in np.flatnonzero(moves.free).tolist() if len(moves.choices(p).allowed)
        ]
        self.choices = [moves.choices(part) for part in self.parts]
        calls = int(_SHARE * self.row.affordable) - self.row.budget.calls
        self.left = min(calls, _MOST_CELLS // len(self.row.parts)) // (_BRIEF if briefly else 1)
        self.real_rows = self.complete_to = 0
        self.found: dict[frozenset[int], State] = {}
        self.unrealistic: dict[frozenset[int], State] = {}
        self._is_brief, self._longest = briefly, longest
        self._elite = self._blank(1), np.full(1, -np.inf)
        """The short candidates that came nearest, and their progress."""

    def run(self) -> None:
        """Fills `found` and `unrealistic`. What was found before the budget ran out still holds."""
        if not self.parts:
            return
        personal = {part for part in self.parts if is_personal(self.row.parts[part])}
        last_resort = personal if len(personal) < len(self.parts) else set()
        with suppress(BudgetSpent), self.row.budget.up_to(_SHARE):
            for candidates in self._candidates():
                self._keep(candidates[self._reached(candidates)])
                if any(len(parts) <= SHORT and not parts & last_resort for parts in self.found):
                    break
                has_short = any(len(parts) <= SHORT for parts in (*self.found, *self.unrealistic))
                if has_short and not self._is_brief:
                    self.left, self._is_brief = self.left // _BRIEF, True

    def best(self, found: dict[frozenset[int], State]) -> list[State]:
        """The shortest first; but for the very shortest, personal ones after all others."""
        states = sorted(found.values(), key=lambda state: (len(state), self.moves.cost(state)))
        rest = sorted(states[1:], key=lambda s: any(is_personal(self.row.parts[p]) for p, _ in s))
        return [*states[:1], *rest]

    def nearest_misses(self) -> list[State]:
        return self._states(self._elite[0][:SHORT]) if self.parts else []

    def _candidates(self) -> Iterator[Candidates]:
        """Batches of starts, the likeliest and cheapest first."""
        real = self._real_rows()[: max(0, self.left // 8)]
        self.real_rows = len(real)
        yield real
        alone = self._grid([choices.allowed for choices in self.choices], 1, self.left // 3)
        yield self._at_random(self.left // 4, 1) if alone is None else alone
        self.complete_to = 0 if alone is None else 1
        yield leaf_changes(self.moves, self.parts, SHORT)[: max(0, self.left // 4)]
        is_exhaustive = alone is not None
        for size in range(2, min(SHORT, len(self.parts)) + 1):
            grid, steps = self._finest_grid(size, self.left // 3)
            is_exhaustive &= steps == _STEPS[0]
            if grid is None:
                break
            yield grid
            if self.complete_to == size - 1:
                self.complete_to = size
        if is_exhaustive and self.complete_to == len(self.parts):
            return
        # A call of the model has a cost of its own, so a small budget is spent in fewer rounds.
        rounds = 1 if self._is_brief else min(_ROUNDS, 1 + self.left // 500)
        for rounds_left in range(rounds, 0, -1):
            count = max(0, self.left) // (5 * rounds_left + 1)
            # Changing many columns at once tries every few of them together, as long as no rule
            # needs the others to stay. Changing few leaves the others as they are.
            sizes = 2, SHORT, max(2, len(self.parts) // 2), len(self.parts)
            yield np.vstack([*(self._at_random(count, n) for n in sizes), self._mutated(count)])

    def _real_rows(self) -> Candidates:
        """Rows that reach the goal, brought within the limits, the nearest first."""
        table = self.moves.table
        positions, outputs = table.survey(self.row.budget)
        rows = table.inputs(positions[self.row.target.is_reached(outputs)])
        starts, distances = self._blank(len(rows)), np.zeros(len(rows))
        for at, (part, choices) in enumerate(zip(self.parts, self.choices, strict=True)):
            grid, allowed = choices.grid, choices.allowed
            if grid.numbers is None:
                wanted = grid.positions(table.groups[part], rows)
                starts[:, at] = np.where(np.isin(wanted, allowed), wanted, OWN)
            else:
                wanted = as_numbers(rows[choices.columns[0].name])
                nearest = allowed[
                    np.searchsorted(grid.numbers[allowed], wanted).clip(max=len(allowed) - 1)
                ]
                own = as_numbers(choices.columns[0].iloc[OWN:])
                stays = np.isnan(wanted) | (abs(own - wanted) < abs(grid.numbers[nearest] - wanted))
                starts[:, at] = np.where(stays, OWN, nearest)
            distances += choices.sizes[starts[:, at]]
        return starts[np.argsort(distances, kind="stable")]

    def _finest_grid(self, size: int, most: int) -> tuple[Candidates | None, int]:
        """With as many steps for each number as there is room for; and how many that is."""
        for steps in _STEPS:
            values = [
                np.union1d(each.coarse, each.allowed[:: math.ceil(len(each.allowed) / steps)])
                for each in self.choices
            ]
            if (grid := self._grid(values, size, most)) is not None:
                return grid, steps
        return None, 0

    def _grid(self, values: list[Indices], size: int, most: int) -> Candidates | None:
        """Every way to give `size` parts these values, unless there are more than `most`."""
        # The coefficients of the product of (1 + n x) count the candidates of each size.
        counts = [1] + [0] * size
        for each in values:
            counts = [1, *(a + len(each) * b for a, b in zip(counts[1:], counts, strict=False))]
        if counts[size] > most:
            return None
        blocks = []
        for chosen in combinations(range(len(values)), size):
            blocks.append(block := self._blank(math.prod(len(values[at]) for at in chosen)))
            mesh = np.meshgrid(*(values[at] for at in chosen))
            block[:, chosen] = np.column_stack([each.ravel() for each in mesh])
        return np.vstack(blocks)

    def _at_random(self, count: int, size: int) -> Candidates:
        """Each changes `size` parts."""
        candidates = self._blank(max(0, count))
        for at, choices in enumerate(self.choices):
            values = self.random.choice(choices.allowed, len(candidates))
            if choices.grid.numbers is not None:
                at_an_end = self.random.random(len(values)) < _AT_AN_END
                values[at_an_end] = self.random.choice(choices.allowed[[0, -1]], at_an_end.sum())
            candidates[:, at] = values
        return np.where(self._ranks(candidates) < size, candidates, OWN)

    def _mutated(self, count: int) -> Candidates:
        """The nearest misses, each with one value drawn anew. A forest's votes can be climbed."""
        parents = self._elite[0][self.random.integers(len(self._elite[0]), size=count)]
        fresh = self._at_random(count, len(self.parts))
        # Half of them draw for a part that they already change, and the others for any part.
        among = np.where(self.random.random((count, 1)) < 0.5, parents, fresh)
        is_new = self._ranks(among) == 0
        kept = np.where(is_new, OWN, parents)
        return np.where(is_new, fresh, np.where(self._ranks(kept) < SHORT - 1, kept, OWN))

    def _pruned(self, starts: Candidates) -> Candidates:
        """Undo changes for as long as the goal holds: many at a time, and at last one by one."""
        most = int(np.clip(self.left // (8 * len(self.parts)), 2, _MOST_PRUNED))
        starts = starts[np.argsort((starts != OWN).sum(1), kind="stable")[:most]]
        step = len(self.parts)
        while len(starts) and step > 1:
            step, ranks = math.ceil(step / 4), self._ranks(starts)
            needed = np.zeros(len(starts), dtype=int)  # Each failure shows one more needed change.
            for first in range(0, int((starts != OWN).sum(1).max()), step):
                undone = (ranks >= first) & (ranks < first + step) & (starts != OWN)
                tried = np.flatnonzero(undone.any(1) & (needed <= self._longest))
                fewer = np.where(undone, OWN, starts)[tried]
                holds = self._reached(fewer)
                starts[tried[holds]] = fewer[holds]
                needed[tried[~holds]] += 1
            starts = starts[needed <= self._longest]
        return starts

    def _reached(self, candidates: Candidates) -> NDArray[np.bool_]:
        if not len(candidates):
            return np.zeros(0, dtype=bool)
        values = dict(zip(self.parts, candidates.T, strict=True))
        outputs = self.moves.table.run(self.moves.rows(values, len(candidates)), self.row.budget)
        self.left -= len(candidates)
        is_short = (candidates != OWN).sum(1) <= SHORT
        self._remember(candidates[is_short], self.row.target.progress(outputs[is_short]))
        return self.row.target.is_reached(outputs)

    def _remember(self, candidates: Candidates, progress: np.ndarray) -> None:
        """Keep the nearest miss for each of a few sets of parts."""
        candidates = np.vstack([candidates, self._elite[0]])
        progress = np.concatenate([progress, self._elite[1]])
        order = np.argsort(-progress, kind="stable")[: 64 * _ELITE]
        first = np.unique(candidates[order] != OWN, axis=0, return_index=True)[1]
        best = order[np.sort(first)[:_ELITE]]
        self._elite = candidates[best], progress[best]

    def _keep(self, starts: Candidates) -> None:
        """Pruning may undo what made a start realistic, so the short ones are also kept whole."""
        if not len(starts):
            return
        short = starts[(starts != OWN).sum(1) <= SHORT]
        pruned = self._pruned(starts)
        fits = self._fits(pruned)
        self._note(self.found, self._states(pruned[fits]))
        if fits.all():
            return
        self._note(self.unrealistic, states := self._states(pruned[~fits]))
        self._note(self.found, self._states(short[self._fits(short)][:_MOST_PRUNED]))
        wholes = [whole for whole in self.realistic.completed(states) if whole]
        if wholes:
            self._note(self.found, list(compress(wholes, self.moves.reached(wholes))))

    def _fits(self, candidates: Candidates) -> NDArray[np.bool_]:
        columns = zip(self.parts, candidates.T, strict=True)
        values = {part: each for part, each in columns if (each != OWN).any()}
        return self.realistic.fits(values, len(candidates))

    def _states(self, candidates: Candidates) -> list[State]:
        return [
            tuple(each for each in zip(self.parts, values, strict=True) if each[1] != OWN)
            for values in candidates.tolist()
        ]

    def _note(self, found: dict[frozenset[int], State], states: list[State]) -> None:
        for state in states:
            known = found.get(key := frozenset(dict(state)), state)
            found[key] = min(known, state, key=self.moves.cost)

    def _ranks(self, candidates: Candidates) -> Indices:
        """For each candidate, a random order of its parts, the changed ones first."""
        return (self.random.random(candidates.shape) + (candidates == OWN)).argsort(1).argsort(1)

    def _blank(self, count: int) -> Candidates:
        return np.full((count, len(self.parts)), OWN)
