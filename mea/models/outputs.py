"""Working out what a model's outputs are, and bringing them to one shape: rows by classes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from mea.errors import MeaError, some
from mea.models.base import REGRESSOR, ModelFailed, Output, several_outputs
from mea.models.classes import find_class, sorted_labels
from mea.models.decision import Floats

MOST_LABELS = 30
"""A numeric column with more distinct values than this holds a quantity, not classes."""


def by_label(raw: Any) -> pd.DataFrame | None:
    """Outputs that name their classes, with a column for each. NaN is a class that was left out.

    ONNX gives a dict a row, and transformers a list of labels and scores, sorted by score.
    """
    if isinstance(raw, pd.DataFrame):
        return raw if raw.shape[1] > 1 else None
    results = [raw] if isinstance(raw, Mapping) and "scores" in raw else raw
    if not isinstance(results, list) or not results:
        return None
    first = results[0][0] if isinstance(results[0], list) and results[0] else results[0]
    if not isinstance(first, Mapping):
        return None
    table = pd.DataFrame([_scores(result) for result in results])
    return table[sorted_labels(table.columns.tolist())]


def _scores(result: Any) -> Mapping[Any, float]:
    if isinstance(result, list):
        return {each["label"]: each["score"] for each in result}
    if "labels" in result and "scores" in result:
        return dict(zip(result["labels"], result["scores"], strict=True))
    return _scores([result]) if "label" in result and "score" in result else result


def in_order(table: pd.DataFrame, classes: list[Any]) -> np.ndarray:
    """The columns of `by_label` in the order of `classes`."""
    positions = [find_class(label, classes) for label in table.columns]
    if None in positions:
        raise _not_a_class(table.columns[positions.index(None)], classes)
    values = table.set_axis(positions, axis=1).reindex(columns=range(len(classes))).to_numpy(float)
    if len(classes) == 2:  # A pipeline gives only its best class, and the other has the rest.
        values = np.where(np.isnan(values), 1 - values[:, ::-1], values)
    return values


def as_array(raw: Any, rows: int) -> np.ndarray:
    """A model's return value with one entry a row: a number, a label or a row of numbers."""
    try:
        values = np.asarray(raw.detach().cpu() if hasattr(raw, "detach") else raw)
    except ValueError:
        raise MeaError(
            f"The model returned a {type(raw).__name__} of unequal parts. It should return one "
            "result for each input, or an array of inputs by classes."
        ) from None
    if rows == 1 and values.ndim < 2:  # It may have squeezed away the axis of a batch of one.
        values = values.reshape(1, -1)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim not in (1, 2) or len(values) != rows:
        raise MeaError(
            f"Given {rows} inputs, the model returned an array of shape {values.shape}. "
            "It should return one result for each input, or an array of inputs by classes."
        )
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        raise ModelFailed(
            "The model returned NaN or infinity, so nothing can be checked. Make sure that it "
            "handles every value in the data, missing ones included."
        )
    return values


def as_numbers(raw: Any, rows: int) -> Floats:
    """A regressor's return value, as rows by one column."""
    if (table := by_label(raw)) is not None and table.shape[1] > 1:
        raise several_outputs([*table])
    values = as_array(raw if table is None else table, rows)
    if values.ndim > 1:
        raise several_outputs(range(values.shape[1]))
    try:
        numbers = (
            np.where(pd.isna(values), np.nan, values) if values.dtype == object else values
        ).astype(float)
    except (TypeError, ValueError):
        raise MeaError(
            f"A regressor returns a number for each input, and this model returned "
            f"{some(dict.fromkeys(map(str, values)), 3)}. For a classifier, leave output out."
        ) from None
    return as_array(numbers, rows)[:, None]


def detect(
    values: np.ndarray, labels: list[Any] | None, is_network: bool, names: Sequence[Any] = ()
) -> Output:
    """What a model that does not say so returns.

    `labels` are the classes that the user gave, and `names` what the model calls its outputs.
    """
    if values.dtype.kind != "f":
        if values.ndim == 1:
            if values.dtype.kind in "iu" and not labels and len(set(values)) > MOST_LABELS:
                raise MeaError(f"The model returns many different whole numbers. {REGRESSOR}")
            return "label"
        values = values.astype(float)
    within_one = bool(((values >= 0) & (values <= 1)).all())
    if values.ndim == 2:
        if within_one and not _sums_to_one(values):
            advice = " If they are the scores of classes that compete, pass output='score'."
            raise several_outputs(names or range(values.shape[1]), advice)
        return "probability" if within_one else "logit" if is_network else "score"
    if within_one:
        return "probability"
    if labels and set(values) <= set(labels):
        return "label"
    if labels and len(labels) == 2 and (is_network or values.min() < 0 < values.max()):
        return "logit" if is_network else "score"
    raise MeaError(
        f"The model returns one unbounded number a row. {REGRESSOR} If the number decides between "
        "two classes, pass output='logit' or output='score'."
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
            "For one label of a multi-label model, pass output_name; for scores, output='score'."
        )
    return table if output == "score" else table.clip(0, 1)


def _sums_to_one(table: np.ndarray) -> bool:
    return bool((np.abs(table.sum(1) - 1) < 0.011).all())  # allows rounding to two decimals


def _one_hot(values: np.ndarray, classes: list[Any]) -> Floats:
    if values.ndim > 1:
        raise several_outputs(range(values.shape[1]))
    table = np.column_stack([values.astype(object) == label for label in classes])
    if not (known := table.any(1)).all():
        raise _not_a_class(values[~known][0], classes)
    return table.astype(np.float64)


def _not_a_class(label: Any, classes: list[Any]) -> MeaError:
    return MeaError(
        f"The model returned {str(label)!r}, which is not one of its classes ({some(classes)}). "
        "List them all in class_names."
    )
