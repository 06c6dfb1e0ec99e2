"""Regressors, and models with several outputs, each with the call that its owner would make."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier, MultiOutputRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.known import photo
from tests.models.setups import MIXED, REVIEWS, WORDS, X, _tokenizer, listed, needs

COST = (200 + 4 * X.debt - X.income + X.age / 4).to_numpy()
BOTH = np.column_stack([X.age * 3.0, COST])
TAGS = np.column_stack([X.age > 45, COST > 240, X.income > 50]).astype(int)
TAG_NAMES = ["old", "costly", "rich"]
QUIET = {"verbose": 0, "thread_count": 1, "allow_writing_files": False, "iterations": 30}
PHOTOS = [photo(left) for left in (None, 4, 30, None, 44, 8)]


@dataclass
class Setup:
    model: Any
    own: Callable
    """From `rows` to one number each: the prediction, or the output for the chosen label."""
    rows: Any = field(default_factory=lambda: X)
    options: dict = field(default_factory=dict)

    @property
    def data(self):
        if isinstance(self.rows, pd.DataFrame):
            return self.rows
        return pd.DataFrame({"text" if isinstance(self.rows[0], str) else "photo": self.rows})


VALUES, LABELS = {}, {}


def _encoded(last):
    encode = make_column_transformer((OneHotEncoder(), ["region"]), remainder="passthrough")
    return make_pipeline(encode, last)


def _logged(model):
    return TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)


@listed(VALUES, "pipeline", "logged", "logged_last", "search")
def sklearn(variant):
    model = {
        "pipeline": _encoded(RandomForestRegressor(8, random_state=0)),
        "logged": _logged(_encoded(Ridge())),
        "logged_last": _encoded(_logged(Ridge())),
        "search": GridSearchCV(_encoded(Ridge()), {"ridge__alpha": [1, 10]}, cv=2),
    }[variant].fit(MIXED, COST)
    return Setup(model, model.predict, MIXED)


@listed(VALUES, "estimator", "poisson", "share")
def xgboost(variant):
    package = needs("xgboost")
    objective = {"poisson": "count:poisson", "share": "reg:logistic"}.get(variant)
    model = package.XGBRegressor(n_estimators=20, n_jobs=1, objective=objective)
    model.fit(X, COST / 500 if variant == "share" else COST)
    options = {"output": "value"} if variant == "share" else {}
    return Setup(model.get_booster() if objective else model, model.predict, options=options)


@listed(VALUES, "estimator", "booster", "logged")
def lightgbm(variant):
    rows = MIXED.astype({"region": "category"})
    model = needs("lightgbm").LGBMRegressor(n_estimators=20, n_jobs=1, verbose=-1)
    model = (_logged(model) if variant == "logged" else model).fit(rows, COST)

    def own(given):
        return model.predict(given.astype({"region": rows.region.dtype}))

    return Setup(model.booster_ if variant == "booster" else model, own, MIXED)


@listed(VALUES, "RMSE", "Poisson")
def catboost(loss):
    model = needs("catboost").CatBoostRegressor(loss_function=loss, learning_rate=0.1, **QUIET)
    model.fit(MIXED, COST / 100, cat_features=["region", "branch"])
    return Setup(model, model.predict, MIXED)


@listed(VALUES)
def statsmodels():
    formula = "cost ~ debt + income + region"
    results = needs("statsmodels.formula.api").ols(formula, MIXED.assign(cost=COST)).fit()
    return Setup(results, results.predict, MIXED)


def _linear(*weights):
    torch = needs("torch")
    module = torch.nn.Linear(3, len(weights), bias=False)
    module.weight.data = torch.tensor(weights)
    return module, lambda rows: rows.to_numpy() @ np.array(weights[-1])


@listed(VALUES, "one", "second")
def torch_module(variant):
    weights = [[1.0, 0.0, 0.0]] * (variant == "second") + [[0.25, -1.0, 4.0]]
    chosen = {"output_name": 1} if variant == "second" else {}
    return Setup(*_linear(*weights), options={"output": "value", **chosen})


@listed(VALUES, "array", "frame", "whole")
def function(variant):
    def own(rows):
        return (4 * rows.debt - rows.income).round(0 if variant == "whole" else 6)

    model, options = {
        "array": (own, {}),
        "frame": (lambda rows: rows.assign(cost=own(rows)), {"output_name": "cost"}),
        "whole": (lambda rows: own(rows).astype(int).tolist(), {}),
    }[variant]
    return Setup(model, own, options={"output": "value", **options})


@listed(VALUES, "native", "wrapped", "xgboost", "catboost")
def multi_output(variant):
    model = {
        "native": LinearRegression,
        "wrapped": lambda: MultiOutputRegressor(Ridge()),
        "xgboost": lambda: needs("xgboost").XGBRegressor(n_estimators=20, n_jobs=1),
        "catboost": lambda: needs("catboost").CatBoostRegressor(loss_function="MultiRMSE", **QUIET),
    }[variant]().fit(X, BOTH)
    options = {"output_names": ["span", "cost"], "output_name": "cost"}
    return Setup(model, lambda rows: model.predict(rows)[:, 1], options=options)


@listed(VALUES)
def text_pipeline():
    stars = [3 - 2 * ("awful" in text) + ("good" in text) for text in REVIEWS]
    model = make_pipeline(CountVectorizer(), Ridge()).fit(REVIEWS, stars)
    return Setup(model, model.predict, REVIEWS)


def _transformer(problem, names, **settings):
    transformers = needs("transformers")
    needs("torch").manual_seed(0)
    config = transformers.BertConfig(
        **{"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2},
        vocab_size=len(WORDS),
        num_hidden_layers=1,
        initializer_range=0.5,
        problem_type=problem,
        id2label=dict(enumerate(names)),
    )
    network = transformers.BertForSequenceClassification(config).eval()
    pipe = transformers.pipeline("text-classification", network, tokenizer=_tokenizer())

    def own(texts):
        results = [pipe([text], top_k=None)[0] for text in texts]
        return [next(r["score"] for r in each if r["label"] == names[-1]) for each in results]

    return Setup(pipe, own, REVIEWS, settings)


@listed(VALUES, "regression", "second", "unsaid")
def transformer(variant):
    if variant == "second":
        return _transformer("regression", ["length", "stars"], output_name="stars")
    if variant == "unsaid":
        return _transformer(None, ["stars"], output="value")
    return _transformer("regression", ["stars"])


@listed(VALUES, "function", "network")
def picture(variant):
    def own(photos):
        return [np.asarray(each, dtype=float)[..., 0].mean() / 255 for each in photos]

    options = {"image_column": "photo", "output": "value"}
    if variant == "function":
        return Setup(own, own, PHOTOS, options)
    nn = needs("torch.nn")
    network = nn.Sequential(nn.AdaptiveAvgPool2d(1), nn.Flatten(), _linear([1.0, 0.0, 0.0])[0])
    return Setup(network, own, PHOTOS, options)


def _tagger(model, own):
    return Setup(model, own, options={"output_names": TAG_NAMES, "output_name": "costly"})


@listed(LABELS, "wrapped", "forest")
def by_output(variant):
    wrapped = MultiOutputClassifier(LogisticRegression(C=0.01))
    model = wrapped if variant == "wrapped" else RandomForestClassifier(9, random_state=0)
    return _tagger(model.fit(X, TAGS), lambda rows: model.predict_proba(rows)[1][:, 1])


@listed(LABELS, "one_vs_rest", "chain", "xgboost", "booster", "catboost")
def by_column(variant):
    model = {
        "one_vs_rest": lambda: OneVsRestClassifier(LogisticRegression(C=0.01)),
        "chain": lambda: ClassifierChain(LogisticRegression(C=0.01)),
        "catboost": lambda: needs("catboost").CatBoostClassifier(
            loss_function="MultiLogloss", **QUIET
        ),
    }.get(variant, lambda: needs("xgboost").XGBClassifier(n_estimators=9, n_jobs=1))().fit(X, TAGS)
    given = model.get_booster() if variant == "booster" else model
    return _tagger(given, lambda rows: model.predict_proba(rows)[:, 1])


@listed(LABELS)
def scores():
    model = RidgeClassifier().fit(X, TAGS)
    return _tagger(model, lambda rows: model.decision_function(rows)[:, 1])


@listed(LABELS)
def logits():
    module, own = _linear([1.0, 0.0, 0.0], [0.0, -0.1, 0.25])
    options = {"output_names": TAG_NAMES[:2], "output_name": "costly", "output": "logit"}
    return Setup(module, lambda rows: expit(own(rows)), options=options)


@listed(LABELS, "pipeline", "function")
def tagging_transformer(variant):
    setup = _transformer("multi_label_classification", TAG_NAMES[:2], output_name="costly")
    if variant == "function":
        pipe = setup.model
        setup.model = lambda texts: pipe(texts, top_k=None)
    return setup
