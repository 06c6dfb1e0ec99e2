"""The native models of XGBoost, LightGBM and CatBoost."""

import json
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from mea.errors import MeaError
from mea.models.base import MULTI_LABEL, REGRESSOR, Adapter, Output, is_a

_LIGHTGBM: dict[str, Output | None] = {
    "binary": "probability",
    "cross_entropy": "probability",
    "multiclass": "probability",
    "multiclassova": "score",
    "custom": None,
}


def adapt(model: Any) -> Adapter | None:
    if is_a(model, "xgboost", "Booster"):
        return _xgboost(model)
    if is_a(model, "lightgbm", "Booster"):
        return _lightgbm(model)
    if is_a(model, "catboost", "CatBoost"):
        return _catboost(model)
    return None


def _xgboost(booster: Any) -> Adapter:
    import xgboost

    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    if not objective.startswith(("binary:", "multi:", "reg:logistic")):
        raise MeaError(REGRESSOR)

    def call(rows: Any) -> Any:
        # Margins, because multi:softmax returns no probabilities and float32 ones saturate.
        matrix = xgboost.DMatrix(rows, enable_categorical=True)
        margins = booster.predict(matrix, output_margin=True)
        if margins.ndim > 1 and not objective.startswith("multi:"):
            raise MeaError(MULTI_LABEL)
        return margins

    return Adapter("XGBoost Booster", call, "score" if objective == "binary:hinge" else "logit")


def _lightgbm(booster: Any) -> Adapter:
    objective = booster.dump_model(num_iteration=1).get("objective", "custom").split()[0]
    if objective not in _LIGHTGBM:
        raise MeaError(REGRESSOR)
    return Adapter("LightGBM Booster", booster.predict, _LIGHTGBM[objective])


def _catboost(model: Any) -> Adapter:
    name = type(model).__name__
    if not model.is_fitted():
        raise MeaError(f"The {name} has not been fitted. Call its fit() first.")
    loss = str(model.get_all_params().get("loss_function")).split(":")[0]
    if loss in ("MultiLogloss", "MultiCrossEntropy"):
        raise MeaError(MULTI_LABEL)
    classes = np.asarray(model.classes_).tolist() or None
    if not classes and loss != "CrossEntropy":
        raise MeaError(REGRESSOR)
    adapter = Adapter(
        name,
        partial(model.predict, prediction_type="Probability"),
        # One-against-all probabilities do not add up to 1.
        "score" if loss == "MultiClassOneVsAll" else "probability",
        classes,
        decide=partial(model.predict, prediction_type="Class"),
    )
    adapter.fallback = Adapter(
        name, partial(model.predict, prediction_type="Class"), "label", classes
    )
    if cut_off := model.get_metadata().get("binclass_probability_threshold", None):
        adapter.threshold = float(cut_off)
    return adapter.converting(partial(_with_whole_codes, model.get_cat_feature_indices()))


def _with_whole_codes(categories: list[int], rows: Any) -> Any:
    """CatBoost refuses 3.0 as a category, and one empty cell makes floats of a whole column."""
    if isinstance(rows, pd.DataFrame):
        for name in rows.columns[categories]:
            if is_float_dtype(rows[name]) and (rows[name] % 1 == 0).all():
                rows[name] = rows[name].astype(int)
    return rows
