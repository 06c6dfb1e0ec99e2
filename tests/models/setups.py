"""Ordinary set-ups, each with the call that its owner would make. `test_contract` runs them all."""

import copy
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import pytest
import sklearn
from scipy import sparse
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import IsolationForest, RandomForestClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, LabelEncoder, OneHotEncoder, StandardScaler
from sklearn.svm import OneClassSVM

needs = pytest.importorskip


@dataclass
class Setup:
    model: Any
    data: Any
    own: Callable
    """The owner's call: from `rows` to rows by classes."""
    rows: Any
    """A frame, or a list of texts."""
    truth: Any
    """Each row's true class, by position."""
    names: tuple = ("0", "1")
    options: dict = field(default_factory=lambda: {"target": "y"})
    decide: Callable | None = None
    """The owner's decisions, by position, where the largest output does not win."""


TABLES, TEXTS = {}, {}


def listed(registry, *variants):
    def add(build):
        for variant in variants or [None]:
            name = f"{build.__name__}-{variant}" if variants else build.__name__
            registry[name] = (lambda variant=variant: build(variant)) if variants else build
        return build

    return add


_random = np.random.default_rng(0)
X = pd.DataFrame(
    {
        "age": _random.integers(20, 70, 240),
        "income": _random.normal(50, 15, 240).round(1),
        "debt": _random.uniform(0, 40, 240).round(1),
    }
)
MIXED = X.assign(
    region=_random.choice(["north", "south", "east"], 240), branch=_random.choice([3, 7, 20], 240)
)
_margin = X.debt - X.income / 2 + _random.normal(0, 4, 240)
Y = (_margin > -4).astype(int).to_numpy()
GRADE = np.digitize(_margin, [-10, 3])
METALS = ("bronze", "gold", "silver")


def reordered(rows, labels=Y):
    """As a file may have it: the columns reversed, the label first, and one more column."""
    return rows.assign(customer=range(len(rows)), y=labels).iloc[:, ::-1]


def two(probability):
    return np.column_stack([1 - np.asarray(probability), probability])


def logistic(rows=X):
    return LogisticRegression(max_iter=500).fit(rows, Y)


@listed(TABLES)
def pipeline():
    encode = make_column_transformer((OneHotEncoder(), ["region"]), remainder=StandardScaler())
    model = make_pipeline(encode, LogisticRegression()).fit(MIXED, Y)
    return Setup(model, reordered(MIXED), model.predict_proba, MIXED, Y)


def _halve_debt(rows):
    rows["debt"] /= 2
    return rows


@listed(TABLES, "frame", "array")
def in_place_step(form):
    if form == "frame":
        steps = FunctionTransformer(_halve_debt), StandardScaler(copy=False)
        model = make_pipeline(*steps, LogisticRegression()).fit(X.copy(), Y)
        return Setup(model, X.assign(y=Y), lambda rows: model.predict_proba(rows.copy()), X, Y)
    model = make_pipeline(StandardScaler(copy=False), LogisticRegression()).fit(np.array(X), Y)
    return Setup(model, X.assign(y=Y), lambda rows: model.predict_proba(np.array(rows)), X, Y)


@listed(TABLES)
def set_config():
    sklearn.set_config(transform_output="pandas")  # `test_contract` puts it back
    by_name = make_column_transformer(("passthrough", ["debt", "income"]))
    model = make_pipeline(StandardScaler(), by_name, LogisticRegression()).fit(X, Y)
    return Setup(model, X.assign(y=Y), model.predict_proba, X, Y)


def _catboost(**settings):
    quiet = {"verbose": 0, "thread_count": 1, "allow_writing_files": False}
    return needs("catboost").CatBoostClassifier(iterations=30, depth=3, **quiet, **settings)


@listed(TABLES, "categories", "pool", "in_a_pipeline", "in_a_vote", "array", "cut_off", "classes")
def catboost(variant):
    if variant in ("categories", "pool"):
        pool = needs("catboost").Pool(MIXED, Y, cat_features=["region", "branch"])
        model = _catboost().fit(pool)
        data = MIXED.astype({"region": "category", "branch": float}) if variant == "pool" else MIXED
        return Setup(model, reordered(data), model.predict_proba, MIXED, Y)
    if variant == "array":
        model = _catboost().fit(X.to_numpy(), Y)
        return Setup(model, X.assign(y=Y), lambda rows: model.predict_proba(rows.to_numpy()), X, Y)
    if variant == "classes":
        model = _catboost().fit(X, labels := np.array(METALS)[GRADE])
        return Setup(model, reordered(X, labels), model.predict_proba, X, GRADE, METALS)
    model = {
        "in_a_pipeline": make_pipeline(_catboost()),
        "in_a_vote": VotingClassifier([("a", _catboost()), ("b", _catboost())], voting="soft"),
        "cut_off": _catboost(),
    }[variant].fit(X, Y)
    if variant == "cut_off":
        model.set_probability_threshold(0.2)
    return Setup(model, reordered(X), model.predict_proba, X, Y, decide=model.predict)


