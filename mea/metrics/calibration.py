"""Whether events happen as often as their probabilities say, or values are as predicted."""

import numpy as np
from scipy import special

from mea.metrics import estimates
from mea.metrics.estimates import Estimate
from mea.models.decision import Floats

# Added to a variance, so that one surprise among near-certainties is not taken for proof.
_SLACK = 0.5


def quantile_bins(probabilities: Floats, bins: int) -> np.ndarray:
    """Each row's bin, from 0 with none empty. Equal probabilities share one."""
    cuts = np.quantile(probabilities, np.arange(1, bins) / bins)
    return np.unique(np.searchsorted(cuts, probabilities), return_inverse=True)[1]


def expected_error(events: np.ndarray, probabilities: Floats, bins: np.ndarray) -> Estimate:
    """The mean gap between a bin's rate and its mean probability, weighted by its size."""
    error = mean_gap(events - probabilities, bins, error_by_chance(probabilities, bins))
    return error.model_copy(update={"high": min(error.high, 1) if len(bins) > 1 else 1})


def mean_gap(residuals: Floats, bins: np.ndarray, noise: float) -> Estimate:
    """Noise only ever adds to it, so its interval reaches lower by as much as noise would give."""
    signed = np.sign(np.bincount(bins, residuals))[bins] * residuals
    value, mean = float(signed.mean()), estimates.mean(signed)
    low, high = (mean.low - noise, max(mean.high, noise)) if mean else (0, value)
    return Estimate(value=value, low=max(low, 0), high=high, rows=len(bins))


def error_by_chance(probabilities: Floats, bins: np.ndarray) -> float:
    """What a model with exactly right probabilities would get on so many rows, on average."""
    return _by_chance(probabilities * (1 - probabilities), bins)


def gap_by_chance(residuals: Floats, bins: np.ndarray) -> float:
    """The same for a regressor, from how its residuals vary within each bin."""
    sizes = np.bincount(bins)
    centred = residuals - (np.bincount(bins, residuals) / sizes)[bins]
    return _by_chance(centred**2 * (sizes / np.maximum(sizes - 1, 1))[bins], bins)


def _by_chance(variances: Floats, bins: np.ndarray) -> float:
    return float(np.sqrt(2 / np.pi * np.bincount(bins, variances)).sum() / len(bins))


def trend_p_value(residuals: Floats, predicted: Floats) -> float:
    """For "the residuals have a mean of zero at every prediction".

    It is the larger of two score tests of a cubic in the prediction's rank. One takes each row's
    own variance, and is fooled by skewed residuals. The other takes a common one, and is fooled
    where they grow with the prediction.
    """
    from scipy.stats import rankdata

    if not residuals.any():
        return 1.0
    terms = np.polynomial.legendre.legvander(2 * rankdata(predicted) / (len(predicted) + 1) - 1, 3)
    scores, statistics = terms.T @ residuals, []
    for variances in (residuals**2, np.mean(residuals**2)):
        statistics.append(scores @ np.linalg.pinv(terms.T * variances @ terms, 1e-12) @ scores)
    return float(special.chdtrc(np.linalg.matrix_rank(terms), max(0, min(statistics))))


def p_value(events: np.ndarray, probabilities: Floats, bins: np.ndarray) -> float:
    """Hosmer and Lemeshow's test and Spiegelhalter's, corrected for making both.

    The first finds a fault of any shape. The second is far better at finding overconfidence.
    """
    residuals, variances = events - probabilities, probabilities * (1 - probabilities)
    by_bin = np.bincount(bins, residuals) ** 2 / (np.bincount(bins, variances) + _SLACK)
    weights = 1 - 2 * probabilities
    z = weights @ residuals / np.sqrt(weights**2 @ variances + _SLACK)
    smaller = min(special.chdtrc(len(by_bin), by_bin.sum()), 2 * special.ndtr(-abs(z)))
    return float(min(1, 2 * smaller))
