"""Scores on held-out questions, with and without the adapter, beside answers that need neither."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

from mea.agents.pipeline import ExplanationPipeline
from mea.backbones.protocol import Backbone, Prompt
from mea.bench import baselines
from mea.bench.items import KINDS
from mea.bench.planted import driven_case, is_named
from mea.bench.play import remembering, scored
from mea.bench.suite import PAIRS
from mea.explainers.tools import usable_tools
from mea.inputs.case import Case
from mea.models.budget import Budget
from mea.progress import Progress
from mea.trainer.episodes import Episode, Game, roll_out
from mea.trainer.policy import Policy
from mea.trainer.questions import Question

_DEAR_TOOLS = 2  # compared where the classifier is slow: the cheapest


class Blind(Backbone):
    """Takes one tool, and as many of the options as it may, in their shuffled order.

    This is what the short list is worth to an Actor that reads no evidence.
    """

    name = "blind"
    writes = False

    def __init__(self, tool: str) -> None:
        self._tool = tool

    def reply(self, prompt: Prompt, seconds: float, progress: Progress) -> dict[str, Any]:
        ((name, field),) = prompt.schema["properties"].items()
        options = field["items"]["enum"]
        if name == "plan":
            return {name: [self._tool if self._tool in options else options[0]]}
        return {name: options[: field["maxItems"]]}


def evaluate(policy: Policy, questions: Sequence[Question]) -> list[dict[str, Any]]:
    """For each question, each method's result. The agents decode greedily, as in the chat."""
    remembered = {each.name: remembering(each.dataset) for each in questions}
    games = [Game(remembered[each.name], each.item, policy) for each in questions]
    before, after = ([Episode(game) for game in games] for _ in range(2))
    for episodes, adapter in (before, policy.model.disable_adapter()), (after, nullcontext()):
        with adapter:
            roll_out(policy, episodes, temperature=0)
    return [_compared(*each) for each in zip(questions, before, after, strict=True)]


def _compared(question: Question, before: Episode, after: Episode) -> dict[str, Any]:
    dataset, item = before.game.dataset, question.item
    case = dataset.case(dataset.ids.position(item.request.row_ids[0]), Budget(dataset.limits))
    shortcut = PAIRS[question.name].planted if question.name in PAIRS else None
    is_driven = shortcut and item.kind == KINDS[0] and driven_case(dataset, shortcut, item)
    results = {}
    for name, episode in ("before", before), ("after", after):
        finding = episode.finding
        check = finding.check if finding else None
        results[name] = {
            "score": check.score if check else 0.0,
            "paper_score": check.paper_score if check else 0.0,
            "failure": episode.failure,
            "replies": [turn.text for turn in episode.turns],
        }
        if shortcut and is_driven:
            results[name]["shortcut"] = is_named(case, shortcut, finding.parts if finding else [])
    for name, pipeline in _baselines(case).items():
        score = scored(dataset, pipeline, item)
        results[name] = score.model_dump(include={"score", "paper_score", "failure"})
    return {
        "pair": question.name,
        "input": dataset.input_kind,
        "kind": item.kind,
        "item": item.id,
        "results": results,
    }


def _baselines(case: Case) -> dict[str, ExplanationPipeline]:
    tools = [tool.name for tool in usable_tools(case)]
    return {
        "constant": baselines.constant(),
        "random": baselines.at_random(),
        "blind": ExplanationPipeline(Blind(tools[0]), "tools", improve=False),
        **{
            name: baselines.by_tool(name)
            for name in (tools[:_DEAR_TOOLS] if case.classifier.is_expensive else tools)
        },
    }