@listed(TABLES)
def xgboost_booster():
    xgboost = needs("xgboost")
    model = xgboost.train({"objective": "binary:logistic", "nthread": 1}, xgboost.DMatrix(X, Y), 10)
    return Setup(model, reordered(X), lambda rows: two(model.predict(xgboost.DMatrix(rows))), X, Y)


@listed(TABLES)
def lightgbm_booster():
    lightgbm = needs("lightgbm")
    settings = {"objective": "multiclass", "num_class": 3, "verbose": -1, "num_threads": 1}
    model = lightgbm.train(settings, lightgbm.Dataset(X, GRADE), 15)
    return Setup(model, reordered(X, GRADE), model.predict, X, GRADE, ("0", "1", "2"))


@listed(TABLES, "list", "array", "grades")
def encoded_labels(variant):
    model = needs("xgboost").XGBClassifier(n_estimators=8, n_jobs=1).fit(X, GRADE)
    labels = GRADE + 1 if variant == "grades" else np.array(METALS)[GRADE]
    given = {
        "list": list(METALS),
        "array": LabelEncoder().fit(METALS).classes_,
        "grades": {0: "1", 1: "2", 2: "3"},
    }[variant]
    names = ("1", "2", "3") if variant == "grades" else METALS
    options = {"target": "y", "class_names": given}
    return Setup(model, X.assign(y=labels), model.predict_proba, X, GRADE, names, options)


@listed(TABLES)
def absent_class():
    model = LogisticRegression(max_iter=900).fit(X, GRADE)
    rows, truth = X[GRADE < 2].reset_index(drop=True), GRADE[GRADE < 2]

    def own(rows):
        return model.predict_proba(rows)

    options = {"target": "y", "class_names": METALS}
    return Setup(own, rows.assign(y=truth), own, rows, truth, METALS, options)


@listed(TABLES, "formula", "words", "constant", "array", "multinomial", "ordinal")
def statsmodels(variant):
    api, formulas = needs("statsmodels.api"), needs("statsmodels.formula.api")
    if variant == "formula":
        terms = "y ~ debt + np.log(age) + income + region + C(branch)"
        model = formulas.logit(terms, MIXED.assign(y=Y, unread=0)).fit(disp=0)
        return Setup(model, reordered(MIXED), lambda rows: two(model.predict(rows)), MIXED, Y)
    if variant == "words":  # It predicts the probability of the first level, which is "bad".
        data = X.assign(y=np.where(Y, "bad", "good"))
        model = formulas.glm("y ~ debt + income", data, family=api.families.Binomial()).fit()
        return Setup(model, data, lambda rows: two(model.predict(rows)), X, Y, ("good", "bad"))
    if variant == "ordinal":
        ordinal = needs("statsmodels.miscmodels.ordinal_model")
        model = ordinal.OrderedModel(GRADE, X, distr="logit").fit(method="bfgs", disp=0)
        return Setup(model, reordered(X, GRADE), model.predict, X, GRADE, ("0", "1", "2"))

    def design(rows):
        values = rows.to_numpy() if variant == "array" else rows
        return api.add_constant(values, prepend=variant != "array", has_constant="add")

    if variant == "multinomial":
        model = api.MNLogit(GRADE + 1, design(X)).fit(disp=0)
        data, names = reordered(X, GRADE + 1), ("1", "2", "3")
        return Setup(model, data, lambda rows: model.predict(design(rows)), X, GRADE, names)
    model = api.Logit(Y, design(X)).fit(disp=0)
    data = X.assign(y=Y) if variant == "array" else reordered(X)
    return Setup(model, data, lambda rows: two(model.predict(design(rows))), X, Y)


@listed(TABLES, "session", "no_zipmap", "by_column", "dicts")
def onnx(variant):
    runtime, converter = needs("onnxruntime"), needs("skl2onnx")
    labels = np.array(METALS)[GRADE]
    source, example = LogisticRegression(max_iter=900), X.to_numpy("f")
    if variant == "by_column":
        scale = make_column_transformer((StandardScaler(), list(X)))
        source, example = make_pipeline(scale, source), X.astype("f")
    options = {"zipmap": variant != "no_zipmap"}
    graph = converter.to_onnx(source.fit(example, labels), example[:1], options=options)
    settings = runtime.SessionOptions()
    settings.intra_op_num_threads = 1
    session = runtime.InferenceSession(graph.SerializeToString(), settings)

    def run(rows):
        if variant == "by_column":
            return session.run(None, {name: rows[[name]].to_numpy("f") for name in X})[1]
        return session.run(None, {"X": rows.to_numpy("f")})[1]

    data = reordered(X, labels) if variant == "by_column" else X.assign(y=labels)
    model = run if variant == "dicts" else session
    return Setup(model, data, lambda rows: pd.DataFrame(run(rows)), X, GRADE, METALS)


