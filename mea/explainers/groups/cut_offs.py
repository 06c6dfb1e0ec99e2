"""Trying other cut-offs on a model's outputs. The agent's own rule is never changed."""

from dataclasses import dataclass, replace

import numpy as np

from mea.errors import MeaError
from mea.metrics.classification import LOWER_IS_BETTER
from mea.models.decision import Floats, Rule
from mea.models.model import Model

Costs = tuple[float, float]
"""Of a false positive and of a false negative."""

WITH_A_BEST = ("accuracy", "error_rate", "balanced_accuracy", "f1", "ks")
"""The metrics that weigh both kinds of mistake. Any other is best at one end."""


@dataclass(frozen=True)
class Level:
    """A metric that is to be this good or better, at the least cost."""

    metric: str
    value: float
    costs: Costs | None = None

    def shortfall(self, values: Floats | float) -> Floats:
        """Zero where the level is reached."""
        sign = -1 if self.metric in LOWER_IS_BETTER else 1
        return np.maximum(np.round(sign * (self.value - values), 12), 0)


Aim = str | Costs | Level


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


def best(real: np.ndarray, outputs: Floats, aim: Aim, near: float) -> float:
    """The cut-off that does best on these rows. Of several, the one that is nearest to `near`."""
    values, places = np.unique(outputs, return_inverse=True)
    # The i-th cut-off leaves the i lowest values below it, and the last leaves them all.
    missed = np.append(0, np.cumsum(np.bincount(places, real)))
    cleared = np.append(0, np.cumsum(np.bincount(places, ~real)))
    loss = _loss(aim, false=cleared[-1] - cleared, missed=missed)
    return _least(values, loss, near)


def for_share(outputs: Floats, share: float, way: int, near: float) -> float:
    """The cut-off that most nearly so large a share of the rows reach.

    With a `way` of 1 no fewer may reach it, and with -1 no more.
    """
    values, counts = np.unique(outputs, return_counts=True)
    excess = np.round(1 - np.append(0, np.cumsum(counts)) / len(outputs) - share, 12)
    return _least(values, np.where(way * excess < 0, np.inf, np.abs(excess)), near)


def _least(values: Floats, loss: Floats, near: float) -> float:
    """`loss` is for each place to cut the sorted `values`, with both ends."""
    edges = np.concatenate([[values[0] - 0.01], values, [values[-1] + 0.01]])
    tied = np.flatnonzero(np.isclose(loss, loss.min(), rtol=1e-12, atol=0))
    at = tied[np.abs(np.clip(near, edges[tied], edges[tied + 1]) - near).argmin()]
    return _roundest(edges[at], edges[at + 1], near)


def held_out(real: np.ndarray, outputs: Floats, aim: Aim, near: float) -> np.ndarray:
    """Which rows are called positive when each half gets the other half's best cut-off."""
    called, odd = np.empty(len(real), bool), np.arange(len(real)) % 2 == 1
    for half in (odd, ~odd):
        called[half] = outputs[half] >= best(real[~half], outputs[~half], aim, near)
    return called


def _loss(aim: Aim, false: Floats, missed: Floats) -> Floats:
    """For each cut-off, from its false positives and its false negatives."""
    if isinstance(aim, str):
        values = _metric(aim, false, missed)
        return values if aim in LOWER_IS_BETTER else -values
    if not isinstance(aim, Level):
        return aim[0] * false + aim[1] * missed
    short = aim.shortfall(_metric(aim.metric, false, missed))
    slight = 1 / (false[0] + missed[-1] + 1)  # It only settles ties.
    if aim.metric in ("recall", "false_negative_rate"):
        costs = aim.costs or (1, slight)
    elif aim.metric in WITH_A_BEST:
        costs = aim.costs or (0, 0)  # So the one that is nearest to the present one wins.
    else:
        costs = aim.costs or (slight, 1)
    return np.where(short == short.min(), _loss(costs, false, missed), np.inf)


def _metric(name: str, false: Floats, missed: Floats) -> Floats:
    """Where there is nothing to divide by, a rate is 0."""
    negatives, positives = false[0], missed[-1]
    hits, wrong = positives - missed, (false + missed) / (negatives + positives)
    recall, specificity = hits / max(positives, 1), 1 - false / max(negatives, 1)
    return {
        "accuracy": 1 - wrong,
        "error_rate": wrong,
        "balanced_accuracy": (recall + specificity) / 2,
        "ks": recall + specificity - 1,
        "f1": 2 * hits / np.maximum(2 * hits + false + missed, 1),
        "precision": hits / np.maximum(hits + false, 1),
        "recall": recall,
        "false_negative_rate": 1 - recall,
        "specificity": specificity,
        "false_positive_rate": 1 - specificity,
    }[name]


def _roundest(low: float, high: float, wanted: float) -> float:
    """A number above `low` and up to `high`: `wanted`, or else the one with the fewest digits."""
    rounded = (round(float(low + high) / 2, digits) + 0.0 for digits in range(1, 16))
    return next((each for each in (wanted, *rounded) if low < each <= high), float(high))
