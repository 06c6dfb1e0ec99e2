"""Whether events happen as often as their probabilities say."""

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
    """The mean gap between a bin's rate and its mean probability, weighted by its size.

    Noise only ever adds to it, so its interval reaches lower by as much as noise would give.
    """
    residuals = events - probabilities
    signed = np.sign(np.bincount(bins, residuals))[bins] * residuals
    value, mean = float(signed.mean()), estimates.mean(signed)
    noise = error_by_chance(probabilities, bins)
    low, high = (mean.low - noise, max(mean.high, noise)) if mean else (0, 1)
    return Estimate(value=value, low=max(low, 0), high=min(high, 1), rows=len(events))


def error_by_chance(probabilities: Floats, bins: np.ndarray) -> float:
    """What a model with exactly right probabilities would get on so many rows, on average."""
    variances = np.bincount(bins, probabilities * (1 - probabilities))
    return float(np.sqrt(2 / np.pi * variances).sum() / len(bins))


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
