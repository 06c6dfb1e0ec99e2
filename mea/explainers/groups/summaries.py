"""What the data itself says of a group."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from pandas.api import types

from mea.explainers.groups.selection import Rows, column_of
from mea.models.background import is_quantity
from mea.models.dataset import Dataset
from mea.models.row import plain_value
from mea.models.table import Table
from mea.results import Record
from mea.words import cell, listing

_MOST_CATEGORIES = 10
_MOST_DESCRIBED = 60


def count(rows: Rows) -> list[Record]:
    return [{"rows": rows.size, "share": rows.size / len(rows.dataset.frame)}]


def labels(rows: Rows) -> list[Record]:
    known = rows.labelled()
    return shares(
        np.array(rows.dataset.classifier.names)[rows.dataset.truth[known.positions]], "class"
    )


def shares(values: np.ndarray | pd.Series, key: str) -> list[Record]:
    """The commonest values, with how many rows hold each."""
    counts = pd.Series(values).astype(object).value_counts(dropna=False).head(_MOST_CATEGORIES)
    return [
        {key: cell(plain_value(value)), "rows": int(amount), "share": amount / len(values)}
        for value, amount in counts.items()
    ]


def statistic(rows: Rows, name: str) -> list[Record]:
    values = rows.column(name)
    known = values.dropna()
    is_date = types.is_datetime64_any_dtype(values)
    if known.empty or not (is_quantity(values) or is_date) or known.isin((0, 1)).all():
        return [{"column": name, **record} for record in shares(values, "value")]
    figures = {"mean": known.mean(), "median": known.median()}
    figures |= {"lowest": known.min(), "highest": known.max()}
    if not is_date:
        figures["deviation"] = known.std() if len(known) > 1 else 0
    plain = {
        key: cell(value.round("s")) if is_date else float(value) for key, value in figures.items()
    }
    return [{"column": name, **plain, "missing": int(values.isna().sum())}]


def show(rows: Rows, positions: Sequence[int], names: Sequence[str]) -> list[Record]:
    dataset = rows.dataset
    columns = [column_of(dataset, name) for name in names]
    return [
        {"row": dataset.ids.values[at]}
        | {
            f"{name} ": cell(plain_value(c.iloc[at]))
            for name, c in zip(names, columns, strict=True)
        }
        for at in positions
    ]


def describe(dataset: Dataset, names: Sequence[str]) -> list[Record]:
    described: list[Record] = []
    for name in (names or column_names(dataset))[:_MOST_DESCRIBED]:
        values = column_of(dataset, name).dropna()
        if name in dataset.input_columns:
            holds = f"the {dataset.input_kind}s"
        elif (
            is_quantity(values) or types.is_datetime64_any_dtype(values)
        ) and values.nunique() > 2:
            holds = f"{cell(values.min())} to {cell(values.max())}"
        else:
            levels = [cell(level) for level in values.value_counts().index.tolist()]
            holds = listing(levels[:5] + [f"{len(levels) - 5:,} more"] * (len(levels) > 5))
        meaning = "the true label" if name == dataset.target else None
        described.append(
            {"column": name, "meaning": dataset.descriptions.get(name, meaning), "holds": holds}
        )
    return described


def column_names(dataset: Dataset) -> list[str]:
    """As a person would list them: a set of dummies once, and no column of ids."""
    groups = [g for g in dataset.groups if g.one_hot] if isinstance(dataset, Table) else []
    merged = {column: group.name for group in groups for column in group.columns}
    names = (merged.get(name, str(name)) for name in dataset.frame if name != dataset.id_column)
    return list(dict.fromkeys(names))
