"""How each family of model is called, and what it can tell us about itself."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from mea.errors import MeaError

if TYPE_CHECKING:
    from mea.models.network import Network

Output = Literal["probability", "logit", "score", "label"]

REGRESSOR = (
    "This model predicts a quantity: it is a regressor. MEA explains a choice between classes, "
    "so wrap the model in a function that returns one, such as `predict(rows) > cut_off`."
)
MULTI_LABEL = (
    "This model is multi-label: it gives several labels at once. MEA explains one choice between "
    "classes, so wrap the model in a function that returns the probability of one label."
)


@dataclass
class Adapter:
    """A model as a function of a batch. Fields left at None are found by running it."""

    name: str
    call: Callable[[Any], Any]
    output: Output | None = None
    classes: list[Any] | None = None
    names: list[str] | None = None
    """What the model itself calls its classes."""
    threshold: float | None = None
    positive: int = 1
    """The class that `threshold` is on."""
    decide: Callable[[Any], Any] | None = None
    """The model's own labels, which our decision rule must reproduce."""
    plainer: "Adapter | None" = None
    """The same model through a poorer output, for when this one cannot reproduce them."""
    network: "Network | None" = field(default=None, repr=False)


def is_a(model: object, package: str, name: str) -> bool:
    """`isinstance` without the import: a model's own package is loaded already."""
    return package in sys.modules and isinstance(model, getattr(sys.modules[package], name))


def adapt(model: Any) -> Adapter:
    if is_a(model, "torch.nn", "Module"):
        from mea.models.hub import class_names
        from mea.models.network import Network

        network, names = Network(model), class_names(model)
        output: Output | None = "logit" if names else None
        return Adapter(type(model).__name__, network.predict, output, names=names, network=network)
    if is_a(model, "xgboost", "Booster"):
        return _xgboost(model)
    if is_a(model, "lightgbm", "Booster"):
        return _lightgbm(model)
    if isinstance(model, type):
        raise MeaError(f"{model.__name__} is a class. Pass a fitted instance of it.")
    if hasattr(model, "predict") or hasattr(model, "predict_proba"):
        return _estimator(model)
    if callable(model):
        return Adapter(getattr(model, "__name__", type(model).__name__), model)
    raise MeaError(
        f"A {type(model).__name__} cannot make predictions. Pass a fitted estimator or Pipeline, "
        "an XGBoost or LightGBM model, a torch module, or a function of a batch of rows."
    )


def final_step(estimator: Any) -> Any:
    """The estimator that decides, inside any pipelines and parameter searches."""
    if is_a(estimator, "sklearn.pipeline", "Pipeline"):
        return final_step(estimator.steps[-1][1])
    if hasattr(estimator, "best_estimator_"):
        return final_step(estimator.best_estimator_)
    return estimator


def _estimator(model: Any) -> Adapter:
    last = final_step(model)
    name = type(last).__name__ + ("" if last is model else f" in a {type(model).__name__}")
    classes = _classes(model, name)
    methods: dict[str, Output | None] = {
        "predict_proba": "probability",
        "decision_function": "score",
        "predict": "label" if classes else None,
    }
    threshold, positive = None, 1
    if hasattr(last, "response_method") and classes:  # scikit-learn's two threshold wrappers
        threshold, positive = _wrapped_threshold(last, classes)
        if last.response_method == "decision_function":
            del methods["predict_proba"]
    adapter = None
    for method, output in reversed(methods.items()):
        if hasattr(model, method):
            adapter = Adapter(name, getattr(model, method), output, classes, plainer=adapter)
            adapter.decide = getattr(model, "predict", None) if method != "predict" else None
    assert adapter is not None
    adapter.threshold, adapter.positive = threshold, positive
    return adapter


def _classes(model: Any, name: str) -> list[Any] | None:
    if is_a(model, "sklearn.base", "BaseEstimator"):
        from sklearn.base import is_regressor

        if is_regressor(model):
            raise MeaError(REGRESSOR)
        if not hasattr(model, "classes_") and not hasattr(model, "n_features_in_"):
            _require_fitted(model, name)
    classes = getattr(model, "classes_", None)
    if classes is None:
        return None
    if np.ndim(classes[0]):
        raise MeaError(MULTI_LABEL)
    return np.asarray(classes).tolist()


def _require_fitted(model: Any, name: str) -> None:
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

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


def _xgboost(booster: Any) -> Adapter:
    import xgboost

    objective = json.loads(booster.save_config())["learner"]["objective"]["name"]
    if not objective.startswith(("binary:", "multi:", "reg:logistic")):
        raise MeaError(REGRESSOR)
    hinge = objective == "binary:hinge"

    def call(rows: Any) -> Any:
        # Margins, because multi:softmax returns no probabilities and float32 ones saturate.
        matrix = xgboost.DMatrix(rows, enable_categorical=True)
        margins = booster.predict(matrix, output_margin=True)
        if margins.ndim > 1 and not objective.startswith("multi:"):
            raise MeaError(MULTI_LABEL)
        return margins

    return Adapter("XGBoost Booster", call, "score" if hinge else "logit")


def _lightgbm(booster: Any) -> Adapter:
    objective = booster.dump_model(num_iteration=1).get("objective", "custom").split()[0]
    outputs: dict[str, Output | None] = {
        "binary": "probability",
        "cross_entropy": "probability",
        "multiclass": "probability",
        "multiclassova": "score",
        "custom": None,
    }
    if objective not in outputs:
        raise MeaError(REGRESSOR)
    return Adapter("LightGBM Booster", booster.predict, outputs[objective])
