"""A regressor's prediction as what is explained. docs/regression.md defines the scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from mea.errors import MeaError
from mea.models.base import NO_CLASSES
from mea.models.decision import Floats
from mea.models.target import Bools, Target
from mea.quantity import Quantity, Span
from mea.request import HIGH, LOW
from mea.results import Edit, Outcome

# In standard deviations of the model's predictions.
_REAL_CHANGE, _CLEAR_CHANGE = 0.05, 0.25
_ROUNDING = 1e-6  # of a value; float32 may move by that much with its batch


@dataclass(frozen=True, eq=False)
class ValueTarget(Target):
    """The prediction against a reference, which is the typical prediction unless one is named.

    `bounded` and `additive` are the distance from it, in standard deviations of the predictions.
    """

    quantity: Quantity
    before: Floats
    reference: float
    sign: int
    """1 to explain what raises the prediction, and -1 what lowers it."""
    noise: float = 0.0
    reference_name: str | None = None

    @classmethod
    def of(cls, quantity: Quantity, before: Floats, noise: float = 0.0) -> Self:
        return cls(quantity, before, 0, 1, noise).beside(quantity.typical)

    def beside(self, reference: float, name: str | None = None) -> Self:
        """The same prediction, to be explained as higher or lower than another."""
        sign = 1 if self.before[0] >= reference else -1
        return replace(self, reference=float(reference), sign=sign, reference_name=name)

    def pushed(self, side: str) -> Self:
        """What pushes the prediction that way, whichever side of the reference it is on."""
        return replace(self, sign=1 if side == HIGH else -1)

    def reaching(self, goal: Span) -> "GoalTarget":
        """For a counterfactual. What is explained is what keeps the prediction from the goal."""
        is_below = goal.low is not None and self.before[0] < goal.low
        return GoalTarget(**vars(self.pushed(LOW if is_below else HIGH)), goal=goal)

    def keeping(self, band: Span) -> "BandTarget":
        return BandTarget(**vars(self), goal=band)

    @property
    def side(self) -> str:
        return HIGH if self.sign > 0 else LOW

    @property
    def has_gap(self) -> bool:
        """Whether the prediction is far enough that way from the reference to be accounted for."""
        is_ahead = self.gap(self.before) > 0
        return bool(is_ahead) and self.quantity.are_apart(self.before[0], self.reference)

    @property
    def name(self) -> str:
        return f"a {self.side} {self.quantity.label}"

    @property
    def rival_name(self) -> str:
        return self.reversed().name

    @property
    def effect_unit(self) -> Literal["value"]:
        return "value"

    def value(self, outputs: Floats) -> Floats:
        return outputs[..., 0]

    def scaled(self, outputs: Floats) -> Floats:
        return self.sign * self.value(outputs)

    def bounded(self, outputs: Floats) -> Floats:
        return self.sign * (self.value(outputs) - self.reference) / self.quantity.spread

    def additive(self, outputs: Floats) -> Floats:
        return self.bounded(outputs)

    def differentiable(self, raw: Any) -> Any:
        return self.sign * raw[:, 0] / self.quantity.spread

    def share(self, fall: Floats) -> Floats:
        """Of the gap or, where there is none to speak of, of a standard deviation."""
        return fall / self.gap(self.before) if self.has_gap else fall

    def is_large(self, change: Floats) -> Bools:
        return (change >= _REAL_CHANGE) & ~self.is_noise(change)

    def is_noise(self, fall: Floats) -> Bools:
        return np.abs(fall) * self.quantity.spread < self.noise

    def is_changed(self, outputs: Floats) -> Bools:
        """It has crossed the reference, and not just because it stood next to it."""
        crossed = self.is_overtaken(outputs) & ~self.is_overtaken(self.before)
        return crossed & (self.fall(outputs) >= _CLEAR_CHANGE)

    def answers(self, outputs: Floats) -> list[str]:
        return [HIGH if value >= self.reference else LOW for value in self.value(outputs)]

    def reversed(self) -> Self:
        return replace(self, sign=-self.sign)

    def gap(self, outputs: Floats) -> Floats:
        return self.bounded(outputs)

    def is_overtaken(self, outputs: Floats) -> Bools:
        return self.gap(outputs) < 0

    def progress(self, outputs: Floats) -> Floats:
        return -self.gap(outputs)

    def is_reached(self, outputs: Floats) -> Bools:
        return self.is_overtaken(outputs)

    def against(self, rival: int) -> Self:
        raise MeaError(NO_CLASSES)

    def describe(self) -> dict[str, Any]:
        return {
            "value": float(self.before[0]),
            "quantity": self.quantity,
            "reference": self.reference,
            "reference_name": self.reference_name,
            "unit": "value",
            "effect_unit": "value",
        }

    def outcome(self, outputs: Floats, edits: Sequence[Edit] = ()) -> Outcome:
        value = float(outputs[0])
        shown = self.quantity.show(value)
        return Outcome(edits=list(edits), predicted=shown, outputs={}, value=value)

    def about(self, other: Target) -> Self:
        return self.pushed(of_values(other).side)


@dataclass(frozen=True, eq=False, kw_only=True)
class GoalTarget(ValueTarget):
    """A prediction that is to be brought within `goal`."""

    goal: Span

    @property
    def name(self) -> str:
        return self.quantity.show(self.before[0])

    @property
    def rival_name(self) -> str:
        return self.quantity.span(self.goal)

    @property
    def is_met(self) -> bool:
        """By the prediction as it is."""
        return bool(self.progress(self.before) >= 0)

    def progress(self, outputs: Floats) -> Floats:
        return self.goal.depth(self.value(outputs)) / self.quantity.spread

    def is_reached(self, outputs: Floats) -> Bools:
        values = self.value(outputs)
        depth = self.goal.depth(values)
        # A model of whole numbers may give the end itself, and nothing beyond it.
        is_the_end = (depth == 0) & (not self.noise)
        return is_the_end | (depth > np.maximum(self.noise, _ROUNDING * np.abs(values)))

    def gain(self, outputs: Floats) -> Floats:
        """The share of the way to the goal."""
        return 1 - self.progress(outputs) / min(float(self.progress(self.before)), -_ROUNDING)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"goal": self.goal}

    def outcome(self, outputs: Floats, edits: Sequence[Edit] = ()) -> Outcome:
        shown = self.quantity.beside(float(outputs[0]), self.goal)
        return super().outcome(outputs, edits).model_copy(update={"predicted": shown})


class BandTarget(GoalTarget):
    """A prediction that is to stay within `goal`. `bounded` is how far within it is."""

    @property
    def name(self) -> str:
        return self.answers(self.before[None])[0]

    def bounded(self, outputs: Floats) -> Floats:
        return self.progress(outputs)

    def is_changed(self, outputs: Floats) -> Bools:
        return self.progress(outputs) < 0

    def answers(self, outputs: Floats) -> list[str]:
        return [self.quantity.placed(value, self.goal) for value in self.value(outputs)]


def of_values(target: Target) -> ValueTarget:
    """For code that is reached only with a regressor."""
    assert isinstance(target, ValueTarget)
    return target


def opposite(side: str) -> str:
    return LOW if side == HIGH else HIGH
