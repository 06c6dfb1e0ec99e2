import pytest

from mea.metrics import intervals


def test_rates_match_newcombes_worked_examples():
    assert intervals.proportion(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert intervals.difference(56, 70, 48, 80) == pytest.approx((0.0524, 0.3339), abs=1e-4)


def test_no_evidence_gives_no_certainty():
    assert intervals.proportion(0, 0) == (0, 1)
    assert intervals.rates_p_value([0, 0, 0], [5, 9, 0]) == intervals.paired_p_value(0, 0) == 1


def test_small_samples_are_tested_exactly():
    assert intervals.rates_p_value([4, 0], [4, 4]) == pytest.approx(2 / 70)
    assert intervals.paired_p_value(5, 0) == pytest.approx(2 / 32)
    assert intervals.mean([1, 2, 3]) == pytest.approx((-0.484, 4.484), abs=1e-3)
