"""The columns that a question can name: those of the data, and those that are computed."""

import numpy as np
import pandas as pd
from pandas.api import types

from mea.errors import MeaError, some, unknown
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.tabular.background import is_quantity
from mea.inputs.text.dataset import Texts
from mea.inputs.text.spans import count_words
from mea.models.decision import Floats
from mea.models.schema import find_column
from mea.request import (
    CONFIDENCE,
    CORRECT,
    DECISION,
    ERROR,
    HIGH,
    LENGTH,
    LOW,
    OUTCOME,
    RESIDUAL,
    SCORE,
)

MOVE = 0.25
"""In standard deviations of a regressor's predictions: what stands for a changed decision."""
SIDES = (HIGH, LOW)

_FROM_MODEL = (SCORE, CONFIDENCE, DECISION, CORRECT, RESIDUAL, ERROR)
_LABELS = {
    CONFIDENCE: "the model's confidence in its decision",
    DECISION: "the prediction",
    OUTCOME: "the true label",
    CORRECT: "whether the decision is right",
    LENGTH: "the number of words",
    RESIDUAL: "the residual",
    ERROR: "the size of the error",
}


def column_names(dataset: Dataset) -> list[str]:
    """As a person would list them: a set of dummies once, and no column of ids."""
    merged = {column: group.name for group in dataset.dummies for column in group.columns}
    ids = {dataset.id_column, *dataset.index_columns}
    names = (merged.get(name, str(name)) for name in dataset.frame if name not in ids)
    return list(dict.fromkeys(names))


def computed(dataset: Dataset, name: str) -> str | None:
    """Which computed column `name` is, if it is one."""
    is_prediction = name == DECISION and dataset.is_regression
    kind = SCORE if is_prediction or name.startswith(f"{SCORE}:") else name
    return kind if kind in (SCORE, *_LABELS) and name not in dataset.frame else None


def is_from_model(dataset: Dataset, name: str) -> bool:
    return computed(dataset, name) in _FROM_MODEL


def holds_classes(dataset: Dataset, name: str) -> bool:
    return computed(dataset, name) in (DECISION, OUTCOME) and not dataset.is_regression


def holds_values(dataset: Dataset, name: str) -> bool:
    """Whether it is a regressor's prediction or the true value."""
    is_such = computed(dataset, name) in (SCORE, OUTCOME) or name == dataset.target
    return dataset.is_regression and is_such


def holds_errors(dataset: Dataset, name: str) -> bool:
    return computed(dataset, name) in (RESIDUAL, ERROR)


def label_of(dataset: Dataset, name: str) -> str:
    """What an answer calls a column."""
    kind, classifier = computed(dataset, name), dataset.classifier
    if dataset.is_regression and kind in (SCORE, OUTCOME):
        return f"the {'predicted' if kind == SCORE else 'true'} {dataset.quantity.label}"
    if kind == SCORE:
        measure = "score for" if classifier.rule.unit == "score" else "probability of"
        return f"the {measure} {classifier.names[_scored(dataset, name)]}"
    return _LABELS[kind] if kind else name


def column_of(dataset: Dataset, name: str, frame: pd.DataFrame | None = None) -> pd.Series:
    """A column as a person reads it: outcomes by name, and a set of dummies as one.

    `frame` is some of the dataset's rows, perhaps changed.
    """
    frame, kind = dataset.frame if frame is None else frame, computed(dataset, name)
    if kind == LENGTH:
        return _lengths(dataset, frame)
    if kind == OUTCOME:
        return _outcomes(dataset, frame).rename(label_of(dataset, name))
    for group in dataset.groups:
        if group.name == name and len(group.columns) > 1:
            if not group.one_hot:
                raise MeaError(f"{name} is several columns. Name one of {some(group.columns)}.")
            dummies = frame[[find_column(each, frame.columns) for each in group.columns]]
            levels = np.array([*map(group.level, group.columns), "none of those listed"])
            on = np.column_stack([dummies.to_numpy(bool), np.ones(len(frame), bool)]).argmax(1)
            return pd.Series(levels[on], frame.index, name=name)
    column = frame[find_column(name, frame.columns)]
    if column.name == dataset.target and dataset.has_truth:
        return _outcomes(dataset, frame).rename(column.name)
    return dataset.as_shown(column)


