"""Which columns of a table are masked together."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_numeric_dtype

from mea import words
from mea.errors import MeaError
from mea.models.schema import find_column

_SEPARATOR = r"[_=: .-]"


@dataclass(frozen=True)
class Group:
    """One part of a row. Usually a single column, under its own name."""

    name: str
    columns: tuple[Any, ...]
    one_hot: bool = False

    def level(self, column: Any) -> str:
        """The category that one of the dummy columns stands for."""
        return re.sub(f"^{re.escape(self.name)}{_SEPARATOR}+", "", str(column))

    def encode(self, rows: pd.DataFrame | Mapping[Any, Any]) -> np.ndarray:
        """For each row, a number from 0 up that is equal where the group's values are."""
        first, *others = (pd.factorize(rows[name])[0] + 1 for name in self.columns)  # missing is -1
        for codes in others:
            first = pd.factorize(first * (len(codes) + 1) + codes)[0]
        return first

    def show(self, values: Sequence[object], cell: Callable[[object], str] = words.cell) -> str:
        """The group's values in one row, as a person reads them."""
        cells = dict(zip(self.columns, values, strict=True))
        if self.one_hot:
            on = (self.level(name) for name, value in cells.items() if value)
            return next(on, "none of those listed")
        if len(cells) == 1:
            return cell(values[0])
        return ", ".join(f"{name} {cell(value)}" for name, value in cells.items())


def group_columns(frame: pd.DataFrame, named: Mapping[str, Sequence[str]]) -> list[Group]:
    """The user's groups, any sets of dummies among the rest, and every other column alone."""
    found: dict[Any, Group] = {}
    for name, members in named.items():
        columns = tuple(find_column(member, frame.columns) for member in members)
        group = Group(name, columns, _is_one_hot(frame[list(columns)]))
        for column in columns:
            if found.setdefault(column, group) is not group:
                raise MeaError(f"Column {column!r} is in two groups. Keep it in one.")
    by_prefix = defaultdict(list)
    for column in frame:
        for separator in re.finditer(_SEPARATOR, str(column)):
            by_prefix[str(column)[: separator.start()]].append(column)
    # The largest sets first, and of equal ones the longest name: marital_status, not marital.
    for prefix in sorted(by_prefix, key=lambda name: (-len(by_prefix[name]), -len(name))):
        dummies = [c for c in by_prefix[prefix] if c not in found and _is_flag(frame[c])]
        if prefix and prefix not in frame and prefix not in named and _is_one_hot(frame[dummies]):
            found |= dict.fromkeys(dummies, Group(prefix, tuple(dummies), one_hot=True))
    return list(dict.fromkeys(found.get(c, Group(str(c), (c,))) for c in frame))


def _is_flag(column: pd.Series) -> bool:
    return is_numeric_dtype(column) and column.iloc[0] in (0, 1) and column.isin((0, 1)).all()


def _is_one_hot(frame: pd.DataFrame) -> bool:
    if frame.shape[1] < 2 or not all(_is_flag(frame[name]) for name in frame):
        return False
    on = frame.sum(axis=1)
    # With a dropped level some rows have none on, but so do flags that are merely rare. Those
    # would have met by now if they were independent.
    shares = frame.mean()
    meetings = len(frame) * (shares.sum() ** 2 - (shares**2).sum()) / 2
    return bool(on.max() == 1 and (on.min() == 1 or meetings > 5))
