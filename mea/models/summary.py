"""What can be told of a model by looking at it. Only names of classes and counts are taken."""

from collections.abc import Iterator
from typing import Any

from mea.models.base import Adapter, is_a
from mea.models.schema import steps_of
from mea.words import count

# By a part of the name of the model's class; the first that fits counts.
_KINDS = {
    "a forest of decision trees": ("Forest", "ExtraTrees", "XGBRF"),
    "a gradient boosting model": ("GradientBoosting", "XGB", "LGBM", "LightGBM", "CatBoost"),
    "a decision tree": ("DecisionTree", "ExtraTree"),
    "a logistic regression": ("Logistic", "Logit"),
    "a linear model": (
        *("Linear", "Ridge", "SGD", "Perceptron", "Probit", "GLM", "OLS", "WLS", "Lasso"),
        *("ElasticNet", "Huber", "Poisson", "Gamma", "Tweedie", "QuantileRegressor"),
    ),
    "a support vector machine": ("SVC", "SVR"),
    "a nearest-neighbours model": ("Neighbors",),
    "a naive Bayes model": ("NB",),
    "a neural network": ("MLP",),
    "an ensemble of models": ("Voting", "Stacking", "Bagging", "AdaBoost"),
}
_LIBRARIES = ("sklearn", "xgboost", "lightgbm", "catboost", "statsmodels")


def kind_of(adapter: Adapter) -> str:
    """A noun phrase, with the name of its class."""
    last = _steps(adapter)[-1]
    if adapter.network:
        kind = "convolutional network" if adapter.network.has("Conv2d") else "neural network"
        return f"a {'transformer' if adapter.network.has('Attention') else kind} ({adapter.name})"
    name = adapter.name if last is adapter.model else type(last).__name__
    is_bare = last is adapter.model or is_a(adapter.model, "sklearn.pipeline", "Pipeline")
    wrapper = "" if is_bare else f", inside a {type(adapter.model).__name__}"
    if type(last).__module__.partition(".")[0] in _LIBRARIES:
        for kind, parts in _KINDS.items():
            if any(part in name for part in parts):
                return f"{kind} ({name}{wrapper})"
    if callable(last) and not hasattr(last, "predict"):
        return "a Python function, whose inner workings I cannot see"
    return f"of the type {name}{wrapper}"


def preprocessing(adapter: Adapter) -> list[str]:
    """The names of the steps that come before the last of a pipeline."""
    return list(dict.fromkeys(name for step in _steps(adapter)[:-1] for name in _names(step)))


def size_of(adapter: Adapter) -> str | None:
    last = _steps(adapter)[-1]
    if adapter.network:
        return count(sum(each.numel() for each in adapter.network.parameters()), "parameter")
    if is_a(last, "xgboost", "XGBModel"):
        last = last.get_booster()
    if is_a(last, "xgboost", "Booster"):
        return count(last.num_boosted_rounds(), "boosting round")
    if hasattr(booster := getattr(last, "booster_", last), "num_trees"):
        return count(booster.num_trees(), "tree")
    if is_a(last, "catboost", "CatBoost"):
        return count(last.tree_count_, "tree")
    if type(last).__name__.startswith("HistGradientBoosting"):
        return count(last.n_iter_, "boosting round")
    if type(last).__name__.startswith("GradientBoosting"):
        return count(last.n_estimators_, "boosting round")
    if hasattr(last, "estimators_"):
        are_trees = all(hasattr(each, "tree_") for each in last.estimators_)
        return count(len(last.estimators_), "tree" if are_trees else "model")
    if hasattr(last, "tree_"):
        return f"{last.get_n_leaves():,} leaves, and a depth of {last.get_depth()}"
    if hasattr(last, "coefs_"):
        return count(sum(each.size for each in (*last.coefs_, *last.intercepts_)), "parameter")
    return count(last.coef_.size, "coefficient") if hasattr(last, "coef_") else None


def _steps(adapter: Adapter) -> list[Any]:
    return list(steps_of(getattr(adapter.model, "best_estimator_", adapter.model)))


def _names(step: Any) -> Iterator[str]:
    if is_a(step, "sklearn.compose", "ColumnTransformer"):
        for _, branch, columns in step.transformers_:
            if len(columns) if hasattr(columns, "__len__") else True:
                yield from (name for each in steps_of(branch) for name in _names(each))
    elif step not in (None, "passthrough", "drop") and getattr(step, "func", True):
        yield type(step).__name__
