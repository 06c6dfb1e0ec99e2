"""Texts of common words, each of which is given a random leaning towards the classes."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from mea.environment.suite.texts import fitted

_TRAINED_ON, _ASKED_ABOUT = 1500, 500
_LENGTHS = (10, 20, 45, 30, 14, 110)  # words, on average


def pair(seed: int) -> dict[str, Any]:
    frame = _texts(np.random.default_rng(seed), _LENGTHS[seed % len(_LENGTHS)], 2 + seed % 2)
    train, asked = frame[:_TRAINED_ON], frame[_TRAINED_ON:].reset_index(drop=True)
    if seed % 3:
        arguments = fitted("made-up-text", train, asked, convolves=seed % 3 == 1)
        return {name: arguments[name] for name in ("model", "data", "text_columns", "tokenizer")}
    model = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(C=10))
    return {"model": model.fit(train.text, train.label), "data": asked, "text_columns": "text"}


def _texts(random: np.random.Generator, length: int, classes: int) -> pd.DataFrame:
    words = random.permutation(sorted(ENGLISH_STOP_WORDS))
    leanings = random.laplace(size=(classes, len(words))) / np.sqrt(length) * 1.5
    chances = np.exp(leanings) / np.sqrt(1 + np.arange(len(words)))
    chances /= chances.sum(1, keepdims=True)
    labels = random.integers(classes, size=_TRAINED_ON + _ASKED_ABOUT)
    sizes = random.integers(length // 2, 3 * length // 2, size=len(labels))
    texts = [
        " ".join(random.choice(words, size, p=chances[label]))
        for label, size in zip(labels, sizes, strict=True)
    ]
    return pd.DataFrame({"text": texts, "label": [f"class {label}" for label in labels]})
