"""Giving one column each of its values in turn, while all else stays as it is."""

from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

from mea.explainers.groups.columns import differs
from mea.explainers.groups.influence import watched_by_row
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.case import plain_value
from mea.inputs.tabular.dataset import Table
from mea.inputs.tabular.value_grid import as_numbers
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.request import Direction
from mea.results import Line

_POINTS, _SWEPT_ROWS = 30, 300
_MOST_CATEGORIES = 1000
_PROBED_ROWS, _PROBED_NUMBERS = 40, 20
_RARE = 0.05  # of the rows
_TURN = 0.1  # of a curve's range; a smaller reversal is a wobble
ROUNDING = 1e-6  # what float32 may move an output by


class Point(Line):
    value: bool | int | float | str
    output: float
    """The mean over the rows."""
    share: float | None = None
    """Of the rows that get the class, if the model has classes."""
    rows: int


class Shape(BaseModel):
    """Of the mean curve over a column that has an order."""

    starts_rising: bool
    turns: list[int]
    """The points at which it turns, leaving out small wobbles."""
    reversal: float
    """The furthest that it goes against its first direction. It is monotonic if this is 0."""
    rows_against: int
    """How many rows' own curves go against that direction somewhere."""


class Probe(BaseModel):
    """What trying a column's values showed, and the value that moved the model most."""

    column: str
    values: int
    tried: int
    """How many of its `values`."""
    rows: int
    value: str
    holders: int
    """How many rows of the data hold `value`."""
    is_rare: bool
    moved: float
    """The mean change in the output, over the rows that held another value."""
    changed: float | None
    """The share of those whose decision changed."""


def distinct(table: Table, part: int) -> tuple[pd.DataFrame, np.ndarray]:
    """The part's values in the data, the commonest first, and how many rows hold each."""
    known = table.known[list(table.groups[part].columns)].dropna()
    _, firsts, counts = np.unique(
        table.groups[part].encode(known), return_index=True, return_counts=True
    )
    order = np.lexsort((firsts, -counts))
    return known.iloc[firsts[order]], counts[order]


def is_ordered(table: Table, part: int) -> bool:
    return table.value_grid(part).numbers is not None


def sweep_values(table: Table, part: int) -> pd.DataFrame:
    """Every category that the budget allows, or numbers that are spread over the range."""
    if not is_ordered(table, part):
        return distinct(table, part)[0].head(min(_MOST_CATEGORIES, table.most_rows))
    grid = table.value_grid(part)
    even = np.linspace(0, len(grid.values) - 1, _POINTS).round().astype(int)
    return grid.values.iloc[np.union1d(even, grid.landmarks).astype(int)]


def onward_values(table: Table, part: int, own: pd.DataFrame, way: Direction) -> pd.DataFrame:
    """From a row's own value to the end of the range, in that order."""
    values = table.value_grid(part).values
    name = values.columns[0]
    ahead = as_numbers(values[name]) - as_numbers(own[name])[0]
    values = values[ahead > 0] if way == "increase" else values[ahead < 0].iloc[::-1]
    even = np.linspace(0, len(values) - 1, min(_POINTS, len(values))).round().astype(int)
    return pd.concat([own[[name]], values.iloc[even]])


