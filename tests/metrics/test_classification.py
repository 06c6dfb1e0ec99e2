"""Metrics and their intervals, against scikit-learn, SciPy and simulation."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit
from sklearn import metrics

from mea.metrics import calibration, estimates, stability
from mea.metrics.classification import Predictions, measure, paired


def drawn(rows, seed, noise=0):
    random = np.random.default_rng(seed)
    margin = random.normal(-0.7, 1.6, rows)
    truth = (random.random(rows) < expit(margin)).astype(int)
    risk = expit(margin + noise * random.normal(size=rows)).round(2).clip(0.01, 0.99)  # with ties
    return Predictions(truth, (risk > 0.5).astype(int), np.c_[1 - risk, risk], "probability")


OF_DECISIONS = {
    "accuracy": metrics.accuracy_score,
    "precision": metrics.precision_score,
    "recall": metrics.recall_score,
    "f1": metrics.f1_score,
    "balanced_accuracy": metrics.balanced_accuracy_score,
}
OF_OUTPUTS = {
    "auc": metrics.roc_auc_score,
    "gini": lambda truth, risk: 2 * metrics.roc_auc_score(truth, risk) - 1,
    "ks": lambda truth, risk: stats.ks_2samp(risk[truth == 1], risk[truth == 0]).statistic,
    "brier": metrics.brier_score_loss,
    "log_loss": metrics.log_loss,
    "average_precision": metrics.average_precision_score,
}


@pytest.mark.parametrize("metric", [*OF_DECISIONS, *OF_OUTPUTS])
def test_a_metric_is_right_and_its_interval_covers_the_truth(metric):
    found = drawn(500, 0)
    given = found.decisions if metric in OF_DECISIONS else found.outputs[:, 1]
    expected = (OF_DECISIONS | OF_OUTPUTS)[metric](found.truth, given)
    assert measure(found, metric, 1).value == pytest.approx(expected)
    truth = measure(drawn(200_000, 1), metric, 1).value
    samples = [measure(drawn(500, seed), metric, 1) for seed in range(2, 302)]
    assert 0.9 < np.mean([each.low <= truth <= each.high for each in samples]) < 0.99


@pytest.mark.parametrize(("events", "rows"), [(0, 3), (3, 3), (17, 60)])
def test_a_rate_has_wilsons_interval(events, rows):
    rate = estimates.rate(events, rows)
    expected = stats.binomtest(events, rows).proportion_ci(method="wilson")
    assert (rate.low, rate.high) == pytest.approx(tuple(expected))


def test_a_perfect_ranking_of_a_few_rows_is_not_certain():
    truth = np.array([0, 0, 1])
    assert measure(Predictions(truth, truth, np.eye(2)[truth], "probability"), "auc", 1).low < 0.5


def test_a_paired_interval_covers_the_true_difference():
    def difference(rows, seed):
        return paired(drawn(rows, seed), drawn(rows, seed, noise=1), "auc", 1).difference

    truth = difference(200_000, 0).value
    samples = [difference(400, seed) for seed in range(1, 301)]
    assert 0.9 < np.mean([each.low <= truth <= each.high for each in samples]) < 0.99


def test_chance_seldom_passes_for_a_gap_a_miscalibration_or_a_shift():
    gaps, faults, shifts = [], [], []
    for seed in range(300):
        one, other = drawn(300, seed), drawn(120, 1000 + seed)
        gaps.append(estimates.gap([measure(each, "auc", 1) for each in (one, other)]).p_value)
        risk = one.outputs[:, 1]
        faults.append(calibration.p_value(one.truth, risk, calibration.quantile_bins(risk, 10)))
        shifts.append(stability.psi(stability.by_decile(risk, other.outputs[:, 1]))[1])
    for p_values in (gaps, faults, shifts):
        assert 0.005 < np.mean(np.array(p_values) < 0.05) < 0.09


def test_the_stability_index_and_its_interval():
    shares = np.diff(stats.norm.cdf(stats.norm.ppf(np.linspace(0, 1, 11)), 0.5))
    truth, random = (shares - 0.1) @ np.log(shares / 0.1), np.random.default_rng(0)
    sides = (random.normal([[0], [0.5]], 1, (2, 1000)) for _ in range(200))
    found = [stability.psi(stability.by_decile(*each))[0] for each in sides]
    assert np.mean([each.low <= truth <= each.high for each in found]) > 0.9
    assert np.mean([each.value for each in found]) == pytest.approx(truth, abs=0.03)


def test_a_move_away_from_a_value_that_nearly_all_rows_hold_is_seen():
    before, after = np.repeat([1.0, 9.0], [20, 980]), np.repeat([1.0, 9.0], [400, 600])
    assert stability.psi(stability.by_decile(before, after))[0].low > 0.25
