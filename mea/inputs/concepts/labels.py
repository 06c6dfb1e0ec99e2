"""Reading which rows show which concepts."""

from typing import Any

import numpy as np
import pandas as pd

from mea.errors import MeaError, some
from mea.inputs.row_ids import RowIds
from mea.models.schema import find_column


def concept_labels(
    given: Any, frame: pd.DataFrame, ids: RowIds, target: Any
) -> pd.DataFrame | None:
    """From columns of the data, or from a table with one line for each row or for each class."""
    if given is None:
        return None
    if isinstance(given, pd.DataFrame):
        labels = _aligned(given, frame, ids, target)
    else:
        labels = frame[[find_column(name, frame.columns) for name in given]]
    if strange := [name for name in labels if not labels[name].dropna().isin((0, 1)).all()]:
        raise MeaError(
            f"A concept is 1 or 0 for each row, but {some(strange, 4)} hold other values."
        )
    return labels.astype(float).reset_index(drop=True)


def _aligned(given: pd.DataFrame, frame: pd.DataFrame, ids: RowIds, target: Any) -> pd.DataFrame:
    keys = given.index.astype(str)
    if keys.is_unique:
        given = given.set_axis(keys)
        names = pd.Index(np.array(ids.values).astype(str))
        # Either side may list more than the other: concepts for all rows, and data for a few.
        if target is not None and keys.isin(classes := frame[target].astype(str)).mean() > 0.5:
            return given.reindex(classes)
        if max(keys.isin(names).mean(), names.isin(keys).mean()) > 0.5:
            return given.reindex(names)
    raise MeaError(
        f"The concepts are listed under {some(keys, 3)}, which should be distinct ids of rows, or "
        "values of the target."
    )
