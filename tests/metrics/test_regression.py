"""A regressor's metrics and their intervals, against scikit-learn, SciPy and simulation."""

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics

from mea.metrics.regression import Values, measure, paired

PEERS = {
    "rmse": metrics.root_mean_squared_error,
    "mse": metrics.mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "mape": metrics.mean_absolute_percentage_error,
    "r2": metrics.r2_score,
    "residuals": lambda truth, predicted: np.mean(truth - predicted),
}


def prices(rows, seed):
    """Skewed, with errors that grow with the price."""
    random = np.random.default_rng(seed)
    predicted = np.exp(random.normal(5, 0.4, rows))
    return Values(predicted * np.exp(random.normal(0, 0.2, rows)), predicted)


@pytest.mark.parametrize("metric", PEERS)
def test_a_metric_is_right_and_its_interval_covers_the_truth(metric):
    found = prices(400, 0)
    assert measure(found, metric).value == pytest.approx(
        PEERS[metric](found.truth, found.predicted)
    )
    truth = measure(prices(400_000, 1), metric).value
    samples = [measure(prices(400, seed), metric) for seed in range(2, 402)]
    assert 0.9 < np.mean([each.low <= truth <= each.high for each in samples]) < 0.99


def test_a_paired_difference_in_mae_has_students_test():
    found = prices(60, 0)
    other = Values(found.truth, found.predicted * 1.1)
    expected = stats.ttest_rel(np.abs(found.residuals), np.abs(other.residuals))
    gap = paired(found, other, "mae")
    assert gap.p_value == pytest.approx(expected.pvalue)
    ends = gap.difference.low, gap.difference.high
    assert ends == pytest.approx(tuple(expected.confidence_interval()))
    assert paired(found, found, "r2").p_value == 1


@pytest.mark.parametrize("metric", ["rmse", "r2"])
def test_two_equally_good_models_seldom_differ(metric):
    def p_value(seed):
        truth, *noise = np.random.default_rng(seed).normal(size=(3, 200))
        return paired(*(Values(truth, truth + each / 2) for each in noise), metric).p_value

    assert 0.02 < np.mean([p_value(seed) < 0.05 for seed in range(400)]) < 0.08


def test_a_metric_that_the_rows_cannot_give_is_none():
    assert measure(Values(np.array([0.0, 2]), np.array([1.0, 2])), "mape") is None
    assert measure(Values(np.array([2.0, 2]), np.array([1.0, 2])), "r2") is None
    exact = Values(np.array([1.0, 2]), np.array([1.0, 2]))
    assert [measure(exact, metric).low for metric in ("rmse", "r2")] == [0, 1]
