"""What is being explained about one input: a single number, and what it is set against."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from mea.errors import MeaError
from mea.models.base import NO_CLASSES
from mea.models.classifier import Classifier
from mea.models.decision import Floats, Rule, log_odds
from mea.models.model import Model
from mea.results import Edit, Outcome, Unit

Bools = NDArray[np.bool_]

_REAL_CHANGE = 0.03  # in probability
_REAL_LOG_ODDS = 1.0
_SATURATED = 0.999
# Past the cut-off, in probability and in log-odds: a flip that rests on a tie may not repeat.
_CLEAR, _CLEAR_LOG_ODDS = 0.0005, 0.004


class Target(ABC):
    """Tools, checks, searches and counterfactuals read a model's outputs through this alone.

    `outputs` has the model's outputs on its last axis, and a method that takes it drops that axis.
    """

    before: Floats
    """The outputs for the input as it is."""

    @property
    @abstractmethod
    def name(self) -> str:
        """What the model gave, as agents and people are told it."""

    @property
    @abstractmethod
    def rival_name(self) -> str:
        """What that is set against."""

    @property
    @abstractmethod
    def effect_unit(self) -> Literal[Unit, "log-odds"]:
        """The unit in which a person reads an effect."""

    @abstractmethod
    def value(self, outputs: Floats) -> Floats:
        """The number that is explained, in the model's own unit."""

    @abstractmethod
    def scaled(self, outputs: Floats) -> Floats:
        """The value in `effect_unit`."""

    @abstractmethod
    def bounded(self, outputs: Floats) -> Floats:
        """The value on a scale on which 1 is a long way, as the faithfulness scores need."""

    @abstractmethod
    def additive(self, outputs: Floats) -> Floats:
        """The value on the scale where the effects of parts come nearest to adding up."""

    @abstractmethod
    def differentiable(self, raw: Any) -> Any:
        """`additive`, from a network's own outputs: a tensor of inputs by outputs."""

    @abstractmethod
    def is_large(self, change: Floats) -> Bools:
        """Whether a change in `bounded`, for any input, is large enough to tell a person about."""

    @abstractmethod
    def is_noise(self, fall: Floats) -> Bools:
        """Whether a `fall` is less than an output may move with its batch alone."""

    @abstractmethod
    def is_changed(self, outputs: Floats) -> Bools:
        """Whether the model's answer is no longer the one that is explained."""

    @abstractmethod
    def answers(self, outputs: Floats) -> list[str]:
        """For rows of outputs, what each answer is called. It differs where `is_changed`."""

    @abstractmethod
    def reversed(self) -> Self:
        """The same question from the rival's side."""

    @abstractmethod
    def gap(self, outputs: Floats) -> Floats:
        """How far the value is ahead of its rival, on the scale of `bounded`."""

    @abstractmethod
    def is_overtaken(self, outputs: Floats) -> Bools:
        """Whether the rival is ahead."""

    @abstractmethod
    def progress(self, outputs: Floats) -> Floats:
        """How near a counterfactual is to its goal, on the scale of `additive`. More is nearer."""

    @abstractmethod
    def is_reached(self, outputs: Floats) -> Bools:
        """Whether a counterfactual has met its goal, by a margin that rounding cannot undo."""

    @abstractmethod
    def against(self, rival: int) -> Self:
        """This target, set against a rival that a question names."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The fields of a `Finding` that tell what the model gave."""

    @abstractmethod
    def outcome(self, outputs: Floats, edits: Sequence[Edit] = ()) -> Outcome:
        """What the model gave for the input with these edits."""

    def fall(self, outputs: Floats) -> Floats:
        """How far `bounded` is below what it was."""
        return self.bounded(self.before) - self.bounded(outputs)

    def share(self, fall: Floats) -> Floats:
        """A `fall` as a share of the one that earns a full score."""
        return fall

    def is_real(self, fall: Floats) -> Bools:
        """Whether a `fall` is large enough to tell a person about."""
        return self.is_large(fall)

    def effect(self, outputs: Floats) -> Floats:
        """The same for a person to read, in `effect_unit`."""
        return self.scaled(self.before) - self.scaled(outputs)

    def pull(self, outputs: Floats) -> Floats:
        """The same for a search, on the scale of `additive`."""
        return self.additive(self.before) - self.additive(outputs)

    def gap_fall(self, outputs: Floats) -> Floats:
        """How far the gap has closed, on the scale of `fall`."""
        return self.gap(self.before) - self.gap(outputs)

    def gap_effect(self, outputs: Floats) -> Floats:
        """The same in `effect_unit`."""
        return self.effect(outputs)

    def gain(self, outputs: Floats) -> Floats:
        """How far a counterfactual's goal has risen, on the scale of `bounded`."""
        return -self.reversed().fall(outputs)

    def about(self, other: "Target") -> Self:
        """The number that `other` explains, for this input and in this one's unit."""
        return self

    def of_classes(self) -> "ClassTarget":
        """For the questions that make sense only of a decision among classes."""
        raise MeaError(NO_CLASSES)


