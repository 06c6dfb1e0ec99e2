"""A classifier's metrics, each with its 95% interval.

Every metric comes with each row's influence on it. The influences' sum of squares is its variance
(for AUC, DeLong's), and they subtract for two models on the same rows, so nothing is resampled.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from mea.errors import MeaError
from mea.metrics import estimates, intervals
from mea.metrics.estimates import Estimate, Gap, Z
from mea.models.decision import Floats
from mea.results import Unit

Flags = np.ndarray

OF_NO_CLASS = ("accuracy", "error_rate")
LOWER_IS_BETTER = ("error_rate", "false_positive_rate", "false_negative_rate", "brier", "log_loss")


@dataclass(frozen=True)
class Predictions:
    """For rows that have a true label. Classes are positions on the last axis of `outputs`."""

    truth: np.ndarray
    decisions: np.ndarray
    outputs: Floats
    unit: Unit


class _Figure(NamedTuple):
    value: float
    influence: Floats
    rows: int
    events: int | None = None


def measure(found: Predictions, metric: str, positive: int | None) -> Estimate | None:
    """A metric of `positive` against the other classes or, without one, its mean over them.

    None where the rows cannot give it, as with recall among rows that lack the class.
    """
    if (figure := _figure(found, metric, positive)) is None:
        return None
    value, error = figure.value, float(np.linalg.norm(figure.influence))
    if figure.events is not None:
        return estimates.rate(figure.events, figure.rows)
    if metric == "log_loss":
        low, high = max(0, value - Z * error), value + Z * error
        return Estimate(value=value, low=low, high=high, rows=figure.rows)
    if metric == "gini":
        area = estimates.bounded((value + 1) / 2, error / 2, figure.rows)
        return Estimate(value=value, low=2 * area.low - 1, high=2 * area.high - 1, rows=area.rows)
    return estimates.bounded(value, error, figure.rows)


def paired(
    first: Predictions, second: Predictions, metric: str, positive: int | None
) -> Gap | None:
    """The first's metric less the second's, on the same rows."""
    one, other = _figure(first, metric, positive), _figure(second, metric, positive)
    if one is None or other is None:
        return None
    value, rows = one.value - other.value, min(one.rows, other.rows)
    error = float(np.linalg.norm(one.influence - other.influence))
    if one.events is not None or rows < estimates.HANDFUL:
        error = float(np.hypot(error, 1 / rows))  # A few rows that agree do not make a gap certain.
    p_value = float(2 * special.ndtr(-abs(value) / max(error, 1e-12)))
    if metric in OF_NO_CLASS:
        right, also = (each.truth == each.decisions for each in (first, second))
        p_value = intervals.paired_p_value((right & ~also).sum(), (also & ~right).sum())
    difference = Estimate(value=value, low=value - Z * error, high=value + Z * error, rows=rows)
    return Gap(p_value=p_value, difference=difference)


def _figure(found: Predictions, metric: str, positive: int | None) -> _Figure | None:
    truth, decisions = found.truth, found.decisions
    if metric in OF_NO_CLASS:
        return _rate((truth == decisions) == (metric == "accuracy"), np.ones(len(truth), bool))
    if metric in ("brier", "log_loss") and found.unit != "probability":
        raise MeaError("That needs probabilities, which this model does not give.")
    if metric == "log_loss" and positive is None:
        return _mean(-np.log(found.outputs[np.arange(len(truth)), truth].clip(1e-15)))
    if metric == "balanced_accuracy" and positive is None:
        metric = "recall"
    if metric in ("precision", "f1") and len(np.unique(truth)) == 1:
        return None  # Among cats alone, whatever is called a cat is one.
    classes = np.unique(truth).tolist() if positive is None else [positive]
    if metric in OF_DECISIONS:
        figures = [OF_DECISIONS[metric](truth == at, decisions == at) for at in classes]
    elif found.unit == "label":
        return None
    else:
        figures = [_of_outputs(metric, truth == at, found.outputs[:, at]) for at in classes]
    return _average([figure for figure in figures if figure])


def _average(figures: list[_Figure]) -> _Figure | None:
    if len(figures) < 2:
        return figures[0] if figures else None
    influence = np.mean([figure.influence for figure in figures], axis=0)
    rows = min(sum(figure.rows for figure in figures), len(influence))
    return _Figure(float(np.mean([figure.value for figure in figures])), influence, rows)


def _mean(values: Floats) -> _Figure:
    return _Figure(float(values.mean()), (values - values.mean()) / len(values), len(values))


def _rate(events: Flags, among: Flags) -> _Figure | None:
    if not (rows := int(among.sum())):
        return None
    hits = int(events[among].sum())
    return _Figure(hits / rows, np.where(among, events - hits / rows, 0) / rows, rows, hits)


def _f1(real: Flags, called: Flags) -> _Figure | None:
    """It is 2J / (1 + J), where J is the rate of hits among the rows that are real or called."""
    if (overlap := _rate(real & called, real | called)) is None:
        return None
    slope = 2 / (1 + overlap.value) ** 2
    return _Figure(2 * overlap.value / (1 + overlap.value), slope * overlap.influence, overlap.rows)


def _balanced_accuracy(real: Flags, called: Flags) -> _Figure | None:
    recall, specificity = _rate(called, real), _rate(~called, ~real)
    if recall is None or specificity is None:
        return None
    influence = (recall.influence + specificity.influence) / 2
    rows = min(recall.rows, specificity.rows)
    return _Figure((recall.value + specificity.value) / 2, influence, rows)


OF_DECISIONS: dict[str, Callable[[Flags, Flags], _Figure | None]] = {
    "precision": lambda real, called: _rate(real, called),
    "recall": lambda real, called: _rate(called, real),
    "specificity": lambda real, called: _rate(~called, ~real),
    "false_positive_rate": lambda real, called: _rate(called, ~real),
    "false_negative_rate": lambda real, called: _rate(~called, real),
    "balanced_accuracy": _balanced_accuracy,
    "f1": _f1,
}


def _of_outputs(metric: str, real: Flags, outputs: Floats) -> _Figure | None:
    if metric == "brier":
        return _mean((outputs - real) ** 2)
    if metric == "log_loss":
        return _mean(-np.log(np.where(real, outputs, 1 - outputs).clip(1e-15)))
    if real.all() or not real.any():
        return None
    # For each distinct output, from the lowest up: how many rows of each side have it.
    places = np.unique(outputs, return_inverse=True)[1]
    hits, others = np.bincount(places, real), np.bincount(places, ~real)
    positives, negatives = hits.sum(), others.sum()
    if metric == "average_precision":
        called = np.cumsum((hits + others)[::-1])[::-1]
        precision = np.cumsum(hits[::-1])[::-1] / called
        value = hits @ precision / positives
        own = precision - value + np.cumsum(hits / called)
        influence = np.where(real, own[places], 0) - np.cumsum(hits * precision / called)[places]
        return _Figure(value, influence / positives, int(positives))
    hits_up_to, others_up_to = np.cumsum(hits) / positives, np.cumsum(others) / negatives
    if metric == "ks":
        apart = others_up_to - hits_up_to
        at = np.abs(apart).argmax()
        half = _balanced_accuracy(real, places > at if apart[at] >= 0 else places <= at)
        return _Figure(abs(apart[at]), 2 * half.influence, half.rows) if half else None
    beats = others_up_to - others / negatives / 2
    is_beaten = 1 - hits_up_to + hits / positives / 2
    area, rows = float(np.clip(hits @ beats / positives, 0, 1)), int(min(positives, negatives))
    influence = np.where(
        real, (beats[places] - area) / positives, (is_beaten[places] - area) / negatives
    )
    if metric == "gini":
        return _Figure(2 * area - 1, 2 * influence, rows)
    return _Figure(area, influence, rows)
