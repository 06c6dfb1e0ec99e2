"""Scores the router on sets of labelled questions."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from mea.inputs.tabular.dataset import Table
from mea.request import Request
from mea.router import Router
from tests.router.datasets import brief, churn, recidivism, table
from tests.router.made_up import TABLES, made_up

OUR_NAMES = {
    "explain_features": "most_responsible",
    "explain_cfe": "flip",
    "important": "importance",
    "likelihood": "predict",
    "mistake_sample": "mistakes",
    "mistake_typical": "mistake_patterns",
    "interact": "interactions",
    "label": "labels",
    "countdata": "count",
    "previousoperation": "previous",
}
CLASSES = {
    "diabetes": {0: "unlikely to have diabetes", 1: "likely to have diabetes"},
    "german": {0: "bad credit risk", 1: "good credit risk"},
    "student": {0: "fail", 1: "pass"},
    "stroke": {0: "no stroke", 1: "stroke"},
    "credit": {0: "bad", 1: "good"},
    "fifa": {0: "not man of the match", 1: "man of the match"},
}
Labelled = Iterator[tuple[Router, str, str]]


def cohort(data: Path, held_out: bool) -> Labelled:
    """TalkToModel's questions. A third, chosen by a hash, was held out during development."""
    for name in ("diabetes", "german"):
        classes = CLASSES[name]
        parts = [pd.read_csv(data / f"questions/{name}_{part}.csv") for part in ("train", "test")]
        router = Router(table(pd.concat(parts), target="y", id_column="id", class_names=classes))
        for line in (data / f"questions/{name}.jsonl").read_text().splitlines():
            item = json.loads(line)
            third = hashlib.sha256(item["question"].encode()).digest()[0] % 3 == 0
            if third == held_out and not item["gold_issue"]:
                names = [OUR_NAMES.get(op, op) for op in item["operations"] if op != "change"]
                gold = Request(**item | {"operations": list(dict.fromkeys(names))})
                yield router, item["question"], brief(gold)


def written(data: Path, batch: str) -> Labelled:
    """Our own questions, in a file for each table."""
    for path in sorted((Path(__file__).parent / "questions").glob(f"*_{batch}.txt")):
        router = Router(named_table(data, path.stem.split("_")[0]))
        for line in path.read_text().splitlines():
            if not line.startswith("#"):
                question, gold = line.split(" => ")
                yield router, question, gold


def named_table(data: Path, name: str) -> Table:
    if name in TABLES:
        return made_up(name)
    if make := {"recidivism": recidivism, "churn": churn}.get(name):
        return make()
    if name == "statlog":
        frame = pd.read_csv(data / "tabular/german_credit/german_credit.csv")
        return table(frame, target="credit_risk", class_names={"bad": "bad", "good": "good"})
    if name == "adult":
        return table(pd.read_csv(data / "tabular/adult/test.csv"), target="income")
    folder = data / "tabular/narrative" / name
    frame = pd.read_csv(folder / "train.csv")
    about = pd.read_csv(folder / "features.csv", index_col="name")["description"].to_dict()
    options = {"id_column": "row_id", "class_names": CLASSES[name], "descriptions": about}
    return table(frame, target=frame.columns[-1], **options)


def last_turn(router: Router, turns: str) -> Request:
    earlier = []
    for question in turns.split(" >> "):
        earlier.append(router.understand(question, earlier))
    return earlier[-1]


def judge(router: Router, question: str, gold: str) -> str:
    request = last_turn(router, question)
    if gold == "?":
        return "rightly asked back" if request.unclear else "should have asked back"
    if request.unclear and not gold.startswith("previous"):
        return "needlessly asked back"
    return "right" if _parts(brief(request)) == _parts(gold) else "read differently"


def _parts(line: str) -> list[object]:
    """The order of filters matters only up to the last "or"."""
    operations, rows, filters, changes = [part.strip() for part in f"{line};;;".split(";")[:4]]
    either, _, rest = filters.rpartition(" | ")
    last, *others = rest.split(" & ")
    order = [either, last, set(others)] if either else {last, *others}
    return [operations, rows, order, set(changes.split())]


def tally(questions: Labelled) -> Counter[str]:
    return Counter(judge(*each) for each in questions)
