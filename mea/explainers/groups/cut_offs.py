"""Trying other cut-offs on a model's outputs. The agent's own rule is never changed."""

from dataclasses import replace

import numpy as np

from mea.errors import MeaError
from mea.models.decision import Floats, Rule
from mea.models.model import Model

Costs = tuple[float, float]
"""Of a false positive and of a false negative."""

WITH_A_BEST = ("accuracy", "error_rate", "balanced_accuracy", "f1", "ks")
"""The metrics that weigh both kinds of mistake. Any other is best at one end."""


def present(classifier: Model, positive: int) -> float:
    """The output for `positive` at which the agent's decision changes."""
    rule = classifier.rule
    if len(classifier.names) != 2:
        raise MeaError(f"A cut-off needs two classes, and the model has {len(classifier.names)}.")
    if rule.unit == "label":
        raise MeaError("This model gives only its decisions, so it has no cut-off to move.")
    middle = 0.5 if rule.unit == "probability" else 0.0
    if rule.threshold is None:
        return middle
    return rule.threshold if positive == rule.positive else round(2 * middle - rule.threshold, 12)


def rule_at(classifier: Model, cut_off: float, positive: int) -> Rule:
    present(classifier, positive)  # which refuses a model that has none
    is_possible = classifier.rule.unit == "score" or 0 <= cut_off <= 1
    if not np.isfinite(cut_off) or not is_possible:
        raise MeaError(f"A cut-off of {cut_off:g} is no probability. For 30%, give 0.3.")
    return replace(classifier.rule, threshold=cut_off, positive=positive)


def best(real: np.ndarray, outputs: Floats, aim: str | Costs, near: float) -> float:
    """The cut-off that does best on these rows. Of several, the one that is nearest to `near`."""
    values, places = np.unique(outputs, return_inverse=True)
    # The i-th cut-off leaves the i lowest values below it, and the last leaves them all.
    missed = np.append(0, np.cumsum(np.bincount(places, real)))
    cleared = np.append(0, np.cumsum(np.bincount(places, ~real)))
    positives, negatives = missed[-1], cleared[-1]
    false, hits = negatives - cleared, positives - missed
    if aim == "f1":
        loss = -2 * hits / np.maximum(2 * hits + false + missed, 1)
    elif aim in ("balanced_accuracy", "ks"):
        loss = false / max(negatives, 1) + missed / max(positives, 1)
    else:
        costs = (1.0, 1.0) if isinstance(aim, str) else aim
        loss = costs[0] * false + costs[1] * missed
    edges = np.concatenate([[values[0] - 0.01], values, [values[-1] + 0.01]])
    tied = np.flatnonzero(np.isclose(loss, loss.min(), rtol=1e-12, atol=0))
    at = tied[np.abs(np.clip(near, edges[tied], edges[tied + 1]) - near).argmin()]
    return _roundest(edges[at], edges[at + 1], near)


def held_out(real: np.ndarray, outputs: Floats, aim: str | Costs, near: float) -> np.ndarray:
    """Which rows are called positive when each half gets the other half's best cut-off."""
    called, odd = np.empty(len(real), bool), np.arange(len(real)) % 2 == 1
    for half in (odd, ~odd):
        called[half] = outputs[half] >= best(real[~half], outputs[~half], aim, near)
    return called


def _roundest(low: float, high: float, wanted: float) -> float:
    """A number above `low` and up to `high`: `wanted`, or else the one with the fewest digits."""
    rounded = (round(float(low + high) / 2, digits) + 0.0 for digits in range(1, 16))
    return next((each for each in (wanted, *rounded) if low < each <= high), float(high))
