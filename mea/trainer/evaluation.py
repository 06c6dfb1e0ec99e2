"""Scores on held-out questions, before and after the run, beside answers that need neither."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import pandas as pd

from mea.agents.pipeline import ExplanationPipeline
from mea.backbones.protocol import Backbone, Prompt
from mea.environment import baselines
from mea.environment.episodes import Environment
from mea.environment.items import KINDS, UNTRAINED
from mea.environment.measuring import gain, with_error
from mea.environment.planted import driven_case, is_named
from mea.environment.suite import PAIRS
from mea.explainers.tools import TOOLS, usable_tools
from mea.inputs.case import Case
from mea.progress import Progress
from mea.trainer.policy import Policy
from mea.trainer.questions import Question
from mea.trainer.rollouts import Episode, Transitions, roll_out

_FEW_TOOLS = 2  # compared where the classifier is slow: the cheapest
_BASELINES = ["constant", "random", "blind"]
_HEAD = ["Items", "Before", "After", "Gain", "Constant", "Random", "Blind", "Best tool"]
_KEY = """\
Strict scores on held-out rows, with no search, as mean ± standard error. Before is the backbone \
as the run began. Blind runs one tool and takes options from its short list without reading them."""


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
    environments = {each.name: Environment(each.dataset, cache=True) for each in questions}

    def played() -> list[Episode]:
        episodes = [Episode(Transitions(environments[q.name], q.item, policy)) for q in questions]
        roll_out(policy, episodes, temperature=0)
        return episodes

    with policy.as_at_first():
        before = played()
    after = played()
    return [
        _compared(environments[question.name], question, *episodes)
        for question, *episodes in zip(questions, before, after, strict=True)
    ]


def _compared(
    environment: Environment, question: Question, before: Episode, after: Episode
) -> dict[str, Any]:
    dataset, item, case = question.dataset, question.item, environment.case_of(question.item)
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
        score = environment.score(pipeline, item)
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
    if case.classifier.is_expensive:
        tools = tools[:_FEW_TOOLS]
    return {
        "constant": baselines.constant(),
        "random": baselines.at_random(),
        "blind": ExplanationPipeline(Blind(tools[0]), "tools", improve=False),
        **{name: baselines.by_tool(name) for name in tools},
    }


def report(items: Sequence[dict[str, Any]], trained_on: Collection[str]) -> str:
    """Markdown: first by kind of input, then by pair and kind of question."""
    scores = pd.DataFrame([{m: r["score"] for m, r in each["results"].items()} for each in items])
    labels = pd.DataFrame(items)
    number = labels.kind.map(lambda kind: f"Q{KINDS.index(kind) + 1} {kind}")
    seen = labels.pair.isin(trained_on).map({True: "trained on", False: "unseen"})
    taught = labels.kind.isin(UNTRAINED).map({True: "untrained kinds", False: "trained kinds"})
    return "\n\n".join(
        [
            _KEY,
            _table(scores, {"Input": labels.input, "Models": seen, "Questions": taught}),
            _table(scores, {"Model": labels.pair, "Question": number}),
            *_shortcuts(items),
        ]
    )


def _shortcuts(items: Sequence[dict[str, Any]]) -> Iterator[str]:
    planted = [each for each in items if "shortcut" in each["results"]["before"]]
    for pair in dict.fromkeys(each["pair"] for each in planted):
        own = [each["results"] for each in planted if each["pair"] == pair]
        before, after = (sum(each[m]["shortcut"] for each in own) for m in ("before", "after"))
        yield (
            f"In {pair}, the planted shortcut was the top driver of {len(own)} decisions. "
            f"It was named in {before} before, and in {after} after."
        )


def _table(scores: pd.DataFrame, by: dict[str, pd.Series]) -> str:
    rows = [[*by, *_HEAD], ["---"] * (len(by) + len(_HEAD))]
    for names, group in scores.groupby(list(by.values()), sort=False):
        # A tool that was not run on some of these items cannot be compared on them.
        tools = group.filter(list(TOOLS)).dropna(axis=1).mean()
        best = f"{_mean(group[tools.idxmax()])} ({tools.idxmax()})" if len(tools) else ""
        agents = _mean(group.before), _mean(group.after), gain(group.before, group.after)
        rows.append(
            [*names, str(len(group)), *agents, *(_mean(group[b]) for b in _BASELINES), best]
        )
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def _mean(values: pd.Series) -> str:
    return with_error(values.mean(), values.sem())
