"""What an episode earns in training."""

import math

_STEPS_COST, _MOST_STEPS = 0.05, 9
_AREA_COST = 0.3
TEST_COST = 0.0005  # a test runs one claim, where a tool runs dozens or hundreds


def reward(score: float, steps: float, area: float = 0, tests: int = 0) -> float:
    """From 0 to 1. `steps` counts tools and tasks, and `area` is a share of a picture."""
    earned = score - _AREA_COST * area - _STEPS_COST * min(steps, _MOST_STEPS) / _MOST_STEPS
    earned -= TEST_COST * tests
    return min(max(earned, 0.0), 1.0) if math.isfinite(earned) else 0.0
