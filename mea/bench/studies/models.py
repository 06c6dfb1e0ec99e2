"""The data sets and models that the benchmarks explain."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from mea.models.files import read_table

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
RESNET = "microsoft/resnet-50"
_MODELS = {
    "forest": lambda: RandomForestClassifier(random_state=0),
    "boosted": lambda: HistGradientBoostingClassifier(random_state=0),
    "network": lambda: MLPClassifier((64, 32), early_stopping=True, random_state=0),
}


def table(folder: Path, name: str) -> tuple[pd.DataFrame, str]:
    """Shuffled, with the name of its target."""
    if name == "Adult":
        files = (folder / "tabular/adult" / file for file in ("train.csv.gz", "test.csv"))
        frame, target = pd.concat(map(read_table, files)).fillna("unknown"), "income"
    elif name == "German Credit":
        frame, target = (
            read_table(folder / "tabular/german_credit/german_credit.csv"),
            "credit_risk",
        )
    else:
        frame, target = load_breast_cancer(as_frame=True).frame, "target"
    return frame.sample(frac=1, random_state=0, ignore_index=True), target


def tabular(folder: Path, name: str, model: str) -> dict[str, Any]:
    """Arguments for an `Agent`. The first third of the rows was not trained on."""
    frame, target = table(folder, name)
    train = train_test_split(frame, train_size=1 / 3, shuffle=False)[1].head(20_000)
    inputs = train.drop(columns=target)
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    words = list(inputs.select_dtypes(exclude="number"))
    prepare = make_column_transformer((encoder, words), remainder=StandardScaler())
    fitted = make_pipeline(prepare, _MODELS[model]()).fit(inputs, train[target])
    return {"model": fitted, "data": frame, "target": target}


def tabular_pairs(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for name in ("Adult", "German Credit", "Breast Cancer"):
        for model in _MODELS:
            yield f"{name}, {model}", tabular(folder, name, model)
