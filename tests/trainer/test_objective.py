import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mea.metrics.reward import reward
from mea.trainer.objective import advantages, clipped_loss, divergence


def test_advantages_against_worked_numbers():
    assert advantages([0.2, 0.4, 0.4, 1.0]) == pytest.approx([-1, -1 / 3, -1 / 3, 5 / 3])
    assert not advantages([0.3, 0.3]).any()
    assert advantages([0.5, 0.494]) == pytest.approx([0.06, -0.06])  # one more tool


def test_the_loss_is_clipped_only_where_that_lowers_the_gain():
    now = torch.tensor([1.5, 1.5, 0.5, 0.5, 1.1]).log().requires_grad_()
    loss = clipped_loss(now, torch.zeros(5), torch.tensor([2.0, -2, 2, -2, 1]), clip=0.2)
    assert loss.tolist() == pytest.approx([-2.4, 3, -1, 1.6, -1.1])
    loss.sum().backward()
    assert now.grad.tolist() == pytest.approx([0, 3, -1, 0, -1.1])


def test_the_divergence():
    found = divergence(torch.tensor([0.5, 0.3]).log(), torch.tensor([0.25, 0.3]).log())
    assert found.tolist() == pytest.approx([0.5 + math.log(2) - 1, 0], abs=1e-6)


def test_the_reward_against_worked_numbers():
    assert reward(0.5, 3) == pytest.approx(0.5 - 0.05 / 3)
    assert reward(0.5, 20, area=0.25) == pytest.approx(0.375)
    assert reward(math.nan, 1) == 0


@given(st.lists(st.floats(0, 1), min_size=2, max_size=8), st.integers(0, 30))
def test_rewards_are_bounded_and_advantages_cancel(scores, steps):
    rewards = [reward(score, steps) for score in scores]
    assert all(0 <= each <= score for each, score in zip(rewards, scores, strict=True))
    assert advantages(rewards).sum() == pytest.approx(0, abs=1e-9)
