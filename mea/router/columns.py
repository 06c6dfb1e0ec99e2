"""What each column holds: numbers, dates, yes or no, or categories."""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype

from mea.inputs.dataset import Dataset
from mea.request import Value

MOST_LEVELS = 300
_SAMPLE = 1000
_CODE = re.compile(r"(?<![\w.])(-?\d{1,9}|[A-Za-z]\w{0,3}) ?= ?([^=;]+?)(?=[,;] *[-\w]+ ?=|;|$)")
_YES_NO = [("yes", "no"), ("y", "n"), ("true", "false"), ("t", "f"), ("1", "0")]


@dataclass(frozen=True)
class Level:
    """One category. In a one-hot set, `feature` is its dummy column and `value` is 1."""

    feature: str
    value: Value
    label: str
    description: str = ""


@dataclass(eq=False)
class Column:
    """`levels` of a flag are yes, then no. A number has them where its codes are described."""

    name: str
    kind: Literal["number", "date", "flag", "category"]
    description: str = ""
    levels: list[Level] = field(default_factory=list)
    low: float = -np.inf
    high: float = np.inf
    often_zero: bool = False
    one_hot: bool = False


def survey(dataset: Dataset) -> list[Column]:
    """The columns that a question may name, with a one-hot set as one column."""
    hidden = {dataset.target, dataset.id_column, *dataset.input_columns}
    frame = dataset.frame.drop(columns=[name for name in dataset.frame if name in hidden])
    numeric = frame.select_dtypes(["number", "bool"], exclude="timedelta")
    columns = {name: _other(frame[name]) for name in frame.columns.difference(numeric.columns)}
    columns |= _numeric(numeric, dataset.shuffled[:_SAMPLE])
    for column in columns.values():
        _describe(column, dataset.descriptions.get(column.name, ""))
    for group in getattr(dataset, "groups", ()):
        if group.one_hot:
            about = dataset.descriptions
            levels = [
                Level(str(name), 1, group.level(name), about.get(str(name), ""))
                for name in group.columns
            ]
            merged = Column(group.name, "category", about.get(group.name, ""), levels, one_hot=True)
            columns |= dict.fromkeys(group.columns, merged)
    return list(dict.fromkeys(columns[name] for name in frame))


def _numeric(frame: pd.DataFrame, sample: np.ndarray) -> dict[Any, Column]:
    """All at once, since a table may have thousands."""
    values = frame.iloc[sample].to_numpy(float, na_value=np.nan)
    binary = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
    zeros = (values == 0).mean(axis=0)
    lows, highs = (ends.to_numpy(float, na_value=np.nan) for ends in (frame.min(), frame.max()))
    columns = {}
    for at, (name, dtype) in enumerate(frame.dtypes.items()):
        column = columns[name] = Column(str(name), "number", low=lows[at], high=highs[at])
        column.often_zero = column.low == 0 and zeros[at] > 0.05
        if binary[at] and column.low >= 0 and column.high <= 1:
            _make_flag(column, *((True, False) if dtype.kind == "b" else (1, 0)))
    return columns


def _other(series: pd.Series) -> Column:
    name = str(series.name)
    if is_datetime64_any_dtype(series):
        return Column(name, "date")
    try:
        values = series.value_counts().index[:MOST_LEVELS].tolist()
    except TypeError:  # Cells such as lists cannot be counted, or asked about.
        values = []
    if values and all(re.match(r"\d{4}-\d\d-\d\d", str(value)) for value in values):
        return Column(name, "date")
    values = [value for value in values if isinstance(value, bool | int | float | str)]
    column = Column(name, "category", levels=[Level(name, v, str(v).strip()) for v in values])
    spelt = {level.label.casefold(): level.value for level in column.levels}
    for yes, no in _YES_NO:
        if spelt.keys() == {yes, no}:
            _make_flag(column, spelt[yes], spelt[no])
    return column


def _make_flag(column: Column, yes: Value, no: Value) -> None:
    column.kind = "flag"
    column.levels = [Level(column.name, value, str(value)) for value in (yes, no)]


def _describe(column: Column, description: str) -> None:
    """Take in a description, and the codes in it: "Where they live: 0 = rural, 1 = urban"."""
    codes = {code: label.strip(" .)") for code, label in _CODE.findall(description)}
    first = _CODE.search(description)
    column.description = description[: first.start()] if first else description
    if column.kind == "number":
        whole = {int(code): label for code, label in codes.items() if code.lstrip("-").isdecimal()}
        column.levels = [Level(column.name, code, label) for code, label in whole.items()]
    elif codes:
        column.levels = [
            Level(level.feature, level.value, codes.get(level.label, level.label))
            for level in column.levels
        ]
    answers = {level.label.casefold(): level for level in column.levels}
    if codes and answers.keys() == {"yes", "no"}:
        column.kind, column.levels = "flag", [answers["yes"], answers["no"]]
    elif codes and column.kind == "flag" and len(codes) == 2:
        column.kind = "category"
