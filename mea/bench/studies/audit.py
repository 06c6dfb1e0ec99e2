"""How often the audit flags a planted fault, and how often it flags a sound model.

Each run splits the data anew. A logistic regression is fitted to one half, which is the reference,
and audited on the other. The protected attribute is made up, so that it is unrelated to the rest
until a fault is planted.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from tqdm.auto import tqdm

from mea.agent import Agent
from mea.environment import measuring
from mea.environment.suite.tables import table
from mea.io.files import read_table
from mea.operations.audit import CHECKS, check_all
from mea.operations.flags import Flag
from mea.progress import Progress
from mea.results import Record

ITEMS = 5
"""Seeds for each fault and data set."""

_ROWS = 4000
# Each table's favourable class, and the column in which a weak segment and drift are planted.
_TABLES = {
    "Adult": (">50K", "age"),
    "German Credit": ("good", "credit_amount"),
    "Breast Cancer": ("benign", "mean texture"),
}
# Each fault's kind of flag.
_FAULTS = {
    "leak": "leak",
    "proxy": "proxy",
    "disparity": "disparity",
    "weak segment": "weak_segment",
    "overconfidence": "miscalibration",
    "drift": "drift",
}
_WORD, _GROUP, _PLANTED = "tuesday", "cohort", "planted"


def run(folder: Path, items: int) -> str:
    records = pd.DataFrame(tqdm(_records(folder, items), unit="audit", leave=False))
    shares = records.pivot_table("flagged", "fault", "data", margins=True, sort=False)
    return measuring.table(shares.reset_index())


def _records(folder: Path, seeds: int) -> Iterator[Record]:
    for name, (favourable, column) in _TABLES.items():
        frame, target = table(folder, name)
        frame[target] = (frame[target] == favourable).astype(int)
        for fault in ("none", *_FAULTS):
            for seed in range(seeds):
                flags = _flags(_planted(frame, target, column, fault, seed))
                is_found = bool(flags) if fault == "none" else _names(flags, fault, column)
                yield {"data": name, "fault": fault, "flagged": is_found}
    texts = pd.concat(read_table(folder / "text/yelp" / f) for f in ("train.csv", "test.csv"))
    for fault in ("none", "word"):
        for seed in range(seeds):
            flags = _flags(_with_word(texts, fault == "word", seed))
            is_found = bool(flags) if fault == "none" else any(_WORD in f.features for f in flags)
            yield {"data": "Yelp", "fault": fault, "flagged": is_found}


def _flags(arguments: dict[str, Any]) -> list[Flag]:
    agent = Agent(**arguments, llm="none")
    checks = tuple(check for check in CHECKS if check.kinds)
    return check_all(agent.dataset, agent.pipeline, Progress(), checks).flags


def _names(flags: list[Flag], fault: str, column: str) -> bool:
    """Whether a flag of the right kind points to the right column."""
    about = {"leak": _PLANTED, "proxy": _PLANTED, "disparity": _GROUP}.get(fault, column)
    own = [flag for flag in flags if flag.kind == _FAULTS[fault]]
    return any(fault == "overconfidence" or about in flag.features for flag in own)


def _planted(
    frame: pd.DataFrame, target: str, column: str, fault: str, seed: int
) -> dict[str, Any]:
    random = np.random.default_rng(seed)
    frame = frame.sample(frac=1, random_state=seed, ignore_index=True).head(_ROWS)

    def by_chance(share: float) -> np.ndarray:
        return random.random(len(frame)) < share

    in_group, is_audited = by_chance(0.5), frame.index >= len(frame) // 2
    frame[_GROUP] = np.where(in_group, "B", "A")
    if fault == "leak":
        frame[_PLANTED] = frame[target] ^ by_chance(0.03)
    if fault in ("proxy", "disparity"):
        frame.loc[in_group & by_chance(0.5), target] = 0
    if fault == "proxy":
        frame[_PLANTED] = np.where(in_group ^ by_chance(0.1), "north", "south")
    if fault == "weak segment":
        segment = frame[column] > frame[column].quantile(0.7)
        frame[target] ^= segment & is_audited & by_chance(0.5)
    if fault == "drift":
        frame[column] += is_audited * frame[column].std()
    train = frame[~is_audited]
    inputs = train.drop(columns=[target] if fault == "disparity" else [target, _GROUP])
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    words = list(inputs.select_dtypes(exclude="number"))
    prepare = make_column_transformer((encoder, words), remainder=StandardScaler())
    # At a fixed penalty it overfits one table and is too timid on another, which is not sound.
    penalties = {"C": [0.05, 0.3, 1.5]}
    tuned = GridSearchCV(LogisticRegression(max_iter=500), penalties, scoring="neg_log_loss", cv=3)
    fitted = make_pipeline(prepare, tuned)
    fitted.fit(inputs, train[target])

    def overconfident(rows: pd.DataFrame) -> np.ndarray:
        return expit(3 * fitted.decision_function(rows))

    return {
        "model": overconfident if fault == "overconfidence" else fitted,
        "features": list(inputs),
        "data": frame[is_audited],
        "reference": train,
        "target": target,
        "favourable": 1,
        "protected": [_GROUP],
    }


def _with_word(texts: pd.DataFrame, is_planted: bool, seed: int) -> dict[str, Any]:
    """The word is in half of the positive texts, and in one negative of twenty."""
    random = np.random.default_rng(seed)
    texts = texts[["text", "label"]].sample(frac=1, random_state=seed, ignore_index=True)
    if is_planted:
        has = random.random(len(texts)) < np.where(texts["label"] == "positive", 0.5, 0.05)
        texts.loc[has, "text"] += f" {_WORD}"
    train, audited = texts[: len(texts) // 2], texts[len(texts) // 2 :]
    fitted = make_pipeline(TfidfVectorizer(), LogisticRegression(C=20))
    fitted.fit(train["text"], train["label"])
    return {"model": fitted, "data": audited, "target": "label", "text_columns": "text"}
