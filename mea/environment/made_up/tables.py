"""Tables of correlated numbers and categories, whose labels follow a random rule."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from mea.environment.suite.tables import fitted

_ROWS = 1200
_ESTIMATORS = {
    "forest": lambda: RandomForestClassifier(20, min_samples_leaf=3, random_state=0),
    "boosted": lambda: GradientBoostingClassifier(n_estimators=40, random_state=0),
    "linear": LogisticRegression,
}
_MODELS = (*_ESTIMATORS, "deep", "tabnet")


def pair(seed: int) -> dict[str, Any]:
    model = _MODELS[seed % len(_MODELS)]
    classes = 3 if model in _ESTIMATORS and seed % 4 == 0 else 2
    frame = _table(np.random.default_rng(seed), classes)
    if model not in _ESTIMATORS:
        arguments = fitted(f"made-up-{model}", frame, "label", model)
        return {name: arguments[name] for name in ("model", "data", "groups")}
    asked, train = frame[: _ROWS // 2], frame[_ROWS // 2 :]
    inputs = train.drop(columns="label")
    words = list(inputs.select_dtypes(exclude="number"))
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    prepare = make_column_transformer((encoder, words), remainder=StandardScaler())
    estimator = make_pipeline(prepare, _ESTIMATORS[model]())
    return {"model": estimator.fit(inputs, train.label), "data": asked}


def _table(random: np.random.Generator, classes: int) -> pd.DataFrame:
    width = int(random.integers(7, 28))
    shared = random.normal(size=(_ROWS, 3)) @ random.normal(size=(3, width)) * random.random()
    hidden = random.normal(size=(_ROWS, width)) + shared
    hidden /= hidden.std(0)
    # A few columns matter much, and some only in pairs.
    terms = np.hstack([hidden, hidden[:, :3] * hidden[:, 3:6], np.abs(hidden[:, -2:])])
    weights = random.laplace(size=(terms.shape[1], classes))
    scores = terms @ weights + random.gumbel(size=(_ROWS, classes)) * 2
    columns: dict[str, Any] = {}
    for at, values in enumerate(hidden.T):
        shapes = [values, np.exp(values), values.clip(0.8) - 0.8, (10 * values + 40).round()]
        categories = np.array([*"pqrs"])[np.digitize(values, np.sort(random.normal(size=3)))]
        is_category = at % 4 == 1
        columns[f"x{at}"] = categories if is_category else shapes[random.integers(4)].round(3)
    return pd.DataFrame(columns).assign(label=[f"class {at}" for at in scores.argmax(1)])
