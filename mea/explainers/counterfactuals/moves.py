"""The changes that may be made to one row, and what the model gives for them."""

import operator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mea import words
from mea.errors import MeaError, unknown
from mea.explainers.counterfactuals.base import Counterfactual
from mea.explainers.counterfactuals.constraints import Constraints
from mea.explainers.counterfactuals.personal import is_measured, is_unknown
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import Row
from mea.inputs.tabular.categories import levels, typed
from mea.inputs.tabular.dataset import Table
from mea.inputs.tabular.groups import Group
from mea.inputs.tabular.value_grid import ValueGrid, as_numbers, refined
from mea.models.classes import find_class
from mea.models.decision import Floats
from mea.models.schema import find_column
from mea.request import Filter
from mea.results import Edit

Indices = NDArray[np.intp]

State = tuple[tuple[int, int], ...]
"""The parts that are changed, each with the position of its new value in its grid."""

Values = dict[int, Indices]
"""For each part that any of some candidates changes, its value in each of them."""

OWN = -1
"""In place of such a position: the row's own value."""

CATEGORY_SIZE = 0.25

_COMPARE = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_MOST_READ = 100_000
_FINE_ROWS = 5000  # whose values a fine grid holds


@dataclass(frozen=True)
class Choices:
    """What one part may be changed to."""

    grid: ValueGrid
    columns: list[pd.Series]
    """For each of the part's columns, the grid's values and then the row's own."""
    allowed: Indices
    offsets: Floats | None
    """For a number: how far each value of the grid is from the row's, as a share of the range."""
    own: int
    """The position of the row's value in the grid, or -1."""

    @cached_property
    def sizes(self) -> Floats:
        """Of the change to each value of the grid, and last to `OWN`."""
        if self.offsets is None:
            return np.append(np.full(len(self.grid.values), CATEGORY_SIZE), 0)
        return np.append(np.minimum(np.abs(self.offsets), 1), 0)

    @cached_property
    def coarse(self) -> Indices:
        """Every allowed category, the commonest first; or a few numbers, with both ends."""
        if self.grid.numbers is None or not len(self.allowed):
            return self.allowed
        return np.union1d(np.intersect1d(self.allowed, self.grid.landmarks), self.allowed[[0, -1]])

    @cached_property
    def round(self) -> Indices:
        """The allowed values that a person would write."""
        is_round = self.grid.is_round
        return self.allowed if is_round is None else self.allowed[is_round[self.allowed]]


