"""Reading the column of true outcomes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_float_dtype, is_numeric_dtype

from mea.errors import MeaError, some
from mea.models.base import REGRESSOR
from mea.models.classes import sorted_labels
from mea.models.decision import Floats
from mea.models.labels import Labels
from mea.models.outputs import MOST_LABELS


def distinct_labels(target: pd.Series, may_be_many: bool) -> list[Any] | None:
    """Its classes, in the order that scikit-learn would give them."""
    column = target.dropna()
    labels = column.unique().tolist()
    fractions = is_float_dtype(column) and (column % 1 != 0).any()
    many = is_numeric_dtype(column) and len(labels) > max(MOST_LABELS, len(column) / 2)
    if fractions or (many and not may_be_many):
        raise MeaError(
            f"The target {target.name!r} holds quantities. {REGRESSOR} Otherwise name the "
            "column of true classes, or leave target out."
        )
    return sorted_labels(labels)


def true_classes(target: pd.Series, known: Labels, names: Sequence[str]) -> NDArray[np.intp]:
    """Each row's class, by its position among `names`, or -1 where it has none."""
    codes, labels = pd.factorize(target)
    found = [known.position_of(label) for label in labels.tolist()]
    if strange := [label for label, at in zip(labels, found, strict=True) if at is None]:
        raise MeaError(
            f"The target holds {some(strange, 4)}, but the model's classes are "
            f"{some(names, 6)}. Make them agree."
        )
    return np.array([*found, -1])[codes]


def true_values(target: pd.Series) -> Floats:
    """Each row's value, or NaN where it has none."""
    values = pd.to_numeric(target, errors="coerce").to_numpy(float, na_value=np.nan)
    if len(strange := target[np.isnan(values)].dropna()):
        raise MeaError(
            f"The model predicts a number, but the target {target.name!r} holds "
            f"{some(strange.unique(), 4)}. Name the column of true values."
        )
    return np.where(np.isfinite(values), values, np.nan)
