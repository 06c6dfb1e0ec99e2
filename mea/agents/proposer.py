"""The Proposer chooses how a question is looked into."""

import json
from collections.abc import Mapping
from dataclasses import dataclass

from mea.agents import brief
from mea.agents.inquiry import Inquiry
from mea.agents.prompts import shuffled
from mea.agents.tasks import TASKS, Task
from mea.backbones.protocol import choices, form
from mea.explainers.tools import TOOLS, Tool, usable_tools
from mea.results import Strategy

_MOST_STEPS = 3
_TOOLS_HEADING = "Tools measure the {model} and give the best evidence:"
_TASKS_HEADING = "Tasks are your own study of the input:"


@dataclass(frozen=True)
class Plan:
    tools: tuple[str, ...] = ()
    tasks: tuple[str, ...] = ()

    @property
    def strategy(self) -> Strategy:
        """Read off the steps and not asked for, so that the two cannot disagree."""
        return "hybrid" if self.tools and self.tasks else "tools" if self.tools else "autonomous"


def propose(inquiry: Inquiry, strategy: Strategy | None = None, feedback: str = "") -> Plan:
    """Only steps that suit the model are offered, and only those that `strategy` allows."""
    tools = [] if strategy == "autonomous" else [tool.name for tool in usable_tools(inquiry.case)]
    tasks = [] if strategy == "tools" else list(TASKS)
    # An untrained model copies the example, so that has the cheapest step.
    if strategy == "hybrid":
        schema = form(tools=choices(tools, _MOST_STEPS - 1), tasks=choices(tasks, 1))
        example, short = {"tools": tools[:1], "tasks": tasks[:1]}, None
    else:
        schema = form(plan=choices([*tools, *tasks], _MOST_STEPS))
        example = {"plan": tools[:1] or tasks[:1]}
        short = None if feedback else brief.plan(inquiry.case, inquiry.job, [*tools, *tasks])
    # By the decision and not the row, so that a backbone can still cache the menu.
    tools = shuffled(tools, inquiry.case.target.name)
    reply = inquiry.ask(
        "proposer.txt",
        schema,
        brief=short,
        tools=_menu(_TOOLS_HEADING, tools, TOOLS).format(**inquiry.terms),
        tasks=_menu(_TASKS_HEADING, tasks, TASKS).format(**inquiry.terms),
        example=json.dumps(example),
        summary=inquiry.case.preview.summary,
        feedback=feedback,
    )
    chosen = dict.fromkeys(name for names in reply.values() for name in names)
    return Plan(
        tools=tuple(name for name in chosen if name in TOOLS),
        tasks=tuple(name for name in chosen if name in TASKS),
    )


def _menu(heading: str, names: list[str], steps: Mapping[str, Tool | Task]) -> str:
    lines = [f"- {name}: {steps[name].purpose}" for name in names]
    return "\n".join([heading, *lines]) if names else ""
