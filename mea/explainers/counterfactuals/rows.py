"""Short changes to a row that flip its decision, within the limits that its owner set."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import pandas as pd

from mea import words
from mea.explainers.counterfactuals.base import (
    FLIP,
    MOST_OPTIONS,
    Counterfactual,
    CounterfactualSearch,
)
from mea.explainers.counterfactuals.constraints import Constraints
from mea.inputs.case import Parts, best_first
from mea.inputs.tabular.case import Row, plain_value
from mea.inputs.tabular.value_grid import as_numbers
from mea.models.decision import Floats
from mea.request import Value
from mea.results import Edit

State = tuple[tuple[int, int], ...]
"""The parts that are changed, each with its new rung."""

_MOST_CHANGES = 5
_MOST_COLUMNS = 40
_BEAM = 3
_STEPS = 24  # tried on the way back from a value that flips; twice over, that is 1 in 576
CATEGORY_SIZE = 0.25


class RowCounterfactuals(CounterfactualSearch):
    case: Row

    def __init__(self, case: Row, constraints: Constraints | None = None) -> None:
        super().__init__(case, constraints)
        self._known: dict[State, Floats] = {}
        self.reach, self._choices = cache(self._rungs_in_reach), cache(self._values)

    def run(self, seeds: Sequence[Parts], hints: Sequence[Floats] = ()) -> None:
        self.best = seeds[0]
        telling = best_first(np.abs(np.nan_to_num(hints[0], neginf=0))) if hints else ()
        free = self.free((*seeds[0], *telling, *range(len(self.case.parts))))
        self.keep([self.realise(seeds[0])])
        self.keep(self._find(free, MOST_OPTIONS))

    def preference(self, weights: Floats) -> Floats:
        return np.where(self.case.frozen, -np.inf, weights)

    def realise(self, parts: Parts) -> Counterfactual:
        return max(self._find(self.free(parts), 1), key=self.score)

    def free(self, parts: Parts) -> Parts:
        return tuple(part for part in dict.fromkeys(parts) if not self.case.frozen[part])[
            :_MOST_COLUMNS
        ]

    def counterfactual(self, state: State) -> Counterfactual:
        case, edits = self.case, []
        option: dict[str, object] = {}
        for part, rung in state:
            group = case.table.groups[part]
            new, own = ([_exact(v.iloc[at]) for v in self._choices(part)] for at in (rung, -1))
            edits.append(Edit(part=case.parts[part], to=group.show(new, words.exact)))
            moved = zip(group.columns, new, own, strict=True)
            option |= {str(name): value for name, value, was in moved if value != was}
        sizes = [self._size(*change) for change in state]
        return Counterfactual(
            tuple(part for part, _ in state), edits, option, sizes, self.outputs([state])[0]
        )

    way = counterfactual  # OLD

    def _find(self, parts: Parts, wanted: int) -> list[Counterfactual]:
        """Ways that flip, with the fewest changes first; if there are none, the nearest miss."""
        moves = [(part, rung) for part in parts for rung in self._first_tries(part)]
        beam: list[State] = [()]
        found: dict[frozenset[int], State] = {}
        for depth in range(1, _MOST_CHANGES + 1):
            states = [tuple(sorted((*s, m))) for s in beam for m in moves if m[0] not in dict(s)]
            states = [s for s in states if not any(done <= dict(s).keys() for done in found)]
            if not states:
                break
            outputs = self.outputs(states)
            flips = FLIP.flips(self.case, outputs[:, None])
            for state in sorted(
                (s for s, f in zip(states, flips, strict=True) if f), key=self.cost
            ):
                found.setdefault(frozenset(dict(state)), state)
            nearest: dict[frozenset[int], State] = {}
            for index in best_first(self.case.target.progress(outputs)):
                nearest.setdefault(frozenset(dict(states[index])), states[index])
            beam = [state for key, state in nearest.items() if key not in found][:_BEAM]
            if len(found) >= wanted or depth > min(map(len, found), default=depth):
                break
        tight = self._tightened(list(found.values())[: wanted + 1])
        return [self.counterfactual(state) for state in tight or beam[:1]]

    def _tightened(self, states: list[State]) -> list[State]:
        """Move each number back towards the row's own for as long as the flip holds."""
        for slot in range(max(map(len, states), default=0)):
            floors = [-1.0] * len(states)  # the largest smaller change that is known to fail
            for _ in range(2):
                tries = [
                    self._smaller(s, slot, floor) for s, floor in zip(states, floors, strict=True)
                ]
                self.outputs([state for each in tries for state in each])
                for index, each in enumerate(tries):
                    if each:
                        first = int(FLIP.flips(self.case, self.outputs(each)[:, None]).argmax())
                        states[index] = each[first]
                        floors[index] = self._size(*each[first - 1][slot]) if first else np.inf
        return [tuple(change for change in state if change[1] >= 0) for state in states]

    def _smaller(self, state: State, slot: int, floor: float) -> list[State]:
        """The state with one change made smaller, from none at all (rung −1) up to as it is."""
        if slot >= len(state) or state[slot][1] < 0:
            return []
        part, rung = state[slot]
        rungs, (reach, offsets) = np.array([rung]), self.reach(part)
        if offsets is not None:
            own, sizes = offsets[rung], np.abs(offsets[reach])
            between = (offsets[reach] * own > 0) & (sizes < abs(own)) & (sizes > floor)
            path = np.append(reach[between][np.argsort(sizes[between])], rung)
            rungs = path[np.unique(np.linspace(len(path) - 1, 0, _STEPS).round().astype(int))]
        none = [-1] if floor < 0 else []
        return [(*state[:slot], (part, r), *state[slot + 1 :]) for r in [*none, *rungs.tolist()]]

    def _first_tries(self, part: int) -> list[int]:
        (reach, _), value_grid = self.reach(part), self.case.table.value_grid(part)
        if value_grid.numbers is None or not len(reach):
            return reach.tolist()
        return sorted(
            {*np.intersect1d(reach, value_grid.landmarks).tolist(), *reach[[0, -1]].tolist()}
        )

    def _rungs_in_reach(self, part: int) -> tuple[np.ndarray, Floats | None]:
        """The rungs that may be moved to, and how far each is from the row, as a share of all."""
        table, pool = self.case.table, self._choices(part)
        value_grid = table.value_grid(part)
        if value_grid.numbers is None or pd.isna(pool[0].iloc[-1]):
            codes = np.column_stack([pd.factorize(values)[0] for values in pool])
            return np.flatnonzero((codes[:-1] != codes[-1]).any(1)), None
        offsets = (value_grid.numbers - as_numbers(pool[0].iloc[-1:])) / value_grid.span
        sign = {"increase": 1, "decrease": -1}.get(table.directions.get(pool[0].name, ""))
        return np.flatnonzero(offsets * sign > 0 if sign else offsets), offsets

    def _values(self, part: int) -> list[pd.Series]:
        """For each of the part's columns, its rungs and then the row's own value."""
        rungs, row = self.case.table.value_grid(part).values, self.case.row
        return [pd.concat([rungs[name], row[name]], ignore_index=True) for name in rungs]

    def _size(self, part: int, rung: int) -> float:
        offsets = self.reach(part)[1]
        return 0 if rung < 0 else CATEGORY_SIZE if offsets is None else min(abs(offsets[rung]), 1)

    def cost(self, state: State) -> float:
        return sum(self._size(*change) for change in state)

    def outputs(self, states: list[State]) -> Floats:
        case = self.case
        new = [state for state in dict.fromkeys(states) if state not in self._known]
        for start in range(0, len(new), case.classifier.batch_size):
            batch = new[start : start + case.classifier.batch_size]
            rungs: dict[int, np.ndarray] = {}
            for index, state in enumerate(batch):
                for part, rung in state:
                    if part not in rungs:
                        rungs[part] = np.full(len(batch), -1)
                    rungs[part][index] = rung
            rows = case.masker.rows(
                np.full(len(batch), -1),
                {
                    v.name: v.array.take(at)
                    for part, at in rungs.items()
                    for v in self._choices(part)
                },
            )
            outputs = case.classifier.predict(case.table.for_model(rows), case.budget)
            self._known.update(zip(batch, outputs, strict=True))
        return np.array([self._known[state] for state in states])


def _exact(value: object) -> object:
    """As it would be typed: 0.3 and not the float32 nearest to that, and a date as text."""
    if isinstance(value, np.floating) and not np.isnan(value):
        return int(value) if value.is_integer() else float(str(value))
    plain = plain_value(value)
    return plain if isinstance(plain, Value) else words.cell(plain)


RowFlips = RowCounterfactuals  # OLD
