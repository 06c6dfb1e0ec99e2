"""A model that decides among classes, as one function from inputs to outputs by class."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from mea.errors import MeaError
from mea.models.base import Adapter, Output, several_outputs
from mea.models.classes import (
    ClassNames,
    expected_classes,
    find_all,
    find_class,
    guess_classes,
    name_classes,
)
from mea.models.decision import Floats, Rule
from mea.models.model import Model
from mea.models.outputs import as_array, by_label, detect, in_order, normalise
from mea.models.trial import Trial

_MOST_LISTED = 20  # classes in a finding
_FEWEST_SORTED, _MOST_SORTED = 4, 64  # rows; a few may all favour the first class by chance
_FEWEST_HARD = 32  # rows of nothing but 0 and 1, for "probabilities" to be taken as labels


class Classifier(Model):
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
        super().__init__(adapter)
        trial = self._try(sample)
        says_nothing = not (output or adapter.output or adapter.network)
        if says_nothing and threshold is None:
            self._refuse_sorted_scores(trial, sample)
        self._find_classes(trial, labels, class_names, output)
        if class_names and not isinstance(class_names, Mapping) and not adapter.has_order:
            own = dict(zip(self.classes, adapter.names or (), strict=True))
            raise MeaError(
                f"This model's classes have no order. Give class_names as a dict: {own}."
            )
        own_names = adapter.names
        if (label := adapter.output_name) and self.classes == [0, 1]:
            own_names = [f"not {label}", label]
        self.names = name_classes(self.classes, class_names, own_names)
        outputs = self._steady_outputs(trial)
        self.rule, outputs = self._find_rule(trial.batch, outputs, threshold)
        self.sample_decisions = self.rule.decide(outputs)
        if says_nothing and len(outputs) >= _FEWEST_HARD and np.isin(outputs, (0, 1)).all():
            self.rule = replace(self.rule, unit="label")
        if self.rule.unit == "label":
            self.notes.append("The model gives only labels, so the evidence is coarse.")

    def position_of(self, label: Any) -> int | None:
        """Of a class, by its label or any of its names. The text "1" is first taken as a name."""
        own = self.adapter.names or ()
        is_text = isinstance(label, str)
        in_turn = (self.names, self.classes, own) if is_text else (self.classes, self.names)
        for spellings in in_turn:
            if (position := find_class(label, spellings)) is not None:
                return position
        return find_class(str(label).split(",")[0].replace("_", " "), self.names) if label else None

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
        if (table := self._by_label(raw)) is not None:
            raw = table.idxmax(axis=1) if self.output == "label" else in_order(table, self.classes)
        return normalise(as_array(raw, rows), self.output, self.classes)

    def _by_label(self, raw: Any) -> pd.DataFrame | None:
        """A model that lists its classes gives its outputs in their order."""
        return None if self.adapter.classes else by_label(raw)

    def _refuse_sorted_scores(self, trial: Trial, sample: Any) -> None:
        """A pipeline's scores without labels look like a model that always picks one class."""
        # A slow model has seen few rows so far. It gets more, until one is out of order.
        starts = range(len(trial.batch), min(len(sample), _MOST_SORTED), _FEWEST_SORTED)
        more = (self._caller(self.adapter.call, sample[at : at + _FEWEST_SORTED]) for at in starts)
        if len(sample) >= _FEWEST_SORTED and _is_sorted(trial.raw) and all(map(_is_sorted, more)):
            raise MeaError(
                "Every row of the model's scores is sorted from high to low, as a transformers "
                "pipeline sorts them, so their classes cannot be told. Return the pipeline's "
                "whole results, labels and all. If each place does stand for one class, pass "
                "output='probability'."
            )

    def _find_classes(
        self,
        trial: Trial,
        labels: list[Any] | None,
        class_names: ClassNames | None,
        output: Output | None,
    ) -> None:
        """Sets `classes` and `output`, from what the model says or else from what it returned."""
        adapter, raw = self.adapter, trial.raw
        expected = expected_classes(labels, class_names)
        listed = adapter.classes or list(range(len(adapter.names or ())))
        if (table := self._by_label(raw)) is not None:
            listed = _labelled_classes(table, expected, class_names)
            is_partial = table.shape[1] < len(listed) or table.isna().any(axis=None)
            if is_partial and (len(listed) != 2 or table.max(axis=1).min() < 0.5):
                self.notes.append("It returns only its best classes. top_k=None would give all.")
                raw, output = table.idxmax(axis=1), "label"
            else:
                raw = in_order(table, listed)
        values = as_array(raw, len(trial.batch))
        self.output = (
            output or adapter.output or detect(values, expected, bool(adapter.network), listed)
        )
        self.classes = listed or guess_classes(values, self.output == "label", expected)
        if len(self.classes) < 2:
            raise MeaError("The model shows only one class. Name them all in class_names.")
        self.guessed_order = not listed and self.output != "label" and self.classes == labels

    def _find_rule(
        self, sample: Any, outputs: Floats, threshold: float | None
    ) -> tuple[Rule, Floats]:
        """The user's threshold, or else the rule that reproduces the model's own labels.

        Where none does, the model is read through a poorer output, which is returned too.
        """
        adapter = self.adapter
        own = (
            as_array(self._caller(adapter.decide, sample), len(sample)) if adapter.decide else None
        )
        if own is not None and own.ndim > 1:
            raise several_outputs(range(own.shape[1]))
        rule = Rule(
            "probability" if self.output == "logit" else self.output,
            adapter.threshold,
            adapter.positive,
            spread=float(outputs.std()) or 1.0,
        )
        if threshold is not None:
            return self._with_threshold(rule, threshold), outputs
        if own is None:
            return rule, outputs
        found = {label: find_class(label, self.classes) for label in set(own.tolist())}
        decided = np.array([found[label] for label in own.tolist()])
        if None in found.values() or (rule.decide(outputs) == decided).all():
            return rule, outputs
        if len(self.classes) == 2 and len(found) == 2:
            below, above = outputs[decided == 0, 1].max(), outputs[decided == 1, 1].min()
            if below < above:
                self.notes.append(
                    f"The model's own predict() does not pick the likelier class. Its cut-off lies "
                    f"between {below:.3g} and {above:.3g}; pass threshold to give it exactly."
                )
                return replace(rule, threshold=float(below + above) / 2, positive=1), outputs
        assert adapter.fallback is not None  # predict() itself is always the last resort
        self.adapter, self.output = adapter.fallback, adapter.fallback.output or "label"
        return self._find_rule(sample, self.run(sample), None)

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


def _labelled_classes(
    table: pd.DataFrame, expected: list[Any] | None, class_names: ClassNames | None
) -> list[Any]:
    """The model's own labels, and any others that are expected and that it has left out."""
    seen = table.columns.tolist()
    if class_names and not isinstance(class_names, Mapping) and find_all(seen, class_names):
        expected = list(class_names)
    elif table.shape[1] > 1 and table.notna().all(axis=None):
        return seen
    if not expected or not (positions := find_all(seen, expected)):
        return seen
    spelt = dict(zip(positions, seen, strict=True))
    return [spelt.get(position, label) for position, label in enumerate(expected)]


def _is_sorted(raw: Any) -> bool:
    return isinstance(raw, list) and all(
        isinstance(row, list)
        and len(row) > 1
        and isinstance(row[0], float)
        and row == sorted(row, reverse=True)
        for row in raw
    )
