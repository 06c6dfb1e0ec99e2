"""Answers made without a language model. They go through the same check as the agents'."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from mea.agents.pipeline import ExplanationPipeline
from mea.environment.changes import CENTRE
from mea.errors import MeaError
from mea.explainers.tools import TOOLS, Attribution
from mea.inputs.case import Case
from mea.request import Request


@dataclass(frozen=True)
class _OneTool(ExplanationPipeline):
    tool: Callable[[Case], Attribution] = field(kw_only=True)

    def attribute(self, case: Case) -> list[Attribution]:
        return [self.tool(case)]


def constant() -> ExplanationPipeline:
    """The first columns or words, or the centre. Its weights are too slight to foretell a flip."""

    def attribute(case: Case) -> Attribution:
        centre = case.named(Request(box=CENTRE))
        weights = case.masks([centre])[0] if centre else 1 / (1 + np.arange(len(case.parts)))
        return Attribution("constant", 1e-12 * weights, "probability")

    return _OneTool(None, improve=False, tool=attribute)


def at_random() -> ExplanationPipeline:
    def attribute(case: Case) -> Attribution:
        weights = np.random.default_rng([1, case.position or 0]).random(len(case.parts))
        # The power keeps their order. Without it, an area's would add up to much the same anywhere.
        return Attribution("random", weights**64, "none")

    return _OneTool(None, improve=False, tool=attribute)


def by_tool(name: str) -> ExplanationPipeline:
    """The parts that one tool weighs most towards the decided class."""

    def attribute(case: Case) -> Attribution:
        if not TOOLS[name].applies(case):
            raise MeaError(f"{name} does not suit this input, or does not fit its budget.")
        return TOOLS[name].run(case)

    return _OneTool(None, improve=False, tool=attribute)
