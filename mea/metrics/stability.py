"""The population stability index (PSI) of a column between two sets of rows."""

import numpy as np
import pandas as pd
from scipy import special

from mea.metrics.estimates import Estimate
from mea.metrics.intervals import LEVEL
from mea.words import MISSING, cell

_BINS, _MOST_LEVELS = 10, 20
_FEWEST = 10  # rows, on both sides together, for a category to have a bin of its own
_PRIOR = 0.5  # rows added to each bin, since an empty one would make the index infinite


def by_decile(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Counts, as sides by bins, at the deciles of `before`. The last bin is of missing numbers."""
    known = before[np.isfinite(before)]
    cuts = np.quantile(known, np.arange(1, _BINS) / _BINS, method="lower") if len(known) else known
    # A value that fills several deciles gets a bin to itself, or a move away from it could hide.
    heavy = cuts[1:][np.diff(cuts) == 0]
    cuts = np.union1d(cuts, np.nextafter(heavy, -np.inf))
    return np.array(
        [
            np.bincount(
                np.where(np.isnan(side), len(cuts) + 1, np.searchsorted(cuts, side)),
                minlength=len(cuts) + 2,
            )
            for side in (before, after)
        ]
    )


def by_level(before: pd.Series, after: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Counts, as sides by bins, and the bins' names. Rare values share the last."""
    codes, levels = pd.factorize(np.concatenate([before.astype(object), after.astype(object)]))
    names, codes = [MISSING, *levels], codes + 1
    sides = np.split(codes, [len(before)])
    counts = np.array([np.bincount(side, minlength=len(names)) for side in sides])
    kept = np.argsort(-counts.sum(0), kind="stable")[:_MOST_LEVELS]
    kept = kept[counts.sum(0)[kept] >= _FEWEST]
    others = counts.sum(1) - counts[:, kept].sum(1)
    shown = [cell(names[at]) for at in kept]
    return np.column_stack([counts[:, kept], others]), [*shown, "a rare value"]


def psi(counts: np.ndarray) -> tuple[Estimate, float]:
    """The index, and the p-value of Pearson's test that both sides are drawn alike.

    Times the sides' effective size, the index is close to a noncentral chi-squared variable. That
    gives its interval, which allows for noise only ever adding to it.
    """
    from scipy.stats import chi2_contingency

    counts, sizes = counts[:, counts.any(0)], counts.sum(1)
    rows, freedom = int(sizes.min()), counts.shape[1] - 1
    if not freedom:
        return Estimate(value=0, low=0, high=0, rows=rows), 1.0
    before, after = (counts + _PRIOR) / (counts + _PRIOR).sum(1, keepdims=True)
    value, size = float((after - before) @ np.log(after / before)), sizes.prod() / sizes.sum()
    low, high = (
        special.chndtrinc(value * size, freedom, tail) / size
        if special.chdtr(freedom, value * size) > tail
        else 0
        for tail in (1 - LEVEL / 2, LEVEL / 2)
    )
    high = max(high, value, freedom / size)  # A shift within the usual noise is never ruled out.
    estimate = Estimate(value=value, low=min(low, value), high=high, rows=rows)
    return estimate, float(chi2_contingency(counts).pvalue)
