"""A regressor's metrics, each with its 95% interval.

As for a classifier, every metric comes with each row's influence on it, so nothing is resampled.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from mea.metrics.estimates import Estimate, Gap
from mea.metrics.intervals import LEVEL
from mea.models.decision import Floats

LOWER_IS_BETTER = ("rmse", "mse", "mae", "mape")
_WIDEST = 30  # on the log scale, so that a couple of rows cannot overflow an interval


@dataclass(frozen=True)
class Values:
    """For rows that have a true value."""

    truth: Floats
    predicted: Floats

    @property
    def residuals(self) -> Floats:
        return self.truth - self.predicted


class _Figure(NamedTuple):
    value: float
    influence: Floats


def measure(found: Values, metric: str) -> Estimate | None:
    """One of `ValueMetric`, where "residuals" is their mean.

    None where the rows cannot give it: MAPE with a true value of 0, or R² with only one true
    value. A single row has no spread, so its interval is the figure itself.
    """
    if (figure := _figure(found, metric)) is None:
        return None
    value, reach = figure.value, _reach(figure.influence)
    if metric == "residuals":
        low, high = value - reach, value + reach
    elif metric == "r2":
        least, most = _around(1 - value, reach)
        low, high = 1 - most, 1 - least
    else:
        low, high = _around(value, reach)
    return Estimate(value=value, low=low, high=high, rows=len(found.truth))


def paired(first: Values, second: Values, metric: str) -> Gap | None:
    """The first's metric less the second's, on the same rows."""
    one, other, rows = _figure(first, metric), _figure(second, metric), len(first.truth)
    if one is None or other is None or rows < 2:
        return None
    value, influence = one.value - other.value, one.influence - other.influence
    error, reach = _error(influence), _reach(influence)
    p_value = 2 * special.stdtr(rows - 1, -abs(value) / error) if error else float(not value)
    difference = Estimate(value=value, low=value - reach, high=value + reach, rows=rows)
    return Gap(p_value=p_value, difference=difference)


def _figure(found: Values, metric: str) -> _Figure | None:
    truth, residuals = found.truth, found.residuals
    if metric == "residuals":
        return _mean(residuals)
    if metric == "mae":
        return _mean(np.abs(residuals))
    if metric == "mape":
        return _mean(np.abs(residuals / truth)) if truth.all() else None
    squared = _mean(residuals**2)
    if metric == "mse":
        return squared
    if metric == "rmse":
        root = float(np.sqrt(squared.value))
        return _Figure(root, squared.influence / (2 * root or 1))
    if not np.ptp(truth):
        return None
    variance = _mean((truth - truth.mean()) ** 2)
    left = squared.value / variance.value
    return _Figure(1 - left, (left * variance.influence - squared.influence) / variance.value)


def _mean(values: Floats) -> _Figure:
    return _Figure(float(values.mean()), (values - values.mean()) / len(values))


def _error(influence: Floats) -> float:
    rows = len(influence)
    return float(np.linalg.norm(influence) * np.sqrt(rows / max(rows - 1, 1)))


def _reach(influence: Floats) -> float:
    return float(special.stdtrit(max(len(influence) - 1, 1), 1 - LEVEL / 2) * _error(influence))


def _around(size: float, reach: float) -> tuple[float, float]:
    """On the log scale, since the sizes of errors are skewed and never below zero."""
    factor = float(np.exp(min(reach / size, _WIDEST))) if size > 0 else 1
    return size / factor, size * factor
