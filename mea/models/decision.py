"""The one rule that turns a model's outputs into a decision."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, logit

from mea.errors import MeaError
from mea.models.base import NO_CLASSES
from mea.results import Unit

Floats = NDArray[np.float64]


def log_odds(probabilities: ArrayLike) -> Floats:
    """The scale on which a saturated probability still moves."""
    return logit(np.clip(probabilities, 1e-15, 1 - 1e-15))


@dataclass(frozen=True)
class Rule:
    """Outputs have the classes on their last axis, and classes are named by position there."""

    unit: Unit = "probability"
    threshold: float | None = None
    """Two classes: `positive` is decided from this output up. Without it the largest wins."""
    positive: int = 1
    spread: float = 1.0
    """The usual size of a score, which has no scale of its own."""

    @property
    def is_custom(self) -> bool:
        return self.threshold not in (None, 0 if self.unit == "score" else 0.5)

    def decide(self, outputs: Floats) -> NDArray[np.intp]:
        if self.unit == "value":
            raise MeaError(NO_CLASSES)
        if self.threshold is None:
            return outputs.argmax(-1)
        reached = outputs[..., self.positive] >= self.threshold
        return np.where(reached, self.positive, 1 - self.positive)

    def bounded(self, outputs: Floats) -> Floats:
        """Outputs between 0 and 1, as the faithfulness scores need. Never shown to a person."""
        return expit(outputs / self.spread) if self.unit == "score" else outputs

    def gap(self, outputs: Floats, decided: int, rival: int) -> Floats:
        """How far `decided` is ahead of `rival` or, with a custom threshold, past that."""
        bounded = self.bounded(outputs)
        if not self.is_custom:
            return bounded[..., decided] - bounded[..., rival]
        past = bounded[..., self.positive] - self.bounded(np.asarray(self.threshold))
        return past if decided == self.positive else -past

    def prefers(self, outputs: Floats, rival: int, decided: int) -> NDArray[np.bool_]:
        """Whether `rival` has overtaken `decided`."""
        if outputs.shape[-1] == 2:
            return self.decide(outputs) == rival
        return outputs[..., rival] > outputs[..., decided]
