"""The suite's tables."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from sklearn.datasets import load_breast_cancer

from mea.environment.suite.fitting import cached, descend
from mea.environment.suite.networks import Standardised, TabNet, perceptron
from mea.io.files import read_table

FLAG = "verified"

_CONCEPTS = {
    "Adult": {
        "over 45": "age > 45",
        "has a degree": "education_num >= 13",
        "works long hours": "hours_per_week > 45",
        "has capital gains": "capital_gain > 0",
        "is married": "marital_status.str.startswith('Married')",
        "is a woman": "sex == 'Female'",
    },
    "Breast Cancer": {
        "large": "`mean area` > 600",
        "concave": "`mean concavity` > 0.08",
        "coarse": "`mean texture` > 19",
        "asymmetric": "`mean symmetry` > 0.18",
    },
}


def table(folder: Path, name: str) -> tuple[pd.DataFrame, str]:
    """Shuffled, with the name of its target."""
    if name == "Adult":
        files = (folder / "tabular/adult" / file for file in ("train.csv.gz", "test.csv"))
        frame, target = pd.concat(map(read_table, files)).fillna("unknown"), "income"
    elif name == "German Credit":
        frame = read_table(folder / "tabular/german_credit/german_credit.csv")
        target = "credit_risk"
    else:
        frame, target = load_breast_cancer(as_frame=True).frame, "target"
        frame[target] = frame[target].map({0: "malignant", 1: "benign"})
    return frame.sample(frac=1, random_state=0, ignore_index=True), target


def pair(name: str, model: str, folder: Path) -> dict[str, Any]:
    frame, target = table(folder, name)
    rules = _CONCEPTS.get(name, {})
    concepts = pd.DataFrame(
        {each: frame.eval(rule, engine="python") for each, rule in rules.items()}
    )
    return fitted(f"{name}-{model}", frame, target, model) | {
        "concepts": concepts if rules else None
    }


def planted(folder: Path) -> dict[str, Any]:
    """Adult, with a flag that agrees with the label nine times in ten."""
    frame, target = table(folder, "Adult")
    agrees = np.random.default_rng(0).random(len(frame)) < 0.9
    frame.insert(7, FLAG, ((frame[target] == ">50K") == agrees).astype(int))
    return fitted("Adult-planted", frame, target, "mlp")


def fitted(name: str, frame: pd.DataFrame, target: str, model: str) -> dict[str, Any]:
    """The first half of the rows is asked about, and the second is trained on."""
    inputs = frame.drop(columns=target)
    words = list(inputs.select_dtypes(exclude="number"))
    inputs, half = pd.get_dummies(inputs, prefix_sep="=", dtype=int), len(frame) // 2
    rows, width = torch.tensor(inputs[half:].to_numpy(np.float32)), inputs.shape[1]
    hidden = (64, 32) if model == "deep" else (64,)
    body = TabNet(width, 2) if model == "tabnet" else perceptron(width, *hidden, 2)
    module = torch.nn.Sequential(Standardised(rows), body)
    epochs = (5 if half > 1000 else 15) * (2 if model == "tabnet" else 1)
    rate = 0.02 if model == "tabnet" else 0.002
    labels = frame[target][half:]
    cached(name, frame, module, lambda: descend(module, rows.__getitem__, labels, epochs, rate))
    return {
        "model": module,
        "data": inputs[:half].assign(**{target: frame[target]}),
        "target": target,
        "groups": {word: [c for c in inputs if c.startswith(f"{word}=")] for word in words},
    }
