"""The user's model, whatever it is, as one function from inputs to outputs by class."""

import copy
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from mea.errors import MeaError, cause
from mea.models.adapters import MULTI_LABEL, Adapter, Output
from mea.models.budget import Budget
from mea.models.classes import ClassNames, find_class, guess_classes, name_classes
from mea.models.decision import Floats, Rule
from mea.models.outputs import as_array, detect, normalise

_LARGEST_BATCH = 8192
_EXPENSIVE_PARAMETERS, _EXPENSIVE_SECONDS = 10**7, 0.005
_MOST_LISTED = 20  # classes in a finding
_SECONDS_A_BATCH = 0.5  # so that Stop is felt at once

Predictor = Callable[[Any, Budget], Floats]
"""Takes the place of `Classifier.predict`: it charges the budget, and returns what `run` would."""


class ModelFailed(MeaError):
    """The user's model raised an exception."""


class Classifier:
    """Tries the model on `sample`, a batch of real inputs, to learn its outputs and its speed.

    `labels` are the distinct true labels, where there are any.
    """

    def __init__(
        self,
        adapter: Adapter,
        sample: Any,
        *,
        labels: list[Any] | None = None,
        class_names: ClassNames | None = None,
        threshold: float | None = None,
        output: Output | None = None,
    ) -> None:
        self.adapter = adapter
        self._predictor: Predictor | None = None
        self.notes: list[str] = []
        """Caveats that hold for every answer about this model."""
        sample, raw = self._time(sample)
        values = as_array(raw, len(sample))
        known = _known_labels(labels, class_names)
        self.output = output or adapter.output or detect(values, known, bool(adapter.network))
        listed = adapter.classes or list(getattr(raw, "columns", range(len(adapter.names or ()))))
        self.classes = (
            listed if len(listed) > 1 else guess_classes(values, self.output == "label", known)
        )
        if len(self.classes) < 2:
            raise MeaError("The model shows only one class. Name them all in class_names.")
        self.names = name_classes(self.classes, class_names or adapter.names)
        self.rule = self._find_rule(sample, values, threshold)
        same = self.adapter is adapter
        outputs = normalise(values, self.output, self.classes) if same else self.run(sample)
        self.sample_decisions = self.rule.decide(outputs)
        """For as much of the sample as there was time for."""
        is_guess = not (output or adapter.output or adapter.network)
        if is_guess and len(outputs) >= 32 and np.isin(outputs, (0, 1)).all():
            self.rule = replace(self.rule, unit="label")
        if self.rule.unit == "label":
            self.notes.append("The model gives only labels, so the evidence is coarse.")

    def predict(self, inputs: Any, budget: Budget) -> Floats:
        """Rows by classes, in `rule.unit`, for one batch of at most `batch_size` inputs."""
        if self._predictor:
            return self._predictor(inputs, budget)
        with budget.spending(len(inputs)):
            return self.run(inputs)

    def with_predictor(self, predictor: Predictor) -> "Classifier":
        twin = copy.copy(self)
        twin._predictor = predictor
        return twin

    def position_of(self, label: Any) -> int | None:
        """Of a class, given by its label or by any of its names."""
        for spellings in (self.classes, self.names, self.adapter.names or ()):
            if (position := find_class(label, spellings)) is not None:
                return position
        return find_class(str(label).split(",")[0].replace("_", " "), self.names) if label else None

    @cached_property
    def is_expensive(self) -> bool:
        """Whether calls must be few. By size where that is known, since timings vary."""
        if network := self.adapter.network:
            return sum(weights.numel() for weights in network.parameters()) > _EXPENSIVE_PARAMETERS
        return self.seconds_each > _EXPENSIVE_SECONDS

    def describe(
        self, outputs: Floats, rival: int | None = None, also: int | None = None
    ) -> dict[str, Any]:
        """The fields of a `Finding` that tell of one input's decision."""
        rule, names = self.rule, self.names
        decided = int(rule.decide(outputs))
        likeliest = np.argsort(-outputs, kind="stable")[:_MOST_LISTED].tolist()
        if rival is None:
            rival = next(position for position in likeliest if position != decided)
        return {
            "predicted": names[decided],
            "rival": names[rival],
            "outputs": {
                names[c]: outputs[c]
                for c in sorted({decided, rival, *likeliest, decided if also is None else also})
            },
            "unit": rule.unit,
            "threshold": (names[rule.positive], rule.threshold) if rule.is_custom else None,
        }

    def interpret(self, raw: Any, rows: int) -> Floats:
        return normalise(as_array(raw, rows), self.output, self.classes)

    def run(self, inputs: Any) -> Floats:
        """As `predict`, outside any budget."""
        return self.interpret(attempt(self.adapter.call, inputs), len(inputs))

    def _time(self, sample: Any) -> tuple[Any, Any]:
        """Try growing batches until one is slow. Returns the last, and the model's result."""
        attempt(self.adapter.call, sample[:1])  # the first call may load or compile
        seconds = []
        for size in (1, 3, 8, 64, len(sample)):
            batch, start = sample[:size], time.perf_counter()
            raw = attempt(self.adapter.call, batch)
            seconds.append(time.perf_counter() - start)
            if seconds[-1] - seconds[0] > 0.1 or len(batch) == len(sample):
                break
        overhead = min(seconds)
        self.seconds_each = max((seconds[-1] - overhead) / max(len(batch) - 1, 1), 1e-9)
        if len(batch) == 1:  # There is nothing to tell the cost of a call from that of an input.
            self.seconds_each = seconds[0] / (1 if seconds[0] > 0.03 else 100)
        fits = max(_SECONDS_A_BATCH, 2 * overhead) / self.seconds_each
        self.batch_size = int(np.clip(fits, 4, _LARGEST_BATCH))
        return batch, raw

    def _find_rule(self, sample: Any, values: np.ndarray, threshold: float | None) -> Rule:
        """The user's threshold, or else the rule that reproduces the model's own labels."""
        adapter = self.adapter
        own = as_array(attempt(adapter.decide, sample), len(sample)) if adapter.decide else None
        if own is not None and own.ndim > 1:
            raise MeaError(MULTI_LABEL)
        outputs = normalise(values, self.output, self.classes)
        rule = Rule(
            "probability" if self.output == "logit" else self.output,
            adapter.threshold,
            adapter.positive,
            spread=float(outputs.std()) or 1.0,
        )
        if threshold is not None:
            return self._with_threshold(rule, threshold)
        if own is None:
            return rule
        found = {label: find_class(label, self.classes) for label in set(own.tolist())}
        decided = np.array([found[label] for label in own.tolist()])
        if None in found.values() or (rule.decide(outputs) == decided).all():
            return rule
        if len(self.classes) == 2 and len(found) == 2:
            below, above = outputs[decided == 0, 1].max(), outputs[decided == 1, 1].min()
            if below < above:
                self.notes.append(
                    f"The model's own predict() does not pick the likelier class. Its cut-off lies "
                    f"between {below:.3g} and {above:.3g}; pass threshold to give it exactly."
                )
                return replace(rule, threshold=float(below + above) / 2, positive=1)
        assert adapter.plainer is not None  # predict() itself is always the last resort
        self.adapter, self.output = adapter.plainer, adapter.plainer.output or "label"
        values = as_array(attempt(self.adapter.call, sample), len(sample))
        return self._find_rule(sample, values, None)

    def _with_threshold(self, rule: Rule, threshold: float) -> Rule:
        if len(self.classes) != 2:
            raise MeaError(f"A threshold needs two classes, and the model has {len(self.classes)}.")
        if rule.unit == "label":
            raise MeaError("A threshold needs probabilities or scores; this model gives labels.")
        if not np.isfinite(threshold) or (rule.unit == "probability" and not 0 < threshold < 1):
            raise MeaError(
                f"The threshold is {threshold}, but should lie between 0 and 1: for 3%, 0.03."
            )
        return replace(rule, threshold=threshold, positive=1)


def _known_labels(labels: list[Any] | None, class_names: ClassNames | None) -> list[Any] | None:
    if not class_names:
        return labels
    if not isinstance(class_names, Mapping):
        are_labels = labels and all(find_class(name, labels) is not None for name in class_names)
        fits = labels and len(labels) == len(class_names)
        return labels if fits and not are_labels else list(class_names)
    if labels and all(find_class(key, labels) is not None for key in class_names):
        return labels if len(labels) >= len(class_names) else None
    keys = [int(key) if str(key).lstrip("-").isdecimal() else key for key in class_names]
    return sorted(keys, key=lambda key: (isinstance(key, str), key))


def attempt(call: Callable[[Any], Any], inputs: Any) -> Any:
    try:
        return call(inputs)
    except MeaError:
        raise
    except Exception as error:
        raise ModelFailed(
            f"The model raised an error ({cause(error)}). It must accept inputs with "
            "parts hidden: any mix of the columns' values, or texts with words left out."
        ) from error
