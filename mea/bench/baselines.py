"""Answers made without a language model. They go through the same check as the agents'."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mea.agents.pipeline import ExplanationPipeline
from mea.errors import MeaError
from mea.explainers.tools import TOOLS, Attribution
from mea.inputs.case import Case
from mea.inputs.image.case import Picture


@dataclass(frozen=True)
class _Weighed(ExplanationPipeline):
    tool: Callable[[Case], Attribution] = TOOLS["sensitivity"].run

    def attribute(self, case: Case) -> list[Attribution]:
        return [self.tool(case)]


def constant() -> ExplanationPipeline:
    """The first columns or words, or the centre. Its weights are too slight to foretell a flip."""

    def attribute(case: Case) -> Attribution:
        away = np.arange(len(case.parts))
        if isinstance(case, Picture):
            shape = np.array([[case.grid.rows], [case.grid.columns]])
            away = ((np.divmod(away, shape[1]) - (shape - 1) / 2) ** 2).sum(0)
        return Attribution("constant", 1e-12 / (1 + away), "probability")

    return _Weighed(None, improve=False, tool=attribute)


def at_random() -> ExplanationPipeline:
    def attribute(case: Case) -> Attribution:
        weights = np.random.default_rng([1, case.position or 0]).random(len(case.parts))
        # An area's weights add up to much the same anywhere, unless a few stand out.
        return Attribution("random", weights ** (64 if isinstance(case, Picture) else 1), "none")

    return _Weighed(None, improve=False, tool=attribute)


def by_tool(name: str) -> ExplanationPipeline:
    """The parts that one tool weighs most towards the decided class."""

    def attribute(case: Case) -> Attribution:
        if not TOOLS[name].applies(case):
            raise MeaError(f"{name} does not suit this input, or does not fit its budget.")
        return TOOLS[name].run(case)

    return _Weighed(None, improve=False, tool=attribute)