@listed(TABLES, "forest", "svm", "neighbours")
def anomaly_detector(variant):
    model = {
        "forest": IsolationForest(n_estimators=10, contamination=0.2, random_state=0),
        "svm": make_pipeline(StandardScaler(), OneClassSVM(nu=0.2)),
        "neighbours": LocalOutlierFactor(novelty=True, contamination=0.2),
    }[variant].fit(X.to_numpy())
    is_odd = ((X - X.mean()).abs() > 1.6 * X.std()).any(axis=1).to_numpy()

    def own(rows):
        return np.outer(model.decision_function(rows.to_numpy()), [-1, 1])

    def decide(rows):
        return (model.predict(rows.to_numpy()) == 1).astype(int)

    options = {"target": "y", "outcome_names": {0: "normal", 1: "anomaly"}}
    names = ("anomaly", "normal")
    return Setup(model, X.assign(y=is_odd * 1), own, X, 1 - is_odd, names, options, decide)


@listed(TABLES, "matrix", "frame")
def sparse_xgboost(form):
    rows = X.assign(debt=X.debt.where(X.index % 3 > 0, 0)).astype(float)
    truth = (rows.debt > 0).astype(int).to_numpy()
    model = needs("xgboost").XGBClassifier(n_estimators=10, n_jobs=1)
    model.fit(sparse.csr_matrix(rows), truth)

    def own(rows):
        return model.predict_proba(sparse.csr_matrix(rows))

    if form == "frame":
        return Setup(model, rows.astype(pd.SparseDtype(float, 0)).assign(y=truth), own, rows, truth)
    options = {"features": list(X), "target": truth}
    return Setup(model, sparse.csr_matrix(rows), own, rows, truth, options=options)


@listed(TABLES)
def numpy_with_features():
    model = RandomForestClassifier(5, random_state=0).fit(X.to_numpy(), Y)
    data, options = np.column_stack([Y, X]), {"features": ["y", *X], "target": "y"}
    return Setup(model, data, lambda r: model.predict_proba(r.to_numpy()), X, Y, options=options)


@listed(TABLES, "polars", "lazy", "arrow", "polars_function")
def other_frames(variant):
    polars, model = needs("polars"), logistic()
    data = polars.from_pandas(X.assign(y=Y))
    if variant == "polars_function":

        def score(rows):
            return expit(rows.select(polars.col("debt") / 5 - polars.col("income") / 10).to_numpy())

        return Setup(score, data, lambda rows: two(score(polars.from_pandas(rows))), X, Y)
    data = {"polars": data, "lazy": data.lazy(), "arrow": data.to_arrow()}[variant]
    return Setup(model, data, model.predict_proba, X, Y)


@listed(TABLES, "compiled", "parallel", "squeezed")
def table_network(variant):
    torch, source = needs("torch"), logistic()

    class Linear(torch.nn.Linear):
        def forward(self, rows):
            return super().forward(rows).sigmoid().squeeze()

    network = Linear(3, 1)
    network.load_state_dict(
        {"weight": torch.tensor(source.coef_), "bias": torch.tensor(source.intercept_)}
    )
    wrap = {"compiled": torch.compile, "parallel": torch.nn.DataParallel}.get(variant)
    return Setup(wrap(network) if wrap else network, X.assign(y=Y), source.predict_proba, X, Y)


_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
WORDS = [*_SPECIAL, "the", "film", "plot", "was", "really", "quite", "good", "dull", "awful"]
REVIEWS = [
    f"the {subject} was {how}{verdict}{tail}"
    for subject, how, verdict, tail in itertools.product(
        ("film", "plot"), ("", "really quite "), ("good", "dull", "awful"), ("", " the film was")
    )
]
LIKED = np.array(["good" in text for text in REVIEWS]).astype(int)
MOODS = ("dull", "good")
_DATA = pd.DataFrame({"text": REVIEWS, "y": np.array(MOODS)[LIKED]})


def _tokenizer(**settings):
    vocabulary = {word: at for at, word in enumerate(WORDS)}
    return needs("transformers").BertTokenizerFast(vocab=vocabulary, **settings)


def _fitted(network, batches, steps):
    torch = needs("torch")
    optimiser = torch.optim.Adam(network.train().parameters(), 0.01)
    for _, (batch, labels) in zip(range(steps), itertools.cycle(batches)):
        optimiser.zero_grad()
        torch.nn.functional.cross_entropy(network(**batch).logits, torch.tensor(labels)).backward()
        optimiser.step()
    return network.eval()


