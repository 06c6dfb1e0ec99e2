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
"""Of Q1 for each pair, or half for pictures. Q5 and Q7 have half as many, and the rest a fifth."""

_PAIRS = ("adult-mlp", "credit-mlp", "cancer-tabnet", "snli-mlp", "cifar10-resnet")
_OTHERS = ["least_responsible", "distinctive", "contrast", "flip"]
_AGENTS = ("untrained", "given", "single turn", "random moves", "random tests", "shipped")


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
    for name in _PAIRS:
        environment = Environment(open_pair(name, folder).dataset, cache=True)
        for item in tqdm(_items(environment, items), name, unit="item", leave=False):
            yield {"pair": name} | _scores(environment, item, agents)


def _items(environment: Environment, count: int) -> list[Item]:
    dataset = environment.dataset
    others, first = _OTHERS, count
    if dataset.input_kind == "image":  # To run every tool on a picture takes a quarter of a minute.
        others, first = _OTHERS[:2], max(1, count // 2)
    return [
        *build_items(dataset, KINDS[:1], first),
        *build_items(dataset, others, max(1, count // 5)),
        *build_items(dataset, GUESSED, max(1, count // 2)),
    ]


def _scores(
    environment: Environment, item: Item, agents: Mapping[str, ExplanationPipeline]
) -> Record:
    tools = [tool.name for tool in usable_tools(environment.case_of(item))]
    if item.kind in GUESSED:  # A guess has no tests, and one tool measures what it asks.
        tools = ["sensitivity"]
        agents = {
            name: agents[name] for name in ("untrained", "given", "shipped") if name in agents
        }
    methods = {name: baselines.by_tool(name) for name in tools} | dict(agents)
    scores = {name: environment.score(each, item).score for name, each in methods.items()}
    return {"input": environment.dataset.input_kind, "kind": item.kind, **scores}


def report(frame: pd.DataFrame) -> str:
    named = frame[~frame.kind.isin(GUESSED)]
    groups = {f"{name}, Q1": each for name, each in named[named.kind == KINDS[0]].groupby("input")}
    groups |= {f"{name}, all but guesses": each for name, each in named.groupby("input")}
    for kind in GUESSED:
        number, guesses = f"Q{KINDS.index(kind) + 1}", frame[frame.kind == kind]
        groups |= {f"{name}, {number}": each for name, each in guesses.groupby("input")}
        groups[f"all, {number}"] = guesses
    return table(pd.DataFrame([{"questions": name} | _row(each) for name, each in groups.items()]))


def _row(scores: pd.DataFrame) -> Record:
    """The best tool is picked after the fact, among those that were run on every item."""
    scores = scores.dropna(axis=1)
    tool = str(scores.filter(list(TOOLS)).mean().idxmax())
    means = {
        name: with_error(scores[name].mean(), scores[name].sem())
        for name in (tool, *scores.filter(_AGENTS))
    }
    return {
        "items": len(scores),
        "best tool": f"{means.pop(tool)} ({tool})",
        **means,
        "over the tool": gain(scores[tool], scores.shipped, digits=1),
        "over untrained": gain(scores.untrained, scores.shipped),
    }
