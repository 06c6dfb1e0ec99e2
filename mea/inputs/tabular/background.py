"""What a table's masks put in a column's place: the typical value, and those of real rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pandas.api import types

from mea.inputs.tabular.groups import Group


@dataclass(frozen=True)
class Background:
    typical: pd.DataFrame
    """One row."""
    donors: pd.DataFrame
    """Real rows, in a seeded random order."""
    others_only: bool = False
    """All of these rows got another decision than the row under study."""


def typical_row(
    frame: pd.DataFrame, groups: Sequence[Group], categories: Collection[Any]
) -> pd.DataFrame:
    """Each column's mean or most frequent category, in the column's own dtype."""
    values = {name: _typical(frame[name], name in categories) for name in frame}
    for group in groups:
        if group.one_hot:  # Dummy by dummy, the typical row could have none on.
            commonest = frame[list(group.columns)].value_counts().idxmax()
            values |= dict(zip(group.columns, commonest, strict=True))
    return pd.DataFrame(
        {name: pd.Series([value], dtype=frame[name].dtype) for name, value in values.items()}
    )


def is_quantity(column: pd.Series) -> bool:
    return types.is_numeric_dtype(column) and not types.is_bool_dtype(column)


def is_free_text(column: pd.Series) -> bool:
    """Whether it holds sentences: several words a cell, and too varied to be categories."""
    known = column.dropna()
    if known.empty or not types.is_string_dtype(known) or known.dtype == "category":
        return False
    return known.nunique() > min(20, len(known) / 2) and known.str.count(r"\s+").mean() >= 2


def _typical(column: pd.Series, is_category: bool) -> Any:
    known = column.dropna()
    if is_category or known.empty:
        return _commonest(column)
    if is_quantity(column):
        finite = known[known.abs() != float("inf")]
        mean = finite.astype(float).mean() if len(finite) else _commonest(column)
        return round(mean) if len(finite) and (finite == finite.round()).all() else mean
    if types.is_datetime64_any_dtype(column):
        mean = known.mean()
        return mean.normalize() if (known == known.dt.normalize()).all() else mean
    return known.mean() if types.is_timedelta64_dtype(column) else _commonest(column)


def _commonest(column: pd.Series) -> Any:
    """Missing counts as a value, in whichever spelling the column has for it."""
    codes = pd.Series(pd.factorize(column)[0])
    return column.iloc[codes.eq(codes.mode()[0]).argmax()]
