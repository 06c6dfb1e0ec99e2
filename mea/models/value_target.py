"""A regressor's prediction as what is explained."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np

from mea.errors import MeaError
from mea.models.base import NO_CLASSES
from mea.models.decision import Floats
from mea.models.target import Bools, Target
from mea.quantity import Quantity
from mea.request import HIGH, LOW
from mea.results import Edit, Outcome

_REAL_CHANGE = 0.05  # in standard deviations of the model's predictions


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

    @classmethod
    def of(cls, quantity: Quantity, before: Floats, noise: float = 0.0) -> Self:
        return cls(quantity, before, 0, 1, noise).beside(quantity.typical)

    def beside(self, reference: float) -> Self:
        """The same prediction, to be explained as higher or lower than another."""
        return replace(self, reference=reference, sign=1 if self.before[0] >= reference else -1)

    @property
    def side(self) -> str:
        return HIGH if self.sign > 0 else LOW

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

    def is_large(self, change: Floats) -> Bools:
        return (change >= _REAL_CHANGE) & ~self.is_noise(change)

    def is_noise(self, fall: Floats) -> Bools:
        return np.abs(fall) * self.quantity.spread < self.noise

    def is_changed(self, outputs: Floats) -> Bools:
        return self.is_overtaken(outputs)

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
            "unit": "value",
            "effect_unit": "value",
        }

    def outcome(self, outputs: Floats, edits: Sequence[Edit] = ()) -> Outcome:
        value = float(outputs[0])
        shown = self.quantity.show(value)
        return Outcome(edits=list(edits), predicted=shown, outputs={}, value=value)
