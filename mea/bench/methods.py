"""The ways of answering that the benchmark compares."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

from mea.agent import Agent
from mea.agents.pipeline import ExplanationPipeline
from mea.backbones.protocol import Backbone
from mea.bench import counterfactuals
from mea.bench.controls import RandomMoves
from mea.bench.paraphrases import paraphrases
from mea.bench.styles import STYLES, Styled
from mea.environment import baselines
from mea.environment.episodes import Environment, Score
from mea.environment.items import KINDS, Item, rows_of
from mea.errors import MeaError, unknown
from mea.explainers.tools import TOOLS, usable_tools
from mea.models.budget import Budget
from mea.request import Request

IMPROVED = ("search", "paraphrased", "improved")
"""These report the search's claim. Every other method reports its own."""
PEERS = {"dice": counterfactuals.dice, "growing-spheres": counterfactuals.growing_spheres}


def _styled(style: str, llm: Backbone) -> ExplanationPipeline:
    return ExplanationPipeline(Styled(llm, style), improve=False)


AGENTS: dict[str, Callable[[Backbone], ExplanationPipeline]] = {
    "agent": lambda llm: ExplanationPipeline(llm, improve=False),
    **{style: partial(_styled, style) for style in STYLES},
    "single-turn": lambda llm: ExplanationPipeline(llm, improve=False, tests=0),
    "random-moves": lambda llm: ExplanationPipeline(RandomMoves(llm), improve=False),
    "random-tests": lambda llm: ExplanationPipeline(RandomMoves(llm, True), improve=False),
    "critic": lambda llm: ExplanationPipeline(llm, critic=True, improve=False),
    "tools-only": lambda llm: ExplanationPipeline(llm, "tools", improve=False),
    "reasoning-only": lambda llm: ExplanationPipeline(llm, "autonomous", improve=False),
    "improved": ExplanationPipeline,
}
METHODS = ("constant", "random", *TOOLS, *PEERS, "search", "paraphrased", *AGENTS)
_ON_REQUEST = (*PEERS, *(name for name in AGENTS if name not in ("agent", "improved")))


@dataclass(frozen=True)
class Method:
    name: str
    score: Callable[[Item], Score]
    kinds: Collection[str] = KINDS


def chosen(names: Sequence[str], has_llm: bool, improve: bool) -> list[str]:
    """No names means the quick methods, "all" every one, and "tools" each tool."""
    possible = [
        name
        for name in METHODS
        if (has_llm or name not in AGENTS) and (improve or name not in IMPROVED)
    ]
    sets = {"all": possible, "tools": TOOLS}
    for name in names:
        if name not in (*METHODS, *sets):
            raise unknown("method", name, [*METHODS, *sets])
        if name not in (*possible, *sets):
            conflict = "--no-improve" if name in IMPROVED and not improve else "--llm none"
            raise MeaError(f"The method {name} cannot be run with {conflict}.")
    wanted = {each for name in names for each in sets.get(name, [name])}
    return [name for name in possible if (name in wanted if names else name not in _ON_REQUEST)]


def methods_for(agent: Agent, names: Sequence[str], backbone: Backbone | None) -> list[Method]:
    """Those of the named methods that suit this model."""
    dataset, environment = agent.dataset, Environment(agent.dataset)
    sample = dataset.case(int(rows_of(dataset, "test")[0]), Budget(dataset.limits))
    tools = [tool.name for tool in usable_tools(sample)]

    def method(name: str, pipeline: ExplanationPipeline, kinds: Collection[str] = KINDS) -> Method:
        return Method(name, partial(environment.score, pipeline), kinds)

    found = [method("constant", baselines.constant()), method("random", baselines.at_random())]
    # A concept has no gradient, and there are too few to sample.
    found += [
        method(name, baselines.by_tool(name), KINDS if name == "sensitivity" else KINDS[:-1])
        for name in tools
    ]
    if dataset.input_kind == "table":
        peers = [name for name in PEERS if name != "dice" or not dataset.is_regression]
        found += [method(name, PEERS[name](), ["flip"]) for name in peers]
    found += [method("search", ExplanationPipeline(None))]
    found += [Method("paraphrased", partial(_as_typed, agent))]
    if backbone:
        found += [method(name, pipeline(backbone)) for name, pipeline in AGENTS.items()]
    return [each for each in found if each.name in names]


def _as_typed(agent: Agent, item: Item) -> Score:
    """The mean over the item's wordings, of which one that is misread scores 0."""
    wanted, questions = (
        _essence(item.request),
        paraphrases(item.request, agent.dataset.is_regression),
    )
    misread = [each for each in questions if _essence(agent.understand(each)) != wanted]
    share = 1 - len(misread) / len(questions)
    score = Environment(agent.dataset).score(ExplanationPipeline(None), item)
    return score.model_copy(
        update={
            "score": share * score.score,
            "paper_score": share * score.paper_score,
            "failure": f"Misread or asked back: {misread[0]}" if misread else score.failure,
        }
    )


def _essence(request: Request) -> object:
    """What decides the answer. A prediction after a change is the effect of that change."""
    is_what_if = request.operations == ["predict"] and (request.changes or request.replacement)
    return (
        ["change_effect"] if is_what_if else request.operations,
        sorted(map(str, request.row_ids)),
        [word.casefold() for word in request.words],
        request.model_dump(
            include={"filters", "changes", "features", "replacement", "box", "top", "unclear"}
        ),
    )
