"""Which rows a question is about."""

import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mea.errors import MeaError, unknown
from mea.explainers.groups import columns
from mea.explainers.groups.columns import class_position, column_of, is_date
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.changes import changed
from mea.inputs.tabular.dataset import Table
from mea.inputs.text.edits import is_mark
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.models.schema import find_column
from mea.request import (
    DECISION,
    HIGH,
    LOW,
    OUTCOME,
    Bracket,
    Change,
    Condition,
    Filter,
    RowId,
    leaves,
)
from mea.words import MISSING, capital, cell, exact

_OPS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_FEWEST_MONTHS, MOST_SPLITS, _MOST_BANDS = 3, 12, 50

Held = NDArray[np.bool_]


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

    @property
    def ids(self) -> list[RowId]:
        """For `sample`."""
        return [self.dataset.ids.values[position] for position in self.sample]

    @cached_property
    def inputs(self) -> Any:
        """For `sample`."""
        return self._changed(self.dataset.inputs(self.sample))

    @cached_property
    def outputs(self) -> Floats:
        """For `sample`."""
        if not len(self.sample):
            return np.empty((0, len(self.dataset.classifier.names)))
        if self.changes:
            return self.dataset.run(self.inputs, self.budget)
        return self.dataset.outputs(self.sample, self.budget)

    @property
    def decisions(self) -> Positions:
        """For `sample`."""
        return self.dataset.classifier.rule.decide(self.outputs)

    @property
    def truth(self) -> Positions:
        """For `sample`."""
        return self.dataset.truth[self.sample]

    @property
    def predicted(self) -> Floats:
        """A regressor's predictions for `sample`."""
        return self.outputs[:, 0]

    @property
    def true_values(self) -> Floats:
        """For `sample`."""
        return self.dataset.true_values[self.sample]

    @property
    def residuals(self) -> Floats:
        return self.true_values - self.predicted

    def having(self, names: Sequence[str]) -> "Rows":
        """The rows whose values of these columns can be had: `sample`, if that takes the model."""
        takes_model = any(columns.is_from_model(self.dataset, name) for name in names)
        if not takes_model or len(self.sample) == len(self.positions):
            return self
        scale = self.scale * len(self.positions) / len(self.sample)
        return replace(self, positions=self.sample, scale=scale)

    def column(self, name: str) -> pd.Series:
        """For `positions` or, if the model computes it, for `sample`."""
        if columns.is_from_model(self.dataset, name):
            return columns.from_model(self.dataset, name, self.outputs, self.sample)
        if self.changes:
            return column_of(self.dataset, name, self._frame)
        return column_of(self.dataset, name).iloc[self.positions]

    def labelled(self) -> "Rows":
        if self.dataset.is_regression:
            return self._only(~np.isnan(self.dataset.true_values[self.positions]))
        return self._only(self.dataset.truth[self.positions] >= 0)

    def where(self, conditions: Sequence[Condition]) -> "Rows":
        """Those that meet the conditions. The model is run only on rows still in the running."""
        running = self._only(self._meet(conditions, guess=True))
        names = [subject_of(self.dataset, each) for each in leaves(conditions)]
        if not any(columns.is_from_model(self.dataset, name) for name in names):
            return running
        running = running.having(names)
        return running._only(running._meet(conditions, guess=None))

    def split(self, name: str, bands: int | Sequence[float] | None = None) -> list["Rows"]:
        """By a column's values or, if it is a number with many, into quartiles or `bands`.

        Dates of up to a year go by month.
        """
        rows = self.having([name])
        values = rows.column(name)
        is_ordered = is_quantity(values) or is_date(values)
        if bands and not (is_ordered if isinstance(bands, int) else is_quantity(values)):
            raise MeaError(f"{name} holds no numbers, so it cannot be cut into bands.")
        if bands and (bands if isinstance(bands, int) else len(bands) + 1) > _MOST_BANDS:
            raise MeaError(f"That is too many bands. Ask for {_MOST_BANDS} or fewer.")
        if bands and not isinstance(bands, int):
            parts = _cut_at(values, sorted({*bands}))
        elif not bands and (months := _months(values)):
            parts = months
        elif isinstance(bands, int) or (is_ordered and values.nunique() > MOST_SPLITS):
            parts = _quantiles(values, bands if isinstance(bands, int) else 4)
        else:
            parts = _levels(values)
        return [replace(rows._only(held), name=part) for part, held in parts if held.any()]

    def _only(self, held: Held) -> "Rows":
        return replace(self, positions=self.positions[held])

    def _meet(self, conditions: Sequence[Condition], guess: bool | None) -> Held:
        """With a `guess`, that stands for every condition that would take the model."""
        passing = np.ones(len(self.positions), dtype=bool)
        for index, each in enumerate(conditions):
            if isinstance(each, Filter):
                holds = self._holds(each, guess)
            elif each.negated:
                holds = ~self._meet(each.filters, None if guess is None else not guess)
            else:
                holds = self._meet(each.filters, guess)
            passing = passing | holds if each.join == "or" and index else passing & holds
        return passing

    def _holds(self, condition: Filter, guess: bool | None) -> Held:
        dataset, name = self.dataset, subject_of(self.dataset, condition)
        if guess is not None and columns.is_from_model(dataset, name):
            return np.full(len(self.positions), guess)
        if is_of_a_side(dataset, condition):
            op = ">=" if (condition.value == HIGH) == (condition.op == "==") else "<"
            condition = condition.model_copy(update={"op": op, "value": dataset.quantity.typical})
        if not columns.holds_classes(dataset, name) or condition.value is None:
            return _compared(self.column(name), condition)
        if condition.op not in _OPS:
            raise MeaError(f"Only a text can be asked what it {condition.op}.")
        classes = self.decisions if name == DECISION else dataset.truth[self.positions]
        wanted = class_position(dataset, condition.value, as_outcome=name != DECISION)
        return getattr(operator, _OPS[condition.op])(classes, wanted) & (classes >= 0)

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
    dataset: Dataset, filters: Sequence[Condition], among: Sequence[int], budget: Budget, name: str
) -> Rows:
    """The rows that pass the filters: of those `among`, or else of all."""
    positions = np.array(among, dtype=np.intp) if among else dataset.shuffled
    return Rows(dataset, budget, name, positions).where(filters)


