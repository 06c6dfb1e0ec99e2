"""He and Martens' rows, with their drafts, SHAP tables and recorded readings."""

import json
from functools import cache
from itertools import zip_longest
from pathlib import Path

from mea.errors import MeaError
from mea.metrics.narrative import Accuracy
from mea.results import Record

CLASSES = {
    "credit": ("bad credit", "good credit"),
    "diabetes": ("no diabetes", "diabetes"),
    "fifa": ("no award", "Man of the Match award"),
    "stroke": ("no stroke", "stroke"),
    "student": ("fail", "pass"),
}


def records(folder: Path, features: int = 4) -> list[Record]:
    """The paper's rows, with the tables taking turns so that any first few are a fair sample."""
    rows = records_in(folder, "eight_features" if features > 4 else "baseline")
    by_table = ([row for row in rows if row["dataset"] == name] for name in CLASSES)
    return [row for turn in zip_longest(*by_table) for row in turn if row]


def records_in(folder: Path, name: str) -> list[Record]:
    file = folder / "narratives" / f"{name}.jsonl"
    if not file.is_file():
        raise MeaError(f"There is no {file}. Give --suite the folder that holds narratives/.")
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


@cache
def described(folder: Path, name: str) -> dict[str, str]:
    return json.loads((folder / "narratives" / "datasets.json").read_bytes())[name]["features"]


def shown(scores: Accuracy) -> str:
    return f"rank {scores.rank:.4f}, sign {scores.sign:.4f}, value {scores.value:.4f}"
