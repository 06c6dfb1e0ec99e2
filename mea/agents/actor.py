"""The Actor carries out a plan, reads what it turned up, and makes a claim."""

from collections.abc import Sequence

from mea.agents import steps
from mea.agents.inquiry import Inquiry
from mea.agents.options import shortlist
from mea.agents.prompts import quoted
from mea.agents.tasks import TASKS, Observation
from mea.backbones.protocol import form
from mea.explainers.tools import TOOLS, Attribution, ToolFailed
from mea.models.case import Case, Parts
from mea.words import listing

_TOOLS_SHARE = 0.3  # of the budget; the search and the check need the rest


def run_tools(case: Case, names: Sequence[str]) -> list[Attribution]:
    """A tool that fails or runs out of budget is reported and left out."""
    attributions = []
    for name in names:
        with case.budget.progress.step(name) as step, case.budget.up_to(_TOOLS_SHARE):
            try:
                attributions.append(TOOLS[name].run(case))
                step.output = steps.attribution(case, attributions[-1])
            except ToolFailed as failure:
                case.notes.append(str(failure))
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
    options, seeks_effect = (
        shortlist(case, preferences or [inquiry.unusual]),
        search.kind.seeks_effect,
    )

    def evidence(parts: Parts) -> str:
        weights = [f"{each.weights[list(parts)].sum():+.2g}" for each in attributions]
        noted = [
            f"noted in {seen.task}"
            for seen in observations
            if 2 * len({*parts} & {*seen.parts}) >= len(parts)
        ]
        return ", ".join(weights + noted)

    units = [f"{each.tool} (in {each.unit})" for each in attributions]
    least = 1 if seeks_effect else options.picks
    reply = inquiry.ask(
        "actor.txt",
        form(parts=options.schema(least)),
        units=f"Weights from {listing(units)}:" if units else "",
        evidence=options.lines(evidence, values=not attributions),
        thoughts=" ".join(
            f"Your notes: {quoted(s.thought, 200)}" for s in observations if s.thought
        ),
        feedback=feedback,
        amount=f"{'up to' if seeks_effect else 'exactly'} {options.picks}",
    )
    return options.claim(reply["parts"])
