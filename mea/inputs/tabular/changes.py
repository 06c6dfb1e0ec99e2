"""What-if edits to the rows of a table."""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types

from mea.errors import MeaError, some, unknown
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import TableSource
from mea.models.classes import find_class
from mea.models.schema import find_column
from mea.request import Change
from mea.words import cell, count


def changed(table: TableSource, rows: pd.DataFrame, changes: Sequence[Change]) -> pd.DataFrame:
    """A copy of `rows`, in their own dtypes. A value that no row could hold is refused."""
    rows = rows.copy()
    for change in changes:
        name = _column(table, change.feature)
        known = table.known[name]
        if is_quantity(known) and name not in table.schema.encoded:
            values = _numbers(rows[name], known, change)
        elif name in table.text_columns and change.action == "set" and change.value is not None:
            values = str(change.value)
        else:
            values = _category(known, change)
        rows[name] = pd.Series(values, index=rows.index).astype(known.dtype)
        for group in table.groups:
            if group.one_hot and name in group.columns:
                _keep_one_on(rows, group.columns, name)
    touched = {_column(table, change.feature) for change in changes}
    for group in (g for g in table.groups if g.one_hot and touched.intersection(g.columns)):
        # Only now, as a later change may say which is on instead.
        had, has = (each[list(group.columns)].any(axis=1).all() for each in (table.known, rows))
        if had and not has:
            levels = some(map(group.level, group.columns))
            raise MeaError(f"What should {group.name} be instead? It can be {levels}.")
    return rows


def beyond_the_data(table: TableSource, rows: pd.DataFrame, changes: Sequence[Change]) -> list[str]:
    """Notes on changes that leave the range in which the model has seen anything."""
    notes = []
    for name in dict.fromkeys(_column(table, change.feature) for change in changes):
        known = table.known[name]
        if is_quantity(known) and not rows[name].dropna().between(known.min(), known.max()).all():
            notes.append(
                f"In the data, {name} runs from {cell(known.min())} to {cell(known.max())}. "
                "This goes beyond that, where the model may never have been tested."
            )
    return notes


def stopped_at_zero(table: TableSource, rows: pd.DataFrame, changes: Sequence[Change]) -> list[str]:
    """Notes on the changes that take away more than some of `rows`, as they stand, hold."""
    notes = []
    for change in changes:
        name = _column(table, change.feature)
        takes = change.action == "decrease" and not change.percent
        short = int((rows[name] < change.value).sum()) if takes else 0
        if short and table.known[name].min() >= 0:
            notes.append(f"{name} is never negative, so it stops at 0 in {count(short, 'row')}.")
    return notes


def unread(name: str) -> MeaError:
    return MeaError(
        f"The model does not read {name!r}, so changing that alone changes nothing. Other columns "
        f"may still carry it, so its decisions can differ by {name}: ask for them by {name} to see."
    )


def _column(table: TableSource, name: str) -> Any:
    if name not in table.features and name in table.frame:
        with suppress(MeaError):
            return find_column(name, table.features.columns)
        raise unread(name)
    return find_column(name, table.features.columns)


def _numbers(own: pd.Series, known: pd.Series, change: Change) -> Any:
    if change.value is None and change.action == "set" and known.hasnans:
        return np.nan
    if change.value is None or isinstance(change.value, str) or not math.isfinite(change.value):
        raise MeaError(f"{known.name} takes a number, and not {cell(change.value)!r}.")
    own = own.astype(float)
    amount = own.abs() * change.value / 100 if change.percent else float(change.value)
    sign = 1 if change.action == "increase" else -1
    values = pd.Series(amount, own.index)
    values = values if change.action == "set" else own + sign * values
    if types.is_integer_dtype(known):
        if not change.percent and change.value % 1:
            raise MeaError(f"{known.name} takes whole numbers, and not {change.value}.")
        values = values.round()
        most = np.iinfo(getattr(known.dtype, "numpy_dtype", known.dtype)).max
        if (values.abs() >= most).any():
            raise MeaError(f"{known.name} cannot hold a number as large as that.")
    if known.min() >= 0 and (values < 0).any():
        if len(values) == 1 or change.action == "set":
            raise MeaError(
                f"That makes {known.name} {cell(values.min())}, and it is never negative."
            )
        values = values.clip(lower=0)  # In a group, some rows may have less than is taken away.
    if known.dropna().isin((0, 1)).all() and not values.dropna().isin((0, 1)).all():
        raise MeaError(f"{known.name} is either 0 or 1.")
    return values


def _category(known: pd.Series, change: Change) -> Any:
    if change.action != "set":
        raise MeaError(f"{known.name} is not a number. Set it to one of {some(known.unique())}.")
    if change.value is None and known.hasnans:
        return known[known.isna()].iloc[0]
    if types.is_datetime64_any_dtype(known):
        if pd.isna(date := pd.to_datetime(str(change.value), errors="coerce")):
            raise MeaError(f"{known.name} takes a date, such as {cell(known.dropna().iloc[0])}.")
        return date.tz_localize(known.dt.tz) if date.tzinfo is None else date
    levels = known.dropna().unique().tolist()
    position = find_class(change.value, levels)
    if position is None:
        raise unknown(f"{known.name} of", change.value, levels)
    return levels[position]


def _keep_one_on(rows: pd.DataFrame, dummies: Sequence[Any], name: Any) -> None:
    others = [column for column in dummies if column != name]
    if rows[name].all():
        rows[others] = (rows[others] * 0).astype(rows[others].dtypes)
    elif len(others) == 1:
        rows[others[0]] = (1 - rows[name].astype(int)).astype(rows[others[0]].dtype)
