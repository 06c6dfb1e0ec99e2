"""Fitted statsmodels results, from formulas or from arrays."""

import re
from typing import Any

import numpy as np

from mea.errors import MeaError
from mea.models.base import Adapter, is_a
from mea.models.schema import constant_position, is_statsmodels


def adapt(results: Any) -> Adapter | None:
    if is_a(results, "statsmodels.base.model", "Model"):
        raise MeaError(f"Pass the result of this {type(results).__name__}'s fit(), not the model.")
    if not is_statsmodels(results):
        return None
    model, constant = results.model, constant_position(results.model)

    def call(rows: Any) -> np.ndarray:
        if hasattr(model, "formula"):  # It aligns its results by the index, so that must be unique.
            return np.asarray(results.predict(rows.reset_index(drop=True)))
        values = np.asarray(rows, dtype=float)
        if constant is not None:
            values = np.insert(values, constant, 1.0, axis=1)
        return np.asarray(results.predict(values))

    name, classes = f"statsmodels {type(model).__name__}", _classes(model)
    return Adapter(
        name, call, "probability" if classes else "value", classes, is_one_choice=bool(classes)
    )


def _classes(model: Any) -> list[Any] | None:
    if is_a(model, "statsmodels.discrete.discrete_model", "MultinomialModel"):
        return [_level(name) for name in model._ynames_map.values()]
    if is_a(model, "statsmodels.miscmodels.ordinal_model", "OrderedModel"):
        return np.asarray(model.labels).tolist()
    is_binomial = is_a(getattr(model, "family", None), "statsmodels.genmod.families", "Binomial")
    if not is_binomial and not is_a(model, "statsmodels.discrete.discrete_model", "BinaryModel"):
        return None
    names = model.endog_names
    if isinstance(names, list) and all(name.endswith("]") for name in names):
        # A formula makes a column of each level, and predicts the probability of the first.
        return [_level(name) for name in reversed(names)]
    return [0, 1]


def _level(name: Any) -> Any:
    """From a name such as "grade[gold]", or from a number that was turned into text."""
    level = re.sub(r".*\[(.*)\]", r"\1", str(name))
    return int(float(level)) if re.fullmatch(r"-?\d+(\.0)?", level) else level