def refuse_unknown_values(
    dataset: Dataset, conditions: Sequence[Condition], changes: Sequence[Change] = ()
) -> None:
    """A count of 0 for a category that does not exist would read as a fact about the data."""
    for each in leaves(conditions):
        name, value = subject_of(dataset, each), each.value
        if each.op not in ("==", "!=") or value is None or is_of_a_side(dataset, each):
            continue
        if columns.computed(dataset, name):
            if isinstance(value, str) and columns.has_order(dataset, name):
                label = capital(columns.label_of(dataset, name))
                raise MeaError(f"{label} is a number, so it cannot be compared with {value!r}.")
            continue
        column = column_of(dataset, name)
        is_amount = is_quantity(column) and not dataset.is_coded(name)
        if is_date(column) or (is_amount and not isinstance(value, str)):
            continue
        known = [*column.dropna().unique(), *(c.value for c in changes if c.feature == name)]
        if isinstance(column.dtype, pd.CategoricalDtype):
            known += [*column.cat.categories]
        if isinstance(dataset, Table):
            known += dataset.schema.encoded.get(name, [])
        if value in known:
            continue
        if is_amount:
            raise MeaError(f"{name} holds numbers, so it cannot be compared with {value!r}.")
        raise unknown(name, value, known)


def subject_of(dataset: Dataset, condition: Condition) -> str:
    """The column, stored or computed, that a condition is on. A bracket has none."""
    if isinstance(condition, Bracket):
        return ""
    if condition.on == "prediction":
        return DECISION
    is_label = condition.on == "label" or (dataset.target and condition.feature == dataset.target)
    return OUTCOME if is_label else str(condition.feature)


def is_of_a_side(dataset: Dataset, condition: Filter) -> bool:
    """Whether it asks for high or low values: those on one side of the typical prediction."""
    is_named = condition.value in (HIGH, LOW) and condition.op in ("==", "!=")
    return is_named and columns.holds_values(dataset, subject_of(dataset, condition))


def whole_words(phrase: str) -> re.Pattern[str]:
    """Punctuation needs no gap round it: "great!" has "!"."""
    before, after = ("", "") if is_mark(phrase) else (r"(?<!\w)", r"(?!\w)")
    return re.compile(before + re.escape(phrase) + after, re.IGNORECASE)


def _compared(column: pd.Series, condition: Filter) -> Held:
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
            if is_quantity(column):
                raise TypeError
            column = pd.to_datetime(column, format="ISO8601")  # dates that were read as text
        holds = getattr(operator, _OPS[condition.op])(column, value)
    except (TypeError, ValueError):
        raise MeaError(f"{column.name} cannot be compared with {value!r} in that way.") from None
    return holds.fillna(False).to_numpy(bool) & column.notna().to_numpy()


def _cut_at(values: pd.Series, cuts: list[float]) -> list[tuple[str, Held]]:
    """Each cut starts a band."""
    numbers = values.to_numpy(float, na_value=np.nan)
    between = [
        (f"at least {exact(low)} and under {exact(high)}", (numbers >= low) & (numbers < high))
        for low, high in pairwise(cuts)
    ]
    return [
        (f"under {exact(cuts[0])}", numbers < cuts[0]),
        *between,
        (f"at least {exact(cuts[-1])}", numbers >= cuts[-1]),
        (MISSING, np.isnan(numbers)),
    ]


def _quantiles(values: pd.Series, bands: int) -> list[tuple[str, Held]]:
    keys = np.zeros(len(values), dtype=int)
    for cut in values.quantile(np.arange(1, bands) / bands, interpolation="lower"):
        keys += (values > cut).fillna(False).to_numpy(bool)
    keys[values.isna().to_numpy()] = -1
    return [(_span(values[keys == key]), keys == key) for key in np.unique(keys)]


def _months(values: pd.Series) -> list[tuple[str, Held]]:
    """Calendar months, for many dates that fall in a few of them."""
    if not is_date(values) or values.nunique() <= MOST_SPLITS:
        return []
    months = values.dt.strftime("%Y-%m")
    names = sorted(months.dropna().unique())
    if not _FEWEST_MONTHS <= len(names) <= MOST_SPLITS:
        return []
    parts = [(f"in {name}", (months == name).to_numpy(bool, na_value=False)) for name in names]
    return [*parts, (MISSING, values.isna().to_numpy())]


def _levels(values: pd.Series) -> list[tuple[str, Held]]:
    keys = pd.factorize(values, sort=is_quantity(values))[0]
    commonest = pd.Series(keys).value_counts().index[:MOST_SPLITS].sort_values()
    parts = [(_span(values[keys == key]), keys == key) for key in commonest]
    return [*parts, ("of any other value", ~np.isin(keys, commonest))]


def _span(values: pd.Series) -> str:
    if values.isna().all():
        return MISSING
    if values.nunique() == 1:
        return cell(values.tolist()[0])
    return f"{cell(values.min())} to {cell(values.max())}"