def sweep(
    table: Table, rows: pd.DataFrame, part: int, values: pd.DataFrame, watched: int, budget: Budget
) -> tuple[list[Point], Floats]:
    """The points, and the outputs for `watched` that they are the means of, as values by rows."""
    rows = rows.head(max(1, min(_SWEPT_ROWS, table.most_rows // len(values))))
    outputs = _with_each(table, rows, values, budget)
    points = []
    for at, run in enumerate(outputs):
        cells = _cells(values, at)
        is_number = is_ordered(table, part) and isinstance(cells[0], int | float)
        value = cells[0] if is_number else table.groups[part].show(cells)
        points.append(Point(value=value, output=run[:, watched].mean(), rows=len(rows)))
        if not table.is_regression:
            points[-1].share = float((table.classifier.rule.decide(run) == watched).mean())
    return points, outputs[:, :, watched]


def shape(outputs: Floats, slack: float) -> Shape:
    """Of outputs that are values by rows, in the order of the values. `slack` is their noise."""
    curve = outputs.mean(1)
    falls = (np.maximum.accumulate(outputs) - outputs).max(0)
    rises = (outputs - np.minimum.accumulate(outputs)).max(0)
    turns = _turning_points(curve, max(slack, _TURN * np.ptp(curve)))
    is_rising = bool(curve[turns[0] if turns else -1] >= curve[0])
    signed = curve if is_rising else -curve
    reversal = float((np.maximum.accumulate(signed) - signed).max())
    return Shape(
        starts_rising=is_rising,
        turns=turns,
        reversal=reversal if reversal > slack else 0,
        rows_against=((falls if is_rising else rises) > slack).sum(),
    )


def _turning_points(curve: Floats, least: float) -> list[int]:
    """The peaks and troughs that the curve both reaches and leaves by more than `least`."""
    turns: list[int] = []
    start, way = 0, 0
    for at in range(1, len(curve)):
        top, bottom = (start + int(pick(curve[start:at])) for pick in (np.argmax, np.argmin))
        for new_way, extreme in ((-1, top), (1, bottom)):
            if way != new_way and new_way * (curve[at] - curve[extreme]) > least:
                if way:
                    turns.append(extreme)
                start, way = extreme, new_way
                break
    return turns


def probe(table: Table, group: Rows, part: int, calls: int, watched: int | None) -> Probe | None:
    """Looks for what a random sample misses, in about `calls` model calls.

    The values tried are the rarest or the most extreme, and half of the rows are those that hold
    such values. None if the column has no second value.
    """
    columns, rule = table.groups[part], table.classifier.rule
    values, counts = distinct(table, part)
    numbers = min(_PROBED_NUMBERS, max(2, calls // 2))
    if is_ordered(table, part) and len(values) > numbers:
        rising = np.argsort(as_numbers(values.iloc[:, 0]), kind="stable")
        chosen = rising[np.linspace(0, len(values) - 1, numbers).round().astype(int)]
        # A number is rare if few rows reach that far out.
        below = np.cumsum(counts[rising])[np.argsort(rising)]
        rarity = np.minimum(below, counts.sum() - below + counts)
    else:
        chosen, rarity = np.arange(len(values))[-max(2, calls // 4) :], counts
    if len(chosen) < 2:
        return None
    rows = _unusual_and_usual(table, group, part, np.clip(calls // len(chosen), 1, _PROBED_ROWS))
    tried = values.iloc[chosen]
    before, after = table.run(rows, group.budget), _with_each(table, rows, tried, group.budget)
    classes = watched_by_row(rule, before, watched)
    codes = columns.encode(pd.concat([tried, rows[list(tried)]]))
    others = np.maximum((codes[: len(tried), None] != codes[len(tried) :]).sum(1), 1)
    moved = np.abs(after - before)[:, np.arange(len(rows)), classes].sum(1) / others
    is_rare = rarity[chosen] < _RARE * len(table.known)
    telling = is_rare & (moved >= moved.max() / 2)
    best = int((moved * telling if telling.any() else moved).argmax())
    changed = None if table.is_regression else differs(table, before, after[best]).sum()
    return Probe(
        column=columns.name,
        values=len(values),
        tried=len(tried),
        rows=len(rows),
        value=columns.show(_cells(tried, best)),
        holders=counts[chosen[best]],
        is_rare=bool(is_rare[best]),
        moved=moved[best],
        changed=None if changed is None else changed / others[best],
    )


def _unusual_and_usual(table: Table, group: Rows, part: int, most: int) -> pd.DataFrame:
    """Rows of the group: up to half with the part's rarest values, and then any."""
    codes = table.groups[part].encode(table.inputs(group.positions))
    rarest = np.argsort(np.bincount(codes)[codes], kind="stable")[: most // 2]
    places = list(dict.fromkeys([*rarest.tolist(), *range(min(most, len(codes)))]))[:most]
    return Rows(table, group.budget, "", group.positions[places], changes=group.changes).inputs


def _with_each(table: Table, rows: pd.DataFrame, values: pd.DataFrame, budget: Budget) -> Floats:
    """The outputs, as values by rows by classes."""
    inputs = rows.iloc[np.tile(np.arange(len(rows)), len(values))].reset_index(drop=True)
    for name, column in values.items():
        inputs[name] = column.repeat(len(rows)).reset_index(drop=True)
    return table.run(inputs, budget).reshape(len(values), len(rows), -1)


def _cells(values: pd.DataFrame, at: int) -> list[Any]:
    return [plain_value(column.iloc[at]) for _, column in values.items()]
