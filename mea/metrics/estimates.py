"""Figures with their 95% intervals, and the gaps between them. All are in closed form."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel
from scipy import special

from mea.metrics import intervals

Z = float(special.ndtri(1 - intervals.LEVEL / 2))
HANDFUL = 10
"""A figure that rests on fewer rows than this leads no answer about several groups."""


class Estimate(BaseModel):
    value: float
    low: float
    high: float
    rows: int
    """How many it rests on: for recall, those of the class; for AUC, those of the rarer class."""
    events: int | None = None
    """For a plain rate, how many of them are counted."""


class Gap(BaseModel):
    """Whether some figures differ by more than chance."""

    p_value: float | None = None
    """None where groups share rows, which the tests do not allow for."""
    difference: Estimate | None = None
    """Of two figures, the first less the second."""


def rate(events: int, rows: int) -> Estimate | None:
    return _counted(events, rows) if rows else None


def share(events: np.ndarray) -> Estimate:
    """The rate of true values among one or more rows."""
    return _counted(int(events.sum()), len(events))


def _counted(events: int, rows: int) -> Estimate:
    estimate = bounded(events / rows, 0, rows)
    estimate.events = int(events)
    return estimate


def bounded(value: float, error: float, rows: int) -> Estimate:
    """Wilson's interval, for as many rows as would give a rate this standard `error`.

    It stays between 0 and 1 and, unlike the normal interval, keeps its width at either end.
    """
    variance = value * (1 - value)
    size = variance / error**2 if min(error, variance) > 1e-12 else rows
    low, high = intervals.wilson(value, size)
    return Estimate(value=value, low=low, high=high, rows=rows)


def mean(values: ArrayLike) -> Estimate | None:
    numbers = np.asarray(values, dtype=float)
    if len(numbers) < 2 or not np.isfinite(numbers).all():
        return None
    low, high = intervals.mean(numbers)
    return Estimate(value=numbers.mean(), low=low, high=high, rows=len(numbers))


def median(values: ArrayLike) -> Estimate | None:
    """Between two order statistics. Fewer than six values have none."""
    from scipy.stats import quantile_test

    numbers = np.asarray(values, dtype=float)
    low, high = quantile_test(numbers).confidence_interval(1 - intervals.LEVEL)
    if not np.isfinite([low, high]).all():
        return None
    return Estimate(value=np.median(numbers), low=low, high=high, rows=len(numbers))


def deviation(values: ArrayLike) -> Estimate | None:
    """From the spread of the squared distances, so that it holds for skewed columns too."""
    numbers = np.asarray(values, dtype=float)
    squares = (numbers - numbers.mean()) ** 2 * len(numbers) / max(len(numbers) - 1, 1)
    if len(numbers) < HANDFUL or not (variance := mean(squares)):
        return None
    value, low, high = np.sqrt([variance.value, max(variance.low, 0), variance.high])
    return Estimate(value=value, low=low, high=high, rows=len(numbers))


def gap(estimates: Sequence[Estimate | None]) -> Gap | None:
    """Between groups that share no rows. Of more than two, those with a handful are left out."""
    known = [each for each in estimates if each]
    if len(known) > 2:
        known = [each for each in known if each.rows >= HANDFUL]
    if len(known) < 2:
        return None
    events = [each.events for each in known if each.events is not None]
    if len(events) == len(known):
        p_value = intervals.rates_p_value(events, [each.rows for each in known])
    else:
        p_value = _heterogeneity(known)
    return Gap(p_value=p_value, difference=_difference(*known) if len(estimates) == 2 else None)


def paired(differences: ArrayLike) -> Gap | None:
    """Student's test of whether the differences within pairs have a mean of zero."""
    from scipy.stats import ttest_1samp

    if (estimate := mean(differences)) is None:
        return None
    if estimate.low == estimate.high:
        return Gap(p_value=0.0 if estimate.value else 1.0, difference=estimate)
    return Gap(p_value=ttest_1samp(differences, 0).pvalue, difference=estimate)


def _difference(first: Estimate, second: Estimate) -> Estimate:
    """Newcombe's way of joining two intervals, which holds for any figure."""
    value = first.value - second.value
    return Estimate(
        value=value,
        low=value - math.hypot(first.value - first.low, second.high - second.value),
        high=value + math.hypot(first.high - first.value, second.value - second.low),
        rows=min(first.rows, second.rows),
    )


def _heterogeneity(estimates: Sequence[Estimate]) -> float:
    """Cochran's Q. Each error is read off the side of the interval that faces the others."""
    values, lows, highs = np.array([(e.value, e.low, e.high) for e in estimates]).T
    reach = np.where(values > values.mean(), values - lows, highs - values)
    weights = 1 / np.maximum(reach / Z, 1e-12) ** 2
    spread = weights @ (values - np.average(values, weights=weights)) ** 2
    return float(special.chdtrc(len(values) - 1, spread)) if np.ptp(values) else 1.0