def from_model(dataset: Dataset, name: str, outputs: Floats, positions: Positions) -> pd.Series:
    """A column that is computed from the model's `outputs` for these rows."""
    kind, classifier = computed(dataset, name), dataset.classifier
    if dataset.is_regression:
        predicted = pd.Series(outputs[:, 0], positions, name=label_of(dataset, name))
        return _from_regressor(dataset, kind, predicted)
    if kind in (RESIDUAL, ERROR):
        raise MeaError(
            "This model decides among classes, so it has no residuals. Ask about its mistakes."
        )
    decisions = classifier.rule.decide(outputs)
    if kind == DECISION:
        values = np.array(classifier.names, dtype=object)[decisions]
    elif kind == CORRECT:
        truth = dataset.truth[positions]
        values = pd.array(np.where(truth < 0, None, truth == decisions), dtype="boolean")
    elif classifier.rule.unit == "label":
        raise MeaError("This model gives only its decisions, and no probabilities or scores.")
    elif kind == CONFIDENCE:
        values = outputs[np.arange(len(outputs)), decisions]
    else:
        values = outputs[:, _scored(dataset, name)]
    return pd.Series(values, positions, name=label_of(dataset, name))


def _from_regressor(dataset: Dataset, kind: str | None, predicted: pd.Series) -> pd.Series:
    if kind == CONFIDENCE:
        raise MeaError("This model predicts a number, and does not say how sure it is of it.")
    if kind == CORRECT:
        raise MeaError(
            "This model predicts a number, which is seldom exactly right or plainly wrong. Ask "
            "for its largest errors, or for the rows where its error is over some amount."
        )
    if kind == SCORE:
        return predicted
    residuals = dataset.true_values[predicted.index] - predicted
    return residuals if kind == RESIDUAL else residuals.abs()


def differs(dataset: Dataset, before: Floats, after: Floats) -> np.ndarray:
    """Where two sets of outputs make different decisions, or predictions that are `MOVE` apart."""
    if dataset.is_regression:
        return np.abs(after - before)[..., 0] > MOVE * dataset.quantity.spread
    return dataset.classifier.rule.decide(after) != dataset.classifier.rule.decide(before)


def coarse(dataset: Dataset, outputs: Floats) -> Positions:
    """The decisions or, for a regressor, on which of `SIDES` of the typical one each value lies."""
    if dataset.is_regression:
        return (outputs[..., 0] < dataset.quantity.typical).astype(np.intp)
    return dataset.classifier.rule.decide(outputs)


def has_order(dataset: Dataset, name: str) -> bool:
    """Whether a mean of the column means anything. Codes and yes-or-no columns have none."""
    if kind := computed(dataset, name):
        return kind in (SCORE, CONFIDENCE, LENGTH, RESIDUAL, ERROR) or holds_values(dataset, name)
    values = column_of(dataset, name)
    is_coded = dataset.is_coded(name)
    is_amount = is_quantity(values) and not is_coded and not values.dropna().isin((0, 1)).all()
    return is_amount or is_date(values)


def is_date(column: pd.Series) -> bool:
    return types.is_datetime64_any_dtype(column)


def class_position(dataset: Dataset, name: object, as_outcome: bool = False) -> int:
    """Of a class that is given by its label, or by its name as a decision or as an outcome."""
    lookups = [dataset.classifier.position_of, dataset.outcome_position]
    if as_outcome:
        lookups.reverse()
    for look_up in lookups:
        if (position := look_up(name)) is not None:
            return position
    raise unknown("class", name, [*dataset.classifier.names, *dataset.outcome_names])


def _scored(dataset: Dataset, name: str) -> int:
    names = dataset.classifier.names
    if name != SCORE:
        return class_position(dataset, name.removeprefix(f"{SCORE}:"))
    if len(names) > 2:
        raise MeaError(f"The score of which class? There are {some(names)}.")
    return dataset.classifier.rule.positive


def _outcomes(dataset: Dataset, frame: pd.DataFrame) -> pd.Series:
    if dataset.is_regression:
        return pd.Series(dataset.true_values[frame.index], frame.index)
    names = np.array([*dataset.outcome_names, None], dtype=object)
    return pd.Series(names[dataset.truth[frame.index]], frame.index)


def _lengths(dataset: Dataset, frame: pd.DataFrame) -> pd.Series:
    if not isinstance(dataset, Texts):
        raise MeaError("This model reads no texts, so there are no words to count.")
    lengths = [sum(map(count_words, texts)) for texts in dataset.inputs(frame.index)]
    return pd.Series(lengths, frame.index, dtype=int, name=_LABELS[LENGTH])