@dataclass(frozen=True, eq=False)
class ClassTarget(Target):
    """The decided class against a rival. Classes are named by position."""

    classifier: Classifier
    before: Floats
    decided: int
    rival: int
    any_rival: bool = False
    """Whether a counterfactual may lead to any other class, and not only to `rival`."""
    is_saturated: bool = False
    """The probability is too near 1 to show a change, so effects are in log-odds."""

    @classmethod
    def of(cls, classifier: Model, before: Floats, any_rival: bool = False) -> Self:
        """The model's decision, against the runner-up."""
        if not isinstance(classifier, Classifier):
            raise MeaError(NO_CLASSES)
        decided = int(classifier.rule.decide(before))
        rival = next(int(c) for c in np.argsort(-before, kind="stable") if c != decided)
        is_saturated = classifier.rule.unit == "probability" and _SATURATED < before[decided] < 1
        return cls(classifier, before, decided, rival, any_rival, bool(is_saturated))

    @cached_property
    def rule(self) -> Rule:
        return self.classifier.rule

    @property
    def name(self) -> str:
        return self.classifier.names[self.decided]

    @property
    def rival_name(self) -> str:
        return self.classifier.names[self.rival]

    @property
    def effect_unit(self) -> Literal[Unit, "log-odds"]:
        return "log-odds" if self.is_saturated else self.rule.unit

    def value(self, outputs: Floats) -> Floats:
        return outputs[..., self.decided]

    def scaled(self, outputs: Floats) -> Floats:
        return log_odds(self.value(outputs)) if self.is_saturated else self.value(outputs)

    def bounded(self, outputs: Floats) -> Floats:
        return self.rule.bounded(self.value(outputs))

    def additive(self, outputs: Floats) -> Floats:
        return log_odds(self.bounded(outputs))

    def differentiable(self, raw: Any) -> Any:
        is_probability = self.classifier.output == "probability"
        if raw.shape[1] == 1:
            second = raw[:, 0].logit(1e-7) if is_probability else raw[:, 0]
            return second if self.decided == 1 else -second
        logits = raw.clamp_min(1e-30).log() if is_probability else raw
        others = [c for c in range(raw.shape[1]) if c != self.decided]
        return logits[:, self.decided] - logits[:, others].logsumexp(1)

    def is_large(self, change: Floats) -> Bools:
        least = _REAL_CHANGE
        if self.rule.is_custom:  # Three points can be the whole way from a low cut-off to zero.
            least = min(least, self._cut_off / 4, (1 - self._cut_off) / 4)
        return (change >= least) & (change > self._noise)

    def is_real(self, fall: Floats) -> Bools:
        before = self.bounded(self.before)
        in_odds = log_odds(before) - log_odds(before - fall)
        return self.is_large(fall) | (
            self.is_saturated & (in_odds >= _REAL_LOG_ODDS) & (fall > self._noise)
        )

    def is_changed(self, outputs: Floats) -> Bools:
        return self.rule.decide(outputs) != self.decided

    def answers(self, outputs: Floats) -> list[str]:
        return [self.classifier.names[decided] for decided in self.rule.decide(outputs)]

    def is_noise(self, fall: Floats) -> Bools:
        return np.abs(fall) < self._noise

    def reversed(self) -> Self:
        return replace(self, decided=self.rival, rival=self.decided, any_rival=False)

    def gap(self, outputs: Floats) -> Floats:
        return self.rule.gap(outputs, self.decided, self.rival)

    def gap_fall(self, outputs: Floats) -> Floats:
        closed = super().gap_fall(outputs)
        return closed if self.rule.is_custom else closed / 2  # both classes move

    def gap_effect(self, outputs: Floats) -> Floats:
        if len(self.before) == 2:
            return self.effect(outputs)
        return self.effect(outputs) - self.reversed().effect(outputs)

    def is_overtaken(self, outputs: Floats) -> Bools:
        return self.rule.prefers(outputs, self.rival, self.decided)

    def progress(self, outputs: Floats) -> Floats:
        """How far the wanted class is ahead of the best other."""
        odds = log_odds(self.rule.bounded(outputs))
        pivot, sign = (self.decided, -1) if self.any_rival else (self.rival, 1)
        return sign * (odds[..., pivot] - np.delete(odds, pivot, axis=-1).max(-1))

    def is_reached(self, outputs: Floats) -> Bools:
        decisions = self.rule.decide(outputs)
        flipped = decisions != self.decided if self.any_rival else decisions == self.rival
        if self._noise:  # Each of two classes may be off by that much.
            flipped &= self._margin(outputs) > 2 * self._noise
        if self.rule.is_custom:
            return flipped & (-self.gap(outputs) > min(_CLEAR, self._cut_off / 100))
        return flipped & (self.progress(outputs) > _CLEAR_LOG_ODDS)

    def gain(self, outputs: Floats) -> Floats:
        if not self.any_rival:
            return super().gain(outputs)
        risen = self.rule.bounded(outputs) - self.rule.bounded(self.before)
        return np.delete(risen, self.decided, axis=-1).max(-1)

    def against(self, rival: int) -> Self:
        """The decided class is no rival to itself, and changes nothing."""
        return self if rival == self.decided else replace(self, rival=rival, any_rival=False)

    def describe(self) -> dict[str, Any]:
        told = self.classifier.describe(self.before, self.rival)
        return told | {"effect_unit": self.effect_unit}

    def outcome(self, outputs: Floats, edits: Sequence[Edit] = ()) -> Outcome:
        told = self.classifier.describe(outputs, also=self.decided)
        return Outcome(edits=list(edits), predicted=told["predicted"], outputs=told["outputs"])

    def about(self, other: Target) -> Self:
        return replace(self, decided=other.of_classes().decided, rival=other.of_classes().rival)

    def of_classes(self) -> Self:
        return self

    def _margin(self, outputs: Floats) -> Floats:
        """How far these outputs are from another decision, on the scale of `bounded`."""
        if self.rule.is_custom:
            return np.abs(self.gap(outputs))
        ranked = np.sort(self.rule.bounded(outputs))
        return ranked[..., -1] - ranked[..., -2]

    @cached_property
    def _noise(self) -> float:
        """How far an output moves with its batch, at most, on the scale of `bounded`."""
        low, high = self.rule.bounded(np.array([0, self.classifier.noise]))
        return float(high - low)

    @property
    def _cut_off(self) -> float:
        return float(self.rule.bounded(np.asarray(self.rule.threshold)))
