"""The data sets and models that the benchmarks explain."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from mea.environment.suite.tables import table

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
RESNET = "microsoft/resnet-50"
MODELS = {
    "forest": lambda: RandomForestClassifier(random_state=0),
    "boosted": lambda: HistGradientBoostingClassifier(random_state=0),
    "network": lambda: MLPClassifier((64, 32), early_stopping=True, random_state=0),
}


def tabular(folder: Path, name: str, model: str) -> dict[str, Any]:
    """Arguments for an `Agent`. The first third of the rows was not trained on."""
    frame, target = table(folder, name)
    train = train_test_split(frame, train_size=1 / 3, shuffle=False)[1].head(20_000)
    inputs = train.drop(columns=target)
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    words = list(inputs.select_dtypes(exclude="number"))
    prepare = make_column_transformer((encoder, words), remainder=StandardScaler())
    fitted = make_pipeline(prepare, MODELS[model]()).fit(inputs, train[target])
    return {"model": fitted, "data": frame, "target": target}


def tabular_pairs(folder: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for name in ("Adult", "German Credit", "Breast Cancer"):
        for model in MODELS:
            yield f"{name}, {model}", tabular(folder, name, model)
