"""How a column differs between two groups of rows."""

from typing import Literal

import numpy as np
import pandas as pd

from mea.explainers.groups.columns import column_names, has_order, is_date, is_from_model, label_of
from mea.explainers.groups.selection import Rows
from mea.inputs.dataset import Dataset
from mea.inputs.tabular.value_grid import as_numbers
from mea.metrics import stability
from mea.models.schema import plain_name
from mea.request import CONFIDENCE, DECISION, LENGTH, OUTCOME, SCORE
from mea.results import Line
from mea.words import cell, percent

_MORE_MISSING = 0.02  # of the rows, for it to be worth a mention


class Shift(Line):
    column: str
    psi: float
    low: float
    high: float
    p_value: float
    rows: int
    change: str
    """What moved most, in plain words."""
    role: Literal["input", "output", "other"]
    """Whether the model reads it, gives it, or does neither."""


def of_the_model(dataset: Dataset) -> list[str]:
    """The computed columns that stand for its output."""
    if dataset.classifier.rule.unit == "label":
        return [DECISION]
    return [SCORE] if len(dataset.classifier.names) <= 2 else [DECISION, CONFIDENCE]


def comparable(dataset: Dataset) -> list[str]:
    """Texts go by their length, and a picture's path says nothing of it."""
    names = [name for name in column_names(dataset) if name not in dataset.input_columns]
    return [LENGTH, *names] if dataset.input_kind == "text" else names


def stored_as(dataset: Dataset, name: str) -> list[str]:
    """The columns of the data that one is made from."""
    if name == OUTCOME:
        return [str(dataset.target)]
    if name == LENGTH:
        return dataset.input_columns
    return next(([*group.columns] for group in dataset.dummies if group.name == name), [name])


def shift(dataset: Dataset, name: str, before: Rows, after: Rows) -> Shift:
    """`dataset` says what kind of column it is, whatever a reference holds under that name."""
    earlier, later = before.column(name), after.column(name)
    if has_order(dataset, name):
        are_dates = name in dataset.frame and is_date(dataset.frame[name])
        old, new = _numbers(earlier, are_dates), _numbers(later, are_dates)
        counts, change = stability.by_decile(old, new), _moved(old, new, are_dates)
    else:
        counts, levels = stability.by_level(earlier, later)
        shares = counts / counts.sum(1, keepdims=True)
        at = int(np.abs(shares[1] - shares[0]).argmax())
        change = f"{levels[at]} in {percent(shares[0, at])}, then in {percent(shares[1, at])}"
    index, p_value = stability.psi(counts)
    return Shift(
        column=label_of(dataset, name),
        psi=index.value,
        low=index.low,
        high=index.high,
        p_value=p_value,
        rows=len(later),
        change=change,
        role=_role(dataset, name),
    )


def _role(dataset: Dataset, name: str) -> Literal["input", "output", "other"]:
    if is_from_model(dataset, name):
        return "output"
    read = [each for group in dataset.groups for each in (group.name, *group.columns)] or [LENGTH]
    return "input" if plain_name(name) in map(plain_name, read) else "other"


def _numbers(values: pd.Series, are_dates: bool) -> np.ndarray:
    """What is no number or date counts as missing."""
    if are_dates:
        return as_numbers(pd.to_datetime(values, errors="coerce", utc=True, format="ISO8601"))
    return as_numbers(pd.to_numeric(values, errors="coerce"))


def _moved(before: np.ndarray, after: np.ndarray, are_dates: bool) -> str:
    gaps = [float(np.isnan(side).mean()) for side in (before, after)]
    known = [side[np.isfinite(side)] for side in (before, after)]
    missing = f"missing in {percent(gaps[0])}, then in {percent(gaps[1])}"
    if not all(map(len, known)):
        return missing
    if are_dates:
        first, second = (cell(pd.Timestamp(round(side.mean()), unit="D")) for side in known)
        text = f"mean {first}, then {second}"
    else:
        means = ", then ".join(cell(side.mean()) for side in known)
        deviations = ", then ".join(cell(side.std()) for side in known)
        text = f"mean {means}; standard deviation {deviations}"
    return f"{text}; {missing}" if abs(gaps[0] - gaps[1]) >= _MORE_MISSING else text