class Moves:
    """A `fine` grid also has the data's own numbers, and far smaller steps between them."""

    def __init__(self, row: Row, constraints: Constraints, fine: bool = False) -> None:
        self.row, self.table, self.fine = row, cast(Table, row.table), fine
        self.free = constraints.free(self.table, row.frozen)
        """For each part, whether it may change at all."""
        self._bounds = [(self.table.part_named(str(b.feature)), b) for b in constraints.bounds]
        self._directions = [*self.table.directions.items()]
        for name, direction in constraints.directions.items():
            column = find_column(name, self.table.features.columns)
            if not _is_ordered(row.row[column]):
                raise MeaError(f"{name!r} is not a number, so it has no direction.")
            self._directions.append((column, direction))
        self._known: dict[State, Floats] = {}
        self.choices = cache(self._choices)

    def size(self, part: int, value: int) -> float:
        return float(self.choices(part).sizes[value])

    def cost(self, state: State) -> float:
        return sum(self.size(*change) for change in state)

    def completed(self, states: list[State]) -> list[State | None]:
        """Here, no change takes another along."""
        return list(states)

    def rows(self, values: Values, count: int) -> pd.DataFrame:
        """`count` copies of the row, in which these parts take these values."""
        changed = {
            column.name: column.array.take(at)
            for part, at in values.items()
            for column in self.choices(part).columns
        }
        return self.row.masker.rows(np.full(count, OWN), changed)

    def outputs(self, states: list[State]) -> Floats:
        """No state is given to the model twice."""
        new = [state for state in dict.fromkeys(states) if state not in self._known]
        size = min(self.row.classifier.batch_size, max(16, 2_000_000 // len(self.free)))
        for start in range(0, len(new), size):
            batch = new[start : start + size]
            outputs = self.table.run(self.rows(as_values(batch), len(batch)), self.row.budget)
            self._known.update(zip(batch, outputs, strict=True))
        return np.array([self._known[state] for state in states])

    def reached(self, states: list[State]) -> NDArray[np.bool_]:
        return self.row.target.is_reached(self.outputs(states))

    def counterfactual(self, state: State) -> Counterfactual:
        edits = []
        option: dict[str, object] = {}
        for part, value in state:
            group, columns = self.table.groups[part], self.choices(part).columns
            new, own = ([typed(each.iloc[at]) for each in columns] for at in (value, OWN))
            edits.append(Edit(part=self.row.parts[part], to=group.show(new, words.exact)))
            moved = zip(group.columns, new, own, strict=True)
            option |= {str(name): now for name, now, was in moved if now != was}
        parts, sizes = tuple(part for part, _ in state), [self.size(*each) for each in state]
        return Counterfactual(parts, edits, option, sizes, self.outputs([state])[0])

    def _choices(self, part: int) -> Choices:
        table, grid = self.table, self.table.value_grid(part)
        if self.fine:
            grid = refined(grid, table.inputs(table.shuffled[:_FINE_ROWS]))
        own = self.row.row
        columns = [pd.concat([grid.values[n], own[n]], ignore_index=True) for n in grid.values]
        codes = np.column_stack([pd.factorize(column)[0] for column in columns])
        moved = codes[:-1] != codes[-1]
        allowed = moved.any(1) & self._within_bounds(part, grid.values)
        allowed &= self._is_offered(part, grid)
        for column, is_moved in zip(columns, moved.T, strict=True):
            allowed &= ~is_moved | self._within_limits(column)
        offsets = None
        if grid.numbers is not None and pd.notna(columns[0].iloc[OWN]):
            offsets = (grid.numbers - as_numbers(columns[0].iloc[OWN:])) / grid.span
        same = np.flatnonzero(~moved.any(1)).tolist()
        return Choices(grid, columns, np.flatnonzero(allowed), offsets, max(same, default=-1))

    def _is_offered(self, part: int, grid: ValueGrid) -> NDArray[np.bool_]:
        """For each value: whether the owner allows it or, if they list none, it is a known one."""
        table, group = self.table, self.table.groups[part]
        if part in table.allowed:
            return np.array([each in table.allowed[part] for each in levels(group, grid)], bool)
        if grid.numbers is None and group.columns[0] not in table.text_columns:
            return np.array([not is_unknown(each) for each in levels(group, grid)], bool)
        if grid.numbers is not None and is_quantity(data := table.known[group.columns[0]]):
            return is_measured(grid.numbers, data.head(_MOST_READ))
        return np.ones(len(grid.values), dtype=bool)

    def _within_limits(self, column: pd.Series) -> NDArray[np.bool_]:
        """Whether each value but the last, which is the row's own, keeps to range and direction."""
        values, own = column.iloc[:OWN], column.iloc[OWN]
        within = np.ones(len(values), dtype=bool)
        if column.name in self.table.ranges:
            within &= values.between(*self.table.ranges[column.name]).to_numpy(bool)
        for name, direction in self._directions:
            if name == column.name and pd.notna(own):
                within &= (values > own if direction == "increase" else values < own).to_numpy(bool)
        return within

    def _within_bounds(self, part: int, values: pd.DataFrame) -> NDArray[np.bool_]:
        group = self.table.groups[part]
        bounds = [bound for at, bound in self._bounds if at == part]
        within = np.ones(len(values), dtype=bool)
        for index, bound in enumerate(bounds):
            meets = _meets(_bounded_column(group, values, str(bound.feature)), bound)
            within = within | meets if index and bound.join == "or" else within & meets
        return within


def as_values(states: list[State]) -> Values:
    values: Values = {}
    for index, state in enumerate(states):
        for part, value in state:
            if part not in values:
                values[part] = np.full(len(states), OWN)
            values[part][index] = value
    return values


def _bounded_column(group: Group, values: pd.DataFrame, name: str) -> pd.Series:
    name = find_column(name, list(dict.fromkeys([*group.columns, group.name])))
    if name in values:
        return values[name]
    return pd.Series([group.show(cells) for cells in values.to_numpy().tolist()], name=name)


def _meets(values: pd.Series, bound: Filter) -> NDArray[np.bool_]:
    wanted: Any = bound.value
    if bound.op in ("has", "lacks"):
        raise MeaError("A limit on a change compares a column with a value, as in 'at most 30'.")
    if not _is_ordered(values):
        if bound.op in _COMPARE:
            raise MeaError(f"{values.name} is not a number, so it cannot be kept within a range.")
        levels = values.tolist()
        if (at := find_class(wanted, levels)) is None:
            raise unknown(f"{values.name} of", wanted, levels)
        wanted = levels[at]
    elif not is_quantity(values):
        wanted = pd.to_datetime(str(wanted), errors="coerce")
        wanted = wanted if wanted.tzinfo else wanted.tz_localize(values.dt.tz)
    elif not isinstance(wanted, int | float):
        raise MeaError(f"{values.name} takes a number, and not {wanted!r}.")
    compare = _COMPARE.get(bound.op, operator.eq if bound.op == "==" else operator.ne)
    return compare(values, wanted).to_numpy(bool)


def _is_ordered(column: pd.Series) -> bool:
    return is_quantity(column) or column.dtype.kind == "M"
