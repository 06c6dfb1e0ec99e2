"""95% intervals, and tests of whether a difference could be chance."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

Interval = tuple[float, float]

LEVEL = 0.05
"""The share of intervals that miss the truth."""


def proportion(events: int, rows: int, level: float = LEVEL) -> Interval:
    """Wilson's interval for a rate. No rows say nothing, so they give 0 to 1."""
    return wilson(events / rows, rows, level) if rows else (0.0, 1.0)


def wilson(rate: float, size: float, level: float = LEVEL) -> Interval:
    """`size` may be an effective number of rows, and so need not be whole as in SciPy's."""
    z = special.ndtri(1 - level / 2)
    centre = (rate + z**2 / (2 * size)) / (1 + z**2 / size)
    reach = (
        z * math.sqrt(max(rate * (1 - rate), 0) / size + (z / (2 * size)) ** 2) / (1 + z**2 / size)
    )
    low = centre - reach if rate > 0 else 0
    high = centre + reach if rate < 1 else 1
    return float(max(0, min(rate, low))), float(min(1, max(rate, high)))


def difference(
    events: int, rows: int, other_events: int, other_rows: int, level: float = LEVEL
) -> Interval:
    """Newcombe's interval for one group's rate less another's."""
    rate, other = events / rows, other_events / other_rows
    low, high = proportion(events, rows, level)
    other_low, other_high = proportion(other_events, other_rows, level)
    return (
        rate - other - math.hypot(rate - low, other_high - other),
        rate - other + math.hypot(high - rate, other - other_low),
    )


def mean(values: ArrayLike, level: float = LEVEL) -> Interval:
    """Student's interval. For two models on the same rows, give it their differences."""
    from scipy.stats import sem, t

    values = np.asarray(values, dtype=float)
    if len(values) < 2:
        return -math.inf, math.inf
    reach = t.isf(level / 2, len(values) - 1) * sem(values)
    return float(values.mean() - reach), float(values.mean() + reach)


def rates_p_value(events: Sequence[int], rows: Sequence[int]) -> float:
    """For "the groups share one rate": Fisher's exact test of two, or else Pearson's."""
    from scipy.stats import chi2_contingency, fisher_exact

    table = np.array([(some, of - some) for some, of in zip(events, rows, strict=True) if of])
    if len(table) < 2 or not table.sum(0).all():
        return 1.0
    return float((fisher_exact if len(table) == 2 else chi2_contingency)(table).pvalue)


def paired_p_value(only_first: int, only_second: int) -> float:
    """McNemar's exact test, from the rows that only one of two models gets right."""
    from scipy.stats import binomtest

    rows = int(only_first + only_second)
    return float(binomtest(int(only_first), rows).pvalue) if rows else 1.0
