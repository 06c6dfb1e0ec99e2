"""Short changes to a row that flip its decision, within the limits that were set.

A beam search follows the model's output towards the goal. Trees and rules are flat almost
everywhere and give it nothing to follow, so where it finds no short change, `Exploration` looks on.
Both avoid the impossible. A change that does not is looked for only so that it can be told of.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from mea.explainers.counterfactuals.base import (
    MOST_CHANGES,
    MOST_OPTIONS,
    SHORT,
    Counterfactual,
    CounterfactualSearch,
    Tried,
)
from mea.explainers.counterfactuals.constraints import Constraints
from mea.explainers.counterfactuals.exploration import Exploration
from mea.explainers.counterfactuals.moves import OWN, Moves, State
from mea.explainers.counterfactuals.personal import is_personal
from mea.explainers.counterfactuals.realistic import RealisticMoves
from mea.inputs.case import Parts, best_first
from mea.inputs.tabular.case import Row
from mea.models.decision import Floats
from mea.models.value_target import GoalTarget

_MOST_COLUMNS = 40
_MOST_CATEGORIES = 40  # the commonest, in the beam; rarer ones are tried alone, and explored
_MOST_ALONE = 500
_BEAM = 3
_MOST_WITH_FOLLOWERS = 2 * MOST_CHANGES
_QUICK = 2000  # model calls
_STEPS = 24  # tried on the way back from a value that flips; twice over, that is 1 in 576


class RowCounterfactuals(CounterfactualSearch):
    case: Row

    def __init__(
        self, case: Row, constraints: Constraints | None = None, quick: bool = False
    ) -> None:
        """A `quick` search, for one of many rows, explores little, and only if it has nothing."""
        super().__init__(case, constraints)
        self.quick = quick
        self.moves = Moves(case, self.constraints)
        self.realistic = RealisticMoves(self.moves)
        self._exploration: Exploration | None = None

    def run(self, seeds: Sequence[Parts], hints: Sequence[Floats] = ()) -> None:
        self.best = seeds[0]
        telling = best_first(np.abs(np.nan_to_num(hints[0], neginf=0))) if hints else ()
        parts = (*seeds[0], *telling, *range(len(self.case.parts)))
        self.keep(self._by_beam(seeds[0], 1))
        self._search(parts, MOST_OPTIONS)

    def preference(self, weights: Floats) -> Floats:
        return np.where(self.moves.free, weights, -np.inf)

    def realise(self, parts: Parts) -> Counterfactual:
        """Given every part that is free, it looks as far as `run` does."""
        if self.case.masks([parts])[0][self.moves.free].all():
            self._search(parts, 1)
            if best := self.found[0] if self.found else self.unrealistic:
                return best
        found = self._by_beam(parts, 1)
        if not any(map(self.score, found)):
            found += self._at_any_price(parts)
        return min(found, key=self.rank)

    def unusual(self, option: dict[str, Any]) -> Parts:
        return self.realistic.unusual(option)

    @property
    def tried(self) -> Tried:
        explored, free = self._exploration, np.flatnonzero(self.moves.free)
        return Tried(
            columns=[self.case.parts[part].label for part in free],
            most_changes=min(MOST_CHANGES, len(free)),
            inputs=self.case.budget.calls,
            real_rows=explored.real_rows if explored else 0,
            complete_to=explored.complete_to if explored else 0,
        )

    def _search(self, parts: Parts, wanted: int) -> None:
        impersonal = tuple(part for part in parts if not is_personal(self.case.parts[part]))
        self.keep(self._by_beam(impersonal, wanted))
        is_free = any(self.moves.free[part] for part in {*parts} - {*impersonal})
        if is_free and (len(self.found) < wanted or not self._is_content):
            self.keep(self._by_beam(parts, wanted))
        if not self.found and self.realistic.has_mattered:
            roomy = RealisticMoves(self.moves, _MOST_WITH_FOLLOWERS)
            self.keep([*map(roomy.counterfactual, self._beam(roomy, parts, 1))])
        if not self.found:
            self.keep(self._at_any_price(parts))
        if not ((self.found or self.unrealistic) if self.quick else self._is_content):
            self.keep(self._explored)

    @property
    def _is_content(self) -> bool:
        return any(len(one.parts) <= SHORT and not one.is_personal for one in self.found)

    @cached_property
    def _explored(self) -> list[Counterfactual]:
        fine = RealisticMoves(Moves(self.case, self.constraints, fine=True))
        # Where the beam got there in some way, the model was not too flat for it.
        briefly = bool(self.found or self.unrealistic)
        has_option = any(not one.is_personal for one in self.found)
        longest = SHORT if has_option else MOST_CHANGES
        explored = self._exploration = Exploration(fine, briefly, longest)
        if self.quick:
            explored.left = min(explored.left, _QUICK)
        explored.run()
        if explored.found:
            states = _tightened(fine, explored.best(explored.found)[: MOST_OPTIONS + 1])
            return [*map(fine.counterfactual, states)]
        if isinstance(self.case.target, GoalTarget) and not self.found:
            self.note_misses([*map(fine.counterfactual, explored.nearest_misses())])
        return [*map(fine.judged, _tightened(fine.moves, explored.best(explored.unrealistic)[:1]))]

    def _by_beam(self, parts: Parts, wanted: int) -> list[Counterfactual]:
        """Those that flip, with the fewest changes first; if there are none, the nearest miss."""
        return [*map(self.realistic.counterfactual, self._beam(self.realistic, parts, wanted))]

    def _at_any_price(self, parts: Parts) -> list[Counterfactual]:
        """The same with no regard for real rows, unless that would make no difference."""
        if not self.realistic.has_mattered:
            return []
        return [*map(self.realistic.judged, self._beam(self.moves, parts, 1))]

    def _beam(self, moves: Moves | RealisticMoves, parts: Parts, wanted: int) -> list[State]:
        free = [part for part in dict.fromkeys(parts) if self.moves.free[part]][:_MOST_COLUMNS]
        beam: list[State] = [()]
        done: set[frozenset[int]] = set()
        found: dict[frozenset[int], State] = {}  # by all that each changes, with what follows
        for depth in range(1, MOST_CHANGES + 1):
            steps = [(part, value) for part in free for value in self._first_tries(part, depth)]
            states = [tuple(sorted((*s, m))) for s in beam for m in steps if m[0] not in dict(s)]
            states = [s for s in states if not any(each <= dict(s).keys() for each in done)]
            wholes = {s: w for s, w in zip(states, moves.completed(states), strict=True) if w}
            if not (states := list(wholes)):
                break
            outputs = moves.outputs(states)
            flipping = [states[at] for at in np.flatnonzero(self.case.target.is_reached(outputs))]
            for state in sorted(
                flipping, key=lambda s: (len(wholes[s]), self.moves.cost(wholes[s]))
            ):
                done.add(frozenset(dict(state)))
                found.setdefault(frozenset(dict(wholes[state])), state)
            nearest: dict[frozenset[int], State] = {}
            for index in best_first(self.case.target.progress(outputs)):
                nearest.setdefault(frozenset(dict(states[index])), states[index])
            if moves is self.realistic:
                self.note_misses([self.realistic.counterfactual(next(iter(nearest.values())))])
            beam = [state for key, state in nearest.items() if key not in done][:_BEAM]
            if len(found) >= wanted or depth > min(map(len, done), default=depth):
                break
        return _tightened(moves, list(found.values())[: wanted + 1]) or beam[:1]

    def _first_tries(self, part: int, depth: int) -> list[int]:
        is_text = self.case.table.groups[part].columns[0] in self.case.table.text_columns
        room = min(_MOST_ALONE, self.case.affordable // (8 * len(self.case.parts)))
        most = _MOST_CATEGORIES if depth > 1 or is_text else max(_MOST_CATEGORIES, room)
        return self.moves.choices(part).coarse[:most].tolist()


def _tightened(moves: Moves | RealisticMoves, states: list[State]) -> list[State]:
    """Move each number back towards the row's own for as long as the flip holds."""
    for slot in range(max(map(len, states), default=0)):
        floors = [-1.0] * len(states)  # the largest smaller change that is known to fail
        for _ in range(2):
            tries = [_smaller(moves, s, slot, low) for s, low in zip(states, floors, strict=True)]
            moves.outputs([state for each in tries for state in each])
            for index, each in enumerate(tries):
                if each:
                    first = int(moves.reached(each).argmax())
                    states[index] = each[first]
                    floors[index] = moves.size(*each[first - 1][slot]) if first else np.inf
    return [tuple(change for change in state if change[1] != OWN) for state in states]


def _smaller(moves: Moves | RealisticMoves, state: State, slot: int, floor: float) -> list[State]:
    """The state with one change made smaller, from none at all up to as it is."""
    if slot >= len(state) or state[slot][1] == OWN:
        return []
    part, value = state[slot]
    choices, values = moves.choices(part), [value]
    if (offsets := choices.offsets) is not None:
        steps = choices.round
        own, sizes = offsets[value], np.abs(offsets[steps])
        between = (offsets[steps] * own > 0) & (sizes < abs(own)) & (sizes > floor)
        path = np.append(steps[between][np.argsort(sizes[between])], value)
        values = path[np.unique(np.linspace(len(path) - 1, 0, _STEPS).round().astype(int))].tolist()
    if floor < 0:
        values.insert(0, OWN)
    return [(*state[:slot], (part, each), *state[slot + 1 :]) for each in values]
