"""The Actor carries out a plan, reads what it turned up, and makes a claim."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mea.agents import brief, steps
from mea.agents.inquiry import Inquiry
from mea.agents.options import Options, shortlist
from mea.agents.prompts import quoted
from mea.agents.tasks import TASKS, Observation
from mea.backbones.protocol import choices, form
from mea.explainers.tools import TOOLS, Attribution, ToolFailed
from mea.inputs.case import Case, Parts
from mea.models.budget import BudgetSpent
from mea.models.decision import Floats
from mea.words import listing

_TOOLS_SHARE = 0.3  # of the budget; the search and the check need the rest
_HEAVIEST = 9
_NAMING = (
    "naming parts of its input, best first. Go by the evidence. A positive weight pushes towards "
    "the {decision}, a negative one pushes against it, and one near zero does nothing. Your answer "
    "will be tested by hiding those parts and asking the {model} again."
)
_CHOOSING = (
    "choosing one of the listed answers. Go by the evidence. A positive weight speaks for an "
    "answer, and a negative one against it. Your answer will be tested by asking the classifier."
)


@dataclass(frozen=True)
class MultipleChoice:
    """A question about some parts that is answered by choosing, and not by naming parts."""

    about: str
    """What is done to the parts, in one word for a brief prompt."""
    parts: Parts
    answers: Sequence[str]
    support: Callable[[Attribution], Floats]
    """How far a tool's weights speak for each answer, from -1 to 1."""


def run_tools(case: Case, names: Sequence[str]) -> list[Attribution]:
    """A tool that fails or runs out of budget is reported and left out."""
    attributions = []
    for name in names:
        with case.budget.progress.step(name) as step:
            try:
                with case.budget.up_to(_TOOLS_SHARE):
                    attributions.append(TOOLS[name].run(case))
                step.output = steps.attribution(case, attributions[-1])
            except ToolFailed as failure:
                case.notes.append(str(failure))
            except BudgetSpent:
                step.output = "Left out, since it would take too much of the budget."
    return attributions


def run_tasks(inquiry: Inquiry, names: Sequence[str]) -> list[Observation]:
    observations = []
    for name in names:
        with inquiry.case.budget.progress.step(name) as step:
            observations.append(seen := TASKS[name].run(inquiry))
            step.output = steps.observation(inquiry.case, seen.parts, bool(seen.thought))
    return observations


def preferences_from(
    inquiry: Inquiry, attributions: Sequence[Attribution], observations: Sequence[Observation]
) -> dict[str, Floats]:
    """For each step that turned something up, how strongly it puts each part forward."""
    found = {each.tool: inquiry.search.preference(each.weights) for each in attributions}
    for seen in observations:
        if seen.parts:
            found[seen.task] = inquiry.unusual + inquiry.case.masks([seen.parts])[0]
    return found or {"what is unusual": inquiry.unusual}


def notes(observations: Sequence[Observation]) -> str:
    return " ".join(f"Your notes: {quoted(s.thought, 200)}" for s in observations if s.thought)


def claim(
    inquiry: Inquiry,
    attributions: Sequence[Attribution],
    observations: Sequence[Observation],
    feedback: str = "",
) -> Parts:
    """The paper's single turn: the Actor names parts, and tests nothing."""
    case, search = inquiry.case, inquiry.search
    evidence = preferences_from(inquiry, attributions, observations)
    options = shortlist(case, list(evidence.values()))
    units, weights = _weights(options, attributions)

    def noted(parts: Parts) -> str:
        return ", ".join(
            f"noted in {seen.task}"
            for seen in observations
            if 2 * len({*parts} & {*seen.parts}) >= len(parts)
        )

    lines = options.lines(noted, values=not attributions).split("\n")
    seeks_effect, thoughts = search.kind.seeks_effect, notes(observations)
    shares = {name: _shares(options, each, seeks_effect) for name, each in evidence.items()}
    short = brief.parts(case, inquiry.job, shares, list(options.named))
    reply = inquiry.ask(
        "actor.txt",
        form(parts=options.schema(1 if seeks_effect else options.picks)),
        cues=weights,
        brief=None if thoughts or feedback else short,
        claims=options.named,
        task=_NAMING.format(**inquiry.terms),
        units=f"Weights from {listing(units)}:" if units else "",
        evidence="\n".join(cue + line for cue, line in zip(weights.values(), lines, strict=True)),
        thoughts=thoughts,
        feedback=feedback,
        amount=f"{'up to' if seeks_effect else 'exactly'} {options.picks}",
    )
    return options.claim(reply["parts"])


def choose(
    inquiry: Inquiry,
    question: MultipleChoice,
    attributions: Sequence[Attribution],
    observations: Sequence[Observation],
) -> int:
    """The position of the Actor's answer."""
    supports = [question.support(each) for each in attributions]
    cues = {
        answer: "".join(f"{round(_HEAVIEST * support[at]):+} " for support in supports)
        for at, answer in enumerate(question.answers)
    }
    noted = [f"Noted in {s.task}." for s in observations if {*s.parts} & {*question.parts}]
    tools = [each.tool for each in attributions]
    shares = {tool: (1 + support) / 2 for tool, support in zip(tools, supports, strict=True)}
    short = brief.answers(inquiry.case, inquiry.job, shares, question.answers)
    reply = inquiry.ask(
        "actor.txt",
        form(answer=choices(question.answers, 1)),
        cues=cues,
        brief=None if observations else short,
        task=_CHOOSING,
        units=f"Weights from {listing(tools)}:" if supports else "",
        evidence="\n".join(cue + quoted(answer) for answer, cue in cues.items()),
        thoughts=" ".join([*noted, notes(observations)]).strip(),
        feedback="",
        amount="exactly 1",
    )
    return question.answers.index(reply["answer"][0])


def _shares(options: Options, preference: Floats, seeks_effect: bool) -> Floats:
    """Each option's part of the preference, from 0 to 1. What would count against a claim is 0."""
    sums = [preference[list(parts)].sum() for parts in options.named.values()]
    if not seeks_effect:
        return brief.spread(sums)
    return brief.spread([0, *np.maximum(sums, 0)])[1:]


def _weights(
    options: Options, attributions: Sequence[Attribution]
) -> tuple[list[str], dict[str, str]]:
    """Each tool with its unit, and each option's weights, which go before its name.

    A weight is one digit, on the same scale for every model. A small model that writes the weight
    first learns which weights to take, and that carries over to other data as names do not.
    """
    units, told = [], dict.fromkeys(options.named, "")
    for each in attributions:
        weights = options.case.masks(options.named.values()) @ each.weights
        largest = abs(weights).max()
        units.append(f"{each.tool} ({_HEAVIEST} is {largest:.2g} in {each.unit})")
        for name, weight in zip(told, weights / (largest or 1), strict=True):
            told[name] += f"{round(_HEAVIEST * weight):+} "
    return units, told
