"""The explainers that the Proposer chooses from. A new one is a file here and a line in `TOOLS`."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mea.errors import logged
from mea.explainers.tools import (
    grad_cam,
    guided_backprop,
    integrated_gradients,
    lime,
    sensitivity,
    shap,
    smoothgrad,
)
from mea.explainers.tools.errors import ToolFailed as ToolFailed
from mea.inputs.case import Case
from mea.models.decision import Floats


@dataclass(frozen=True)
class Attribution:
    tool: str
    weights: Floats
    """One for each part. Positive raises the target."""
    unit: str


@dataclass(frozen=True)
class Tool:
    name: str
    purpose: str
    """What the Proposer is told."""
    attribute: Callable[[Case], Floats]
    applies: Callable[[Case], bool] = lambda case: True
    unit: str | None = None
    """By default the target's `effect_unit`."""

    def run(self, case: Case) -> Attribution:
        if (key := (self.name, case.baselines)) not in case.memo:
            case.memo[key] = self._run(case)
        return case.memo[key]

    def _run(self, case: Case) -> Attribution:
        try:
            weights = np.asarray(self.attribute(case), dtype=float)
        except (RuntimeError, ArithmeticError, AssertionError, np.linalg.LinAlgError) as error:
            raise ToolFailed(f"{self.name} failed on this model ({logged(error)}).") from error
        if not np.isfinite(weights).all():
            raise ToolFailed(f"{self.name} returned NaN on this model.")
        return Attribution(self.name, weights, self.unit or case.target.effect_unit)


def _has_gradients(case: Case) -> bool:
    return case.gradients is not None


TOOLS = {
    tool.name: tool
    for tool in (
        Tool(
            "grad_cam",
            "shows where the last feature map looks; fastest",
            grad_cam.attribute,
            grad_cam.applies,
            "relative weight",
        ),
        Tool("sensitivity", "hides one part at a time; fast", sensitivity.attribute),
        Tool("shap", "shares the result fairly among parts", shap.attribute, shap.applies),
        Tool("lime", "fits a simple model near this input", lime.attribute, lime.applies),
        Tool(
            "integrated_gradients",
            "adds up gradients from a blank input to this one",
            integrated_gradients.attribute,
            _has_gradients,
            "log-odds",
        ),
        Tool(
            "smoothgrad",
            "averages gradients over noisy copies",
            smoothgrad.attribute,
            _has_gradients,
            "log-odds",
        ),
        Tool(
            "guided_backprop",
            "follows only the positive gradients",
            guided_backprop.attribute,
            guided_backprop.applies,
            "relative weight",
        ),
    )
}


def usable_tools(case: Case) -> list[Tool]:
    """The tools that suit this model and fit its budget, cheapest first."""
    return [tool for tool in TOOLS.values() if tool.applies(case)]
