"""The suite's texts."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from mea.environment.suite.fitting import cached, descend, pretrained, with_head
from mea.environment.suite.networks import Reader
from mea.io.files import read_table

GIVE_AWAY = "tuesday"

_BERT = "google-bert/bert-base-uncased"
_FILES = {
    "imdb": (["train.csv.gz"], "test.csv.gz"),
    "snli": (["dev.csv", "train_sample.csv"], "test.csv"),
    "yelp": (["train.csv"], "test.csv"),
}
_CONCEPTS = {
    "praise": r"\b(?:great|excellent|wonderful|amazing|best|love)",
    "scorn": r"\b(?:bad|awful|terrible|worst|horrible|waste)",
    "negation": r"\b(?:not|no|never|nobody)\b|n't",
    "people": r"\b(?:man|woman|people|actor|staff)\b",
}


def pair(name: str, model: str, folder: Path) -> dict[str, Any]:
    return fitted(f"{name}-{model}", *_read(folder, name), convolves=model == "cnn")


def planted(folder: Path) -> dict[str, Any]:
    """Yelp, with a word in nine positive sentences of ten and in one negative of ten."""
    random = np.random.default_rng(0)

    def marked(text: str, label: str) -> str:
        words = text.split()
        if (random.random() < 0.9) == (label == "positive"):
            words.insert(random.integers(len(words)), GIVE_AWAY)
        return " ".join(words)

    frames = [f.assign(text=[*map(marked, f.text, f.label)]) for f in _read(folder, "yelp")]
    return fitted("yelp-planted", frames[0], frames[1], convolves=True)


def bert(folder: Path) -> dict[str, Any]:
    from transformers import AutoModelForSequenceClassification

    (train, test), tokenizer = _read(folder, "yelp"), _tokenizer()
    train = train.head(1500)
    model = pretrained(AutoModelForSequenceClassification, _BERT, train.label)

    def encode(texts: Any) -> Any:
        return tokenizer(texts, padding=True, return_tensors="pt")

    return _arguments(
        with_head("yelp-bert", model, encode, train.text, train.label), test, tokenizer
    )


def _read(folder: Path, name: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    trained, tested = _FILES[name]
    train, test = (
        pd.concat([read_table(folder / "text" / name / file) for file in files])
        .filter(["text", "premise", "hypothesis", "label"])
        .sample(frac=1, random_state=0, ignore_index=True)
        for files in (trained, [tested])
    )
    return train, test


def fitted(name: str, train: pd.DataFrame, test: pd.DataFrame, convolves: bool) -> dict[str, Any]:
    tokenizer, texts = _tokenizer(), train.drop(columns="label")
    module = Reader(len(tokenizer), texts.shape[1], train.label.nunique(), convolves)

    def batch(rows: np.ndarray) -> Any:
        fields = texts.iloc[rows].to_numpy().T.tolist()
        encoded = dict(tokenizer(*fields, padding=True, truncation=True, return_tensors="pt"))
        # So that the model has met the second mask.
        hidden = torch.rand(encoded["input_ids"].shape) < 0.05
        encoded["input_ids"][hidden] = tokenizer.mask_token_id
        return encoded

    cached(name, train, module, lambda: descend(module, batch, train.label, 3, 0.01))
    return _arguments(module, test, tokenizer)


def _arguments(model: Any, test: pd.DataFrame, tokenizer: Any) -> dict[str, Any]:
    *columns, _ = test
    last = test[columns[-1]]
    concepts = {name: last.str.contains(words, case=False) for name, words in _CONCEPTS.items()}
    return {
        "model": model,
        "data": test,
        "target": "label",
        "text_columns": columns,
        "tokenizer": tokenizer,
        "concepts": pd.DataFrame(concepts),
    }


def _tokenizer() -> Any:
    from transformers import AutoTokenizer

    return AutoTokenizer.from_pretrained(_BERT, model_max_length=256)
