"""What "row 12" means."""

import difflib
from functools import cached_property
from numbers import Real

import numpy as np
import pandas as pd

from mea.errors import MeaError
from mea.request import RowId


class RowIds:
    """The names of a table's rows. Whole numbers stay numbers and all else becomes text."""

    def __init__(self, values: pd.Index | pd.Series | np.ndarray) -> None:
        self.values: list[RowId] = [_plain(value) for value in values.tolist()]

    def __contains__(self, row_id: object) -> bool:
        return _key(row_id) in self._positions

    def position(self, row_id: object) -> int:
        positions = self._positions.get(_key(row_id), [])
        if len(positions) > 1:
            raise MeaError(
                f"{len(positions)} rows are called {row_id}. Give id_column a column whose values "
                "are all different, or reset the frame's index."
            )
        if not positions:
            raise MeaError(f"There is no row {row_id}. {self._advice(_key(row_id))}")
        return positions[0]

    @cached_property
    def _positions(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, value in enumerate(self.values):
            positions.setdefault(_key(value), []).append(position)
        return positions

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


def _plain(value: object) -> RowId:
    whole = isinstance(value, Real) and not isinstance(value, bool) and value % 1 == 0
    return int(value) if whole else str(value)  # type: ignore[call-overload]


def _key(row_id: object) -> str:
    key = str(_plain(row_id)).strip().casefold()
    return (key.lstrip("0") or "0") if key.isdecimal() else key
