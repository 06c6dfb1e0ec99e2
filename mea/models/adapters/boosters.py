"""The native models of XGBoost, LightGBM and CatBoost."""

import json
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from mea.errors import MeaError
from mea.models.base import Adapter, Output, is_a, numbered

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


def xgboost_targets(booster: Any) -> int:
    return int(_learner(booster)["learner_model_param"].get("num_target", 1))


def is_multi_label(catboost: Any) -> bool:
    return _loss(catboost) in ("MultiLogloss", "MultiCrossEntropy")


def _learner(booster: Any) -> dict[str, Any]:
    return json.loads(booster.save_config())["learner"]


def _loss(catboost: Any) -> str:
    return str(catboost.get_all_params().get("loss_function")).split(":")[0]


def _xgboost(booster: Any) -> Adapter:
    import xgboost

    def predict(rows: Any, margins: bool = False) -> Any:
        matrix = xgboost.DMatrix(rows, enable_categorical=True)
        return booster.predict(matrix, output_margin=margins)

    objective = _learner(booster)["objective"]["name"]
    adapter = Adapter("XGBoost Booster", predict, "value", value=predict)
    adapter.outputs = numbered(xgboost_targets(booster))
    adapter.is_one_choice = objective.startswith("multi:")
    if objective.startswith(("binary:", "multi:", "reg:logistic")):
        # Margins, because multi:softmax returns no probabilities and float32 ones saturate.
        adapter.call = partial(predict, margins=True)
        adapter.output = "score" if objective == "binary:hinge" else "logit"
    return adapter


def _lightgbm(booster: Any) -> Adapter:
    objective = booster.dump_model(num_iteration=1).get("objective", "custom").split()[0]
    output = _LIGHTGBM.get(objective, "value")
    is_one_choice = objective.startswith("multiclass")
    return Adapter("LightGBM Booster", booster.predict, output, is_one_choice=is_one_choice)


def _catboost(model: Any) -> Adapter:
    name = type(model).__name__
    if not model.is_fitted():
        raise MeaError(f"The {name} has not been fitted. Call its fit() first.")
    loss, classes = _loss(model), np.asarray(model.classes_).tolist() or None
    whole_codes = partial(_with_whole_codes, model.get_cat_feature_indices())
    if not classes and loss != "CrossEntropy" and not is_multi_label(model):
        return Adapter(name, model.predict, "value").converting(whole_codes)
    outputs = None
    if classes and is_multi_label(model):
        classes, outputs = [[0, 1]] * len(classes), [*map(str, classes)]
    adapter = Adapter(
        name,
        partial(model.predict, prediction_type="Probability"),
        # One-against-all probabilities do not add up to 1.
        "score" if loss == "MultiClassOneVsAll" else "probability",
        classes,
        outputs=outputs,
        is_one_choice=not is_multi_label(model),
        decide=partial(model.predict, prediction_type="Class"),
    )
    adapter.fallback = Adapter(
        name, partial(model.predict, prediction_type="Class"), "label", classes, outputs=outputs
    )
    if cut_off := model.get_metadata().get("binclass_probability_threshold", None):
        adapter.threshold = float(cut_off)
    return adapter.converting(whole_codes)


def _with_whole_codes(categories: list[int], rows: Any) -> Any:
    """CatBoost refuses 3.0 as a category, and one empty cell makes floats of a whole column."""
    if isinstance(rows, pd.DataFrame):
        for name in rows.columns[categories]:
            if is_float_dtype(rows[name]) and (rows[name] % 1 == 0).all():
                rows[name] = rows[name].astype(int)
    return rows
