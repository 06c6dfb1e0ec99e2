"""Q5 and Q7 as a test of the agents, who must guess. A conversation runs the model instead."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mea.agents import actor
from mea.agents.inquiry import Inquiry
from mea.agents.pipeline import ExplanationPipeline
from mea.agents.prompts import quoted
from mea.agents.proposer import Plan, propose
from mea.backbones.protocol import choices, form
from mea.bench.what_ifs import outcome
from mea.explainers.kinds import MostResponsible
from mea.explainers.search import search_for
from mea.explainers.tools import Attribution
from mea.explainers.what_if import named_parts
from mea.inputs.case import Case, Parts, best_first
from mea.models.decision import log_odds
from mea.request import Request
from mea.results import Check, Finding

_MOST_CLASSES = 6


@dataclass
class _Guess(MostResponsible):
    question: str


def guess(pipeline: ExplanationPipeline, case: Case, request: Request) -> Finding:
    """The finding's check scores the guess, and not the parts."""
    kind = request.operations[0]
    changed = [change.feature for change in request.changes]
    parts = named_parts(case, request.model_copy(update={"features": request.features + changed}))
    if pipeline.backbone:
        plan, attributions, named = _by_agents(pipeline, case, request, parts)
    else:
        plan, attributions = None, pipeline.attribute(case)
        named = case.rival if _outweighs(case, parts, attributions) else case.decided
    after = outcome(case, request)
    decided = int(case.rule.decide(after))
    asks_whether = kind == "mask_effect"
    right = (
        (named == case.decided) == (decided == case.decided) if asks_whether else named == decided
    )
    return case.finding(
        kind,
        parts=[case.describe(piece) for piece in case.pieces(parts)],
        check=Check(
            before=case.before[case.decided],
            after=after[case.decided],
            after_second=None,
            effect=(case.scaled(case.before) - case.scaled(after))[case.decided],
            rests_on=["paper"],
            flips=["paper"] if decided != case.decided else [],
            score=right,
            paper_score=right if asks_whether else case.rule.bounded(after)[named],
            verdict="confirmed" if right else "not found",
        ),
        source="agent" if plan else "tool",
        strategy=plan and plan.strategy,
        tools=[each.tool for each in attributions],
        tasks=plan.tasks if plan else [],
    )


def _outweighs(case: Case, parts: Parts, attributions: list[Attribution]) -> bool:
    """Whether a tool's weights for the parts come to more than the decision has to spare."""
    if not attributions:
        return False
    weights, unit = attributions[0].weights, attributions[0].unit
    own, other = case.rule.bounded(case.before)[[case.decided, case.rival]]
    spare = (own - other) / 2
    if case.rule.is_custom:
        spare = float(case.rule.gap(case.before, case.decided, case.rival))
    if unit == "log-odds":
        spare = log_odds(own) - log_odds(own - spare)
    elif unit != "probability":  # no scale, so half of the most that as many parts weigh
        spare = np.sort(weights)[-len(parts) :].sum() / 2
    return bool(weights[list(parts)].sum() > spare)


def _by_agents(
    pipeline: ExplanationPipeline, case: Case, request: Request, parts: Parts
) -> tuple[Plan, list[Attribution], int]:
    assert pipeline.backbone is not None
    names, part = case.classifier.names, case.describe(case.pieces(parts)[0])
    options = {"no": case.decided, "yes": case.rival}
    question = f"If {quoted(part.label)} is hidden, does the decision change?"
    if request.operations == ["change_effect"]:
        likeliest = dict.fromkeys([case.decided, *best_first(case.before)[:_MOST_CLASSES]])
        options = {names[at]: at for at in sorted(likeliest)}
        to = request.changes[0].value if request.changes else request.replacement
        if request.changes and request.changes[0].feature != part.feature:  # one of its dummies
            to = request.changes[0].feature
        change = "is painted over" if to is None else f"becomes {quoted(to)}"
        now = "" if part.value is None else f", now {quoted(part.value)},"
        question = f"If {quoted(part.label)}{now} {change}, what is the decision?"
    asked = _Guess(question.replace("{", "{{").replace("}", "}}"))
    inquiry = Inquiry(search_for(case, asked), pipeline.backbone)
    pipeline.backbone.wait_until_ready(case.budget.progress)
    plan = propose(inquiry, pipeline.strategy)
    attributions = actor.run_tools(case, plan.tools)
    observations = actor.run_tasks(inquiry, plan.tasks)
    evidence = [  # Small models cannot compare numbers.
        f"{each.tool}: {each.weights[list(parts)].sum():+.2g} ({each.unit}), which is "
        f"{'more' if _outweighs(case, parts, [each]) else 'less'} than the decision has to spare"
        for each in attributions
    ]
    evidence += [f"Noted in {seen.task}." for seen in observations if {*seen.parts} & {*parts}]
    evidence += [f"Your notes: {quoted(s.thought, 200)}" for s in observations if s.thought]
    reply = inquiry.ask(
        Path(__file__).with_name("guess.txt"),
        form(answer=choices(list(options), 1)),
        decided=f"{quoted(names[case.decided])} at {case.before[case.decided]:.2f}",
        rival=f"{quoted(names[case.rival])} at {case.before[case.rival]:.2f}",
        evidence="\n".join(evidence),
    )
    return plan, attributions, options[reply["answer"][0]]
