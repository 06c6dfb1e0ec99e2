"""The Actor carries out a plan, reads what it turned up, and makes a claim."""

from collections.abc import Sequence

from mea.agents import steps
from mea.agents.inquiry import Inquiry
from mea.agents.options import Options, shortlist
from mea.agents.prompts import quoted
from mea.agents.tasks import TASKS, Observation
from mea.backbones.protocol import form
from mea.explainers.tools import TOOLS, Attribution, ToolFailed
from mea.inputs.case import Case, Parts
from mea.models.budget import BudgetSpent
from mea.words import listing

_TOOLS_SHARE = 0.3  # of the budget; the search and the check need the rest
_HEAVIEST = 9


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


def claim(
    inquiry: Inquiry,
    attributions: Sequence[Attribution],
    observations: Sequence[Observation],
    feedback: str = "",
) -> Parts:
    case, search = inquiry.case, inquiry.search
    preferences = [search.preference(each.weights) for each in attributions]
    preferences += [inquiry.unusual + case.masks([s.parts])[0] for s in observations if s.parts]
    options = shortlist(case, preferences or [inquiry.unusual])
    units, weights = _weights(options, attributions)

    def noted(parts: Parts) -> str:
        return ", ".join(
            f"noted in {seen.task}"
            for seen in observations
            if 2 * len({*parts} & {*seen.parts}) >= len(parts)
        )

    lines = options.lines(noted, values=not attributions).split("\n")
    seeks_effect = search.kind.seeks_effect
    reply = inquiry.ask(
        "actor.txt",
        form(parts=options.schema(1 if seeks_effect else options.picks)),
        cues=weights,
        units=f"Weights from {listing(units)}:" if units else "",
        evidence="\n".join(cue + line for cue, line in zip(weights.values(), lines, strict=True)),
        thoughts=" ".join(
            f"Your notes: {quoted(s.thought, 200)}" for s in observations if s.thought
        ),
        feedback=feedback,
        amount=f"{'up to' if seeks_effect else 'exactly'} {options.picks}",
    )
    return options.claim(reply["parts"])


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
