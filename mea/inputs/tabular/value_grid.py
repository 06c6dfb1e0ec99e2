"""The values that a part of a row may be changed to."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.groups import Group

FEW = 24  # a column with no more values than this takes only those
_FINE_STEPS = 2000
_TRIED_FIRST = np.linspace(0, 1, 9)


@dataclass(frozen=True)
class ValueGrid:
    values: pd.DataFrame
    """One row for each value, in the columns' own dtypes. Never a missing one.

    Categories are all there, the commonest first.
    """
    numbers: np.ndarray | None = None
    """For numbers and dates: the values as rising numbers."""
    span: float = 1.0
    """From the data's lowest value to its highest."""
    landmarks: tuple[int, ...] = ()
    """The positions of a few values, spread over the data and over the range."""
    is_round: np.ndarray | None = None
    """For each value, whether a person would write it. By default they all are."""

    def positions(self, group: Group, rows: pd.DataFrame) -> np.ndarray:
        """Of each row's value in the grid, or -1."""
        codes = group.encode(pd.concat([self.values, rows[[*self.values]]]))
        position = np.full(codes.max() + 1, -1)
        position[codes[: len(self.values)]] = np.arange(len(self.values))
        return position[codes[len(self.values) :]]


def value_grid(
    rows: pd.DataFrame, group: Group, is_category: bool, bounds: Any = None
) -> ValueGrid:
    known = rows[list(group.columns)].dropna()
    column = known[group.columns[0]]
    ordered = is_quantity(column) or types.is_datetime64_any_dtype(column)
    if len(group.columns) > 1 or not ordered or known.empty or (is_category and not bounds):
        commonest = known.groupby(list(known), observed=True, sort=False).transform("size")
        order = np.argsort(-commonest.to_numpy(), kind="stable")
        return ValueGrid(known.iloc[order].drop_duplicates())
    column = column[np.isfinite(as_numbers(column))]
    values = column.drop_duplicates().sort_values()
    if is_quantity(column) and len(values) > FEW:
        steps = _round_numbers(as_numbers(column), bounds)
        values = pd.Series(steps, name=column.name).astype(column.dtype).drop_duplicates()
    elif bounds:
        values = values[values.between(*bounds)]
    numbers, data = as_numbers(values), as_numbers(column)
    if not len(numbers):
        return ValueGrid(values.to_frame())
    marks = [*np.quantile(data, _TRIED_FIRST), *(numbers[0] + np.ptp(numbers) * _TRIED_FIRST)]
    landmarks = np.unique(np.searchsorted(numbers, marks).clip(0, len(numbers) - 1))
    every = range(len(numbers)) if len(numbers) <= FEW else landmarks.tolist()
    return ValueGrid(values.to_frame(), numbers, float(np.ptp(data)) or 1.0, tuple(every))


def refined(grid: ValueGrid, rows: pd.DataFrame) -> ValueGrid:
    """The grid with the numbers that `rows` hold, and with far smaller steps between them."""
    if grid.numbers is None or not len(grid.numbers):
        return grid
    coarse = grid.values.iloc[:, 0]
    own = rows[coarse.name].dropna()
    values = [coarse, own[np.isfinite(as_numbers(own))]]
    if is_quantity(coarse) and len(coarse) > FEW:
        low, high = grid.numbers[[0, -1]]
        digits = fewest_digits(as_numbers(values[1]), (high - low) / _FINE_STEPS)
        steps = np.linspace(low, high, _FINE_STEPS).round(digits).clip(low, high) + 0.0
        values.append(pd.Series(steps, name=coarse.name).astype(coarse.dtype))
    fine = pd.concat(values, ignore_index=True).drop_duplicates().sort_values()
    numbers = as_numbers(fine)
    landmarks = tuple(np.searchsorted(numbers, grid.numbers[list(grid.landmarks)]).tolist())
    return ValueGrid(fine.to_frame(), numbers, grid.span, landmarks, np.isin(numbers, grid.numbers))


def as_numbers(column: pd.Series) -> np.ndarray:
    if types.is_datetime64_any_dtype(column):
        return ((column - pd.Timestamp(0, tz=column.dt.tz)) / pd.Timedelta(days=1)).to_numpy(float)
    return column.to_numpy(float, na_value=np.nan)


def fewest_digits(data: np.ndarray, step: float) -> int:
    """The decimals that steps of this size need, but no more than the data has."""
    digits = -math.floor(math.log10(step))
    return next((d for d in range(digits) if np.allclose(data, data.round(d), 1e-7, 0)), digits)


def _round_numbers(data: np.ndarray, bounds: Any) -> np.ndarray:
    """Steps that a person would write: fine where the data lies, and coarser in its far tails."""
    low, high = bounds or (data.min(), data.max())
    low, high = (own if math.isinf(b) else b for b, own in ((low, data.min()), (high, data.max())))
    inner = np.quantile(np.unique(data), [0.05, 0.95])
    digits = fewest_digits(data, (inner[1] - inner[0]) / 150)
    dense = np.arange(round(inner[0], digits), inner[1], 10.0**-digits)
    tails = [np.linspace(low, inner[0], 400), np.linspace(inner[1], high, 400)]
    values = np.unique(
        np.concatenate([dense, *tails, np.quantile(data, np.linspace(0, 1, 400))]).round(digits)
    )
    return values[(values >= low) & (values <= high)] + 0.0  # which makes −0 into 0
