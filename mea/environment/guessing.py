"""Q5 and Q7 as a test of the agents, who must guess. A conversation runs the model instead."""

from dataclasses import dataclass

import numpy as np

from mea.agents.actor import MultipleChoice
from mea.agents.pipeline import ExplanationPipeline
from mea.agents.prompts import quoted
from mea.environment.changes import outcome
from mea.explainers.kinds import MostResponsible
from mea.explainers.search import search_for
from mea.explainers.tools import Attribution
from mea.explainers.what_if import named_parts
from mea.inputs.case import Case, Parts, best_first
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import Row
from mea.models.decision import Floats, log_odds
from mea.models.target import ClassTarget
from mea.request import Request
from mea.results import Check, Finding, Part

_MOST_CLASSES = 6
_MOST_REACH = 4  # Near the middle of a column, a weight says little about its slope.


@dataclass
class _WhatIf(MostResponsible):
    question: str


def guess(pipeline: ExplanationPipeline, case: Case, request: Request) -> Finding:
    """The finding's check scores the guess, and not the parts."""
    kind, target = request.operations[0], case.target.of_classes()
    changed = [change.feature for change in request.changes]
    parts = named_parts(case, request.model_copy(update={"features": request.features + changed}))
    described = [case.describe(piece) for piece in case.pieces(parts)]
    question, answers = _question(target, request, described[0])
    classes, reach = np.array(list(answers.values())), _reach(case, request)

    def support(attribution: Attribution) -> Floats:
        excess = _excess(target, parts, attribution, reach)
        return np.select(
            [classes == target.rival, classes == target.decided], [excess, -excess], -1
        )

    search = search_for(case, _WhatIf(question.replace("{", "{{").replace("}", "}}")))
    about = kind.removesuffix("_effect")
    chosen = pipeline.choose(search, MultipleChoice(about, parts, list(answers), support))
    guessed, after = classes[chosen.answer], outcome(case, request)
    if kind == "mask_effect":
        is_right = (guessed != target.decided) == target.is_changed(after)
        paper_score = float(is_right)
    else:
        is_right = guessed == target.rule.decide(after)
        paper_score = target.rule.bounded(after)[guessed]
    return case.finding(
        kind,
        parts=described,
        check=Check(
            before=float(target.value(case.before)),
            after=float(target.value(after)),
            after_second=None,
            effect=float(target.effect(after)),
            rests_on=["paper"],
            flips=["paper"] if target.is_changed(after) else [],
            score=1 if is_right else 0,
            paper_score=paper_score,
            verdict="confirmed" if is_right else "not found",
        ),
        source=chosen.source,
        strategy=chosen.plan.strategy,
        tools=chosen.plan.tools,
        tasks=chosen.plan.tasks,
        fallback=chosen.fallback,
    )


def _question(target: ClassTarget, request: Request, part: Part) -> tuple[str, dict[str, int]]:
    """What the agents are asked, and the class that each possible answer stands for."""
    decided = f"{quoted(target.name)} at {target.before[target.decided]:.2f}"
    rival = f"{quoted(target.rival_name)} at {target.before[target.rival]:.2f}"
    opening = f"The decision is {decided}, ahead of {rival}. If {quoted(part.label)}"
    if request.operations == ["mask_effect"]:
        answers = {"no": target.decided, "yes": target.rival}
        return f"{opening} is hidden, does the decision change?", answers
    to = request.changes[0].value if request.changes else request.replacement
    if request.changes and request.changes[0].feature != part.feature:  # one of its dummies
        to = request.changes[0].feature
    now = "" if part.value is None else f", now {quoted(part.value)},"
    change = "is painted over" if to is None else f"becomes {quoted(to)}"
    likeliest = [target.decided, target.rival, *best_first(target.before)[:_MOST_CLASSES]]
    answers = {target.classifier.names[at]: at for at in likeliest}
    return f"{opening}{now} {change}, what is the decision?", answers


def _reach(case: Case, request: Request) -> float:
    """How far a new number goes, by rank, where hiding its column goes 1. The other way is below 0.

    It is read off the data alone. Any other change is taken to be like hiding.
    """
    if not (isinstance(case, Row) and request.changes):
        return 1
    change = request.changes[0]
    columns = case.table.groups[case.table.part_named(change.feature)].columns
    column = case.table.features[columns[0]].dropna()
    if len(columns) > 1 or not is_quantity(column) or case.row[columns[0]].isna().any():
        return 1
    now, new = (
        ((column < value).mean() + (column <= value).mean()) / 2
        for value in (case.row[columns[0]].iloc[0], change.value)
    )
    if now == 0.5:
        return 1
    return float(np.clip((now - new) / (now - 0.5), -_MOST_REACH, _MOST_REACH))


def _excess(target: ClassTarget, parts: Parts, attribution: Attribution, reach: float) -> float:
    """By how much a tool's weights for the parts exceed what the decision has to spare.

    As a share of the latter, from -1 to 1, since small models cannot compare numbers. Both are in
    log-odds, since a sure decision's probability hardly moves until it is about to change.
    """
    weights, own = attribution.weights, target.bounded(target.before)
    weight, gap = weights[list(parts)].sum(), float(target.gap(target.before))
    to_tie = gap if target.rule.is_custom else gap / 2  # both classes move
    spare = log_odds(own) - log_odds(own - to_tie)
    if attribution.unit == "probability":
        weight = log_odds(own) - log_odds(own - weight)
    elif attribution.unit != "log-odds":  # no scale, so half of the most that as many weigh
        spare = np.abs(np.sort(weights)[-len(parts) :].sum()) / 2
    return float(np.clip(reach * weight / max(spare, 1e-12) - 1, -1, 1))
