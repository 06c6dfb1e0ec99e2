"""Questions that others collected for their own systems. The parser is never trained on them."""

import json
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mea.agent import Agent
from mea.backbones.protocol import Backbone
from mea.bench.studies.understanding.judging import Judged, judge, picked
from mea.parser.state import State
from mea.request import Request

_CLASSES = {
    "diabetes": ["unlikely to have diabetes", "likely to have diabetes"],
    "german": ["bad credit risk", "good credit risk"],
    "compas": ["likely to commit a crime", "unlikely to commit a crime"],
}
_DESCRIPTIONS = {"Gender": "0 = female, 1 = male", "LoanDuration": "loan duration in months"}
# For each of their operations, those of ours that answer it.
_TALK_TO_MODEL = {
    "predict": {"predict"},
    "likelihood": {"predict"},
    "explain_features": {"most_responsible", "distinctive", "narrative"},
    "explain_cfe": {"flip"},
    "important": {"importance", "most_responsible"},
    "interact": {"interactions"},
    "score": {"score"},
    "mistake_sample": {"mistakes"},
    "mistake_typical": {"mistake_patterns"},
    "show": {"show"},
    "label": {"labels"},
    "countdata": {"count"},
    "statistic": {"statistic"},
    "data": {"describe"},
}
_COXQL = {
    "predict": {"predict"},
    "likelihood": {"predict"},
    "nlpattribute": {"most_responsible"},
    "rationalize": {"narrative", "most_responsible"},
    "cfe": {"flip"},
    "similar": {"similar"},
    "show": {"show"},
    "label": {"labels"},
    "countdata": {"count", "describe"},
    "data": {"describe"},
    "model": {"model_info"},
    "function": {"help"},
    "domain": {"describe", "model_info", "help", "define"},
    "score": {"score"},
    "mistake": {"mistakes"},
    "keywords": {"importance"},
    "qatutorial": {"define"},
}


def talk_to_model(folder: Path, backbone: Backbone | None) -> Iterator[Judged]:
    """Without those whose label has a known fault, or that lean on a turn that the data lacks."""
    for name, classes in _CLASSES.items():
        frame = pd.concat(pd.read_csv(folder / f"{name}_{part}.csv") for part in ("train", "test"))
        agent = Agent(
            lambda rows: (rows.sum(axis=1, numeric_only=True).to_numpy() % 7) / 7,
            frame.astype({"y": int}),
            target="y",
            id_column="id",
            class_names=dict(enumerate(classes)),
            descriptions={key: text for key, text in _DESCRIPTIONS.items() if key in frame},
            llm=backbone or "none",
        )
        for file in sorted(folder.glob(f"{name}*.jsonl")):
            for item in _items(file):
                has_rows = all(row in agent.dataset.ids for row in item["row_ids"])
                if has_rows and not item["gold_issue"] and not item["needs_previous_turn"]:
                    yield judge(agent, item["question"], State(), partial(_as_parsed, item, agent))


def coxql(folder: Path, backbone: Backbone | None) -> Iterator[Judged]:
    items = _items(folder / "coxql.jsonl")
    ids = sorted({int(n) for item in items for n in re.findall(r"id (\d+)", item["gold_parse"])})
    frame = pd.DataFrame({"text": "a claim to check", "label": np.arange(len(ids)) % 2}, ids)
    agent = Agent(
        lambda texts: np.full(len(texts), 0.4),
        frame,
        target="label",
        text_columns="text",
        class_names={0: "refuted", 1: "supported"},
        llm=backbone or "none",
    )
    for item in items:
        words = re.findall(r"\w+", item["gold_parse"])
        theirs = [word for word in words if word in _COXQL][-1:]
        is_right = partial(_as_in_coxql, item["gold_parse"], theirs)
        yield judge(agent, item["question"], State(), is_right, bool(theirs))


def _items(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_text("utf-8").splitlines()]


def _as_parsed(item: dict[str, Any], agent: Agent, found: Request) -> bool:
    """The operations, the rows, the changes, and any number, feature or metric all match."""
    wanted = Request(row_ids=item["row_ids"], filters=item["filters"], changes=item["changes"])
    theirs = [name for name in item["operations"] if name != "change"] or ["predict"]
    ours = {"predict" if name == "change_effect" else name for name in found.operations}
    # A reason comes with its decision, and a share of a decision is its likelihood.
    implied = {"predict"} if ours & {"most_responsible", "distinctive", "flip"} else set()
    if found.share and {each.on for each in found.share if hasattr(each, "on")} == {"prediction"}:
        ours = {"predict"}
    allowed = {"predict"}.union(*(_TALK_TO_MODEL[name] for name in theirs))
    arguments = {key: value for each in item["arguments"] for key, value in each.items()}
    metric = {"roc": "auc", "default": "accuracy"}.get(
        named := arguments.get("metric", "accuracy"), named
    )
    return (
        all(_TALK_TO_MODEL[name] & (ours | implied) for name in theirs)
        and ours <= allowed
        and {*found.row_ids} == {*wanted.row_ids}
        and picked(found.filters, agent.dataset) == picked(wanted.filters, agent.dataset)
        and not (found.versus or found.by or found.new_case)
        and sorted(map(str, found.changes)) == sorted(map(str, wanted.changes))
        and found.top == arguments.get("top_k", found.top)
        and found.features == ([arguments["feature"]] if "feature" in arguments else found.features)
        and (found.metric or "accuracy") == metric
    )


def _as_in_coxql(parse: str, theirs: list[str], found: Request) -> bool:
    rows = {int(n) for n in re.findall(r"id (\d+)", parse)}
    top = re.search(r"topk (\d+)", parse)
    metric = re.search(r"score (\w+)", parse)
    metrics = {"roc": ("auc", "roc_curve")}.get(metric[1], (metric[1],)) if metric else None
    return (
        bool(theirs)
        and bool({*found.operations} & _COXQL[theirs[0]])
        and {*found.operations} <= _COXQL[theirs[0]] | {"predict"}
        and {*found.row_ids} == rows
        and not (found.filters or found.texts or found.words or found.by)
        and (top is None or found.top == int(top[1]))
        and (metrics is None or (found.metric or "accuracy") in metrics)
    )
