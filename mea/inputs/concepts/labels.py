"""Reading which rows show which concepts."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from mea.errors import MeaError, some
from mea.inputs.row_ids import RowIds, plain_id
from mea.models.schema import find_column

Reader = Callable[[pd.DataFrame, RowIds], pd.DataFrame | None]
"""From rows and their ids to rows by concepts: 1, 0, or NaN where it is not known."""


def concept_reader(given: Any, frame: pd.DataFrame, ids: RowIds, target: Any) -> Reader:
    """For columns of the data, or for a table with one line for each row or for each class."""
    if given is None:
        return lambda rows, ids: None
    if not isinstance(given, pd.DataFrame):
        columns = [find_column(name, frame.columns) for name in given]
        return lambda rows, ids: _flags(rows[columns])
    table = _flags(given).set_axis(given.index.map(str))
    keys, names = table.index, _as_text(ids)
    if keys.is_unique:
        # Either side may list more than the other: concepts for all rows, and data for a few.
        if target is not None and keys.isin(frame[target].astype(str)).mean() > 0.5:
            return lambda rows, ids: _flags(table.reindex(rows[target].astype(str)))
        if max(keys.isin(names).mean(), names.isin(keys).mean()) > 0.5:
            return lambda rows, ids: _flags(table.reindex(_as_text(ids)))
    raise MeaError(
        f"The concepts are listed under {some(keys, 3)}, which should be distinct ids of rows, or "
        "values of the target."
    )


def _as_text(ids: RowIds) -> pd.Index:
    return pd.Index([str(plain_id(value)) for value in ids.given.tolist()])


def _flags(labels: pd.DataFrame) -> pd.DataFrame:
    if strange := [name for name in labels if not labels[name].dropna().isin((0, 1)).all()]:
        raise MeaError(
            f"A concept is 1 or 0 for each row, but {some(strange, 4)} hold other values."
        )
    return labels.astype(float).reset_index(drop=True)
