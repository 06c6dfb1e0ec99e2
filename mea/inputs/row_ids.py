"""What "row 12" means."""

import difflib
import re
from datetime import datetime
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd

from mea.errors import MeaError
from mea.request import RowId

_MIDNIGHT = re.compile(r"(?<=\d{4}-\d\d-\d\d)[ t]00:00(:00)?([+-]\d\d:\d\d)?$")
_MOST_DIGITS = 22  # no 64-bit number is as long


class RowIds:
    """The names of a table's rows. Whole numbers stay numbers and all else becomes text.

    `after` are the names of rows that come before these. A name in both means the later row.
    """

    def __init__(
        self, given: pd.Index | pd.Series | np.ndarray, after: "RowIds | None" = None
    ) -> None:
        self.given, self._after = given, after

    @cached_property
    def values(self) -> list[RowId]:
        """As answers show them: a day as 2024-01-04, and an index of two levels as (5, 2023)."""
        return self._after.values + self._own if self._after else self._own

    def __contains__(self, row_id: object) -> bool:
        return bool(self._find(row_id))

    def position(self, row_id: object) -> int:
        positions, name = self._find(row_id) or self._by_number(_key(row_id)), _shown(row_id)
        if len(positions) > 1:
            raise MeaError(
                f"{len(positions)} rows are called {name}. Give id_column a column whose values "
                "are all different, or reset the frame's index."
            )
        if not positions:
            raise MeaError(f"There is no row {name}. {self._advice(_key(row_id))}")
        return positions[0]

    @cached_property
    def _own(self) -> list[RowId]:
        values = self.given.tolist()
        return values if self._are_whole else [_shown(value) for value in values]

    @property
    def _are_whole(self) -> bool:
        return isinstance(self.given.dtype, np.dtype) and self.given.dtype.kind in "iu"

    @property
    def _first(self) -> int:
        return 0 if self._after is None else self._after._first + len(self._after.given)

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, value in enumerate(self._own, self._first):
            positions.setdefault(_key(value), []).append(position)
        return positions

    def _find(self, row_id: object) -> list[int]:
        key = _key(row_id)
        if not self._are_whole:
            found = self._positions.get(key, [])
        elif key.removeprefix("-").isdecimal() and len(key) < _MOST_DIGITS:
            # One comparison of arrays costs far less than a key for each of 100,000 rows.
            found = (self._first + np.flatnonzero(np.asarray(self.given) == int(key))).tolist()
        else:
            found = []
        return self._after._find(row_id) if self._after and not found else found

    def _by_number(self, key: str) -> list[int]:
        """People leave the prefix off: 1017 is LN-1017, unless another id has that number too."""
        if self._are_whole or not key.isdecimal():
            return []
        prefixed = re.compile(rf"[^\W\d_]+[-_ #/]?0*{key}")
        found = [at for at, name in enumerate(self.values) if prefixed.fullmatch(str(name))]
        return found if len(found) == 1 else []

    def _advice(self, key: str) -> str:
        numbers = np.array([value for value in self.values if isinstance(value, int)])
        if len(numbers) == len(self.values):
            span = f"The rows are numbered from {numbers.min()} to {numbers.max()}"
            if not key.isdecimal() or not numbers.min() < int(key) < numbers.max():
                return span + "."
            nearest = np.sort(numbers[np.abs(numbers - int(key)).argsort(kind="stable")[:3]])
            return f"{span}, with gaps; the nearest are {', '.join(map(str, nearest))}."
        keys = list(self._positions)[:20_000]
        close = difflib.get_close_matches(key, keys, cutoff=0.4)
        names = ", ".join(str(self.values[self._positions[k][0]]) for k in close or keys[:3])
        return f"The nearest are {names}." if close else f"Rows have names such as {names}."


def plain_id(value: object) -> RowId:
    is_whole = isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0
    return int(value) if is_whole else str(value)  # type: ignore[call-overload]


def _shown(value: object) -> RowId:
    if isinstance(value, tuple | list | np.ndarray):
        return f"({', '.join(str(_shown(level)) for level in value)})"
    if isinstance(value, datetime | np.datetime64):
        return _MIDNIGHT.sub("", str(pd.Timestamp(value)))
    return plain_id(value)


def _key(row_id: object) -> str:
    """The same for every way of typing one name: brackets, quotes, case and leading zeros aside."""
    text = str(_shown(row_id)).strip().casefold()
    levels = [level.strip(" '\"") for level in text.strip("()[]").split(",")]
    return ",".join(_level_key(level) for level in levels) if len(levels) > 1 else _level_key(text)


def _level_key(text: str) -> str:
    return (text.lstrip("0") or "0") if text.isdecimal() else _MIDNIGHT.sub("", text)
