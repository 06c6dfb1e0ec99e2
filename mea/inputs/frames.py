"""Bringing data in memory to a pandas frame, and back to the form in which it came."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from mea.errors import MeaError
from mea.limits import Limits
from mea.models.base import Call

_MOST_CELLS = 200_000_000  # 1.6 GB once a sparse matrix is dense


@dataclass(frozen=True)
class Native:
    """How to give the model rows in the form of the user's data."""

    convert: Call
    is_sparse: bool = False
    """Then it comes first: XGBoost reads an absent entry as missing, and a dense 0 as zero."""


def as_frame(data: Any, limits: Limits) -> tuple[pd.DataFrame, Native | None]:
    if sparse.issparse(data):
        _require_room(data.shape, limits)
        return pd.DataFrame(data.toarray()), Native(_as_sparse, is_sparse=True)
    if isinstance(data, pd.DataFrame):
        dense = {n: t.subtype for n, t in data.dtypes.items() if isinstance(t, pd.SparseDtype)}
        if not dense:
            return data, None
        _require_room(data.shape, limits)
        frame = data.copy(deep=False)
        for name in dense:
            frame[name] = frame[name].sparse.to_dense()
        return frame, Native(_as_sparse, is_sparse=True)
    return _from_other_library(data) or (_from_values(data), None)


def is_unnamed(data: Any) -> bool:
    return sparse.issparse(data) or (isinstance(data, np.ndarray) and not data.dtype.names)


def with_names(frame: pd.DataFrame, features: Sequence[Any]) -> pd.DataFrame:
    """An array's columns, under the names in `features`."""
    if all(name in frame for name in features):  # They are positions.
        return frame
    if len(features) != frame.shape[1]:
        raise MeaError(
            f"The array has {frame.shape[1]} columns, and features names {len(features)}. Name "
            "them all in order, with any target or id_column among them."
        )
    return frame.set_axis(list(features), axis=1)


def has_stored_zeros(data: Any) -> bool:
    return sparse.issparse(data) and data.nnz > data.count_nonzero()


def _from_other_library(data: Any) -> tuple[pd.DataFrame, Native] | None:
    import narwhals
    import pyarrow

    table = narwhals.from_native(data, pass_through=True)
    if isinstance(table, narwhals.LazyFrame):
        table = table.collect()
    if not isinstance(table, narwhals.DataFrame):
        return None
    library = table.implementation

    def convert(rows: pd.DataFrame) -> Any:
        arrow = pyarrow.Table.from_pandas(rows, preserve_index=False)
        return narwhals.from_arrow(arrow, backend=library).to_native()

    return table.to_arrow().to_pandas(date_as_object=False), Native(convert)


def _from_values(data: Any) -> pd.DataFrame:
    try:
        return pd.DataFrame(data).infer_objects()
    except (ValueError, TypeError):
        raise MeaError(
            f"The data is a {type(data).__name__}. Pass a DataFrame, an array of two dimensions, "
            "or the path of a table or of a folder of images."
        ) from None


def _as_sparse(rows: pd.DataFrame) -> Any:
    return sparse.csr_matrix(rows.to_numpy(float))


def _require_room(shape: tuple[int, int], limits: Limits) -> None:
    limits.enforce("columns", shape[1], "The table has {} columns")
    if shape[0] * shape[1] > _MOST_CELLS:
        raise MeaError(
            f"The sparse data is too large to hold in full. Pass at most "
            f"{_MOST_CELLS // shape[1]:,} of its rows."
        )
