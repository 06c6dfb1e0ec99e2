"""The mathematics of GRPO."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from mea.models.decision import Floats

_LEAST_SPREAD = 0.05  # or the cost of one more tool, 0.006, would be a full-size advantage
_EQUAL = 1e-6


def advantages(rewards: Sequence[float]) -> Floats:
    """For the episodes of one question. All 0 if their rewards are equal."""
    values = np.array(rewards, dtype=float)
    if np.ptp(values) < _EQUAL:
        return np.zeros_like(values)
    return (values - values.mean()) / max(values.std(), _LEAST_SPREAD)


def clipped_loss(now: Tensor, sampled: Tensor, advantage: Tensor, clip: float) -> Tensor:
    """For each token, from its log-probabilities now and when it was sampled."""
    ratio = (now - sampled).exp()
    return -torch.minimum(ratio * advantage, ratio.clamp(1 - clip, 1 + clip) * advantage)


def divergence(now: Tensor, reference: Tensor) -> Tensor:
    """For each sampled token, an estimate of KL(now ‖ reference) that is never negative."""
    gap = reference - now
    return gap.exp() - gap - 1
