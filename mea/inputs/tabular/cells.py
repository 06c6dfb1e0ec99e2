"""Finding the cells that a model cannot take, so that the other rows can be answered for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_numeric_dtype, is_string_dtype

from mea.inputs.tabular.background import is_quantity
from mea.models.schema import Schema, plain_name, respelt
from mea.words import cell, shorten

Positions = NDArray[np.intp]
Takes = Callable[[pd.DataFrame], bool]
"""Whether the model gives outputs for all these rows."""

_MOST_SEARCHES = 50  # each is a bisection, and finds every row that has the same value
_MOST_LEVELS = 200  # of one column that are tried
_STRAY_SHARE = 0.05  # a column with more strange values than this is the wrong column


@dataclass(frozen=True)
class BadCell:
    column: Any
    """None where no one cell is to blame."""
    value: Any = None

    def __str__(self) -> str:
        if self.column is None:
            return "it fails on that mix of values"
        if pd.isna(self.value):
            return f"its {self.column} is empty"
        return f"its {self.column} is {shorten(cell(self.value), 40)!r}"


def without_strays(
    frame: pd.DataFrame, schema: Schema, share: float = _STRAY_SHARE
) -> tuple[pd.DataFrame, dict[int, BadCell]]:
    """Put a stand-in for a word among numbers, or an unknown level, and say where they were.

    One such cell would change the type of its whole column. Their rows must never be run.
    """
    frame = frame.copy(deep=False)
    found: dict[int, BadCell] = {}
    names = {plain_name(name): name for name in schema.columns or ()}
    for column in frame:
        name, values = names.get(plain_name(column)), frame[column]
        if levels := schema.levels.get(name):  # type: ignore[arg-type]
            values = respelt(values, levels)
            read, stand_in = values.astype(object).where(values.isin(levels)), levels[0]
        elif (
            name in schema.numbers and values.dtype != "category" and is_string_dtype(values.dtype)
        ):
            read, stand_in = pd.to_numeric(values, errors="coerce"), 0
        else:
            continue
        strays = (read.isna() & values.notna()).to_numpy()
        if 0 < strays.sum() <= max(1, share * len(frame)):
            frame[column] = read.mask(strays, stand_in)
            found |= {
                at: BadCell(column, values.iloc[at]) for at in np.flatnonzero(strays).tolist()
            }
    return frame, found


def extremes(rows: pd.DataFrame, only_missing: bool = False) -> Positions:
    """The likeliest rows to fail: each column's first gap, its ends, and each of its levels."""
    found: list[int] = []
    for _, column in rows.items():
        missing = column.isna().to_numpy()
        if missing.any():
            found.append(int(missing.argmax()))
        if only_missing or missing.all():
            continue
        if is_quantity(column):
            found += [int(column.argmin()), int(column.argmax())]
        elif not is_numeric_dtype(column):
            codes, levels = pd.factorize(column)
            if len(levels) <= _MOST_LEVELS:
                found += np.flatnonzero(~pd.Series(codes).duplicated()).tolist()
    return np.unique(np.array(found, dtype=np.intp))


def bad_cells(
    rows: pd.DataFrame,
    suspects: Callable[[pd.DataFrame], Positions],
    takes: Takes,
    sound: pd.DataFrame,
) -> dict[Any, BadCell]:
    """By index, the rows on which the model fails. `sound` is one row that it takes.

    Only the `suspects` among the rows are run, which costs one call where all is well.
    """
    found: dict[Any, BadCell] = {}
    for _ in range(_MOST_SEARCHES):
        tried = rows.iloc[suspects(rows)]
        if tried.empty or takes(tried):
            break
        while len(tried) > 1:
            half = len(tried) // 2
            tried = tried[half:] if takes(tried[:half]) else tried[:half]
        if takes(tried):  # It was the batch that failed, and no row in it.
            break
        bad = _blame(tried, takes, sound)
        if bad.column is None:
            alike = tried.index
        else:
            values = rows[bad.column]
            alike = rows.index[values.isna() if pd.isna(bad.value) else values.isin([bad.value])]
        found |= dict.fromkeys(alike.tolist(), bad)
        rows = rows.drop(index=alike)
    return found


def _blame(row: pd.DataFrame, takes: Takes, sound: pd.DataFrame) -> BadCell:
    """The cell that makes a sound row fail too. Empty ones are tried first."""
    for name in sorted(row, key=lambda name: not row[name].hasnans):
        trial = sound.copy()
        trial[name] = row[name].set_axis(sound.index)
        if not takes(trial):
            return BadCell(name, row[name].iloc[0])
    return BadCell(None)
