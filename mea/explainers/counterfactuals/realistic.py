"""Moves that stay near real rows: a change takes along the columns that are tied to it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mea.explainers.counterfactuals.base import MOST_CHANGES, Counterfactual
from mea.explainers.counterfactuals.moves import OWN, Indices, Moves, State, Values, as_values
from mea.inputs.tabular.dependence import BINS, HOLE, Formula
from mea.inputs.tabular.value_grid import as_numbers
from mea.models.decision import Floats

Bools = NDArray[np.bool_]

_ROUNDS = 2  # a column that follows may take others along in turn


class RealisticMoves:
    """As `Moves`, but a state stands for its own changes and for those that must go with them.

    A tie that the row itself breaks is not held against a change.
    """

    def __init__(self, moves: Moves, most: int = MOST_CHANGES) -> None:
        """`most` is how many parts may change, with those that follow."""
        self.moves, self.dependence, self.most = moves, moves.table.dependence, most
        self.choices, self.size = moves.choices, moves.size
        self._completed: dict[State, State | None] = {}
        self._numbers, self._bins = cache(self._numbers_of), cache(self._bins_of)
        self._ties = cache(self._ties_of)

    @property
    def has_mattered(self) -> bool:
        """Whether any state so far was added to, or ruled out."""
        return any(whole != _real(state) for state, whole in self._completed.items())

    def completed(self, states: list[State]) -> list[State | None]:
        """None where no few further changes make a state realistic."""
        if new := [state for state in dict.fromkeys(states) if state not in self._completed]:
            values = as_values(new)
            for _ in range(_ROUNDS):
                self._follow(values, len(new))
            changes: list[list[tuple[int, int]]] = [[] for _ in new]
            for part in sorted(values):
                for at in np.flatnonzero(values[part] != OWN).tolist():
                    changes[at].append((part, int(values[part][at])))
            for state, whole, fits in zip(new, changes, self.fits(values, len(new)), strict=True):
                is_kept = fits and len(whole) <= self.most
                self._completed[state] = tuple(whole) if is_kept else None
        return [self._completed[state] for state in states]

    def fits(self, values: Values, count: int) -> Bools:
        """Whether each candidate is realistic as it stands."""
        fits = np.ones(count, dtype=bool)
        for _, clashes in self._clashes(values, count):
            fits &= ~clashes
        return fits

    def outputs(self, states: list[State]) -> Floats:
        """For a state that cannot be realistic, those of the row as it is."""
        return self.moves.outputs([whole or () for whole in self.completed(states)])

    def reached(self, states: list[State]) -> Bools:
        return self.moves.row.target.is_reached(self.outputs(states))

    def counterfactual(self, state: State) -> Counterfactual:
        return self.moves.counterfactual(self.completed([state])[0] or ())

    def judged(self, state: State) -> Counterfactual:
        """Exactly these changes, with the parts that they set at odds."""
        clashes = self._clashes(as_values([state]), 1)
        at_odds = next((parts for parts, clash in clashes if clash[0]), ())
        return replace(self.moves.counterfactual(state), at_odds=at_odds)

    def unusual(self, option: dict[str, Any]) -> tuple[int, ...]:
        """The first two numbers that it moves into a hole of their cluster."""
        table, dependence = self.moves.table, self.dependence
        moved = {
            part: dependence.bins(part, np.array([value], dtype=float))[0]
            for name, value in option.items()
            if isinstance(value, int | float)
            and dependence.is_number(part := table.part_named(name))
        }
        for part, new in moved.items():
            for other, affinity in dependence.holes(part).items():
                own, others = self._bins(part)[OWN], self._bins(other)[OWN]
                enters = affinity[new, moved.get(other, others)] == HOLE != affinity[own, others]
                if enters and dependence.in_cluster(part, other):
                    return part, other
        return ()

    def _clashes(self, values: Values, count: int) -> Iterator[tuple[tuple[int, ...], Bools]]:
        for formula in self.dependence.formulas:
            if values.keys() & formula.weights.keys():
                yield tuple(formula.weights), self._excess(formula, values, count) != 0
        for part in values:
            for other in self._ties(part):
                yield (part, other), self._in_hole(part, other, values)

    def _follow(self, values: Values, count: int) -> None:
        """Where a change clashes with a part that is free and as it was, that part moves too."""

        sizes = sum((each != OWN for each in values.values()), np.zeros(count, dtype=int))

        def waiting(part: int, clashes: Bools) -> Indices:
            can_move = self.moves.free[part] and len(self.choices(part).allowed) > 0
            return np.flatnonzero(
                clashes & (values.get(part, OWN) == OWN) & (sizes < self.most) & can_move
            )

        def move(part: int, at: Indices, to: Indices) -> None:
            values.setdefault(part, np.full(count, OWN))[at] = to
            sizes[at] += 1

        for formula in self.dependence.formulas:
            if not values.keys() & formula.weights.keys():
                continue
            for part in formula.weights:
                excess = self._excess(formula, values, count)
                if len(at := waiting(part, excess != 0)):
                    move(part, at, self._solved(formula, part, excess[at]))
        clashing: dict[int, Bools] = {}
        for part in values:
            for other in self._ties(part):
                clashing[other] = self._in_hole(part, other, values) | clashing.get(other, False)
        for part, clashes in clashing.items():
            if len(at := waiting(part, clashes)):
                move(part, at, self._fitting(part, {p: each[at] for p, each in values.items()}))

    def _in_hole(self, part: int, other: int, values: Values) -> Bools:
        bins = self._bins(part)[values[part]], self._bins(other)[values.get(other, OWN)]
        return self._ties(part)[other][bins] == HOLE

    def _fitting(self, part: int, values: Values) -> Indices:
        """For each candidate, the nearest number that fits the rest, or the likeliest category."""
        choices, count = self.choices(part), len(next(iter(values.values())))
        allowed = choices.round if len(choices.round) else choices.allowed
        allowed = allowed[np.argsort(choices.sizes[allowed], kind="stable")]
        bins, first = np.unique(self._bins(part)[allowed], return_index=True)
        merit = np.tile(-choices.sizes[allowed[first]] - (bins == BINS), (count, 1))
        for other, affinity in self._ties(part).items():
            own = affinity[bins].T[self._bins(other)[values.get(other, OWN)]]
            merit += own if choices.grid.numbers is None else np.where(own == HOLE, HOLE, 0)
        return allowed[first][merit.argmax(1)]

    def _excess(self, formula: Formula, values: Values, count: int) -> Floats:
        """How far each candidate's sum is from the usual one, or 0 where it is within bounds."""
        total, own = np.zeros(count), 0.0
        for part in formula.weights:
            terms = formula.term(part, self._numbers(part))
            total, own = total + terms[values.get(part, OWN)], own + terms[OWN]
        is_off = (total < formula.low) | (total > formula.high)
        is_held = formula.low <= own <= formula.high or np.isnan(own)
        if not is_held:  # It may stay as far off as it is, give or take the usual scatter.
            is_off &= abs(total - own) > formula.high - formula.low
        return np.where(is_off, total - formula.usual, 0)

    def _solved(self, formula: Formula, part: int, excess: Floats) -> Indices:
        terms, allowed = formula.term(part, self._numbers(part)), self.choices(part).allowed
        misses = np.abs(terms[allowed] - (terms[OWN] - excess)[:, None])
        return allowed[np.nan_to_num(misses, nan=np.inf).argmin(1)]

    def _ties_of(self, part: int) -> dict[int, Floats]:
        return {
            other: affinity
            for other, affinity in self.dependence.ties(part).items()
            if affinity[self._bins(part)[OWN], self._bins(other)[OWN]] != HOLE
        }

    def _numbers_of(self, part: int) -> Floats:
        return as_numbers(self.choices(part).columns[0])

    def _bins_of(self, part: int) -> Indices:
        """For each value of the grid, and last for the row's own."""
        choices = self.choices(part)
        if choices.grid.numbers is not None:
            return self.dependence.bins(part, self._numbers(part))
        return self.dependence.bins(
            part, np.append(np.arange(len(choices.grid.values)), choices.own)
        )


def _real(state: State) -> State:
    return tuple(change for change in state if change[1] != OWN)
