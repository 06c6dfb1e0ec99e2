"""Piecing masked rows together, cell by cell, from real ones."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mea.inputs.tabular.groups import Group

Sources = NDArray[np.intp]
"""Positions in the masker's frame."""


class Masker:
    """Rows that are taken from it keep its dtypes and levels.

    It works on bare arrays, since a Series a column would cost more than most models do.
    """

    def __init__(self, frames: Sequence[pd.DataFrame], groups: Sequence[Group]) -> None:
        self.frame = pd.concat(frames, ignore_index=True)
        self.arrays = {name: _bare(column) for name, column in self.frame.items()}
        self.part_of = {name: part for part, group in enumerate(groups) for name in group.columns}
        self.codes = np.column_stack([group.encode(self.arrays) for group in groups])
        """Rows by parts: a number that is equal where the part's values are."""

    def mixed(self, masks: NDArray[np.bool_], own: Sources, other: Sources) -> pd.DataFrame:
        """Row `own[i]`, with the parts in `masks[i]` taken from row `other[i]`."""
        if self._matrix is not None:
            hidden = masks.take([self.part_of[name] for name in self.arrays], axis=1)
            values = np.where(hidden, self._matrix[other], self._matrix[own])
            return pd.DataFrame(values, columns=self.frame.columns, copy=False)
        sources = np.where(masks.T, other, own)
        taken = {name: self.arrays[name].take(sources[at]) for name, at in self.part_of.items()}
        return self.rows(own, taken)

    def rows(self, own: Sources, changed: Mapping[Any, Any]) -> pd.DataFrame:
        """These rows, with these arrays in place of their columns."""
        columns = {}
        for name, array in self.arrays.items():
            values = changed[name] if name in changed else array.take(own)
            # Left to itself, pandas would turn a column of objects into text or dates.
            is_plain = array.dtype != object and values.dtype == array.dtype
            columns[name] = values if is_plain else pd.Series(values, dtype=array.dtype)
        return pd.DataFrame(columns, copy=False)

    @cached_property
    def _matrix(self) -> NDArray[Any] | None:
        """If all columns are parts, and numbers of one type. One block is far quicker to copy."""
        first, *others = {array.dtype for array in self.arrays.values()}
        is_numbers = not others and isinstance(first, np.dtype) and first.kind in "biuf"
        if not is_numbers or len(self.part_of) < len(self.arrays):
            return None
        return np.column_stack([*self.arrays.values()])


def _bare(column: pd.Series) -> Any:
    is_numpy = isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufO"
    return column.to_numpy() if is_numpy else column.array
