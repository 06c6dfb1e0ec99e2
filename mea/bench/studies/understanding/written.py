"""Conversations that were written cold, each about a made-up model that its file describes.

A line is a message, " => ", and a JSON list of the requests that would answer it. An empty list
means that it cannot be served.
"""

import json
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image
from scipy.special import softmax

from mea.agent import Agent
from mea.backbones.protocol import Backbone
from mea.bench.studies.understanding.judging import Judged, judge, same
from mea.errors import MeaError
from mea.parser.asking import Unclear
from mea.parser.fitting import fitted
from mea.parser.state import State
from mea.parser.training.corpus import read_header
from mea.parser.vocabulary import Column
from mea.request import Request
from mea.results import Answer, Finding

FILES = sorted(Path(__file__).with_name("cold").glob("*.txt"))
_ROWS = 1000
_LISTED = range(901, 911)  # the rows that any list is taken to show


def judged(file: Path, backbone: Backbone | None) -> Iterator[Judged]:
    """After each message the conversation goes on from its right reading, as after a choice."""
    agent, conversations = made_up(file, backbone)
    for conversation in conversations:
        state = State()
        for question, readings in conversation:
            wanted = [*_served(agent, (_request(each, state) for each in readings))]
            if agent.dataset.input_kind == "image" and not state.own and _is_upload(wanted):
                state = state.with_upload()

            def is_right(found: Request, wanted: Sequence[Request] = wanted) -> bool:
                return any(same(found, each, agent.dataset) for each in wanted)

            yield judge(agent, question, state, is_right, bool(wanted))
            if wanted:
                state = state.after(_answer(wanted[0], agent))


def _served(agent: Agent, readings: Iterable[Request]) -> Iterator[Request]:
    """Each as a parser would give it. One that MEA refuses, as a letter for a text, is left out."""
    for reading in readings:
        with suppress(MeaError, Unclear):
            request = fitted(dict(reading), agent.parser.vocabulary)
            agent.parser.validate(request)
            yield request


def _is_upload(wanted: Sequence[Request]) -> bool:
    return any(each.new_case for each in wanted)


def made_up(file: Path, backbone: Backbone | None) -> tuple[Agent, list[list[tuple[str, Any]]]]:
    header, *blocks = file.read_text("utf-8").strip().split("\n\n")
    names, random = read_header(header.splitlines()), np.random.default_rng(0)
    frame = pd.DataFrame(
        {column.name: _values(column, random) for column in names.columns}, range(_ROWS)
    )
    arguments: dict[str, Any] = {}
    if names.input == "text":
        samples = [
            row.removeprefix("sample ") for row in header.splitlines() if row.startswith("sample ")
        ]
        frame["text"] = [
            " ".join(random.choice(samples, random.integers(1, 6))) for _ in frame.index
        ]
        arguments["text_columns"] = "text"
    if names.input == "image":
        frame["image"] = [
            Image.fromarray(random.integers(0, 255, (16, 16, 3), "u1")) for _ in frame.index
        ]
        arguments["image_column"] = "image"

    def model(inputs: Any) -> np.ndarray:
        rows = (
            inputs.astype(str).to_numpy().tolist() if isinstance(inputs, pd.DataFrame) else inputs
        )
        seeds = (
            zlib.crc32(r.tobytes() if isinstance(r, Image.Image) else repr(r).encode())
            for r in rows
        )
        if value := names.predicted:
            return np.array(
                [np.random.default_rng(s).uniform(value.low, value.high) for s in seeds]
            )
        return softmax(
            [np.random.default_rng(s).normal(0, 1.5, len(names.classes)) for s in seeds], 1
        )

    target, _, about = names.target.partition(": ")
    if names.predicted:
        frame[target], arguments["output"] = _values(names.predicted, random), "value"
    else:
        frame[target] = random.integers(len(names.classes), size=_ROWS)
        arguments["class_names"] = {each.label: each.decision for each in names.classes}
        arguments["outcome_names"] = {each.label: each.outcome for each in names.classes}
    descriptions = {column.name: column.description for column in names.columns} | {target: about}
    if names.favourable is not None:
        arguments["favourable"] = names.classes[names.favourable].decision
    agent = Agent(
        model,
        frame,
        target=target,
        descriptions={name: text for name, text in descriptions.items() if text},
        challenger=model,
        reference=frame,
        llm=backbone or "none",
        **arguments,
    )
    lines = [[line.rpartition(" => ") for line in block.splitlines()] for block in blocks]
    return agent, [[(asked, json.loads(meant)) for asked, _, meant in each] for each in lines]


def _values(column: Column, random: np.random.Generator) -> Any:
    if column.levels:
        return [column.levels[at].value for at in random.integers(len(column.levels), size=_ROWS)]
    if column.kind == "date":
        return pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(1095, size=_ROWS), "D")
    values = random.uniform(column.low, column.high, _ROWS)
    is_whole = column.low % 1 == column.high % 1 == 0 and column.high > 1
    return values.round().astype(int) if is_whole else values.round(2)


def _request(reading: dict[str, Any], state: State) -> Request:
    """Conditions and changes are written as short lists, and a class by its name as a decision."""

    def condition(each: Any) -> dict[str, Any]:
        if isinstance(each, dict):
            ((word, inner),) = each.items()
            parts = [condition(part) | {"join": "or" if word == "any" else "and"} for part in inner]
            return {"filters": parts, "negated": word == "not"}
        name, op, value = each
        on = {"@decision": "prediction", "@outcome": "label"}.get(name, "feature")
        on = on if isinstance(value, str) else "feature"  # A regressor's outcome is a number.
        return {"on": on, "feature": name if on == "feature" else None, "op": op, "value": value}

    fields = dict(reading)
    for name in fields.keys() & {"filters", "versus", "share", "bounds"}:
        fields[name] = [*map(condition, fields[name])]
    fields["changes"] = [
        {"feature": name, "action": action, "value": value, "percent": bool(percent)}
        for name, action, value, *percent in fields.get("changes", [])
    ]
    if option := fields.pop("option", None):
        fields |= state.options[option - 1].model_dump(exclude_defaults=True)
    return Request(**fields)


def _answer(request: Request, agent: Agent) -> Answer:
    """The model is made up, so its lists and options are too."""
    finding = Finding(kind=request.operations[0])
    is_of_a_case = request.row_ids or request.texts or request.new_case
    if finding.kind == "similar" or (
        finding.kind in ("mistakes", "ranking", "show") and not is_of_a_case
    ):
        finding.table = [{"row": row} for row in _LISTED[: request.top or 5]]
    if finding.kind == "flip" and agent.dataset.input_kind == "table":
        amounts = [column for column in agent.parser.vocabulary.columns if column.kind == "number"]
        finding.options = [{column.name: column.quartiles[0]} for column in amounts[-3:]]
    return Answer(text="", request=request, findings=[finding])
