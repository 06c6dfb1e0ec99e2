"""Working out what a model's outputs are, and bringing them to one shape: rows by classes."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax

from mea.errors import MeaError, some
from mea.models.adapters import MULTI_LABEL, REGRESSOR, Output
from mea.models.decision import Floats

MOST_LABELS = 30
"""A numeric column with more distinct values than this holds a quantity, not classes."""


def as_array(raw: Any, rows: int) -> np.ndarray:
    """A model's return value with one entry a row: a number, a label or a row of numbers."""
    values = np.asarray(raw.detach().cpu() if hasattr(raw, "detach") else raw)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim not in (1, 2) or len(values) != rows:
        raise MeaError(
            f"Given {rows} inputs, the model returned an array of shape {values.shape}. "
            "It should return one result for each input, or an array of inputs by classes."
        )
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise MeaError(
            "The model returned NaN or infinity, so nothing can be checked. Make sure that it "
            "handles every value in the data, missing ones included."
        )
    return values


def detect(values: np.ndarray, labels: list[Any] | None, is_network: bool) -> Output:
    """What a model that does not say so returns. `labels` are the classes that the user gave."""
    if values.dtype.kind != "f":
        if values.ndim == 1:
            if values.dtype.kind in "iu" and not labels and len(set(values)) > MOST_LABELS:
                raise MeaError(REGRESSOR)
            return "label"
        values = values.astype(float)
    within_one = bool(((values >= 0) & (values <= 1)).all())
    if values.ndim == 2:
        if within_one and not _sums_to_one(values):
            raise MeaError(MULTI_LABEL + " If these are class scores, pass output='score'.")
        return "probability" if within_one else "logit" if is_network else "score"
    if within_one:
        return "probability"
    if labels and set(values) <= set(labels):
        return "label"
    if labels and len(labels) == 2 and (is_network or values.min() < 0 < values.max()):
        return "logit" if is_network else "score"
    raise MeaError(
        "The model returns one unbounded number a row, as a regressor does, and MEA explains "
        "classifiers only. If the number does decide between two classes, pass output='logit' "
        "or output='score'."
    )


def normalise(values: np.ndarray, output: Output, classes: list[Any]) -> Floats:
    """Rows by classes. A single column of numbers belongs to the second class."""
    if output == "label":
        return _one_hot(values, classes)
    table = values.astype(np.float64)
    if table.ndim == 1 and output == "probability":
        table = np.column_stack([1 - table, table])
    elif table.ndim == 1:
        table = np.column_stack([-table, table])
        table = expit(table) if output == "logit" else table
    elif output == "logit":
        table = softmax(table, axis=1)
    if table.shape[1] != len(classes):
        raise MeaError(
            f"The model returns {table.shape[1]} outputs a row, but there are {len(classes)} "
            f"classes: {some(classes)}. It should return one output for each."
        )
    if output == "probability" and not (_sums_to_one(table) and table.min() > -1e-6):
        raise MeaError(
            "The model's probabilities do not add up to 1, or are not between 0 and 1. "
            "A multi-label model cannot be explained; for scores, pass output='score'."
        )
    return table if output == "score" else table.clip(0, 1)


def _sums_to_one(table: np.ndarray) -> bool:
    return bool((np.abs(table.sum(1) - 1) < 0.011).all())  # allows rounding to two decimals


def _one_hot(values: np.ndarray, classes: list[Any]) -> Floats:
    if values.ndim > 1:
        raise MeaError(MULTI_LABEL)
    table = np.column_stack([values.astype(object) == label for label in classes])
    if not (known := table.any(1)).all():
        raise MeaError(
            f"The model returned {str(values[~known][0])!r}, which is not one of its classes "
            f"({some(classes)}). List them all in class_names."
        )
    return table.astype(np.float64)
