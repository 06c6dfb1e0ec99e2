"""The agents' own score, with no search, beside the tools, the untrained backbone and controls.

A backbone that is named, such as the adapter after its warm-up alone, is scored as "given".
"""

from collections.abc import Iterator, Mapping
from pathlib import Path

import pandas as pd
from tqdm.auto import tqdm

from mea.agents.pipeline import ExplanationPipeline
from mea.backbones import DEFAULT_LOCAL
from mea.backbones.local import local_backbone
from mea.backbones.protocol import Backbone
from mea.bench.controls import RandomMoves
from mea.environment import baselines
from mea.environment.episodes import Environment
from mea.environment.items import GUESSED, KINDS, Item, build_items
from mea.environment.measuring import gain, table, with_error
from mea.environment.suite import open_pair
from mea.explainers.tools import TOOLS, usable_tools
from mea.results import Record

ITEMS = 10
"""A pair gets a multiple of this: for Q1 the one below, and for Q5 and Q7 `_GUESSES`."""

_PAIRS = {"adult-mlp": 2, "credit-mlp": 2, "cancer-tabnet": 2, "snli-mlp": 5, "cifar10-resnet": 3}
_GUESSES = 4  # They are right or wrong, and so vary most.
_OTHERS = ["least_responsible", "distinctive", "contrast", "flip"]
_CONTROLS = ("untrained", "given", "single turn", "random moves", "random tests")
_CONTROLS_EVERY = 5


def run(folder: Path, items: int, backbone: Backbone | None = None) -> str:
    return report(pd.DataFrame(records(folder, items, backbone)))


def records(folder: Path, items: int, given: Backbone | None) -> Iterator[Record]:
    shipped = local_backbone("local")
    agents = {
        "untrained": ExplanationPipeline(local_backbone(DEFAULT_LOCAL), improve=False),
        "single turn": ExplanationPipeline(shipped, improve=False, tests=0),
        "random moves": ExplanationPipeline(RandomMoves(shipped), improve=False),
        "random tests": ExplanationPipeline(RandomMoves(shipped, keeps_best=True), improve=False),
        "shipped": ExplanationPipeline(shipped, improve=False),
    }
    if given:
        agents["given"] = ExplanationPipeline(given, improve=False)
    for name, times in _PAIRS.items():
        environment = Environment(open_pair(name, folder).dataset, cache=True)
        asked = _items(environment, times * items, _GUESSES * items)
        for at, item in enumerate(tqdm(asked, name, unit="item", leave=False)):
            with_controls = at // 2 % _CONTROLS_EVERY == 0  # In twos, which keeps guesses balanced.
            chosen = {key: agents[key] for key in _agents_for(item, with_controls) if key in agents}
            yield {"pair": name, "controls": with_controls} | _scores(environment, item, chosen)


def _items(environment: Environment, first: int, guesses: int) -> list[Item]:
    """Each kind draws its own rows, so that the items are nearly independent."""
    dataset = environment.dataset
    others = _OTHERS[:2] if dataset.input_kind == "image" else _OTHERS
    counts = dict.fromkeys(GUESSED, guesses) | {KINDS[0]: first}
    counts |= dict.fromkeys(others, max(1, round(first / 5)))
    return [
        item
        for kind, count in counts.items()
        for item in build_items(dataset, [kind], count, seed=1 + KINDS.index(kind))
    ]


def _agents_for(item: Item, with_controls: bool) -> list[str]:
    if item.kind in GUESSED:  # A guess has no tests.
        return ["shipped", "given", "untrained"] if with_controls else ["shipped", "given"]
    return ["shipped", *_CONTROLS] if with_controls else ["shipped", "untrained"]


def _scores(
    environment: Environment, item: Item, agents: Mapping[str, ExplanationPipeline]
) -> Record:
    tools = [tool.name for tool in usable_tools(environment.case_of(item))]
    if item.kind in GUESSED:  # One tool measures just what it asks.
        tools = ["sensitivity"]
    methods = {name: baselines.by_tool(name) for name in tools} | dict(agents)
    scores = {name: environment.score(each, item).score for name, each in methods.items()}
    return {"input": environment.dataset.input_kind, "kind": item.kind, **scores}


def report(frame: pd.DataFrame) -> str:
    parts = (_row, frame), (_controls, frame[frame.controls])
    main, controls = (
        table(pd.DataFrame([{"questions": name} | row(each) for name, each in _groups(scores)]))
        for row, scores in parts
    )
    note = "Differences and gains are paired. Below, each figure is less the shipped adapter's."
    return f"{main}\n\n{note}\n\n{controls}"


def _groups(frame: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Each has the methods that were run on all of its items."""
    named = frame[~frame.kind.isin(GUESSED)]
    groups = {f"{name}, Q1": each for name, each in named[named.kind == KINDS[0]].groupby("input")}
    groups |= {f"{name}, all but guesses": each for name, each in named.groupby("input")}
    for kind in GUESSED:
        number, guesses = f"Q{KINDS.index(kind) + 1}", frame[frame.kind == kind]
        groups |= {f"{name}, {number}": each for name, each in guesses.groupby("input")}
        groups[f"all, {number}"] = guesses
    return [(name, each.dropna(axis=1)) for name, each in groups.items()]


def _row(scores: pd.DataFrame) -> Record:
    """The best tool is picked after the fact."""
    tool = str(scores.filter(list(TOOLS)).mean().idxmax())
    row: Record = {
        "items": len(scores),
        "shipped": _mean(scores.shipped),
        "best tool": f"{_mean(scores[tool])} ({tool})",
        "less the tool": _mean(scores.shipped - scores[tool]),
        "over the tool": gain(scores[tool], scores.shipped, digits=1),
    }
    if "given" in scores:
        row["given"] = _mean(scores.given)
    if "untrained" in scores:
        row["untrained"] = _mean(scores.untrained)
        row["less untrained"] = _mean(scores.shipped - scores.untrained)
        row["over untrained"] = gain(scores.untrained, scores.shipped)
    return row


def _controls(scores: pd.DataFrame) -> Record:
    less = {name: _mean(scores[name] - scores.shipped) for name in scores.filter(_CONTROLS)}
    return {"items": len(scores), "shipped": _mean(scores.shipped), **less}


def _mean(values: pd.Series) -> str:
    return with_error(values.mean(), values.sem())
