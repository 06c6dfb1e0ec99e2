"""Taking stock of a dataset's names and values."""

import re
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_datetime64_any_dtype, is_string_dtype

from mea.explainers.groups.columns import column_of
from mea.inputs.dataset import Dataset
from mea.parser.vocabulary import ENDS, Class, Column, Input, Level, Vocabulary, with_codes
from mea.quantity import Quantity
from mea.request import LENGTH, RowId

_FEW_LEVELS = 12  # A column with more may hold names, though many rows share each.
_MOST_LEVELS = 2000
_SAMPLE = 1000


def survey(dataset: Dataset) -> Vocabulary:
    classifier, columns = dataset.classifier, _columns(dataset)
    texts = [str(name) for name in dataset.input_columns if dataset.input_kind == "text"]
    kind: Input = "pair" if len(texts) == 2 else dataset.input_kind
    target = [] if dataset.target is None else [str(dataset.target)]
    naming = (c.name for c in columns if c.kind == "text" or len(c.levels) > _FEW_LEVELS)
    searched = [*dataset.input_columns, *naming]
    if kind == "image":  # What a picture shows is known only by its file's name and its label.
        searched += target
    return Vocabulary(
        kind,
        columns,
        ENDS if dataset.is_regression else _classes(dataset),
        find_row=partial(_find_row, dataset),
        search_rows=partial(_search_rows, dataset, searched),
        example_row=dataset.ids.values[0],
        positive=classifier.rule.positive,
        favourable=getattr(dataset, "favourable", None),
        target=": ".join([*target, *filter(None, map(dataset.descriptions.get, target))]),
        text_columns=texts,
        predicted=_predicted(dataset.quantity) if dataset.is_regression else None,
        lengths=_lengths(dataset) if texts else Vocabulary.lengths,
        has_reference=dataset.has_reference,
    )


def _lengths(dataset: Dataset) -> list[float]:
    lengths = column_of(dataset, LENGTH, dataset.frame.iloc[dataset.shuffled[:_SAMPLE]])
    return lengths.quantile([0.25, 0.5, 0.75], interpolation="lower").tolist()


def _classes(dataset: Dataset) -> list[Class]:
    model = dataset.classifier
    named = zip(model.classes, model.names, dataset.outcome_names, strict=True)
    return [Class(*each) for each in named]


def _predicted(quantity: Quantity) -> Column:
    """Its range and quartiles are only hints, so those of a normal distribution will do."""
    low, *quartiles, high = (
        round(quantity.typical + z * quantity.spread, quantity.decimals)
        for z in (-3, -0.67, 0, 0.67, 3)
    )
    return Column(quantity.name, "number", quantity.description or "", (), low, high, quartiles)


def _find_row(dataset: Dataset, text: str) -> RowId | None:
    if text not in dataset.ids:
        return None
    try:
        return dataset.ids.values[dataset.ids.position(text)]
    except ValueError:  # Several rows share it, which the validation explains.
        return text


def _search_rows(dataset: Dataset, names: list[Any], text: str) -> list[RowId]:
    """Those with a cell that is the text; failing that, one that has all of its words."""
    words = re.findall(r"[^\W_]+", text)
    cells = [dataset.frame[name] for name in names if name in dataset.frame]
    cells = [column.fillna("") for column in cells if is_string_dtype(column.dropna())]
    if any(isinstance(row, str) for row in dataset.ids.values[:_SAMPLE]):
        cells.append(pd.Series(dataset.ids.values, dtype=str))
    is_found = np.zeros(len(dataset.frame), bool)
    for column in cells:
        is_found |= (column.str.strip().str.casefold() == text.casefold()).to_numpy(bool)
    if is_found.any() or not words:
        cells = []
    for column in cells:
        having = column.astype(object)
        for word in words:
            having = having[having.str.contains(rf"(?<![^\W_]){word}s?(?![^\W_])", case=False)]
        is_found[having.index] = True
    return [dataset.ids.values[at] for at in np.flatnonzero(is_found)]


def _columns(dataset: Dataset) -> list[Column]:
    """Those that a question may name, with a one-hot set as one column."""
    hidden = {dataset.target, dataset.id_column, *dataset.input_columns}
    frame = dataset.frame.drop(columns=[name for name in dataset.frame if name in hidden])
    numeric = frame.select_dtypes(["number", "bool"], exclude="timedelta")
    about = dataset.descriptions
    columns = {
        name: _other(frame[name], about.get(str(name), "")) for name in frame if name not in numeric
    }
    columns |= _numeric(numeric, dataset.shuffled[:_SAMPLE], about)
    columns = {name: with_codes(column) for name, column in columns.items()}
    for group in getattr(dataset, "groups", ()):
        if group.one_hot:
            levels = [Level(str(name), 1, group.level(name)) for name in group.columns]
            merged = Column(group.name, "category", about.get(group.name, ""), levels)
            columns |= dict.fromkeys(group.columns, merged)
    return list(dict.fromkeys(columns[name] for name in frame))


def _numeric(frame: pd.DataFrame, sample: np.ndarray, about: dict[str, str]) -> dict[Any, Column]:
    """All at once, since a table may have thousands."""
    values = frame.iloc[sample].to_numpy(float, na_value=np.nan)
    is_binary = ((values == 0) | (values == 1) | np.isnan(values)).all(axis=0)
    lows, highs = (ends.to_numpy(float, na_value=np.nan) for ends in (frame.min(), frame.max()))
    quartiles = pd.DataFrame(values).quantile([0.25, 0.5, 0.75], interpolation="lower").to_numpy()
    columns = {}
    for at, (key, dtype) in enumerate(frame.dtypes.items()):
        name, (low, high) = str(key), np.nan_to_num([lows[at], highs[at]]).tolist()
        if is_binary[at] and low >= 0 and high <= 1:
            yes, no = (True, False) if dtype.kind == "b" else (1, 0)
            levels = [Level(name, yes, "1"), Level(name, no, "0")]
            columns[key] = Column(name, "flag", about.get(name, ""), levels)
        else:
            cuts = quartiles[:, at].tolist()
            columns[key] = Column(name, "number", about.get(name, ""), (), low, high, cuts)
    return columns


def _dates(name: str, description: str, days: pd.Series) -> Column:
    if days.isna().all():
        return Column(name, "date", description)
    return Column(name, "date", description, (), days.min().toordinal(), days.max().toordinal())


def _other(series: pd.Series, description: str) -> Column:
    name = str(series.name)
    if is_datetime64_any_dtype(series):
        return _dates(name, description, series)
    try:
        values = series.value_counts().index.tolist()
    except TypeError:  # Cells such as lists cannot be counted, or asked about.
        values = []
    if values and all(re.match(r"\d{4}-\d\d-\d\d", str(value)) for value in values[:_SAMPLE]):
        days = pd.Series(values).astype(str).str[:10]
        return _dates(name, description, pd.to_datetime(days, format="ISO8601", errors="coerce"))
    is_wordy = values and np.mean([len(str(value).split()) for value in values[:_SAMPLE]]) > 4
    if len(values) > (30 if is_wordy else max(10, series.count() / 2)):
        return Column(name, "text", description)
    plain = [
        value for value in values[:_MOST_LEVELS] if isinstance(value, bool | int | float | str)
    ]
    return Column(name, "category", description, [Level(name, v, str(v).strip()) for v in plain])
