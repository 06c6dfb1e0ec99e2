"""What the data itself says of a group."""

from collections.abc import Sequence

import pandas as pd

from mea.explainers.groups.selection import Rows, column_of, is_date
from mea.inputs.dataset import Dataset
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import plain_value
from mea.inputs.tabular.dataset import Table
from mea.results import Record
from mea.words import cell, shorten, unbroken

_MOST_DESCRIBED = 60
_LONGEST_TEXT = 2000


def count(rows: Rows) -> list[Record]:
    return [{"rows": rows.size, "share": rows.size / len(rows.dataset.frame)}]


def labels(rows: Rows, classes: Sequence[int]) -> list[Record]:
    truth, names = rows.dataset.truth[rows.positions], rows.dataset.classifier.names
    return [
        {"class": names[at], "rows": (truth == at).sum(), "share": (truth == at).mean()}
        for at in classes
    ]


def statistic(rows: Rows, name: str, most: int) -> list[Record]:
    """The figures of a quantity or a date, or else the `most` commonest values and the rest."""
    values = rows.column(name)
    known = values.dropna()
    if known.empty or not has_order(rows.dataset, name):
        counts = values.astype(object).value_counts(dropna=False)
        listed = [(cell(plain_value(value)), amount) for value, amount in counts.head(most).items()]
        if len(counts) > most:
            listed.append((f"the other {len(counts) - most:,}", counts.iloc[most:].sum()))
        return [
            {"column": name, "value": value, "rows": amount, "share": amount / len(values)}
            for value, amount in listed
        ]
    figures = {"mean": known.mean(), "lowest": known.min(), "lower quartile": known.quantile(0.25)}
    figures |= {"median": known.median(), "upper quartile": known.quantile(0.75)}
    figures |= {"highest": known.max()}
    plain: Record
    if is_date(values):
        plain = {key: cell(value.round("s")) for key, value in figures.items()}
    else:
        figures |= {"deviation": known.std() if len(known) > 1 else 0}
        figures |= {"total": known.astype(float).sum() * rows.scale}
        plain = {key: float(value) for key, value in figures.items()}
    return [{"column": name, **plain, "missing": int(values.isna().sum())}]


def has_order(dataset: Dataset, name: str) -> bool:
    """Whether a mean of the column means anything. Codes and yes-or-no columns have none."""
    values = column_of(dataset, name)
    is_coded = isinstance(dataset, Table) and name in dataset.schema.encoded
    is_amount = is_quantity(values) and not is_coded and not values.dropna().isin((0, 1)).all()
    return is_amount or is_date(values)


def show(rows: Rows, names: Sequence[str]) -> list[Record]:
    """A column's key ends in a space, so that no name of the user's can be taken for ours."""
    records: list[Record] = [{"row": rows.dataset.ids.values[at]} for at in rows.positions]
    for name in names:
        for record, value in zip(records, map(plain_value, rows.column(name)), strict=True):
            value = unbroken(value) if isinstance(value, str) else value
            in_full = len(records) == 1 and isinstance(value, str)
            record[f"{name} "] = shorten(str(value), _LONGEST_TEXT) if in_full else cell(value)
    return records


def describe(rows: Rows, names: Sequence[str]) -> list[Record]:
    dataset, described = rows.dataset, []
    for name in (names or column_names(dataset))[:_MOST_DESCRIBED]:
        values: pd.Series = rows.column(name).dropna()
        if name in dataset.input_columns:
            holds = f"the {dataset.input_kind}s"
        elif values.nunique() > 2 and has_order(dataset, name):
            holds = f"{cell(values.min())} to {cell(values.max())}"
        else:
            levels = [cell(level) for level in values.astype(object).value_counts().index]
            holds = "; ".join(levels[:5] + [f"and {len(levels) - 5:,} more"] * (len(levels) > 5))
        holds = "the true label: " * (name == dataset.target) + (holds or "nothing")
        meaning = dataset.descriptions.get(name) or None
        described.append({"column": name, "meaning": meaning, "holds": holds})
    return described


def column_names(dataset: Dataset) -> list[str]:
    """As a person would list them: a set of dummies once, and no column of ids."""
    groups = [g for g in dataset.groups if g.one_hot] if isinstance(dataset, Table) else []
    merged = {column: group.name for group in groups for column in group.columns}
    names = (merged.get(name, str(name)) for name in dataset.frame if name != dataset.id_column)
    return list(dict.fromkeys(names))
