"""Which rows a question is about."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from mea.errors import MeaError, some, unknown
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.changes import changed
from mea.inputs.tabular.dataset import Table
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.models.schema import find_column
from mea.request import Change, Filter
from mea.words import MISSING, cell

_OPS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_MOST_SPLITS = 12


@dataclass(frozen=True)
class Rows:
    """A group of rows, in the dataset's shuffled order, so that any start of it is a sample."""

    dataset: Dataset
    budget: Budget
    name: str
    positions: Positions
    scale: float = 1.0
    """Above 1, the model was too slow to find them all, and each stands for so many."""
    changes: Sequence[Change] = ()
    """A what-if. Inputs, outputs and columns are all as they are after it."""

    @property
    def size(self) -> int:
        return round(len(self.positions) * self.scale)

    @cached_property
    def sample(self) -> Positions:
        """As many as the model can be run on in the time."""
        return self.positions[: self.dataset.most_rows]

    @cached_property
    def inputs(self) -> Any:
        """For `sample`."""
        return self._changed(self.dataset.inputs(self.sample))

    @cached_property
    def outputs(self) -> Floats:
        """For `sample`."""
        if self.changes:
            return self.dataset.run(self.inputs, self.budget)
        return self.dataset.outputs(self.sample, self.budget)

    @property
    def decisions(self) -> Positions:
        return self.dataset.classifier.rule.decide(self.outputs)

    def column(self, name: str) -> pd.Series:
        if not self.changes:
            return column_of(self.dataset, name).iloc[self.positions]
        return _column(self.dataset, self._frame, name)

    def labelled(self) -> "Rows":
        return replace(self, positions=self.positions[self.dataset.truth[self.positions] >= 0])

    def split(self, name: str) -> list["Rows"]:
        """By a column's values or, if it is a number with many, by its quartiles."""
        values = self.column(name)
        if (is_quantity(values) or is_date(values)) and values.nunique() > _MOST_SPLITS:
            cuts = values.quantile([0.25, 0.5, 0.75], interpolation="lower")
            keys = np.sum([(values > cut).fillna(False).to_numpy(bool) for cut in cuts], axis=0)
            keys = np.where(values.isna(), -1, keys)
        else:
            keys = pd.factorize(values, sort=is_quantity(values))[0]
        commonest = pd.Series(keys).value_counts().index[:_MOST_SPLITS].sort_values()
        parts = [(_span(values[keys == key]), keys == key) for key in commonest]
        if (rest := ~np.isin(keys, commonest)).any():
            parts.append(("of any other value", rest))
        return [replace(self, name=name, positions=self.positions[held]) for name, held in parts]

    def _changed(self, inputs: Any) -> Any:
        if not self.changes:
            return inputs
        if not isinstance(self.dataset, Table):
            raise MeaError("The model does not read columns, so changing one changes nothing.")
        return changed(self.dataset, inputs, self.changes)

    @cached_property
    def _frame(self) -> pd.DataFrame:
        frame = self.dataset.frame.iloc[self.positions].copy()
        for name, values in self._changed(self.dataset.inputs(self.positions)).items():
            frame[find_column(name, frame.columns)] = values
        return frame


def select(
    dataset: Dataset, filters: Sequence[Filter], among: Sequence[int], budget: Budget, name: str
) -> Rows:
    """The rows that pass the filters: of those `among`, or else of all."""
    positions, scale = np.array(among, dtype=np.intp) if among else dataset.shuffled, 1.0
    # The model is run only on rows that the other conditions leave in the running.
    positions = positions[_passing(dataset, filters, positions, None)]
    if len(positions) and any(each.on == "prediction" for each in filters):
        sample = positions[: dataset.most_rows]
        decisions = dataset.classifier.rule.decide(dataset.outputs(sample, budget))
        scale = len(positions) / len(sample)
        positions = sample[_passing(dataset, filters, sample, decisions)]
    return Rows(dataset, budget, name, positions, scale)


def column_of(dataset: Dataset, name: str) -> pd.Series:
    """A column of the data as a person reads it: classes by name, a set of dummies as one."""
    return _column(dataset, dataset.frame, name)


def _column(dataset: Dataset, frame: pd.DataFrame, name: str) -> pd.Series:
    for group in dataset.groups if isinstance(dataset, Table) else ():
        if group.name == name and len(group.columns) > 1:
            if not group.one_hot:
                raise MeaError(f"{name} is several columns. Name one of {some(group.columns)}.")
            dummies = frame[[find_column(each, frame.columns) for each in group.columns]]
            levels = np.array([*map(group.level, group.columns), "none of those listed"])
            on = np.column_stack([dummies.to_numpy(bool), np.ones(len(frame), bool)]).argmax(1)
            return pd.Series(levels[on], frame.index, name=name)
    column = frame[find_column(name, frame.columns)]
    if column.name == dataset.target and dataset.has_truth:
        names = np.array([*dataset.classifier.names, None], dtype=object)
        return pd.Series(names[dataset.truth[frame.index]], frame.index, name=column.name)
    return column


def _passing(
    dataset: Dataset, filters: Sequence[Filter], positions: Positions, decisions: Positions | None
) -> NDArray[np.bool_]:
    """Without `decisions`, a filter on predictions lets everything through."""
    passing = np.ones(len(positions), dtype=bool)
    for index, each in enumerate(filters):
        is_label = each.on == "label" or (each.feature and each.feature == dataset.target)
        if each.on == "feature" and not is_label:
            holds = _holds(column_of(dataset, str(each.feature)).iloc[positions], each)
        elif (classes := dataset.truth[positions] if is_label else decisions) is None:
            holds = np.ones(len(positions), dtype=bool)
        elif each.op not in _OPS:
            raise MeaError(f"Only a text can be asked what it {each.op}.")
        elif (wanted := dataset.classifier.position_of(each.value)) is None:
            raise unknown("class", each.value, dataset.classifier.names)
        else:
            holds = getattr(operator, _OPS[each.op])(classes, wanted) & (classes >= 0)
        passing = passing | holds if each.join == "or" and index else passing & holds
    return passing


def _holds(column: pd.Series, condition: Filter) -> NDArray[np.bool_]:
    """A missing value meets no condition but that of being missing."""
    value: Any = condition.value
    if value is None:
        return column.isna().to_numpy() == (condition.op == "==")
    if condition.op not in _OPS:
        search = whole_words(str(value)).search
        has = np.array([bool(search(str(text))) for text in column], dtype=bool)
        return (has == (condition.op == "has")) & column.notna().to_numpy()
    try:
        if isinstance(value, str) and condition.op not in ("==", "!=") and not is_date(column):
            column = pd.to_datetime(column, format="ISO8601")  # dates that were read as text
        holds = getattr(operator, _OPS[condition.op])(column, value)
    except (TypeError, ValueError):
        raise MeaError(f"{column.name} cannot be compared with {value!r} in that way.") from None
    return holds.fillna(False).to_numpy(bool) & column.notna().to_numpy()


def whole_words(phrase: str) -> re.Pattern[str]:
    return re.compile(rf"(?<!\w){re.escape(phrase)}(?!\w)", re.IGNORECASE)


def is_date(column: pd.Series) -> bool:
    return types.is_datetime64_any_dtype(column)


def _span(values: pd.Series) -> str:
    if values.isna().all():
        return MISSING
    if values.nunique() == 1:
        return cell(values.tolist()[0])
    return f"{cell(values.min())} to {cell(values.max())}"
