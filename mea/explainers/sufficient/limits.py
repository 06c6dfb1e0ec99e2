"""How far one column's value can go before the decision changes, with all else as it is."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import Any, cast

import numpy as np
import pandas as pd

from mea.errors import MeaError
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import Row
from mea.inputs.tabular.categories import levels, typed
from mea.inputs.tabular.dataset import Table
from mea.inputs.tabular.value_grid import FEW, as_numbers, fewest_digits, value_grid
from mea.models.decision import Floats
from mea.request import Direction, Filter, Value
from mea.results import Line

_SCAN = 500  # even steps, and as many of the data's own values
_BETWEEN = 16  # values tried at a time between two that get different decisions
_FINEST = 100_000  # steps across the range, for a column whose own decimals never end
_MOST_CATEGORIES = 400


class Stretch(Line):
    """Values of a column that all got one decision. A category is a stretch of its own."""

    column: str
    low: Value
    high: Value
    decision: str
    is_own: bool


def nearest(stretches: Sequence[Stretch], decision: str) -> Stretch:
    """Of those with this decision, the one that is fewest changes of decision from the row."""
    own = next((at for at, each in enumerate(stretches) if each.is_own), 0)
    fitting = (at for at, each in enumerate(stretches) if each.decision == decision)
    return stretches[min(fitting, key=lambda at: abs(at - own))]


def as_rule(stretches: Sequence[Stretch], column: str, decision: str) -> list[Filter]:
    """The ends of the nearest stretch with this decision, where another lies beyond them."""
    if all(each.decision != decision for each in stretches):
        return []
    main, rule = nearest(stretches, decision), []
    if main is not stretches[0]:
        rule.append(Filter(on="feature", feature=column, op=">=", value=main.low))
    if main is not stretches[-1]:
        rule.append(Filter(on="feature", feature=column, op="<=", value=main.high))
    return rule


class Scan:
    """The model's outputs along one part of a row, with each change of decision pinned down."""

    def __init__(self, row: Row, part: int) -> None:
        self.row, self.table = row, cast(Table, row.table)
        self.group, self.label = self.table.groups[part], row.parts[part].label
        name = self.group.columns[0]
        if name in self.table.text_columns:
            raise MeaError(f"{name} holds free text, so it has no limit. Ask what if it changed.")
        # The agent's ranges bound what is offered as a change, and not what is told here.
        grid = self.table.value_grid(part)
        if name in self.table.ranges:
            grid = value_grid(self.table.known, self.group, self.table.is_coded(name))
        if grid.values.empty:
            raise MeaError(f"{self.group.name} has no values in the data to try.")
        self.is_ordered = grid.numbers is not None and len(grid.numbers) > 2
        self.left_out = 0
        """How many of the rarest categories were not tried."""
        if self.is_ordered:
            self.values, self.outputs = self._along(grid.values[name])
            self.own = typed(row.row[name].iloc[0])
            return
        most = min(_MOST_CATEGORIES, max(2, row.affordable // 4))
        self.values = levels(self.group, grid)[:most]
        self.outputs, self.left_out = (
            self._run(grid.values.head(most)),
            max(0, len(grid.values) - most),
        )
        (position,) = grid.positions(self.group, row.row)
        self.own = self.values[position] if 0 <= position < most else None

    def stretches(self, way: Direction | None = None) -> list[Stretch]:
        """With a `way`, only from the row's own value on."""
        tried = range(len(self.values))
        if way:
            if not self.is_ordered or self.own is None:
                raise MeaError(f"{self.group.name} holds no number here, so it has no direction.")
            own = self.values.index(self.own)
            tried = tried[own:] if way == "increase" else tried[: own + 1]
        decisions = self.row.target.answers(self.outputs)
        keys = decisions if self.is_ordered else range(len(decisions))
        found = []
        for _, run in groupby(tried, keys.__getitem__):
            positions = list(run)
            values = [self.values[at] for at in positions]
            found.append(
                Stretch(
                    column=self.label,
                    low=values[0],
                    high=values[-1],
                    decision=decisions[positions[0]],
                    is_own=self.own in values,
                )
            )
        return found

    def _along(self, grid: pd.Series) -> tuple[list[Value], Floats]:
        known = self.table.known[grid.name].dropna()
        known = known[np.isfinite(as_numbers(known))].drop_duplicates().sort_values()
        own, count = self.row.row[grid.name].dropna(), max(2, min(_SCAN, self.row.affordable // 16))
        some = known.iloc[np.unique(np.linspace(0, len(known) - 1, count).round().astype(int))]
        outputs: dict[Any, Floats] = {}

        def run(*columns: pd.Series) -> None:
            new = pd.concat(columns, ignore_index=True).drop_duplicates()
            if len(new := new[[each not in outputs for each in new.array]]):
                outputs.update(zip(new.array, self._run(new.to_frame()), strict=True))

        if len(known) <= FEW and (not is_quantity(known) or (known % 1 == 0).all()):
            run(known, own)  # A term of 12, 24 or 36 months has nothing in between.
        else:
            steps = _Steps(known)
            run(steps.between(known.iloc[0], known.iloc[-1], count), steps.rounded(some), own)
            run(steps.rounded(known.iloc[[0, -1]]))
            size = 0
            while size < len(outputs) < self.row.affordable // 2:
                size, values = len(outputs), sorted(outputs)
                decisions = self.row.target.answers(np.array([outputs[v] for v in values]))
                pairs = zip(pairwise(values), pairwise(decisions), strict=True)
                gaps = [steps.between(*pair, _BETWEEN) for pair, (a, b) in pairs if a != b]
                run(own, *gaps)
        values = sorted(outputs)
        return [*map(typed, values)], np.array([outputs[value] for value in values])

    def _run(self, values: pd.DataFrame) -> Floats:
        rows = self.row.masker.rows(np.full(len(values), -1), {n: values[n].array for n in values})
        return self.table.run(rows, self.row.budget)


class _Steps:
    """The values that a column can hold, as they would be typed: to its own decimals, or days."""

    def __init__(self, known: pd.Series) -> None:
        self.known, self.digits = known, 0
        if is_quantity(known):
            numbers = as_numbers(known)
            self.digits = max(0, fewest_digits(numbers, (np.ptp(numbers) or 1) / _FINEST))

    def rounded(self, values: pd.Series) -> pd.Series:
        if not is_quantity(values):
            return values.dt.normalize()
        return (values.astype(float).round(self.digits) + 0.0).astype(self.known.dtype)

    def between(self, low: Any, high: Any, count: int) -> pd.Series:
        if is_quantity(self.known):
            values = pd.Series(np.linspace(float(low), float(high), count))
        else:
            values = pd.Series(pd.date_range(low, high, periods=count)).astype(self.known.dtype)
        values = self.rounded(values).rename(self.known.name)
        return values[values.between(low, high)]
