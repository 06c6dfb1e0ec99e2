"""What a table's masks put in a column's place: the typical value, and those of real rows."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from mea.inputs.tabular.groups import Group

_BLOCK, _TRIES = 6, 300  # rows, and random draws of so many
_LEVELS = 6  # of a column, the commonest
_MOST_TRAITS = 200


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


def balanced(rows: pd.DataFrame, count: int) -> NDArray[np.intp]:
    """The places of `count` rows, in a random order of which any run has nearly the means of all.

    The effect of a column on a regressor is a difference from the mean, so the sampling error of
    the mean would be part of every effect. Each block is the best of many random draws.
    """
    traits = np.column_stack([_traits(rows.iloc[:, at]) for at in range(rows.shape[1])])
    traits = traits[:, -_MOST_TRAITS:]
    random, order, excess = np.random.default_rng(0), np.arange(0), np.zeros(traits.shape[1])
    while len(order) < min(count, len(rows)):
        left = np.setdiff1d(np.arange(len(rows)), order)
        size = min(_BLOCK, len(left))
        shuffles = range(1 + min(_TRIES * size // len(left), _TRIES))
        fit = len(left) // size * size
        draws = np.concatenate([random.permutation(left)[:fit] for _ in shuffles])
        draws = draws.reshape(-1, size)[:_TRIES]
        sums = excess + traits[draws].sum(1)
        best = np.square(sums).sum(1).argmin()
        order, excess = np.append(order, draws[best]), sums[best]
    return order[:count]


def _traits(column: pd.Series) -> NDArray[np.float64]:
    """A number, or a dummy for each common category, with a mean of 0 and a variance of 1."""
    if is_quantity(column):
        values = column.to_numpy(float, na_value=np.nan)[:, None]
    else:
        codes = pd.factorize(column)[0] + 1
        values = (codes[:, None] == np.argsort(-np.bincount(codes))[:_LEVELS]).astype(float)
    known = np.ma.masked_invalid(values)
    return ((known - known.mean(0)) / known.std(0)).filled(0)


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