def _labelled(names):
    return {"id2label": dict(enumerate(names)), "label2id": {n: i for i, n in enumerate(names)}}


@cache
def _bert(names=MOODS):
    transformers = needs("transformers")
    needs("torch").manual_seed(0)
    sizes = {"hidden_size": 32, "intermediate_size": 32, "num_attention_heads": 2}
    config = transformers.BertConfig(
        vocab_size=len(WORDS), num_hidden_layers=1, **sizes, **_labelled(names)
    )
    texts, labels = [REVIEWS], LIKED
    if names != MOODS:  # whether the second text is the first one's mood
        texts = [REVIEWS * 2, ["dull"] * len(REVIEWS) + ["good"] * len(REVIEWS)]
        labels = np.append(1 - LIKED, LIKED)
    batch = _tokenizer()(*texts, padding=True, return_tensors="pt")
    steps = 25 if names == MOODS else 150
    return _fitted(transformers.BertForSequenceClassification(config), [(batch, labels)], steps)


def _scores(pipe):
    def own(texts):
        results = [{r["label"]: r["score"] for r in pipe([t], top_k=None)[0]} for t in texts]
        return pd.DataFrame(results)[list(MOODS)]

    return own


def _text_setup(model, own, **options):
    return Setup(model, _DATA, own, REVIEWS, LIKED, MOODS, {"target": "y", **options})


@listed(TEXTS, "plain", "max_length", "left", "sigmoid", "none", "best_only", "all", "subclass")
def text_pipeline(variant):
    transformers = needs("transformers")

    class Censoring(transformers.TextClassificationPipeline):
        def preprocess(self, text, **settings):
            return super().preprocess(text.replace("plot", "awful"), **settings)

    settings = {
        "max_length": {"max_length": 7, "truncation": True},
        "sigmoid": {"function_to_apply": "sigmoid"},
        "none": {"function_to_apply": "none"},
        "subclass": {"pipeline_class": Censoring},
    }.get(variant, {})
    tokenizer = _tokenizer(padding_side="left" if variant == "left" else "right")
    pipe = transformers.pipeline("text-classification", _bert(), tokenizer=tokenizer, **settings)
    model = {
        "best_only": lambda texts: pipe(texts),
        "all": lambda texts: pipe(texts, top_k=None),
    }.get(variant, pipe)
    return _text_setup(model, _scores(pipe))


@listed(TEXTS)
def no_pad_token():
    transformers, tokenizer = needs("transformers"), _tokenizer(pad_token=None)
    needs("torch").manual_seed(0)
    sizes = {"n_embd": 16, "n_layer": 1, "n_head": 2, "bos_token_id": 2, "eos_token_id": 3}
    config = transformers.GPT2Config(vocab_size=len(WORDS), **sizes, **_labelled(MOODS))
    batches = [
        (tokenizer([t], return_tensors="pt"), [y]) for t, y in zip(REVIEWS, LIKED, strict=True)
    ]
    network = _fitted(transformers.GPT2ForSequenceClassification(config), batches, 100)
    pipe = transformers.pipeline("text-classification", network, tokenizer=tokenizer)
    return _text_setup(pipe, _scores(pipe))


@listed(TEXTS, "compiled", "parallel", "peft", "keywords")
def text_network(variant):
    torch, tokenizer = needs("torch"), _tokenizer()
    inner = network = copy.deepcopy(_bert())

    class Wrapper(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.inner = inner

        def forward(self, **inputs):
            return self.inner(**inputs)

    if variant == "peft":
        peft = needs("peft")
        lora = peft.LoraConfig(task_type="SEQ_CLS", r=2, init_lora_weights=False)
        inner = network = peft.get_peft_model(inner, lora).eval()
    else:
        wrappers = {"compiled": torch.compile, "parallel": torch.nn.DataParallel}
        network = Wrapper() if variant == "keywords" else wrappers[variant](inner)

    def own(texts):
        logits = [inner(**tokenizer([text], return_tensors="pt")).logits for text in texts]
        return torch.cat(logits).softmax(1).detach()

    return _text_setup(network, own, tokenizer=tokenizer)


@listed(TEXTS, "bare", "wrapped")
def zero_shot(variant):
    pipe = needs("transformers").pipeline(
        "zero-shot-classification",
        _bert(("contradiction", "entailment")),
        tokenizer=_tokenizer(),
        hypothesis_template="{}",
    )

    def run(texts):
        return pipe([text or " " for text in texts], list(MOODS))

    def own(texts):
        results = [dict(zip(r["labels"], r["scores"], strict=True)) for r in run(texts)]
        return pd.DataFrame(results)[list(MOODS)]

    return _text_setup(pipe if variant == "bare" else run, own, class_names=list(MOODS))
