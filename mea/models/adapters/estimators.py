"""scikit-learn's estimators, and whatever else follows their interface."""

from dataclasses import replace
from typing import Any

import numpy as np

from mea.errors import MeaError
from mea.models.adapters.boosters import is_multi_label, xgboost_targets
from mea.models.base import Adapter, Output, is_a, numbered


def adapt(model: Any) -> Adapter | None:
    last = final_step(model)
    name = type(last).__name__ + ("" if last is model else f" in a {type(model).__name__}")
    is_sklearn = is_a(last, "sklearn.base", "BaseEstimator")
    if is_sklearn and is_a(last, "sklearn.base", "OutlierMixin"):
        return _anomaly_detector(model, name)
    if not hasattr(model, "predict") and not hasattr(model, "predict_proba"):
        return None
    if is_a(model, "sklearn.base", "BaseEstimator"):
        from sklearn.base import is_regressor

        _require_fitted(model, name)
        if is_regressor(model):
            return Adapter(name, model.predict, "value")
    if getattr(model, "_estimator_type", None) == "regressor":
        return Adapter(name, model.predict, "value")
    return _classifier(model, name)


def final_step(estimator: Any) -> Any:
    """The estimator that decides, inside any pipelines and parameter searches."""
    if is_a(estimator, "sklearn.pipeline", "Pipeline"):
        return final_step(estimator.steps[-1][1])
    if hasattr(estimator, "best_estimator_"):
        return final_step(estimator.best_estimator_)
    return estimator


def _classifier(model: Any, name: str) -> Adapter:
    """Through its richest output, with the poorer ones to fall back on."""
    last, (classes, outputs) = final_step(model), _classes(model)
    methods: dict[str, Output | None] = {
        "predict": "label" if classes else None,
        "decision_function": "score",
        "predict_proba": "probability",
    }
    threshold, positive = None, 1
    if hasattr(last, "response_method") and classes:  # scikit-learn's two threshold wrappers
        threshold, positive = _wrapped_threshold(last, classes)
        if last.response_method == "decision_function":
            del methods["predict_proba"]
    adapter = None
    for method, output in methods.items():
        if hasattr(model, method):
            adapter = Adapter(name, getattr(model, method), output, classes, fallback=adapter)
            adapter.outputs = outputs
            adapter.decide = getattr(model, "predict", None) if method != "predict" else None
    assert adapter is not None
    adapter.threshold, adapter.positive = threshold, positive
    adapter.is_one_choice = bool(classes) and not outputs
    return adapter


def _anomaly_detector(model: Any, name: str) -> Adapter:
    """They all predict -1 for an anomaly, where their score is below 0, and 1 otherwise."""
    if not hasattr(model, "predict"):
        raise MeaError(f"The {name} cannot score new rows. Fit it with novelty=True.")
    _require_fitted(model, name)
    classes, names = [-1, 1], ["anomaly", "normal"]
    labels = Adapter(name, model.predict, "label", classes, names, has_order=False)
    if not hasattr(model, "decision_function"):
        return labels
    scores = replace(labels, call=model.decision_function, output="score", threshold=0)
    return replace(scores, decide=model.predict, fallback=labels)


def _classes(model: Any) -> tuple[list[Any] | None, list[str] | None]:
    """As `Adapter.classes` and `Adapter.outputs`."""
    classes, last = getattr(model, "classes_", None), final_step(model)
    if classes is None:
        return None, None
    if np.ndim(classes[0]):
        return [np.asarray(each).tolist() for each in classes], [*map(str, range(len(classes)))]
    binarizer = getattr(last, "label_binarizer_", getattr(last, "_label_binarizer", None))
    count = len(classes) if "multilabel" in getattr(binarizer, "y_type_", "") else 1
    if is_a(last, "xgboost", "XGBModel"):
        count = xgboost_targets(last.get_booster())
    if is_a(last, "catboost", "CatBoost") and is_multi_label(last):
        count = len(classes)
    if count > 1:
        return [[0, 1]] * count, numbered(count)
    return np.asarray(classes).tolist(), None


def _require_fitted(model: Any, name: str) -> None:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    if hasattr(model, "classes_") or hasattr(model, "n_features_in_"):
        return
    try:
        check_is_fitted(model)
    except NotFittedError:
        raise MeaError(f"The {name} has not been fitted. Call its fit() first.") from None


def _wrapped_threshold(wrapper: Any, classes: list[Any]) -> tuple[float | None, int]:
    if hasattr(wrapper, "best_threshold_"):
        threshold, label = wrapper.best_threshold_, wrapper._curve_scorer._get_pos_label()
    else:
        threshold, label = wrapper.threshold, wrapper.pos_label
    positive = classes.index(label) if label in classes else 1
    return (None if threshold == "auto" else float(threshold)), positive
