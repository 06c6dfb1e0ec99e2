"""The audit of a regressor finds each planted fault, and nothing in a sound model."""

import numpy as np
import pytest

from mea.metrics import calibration
from tests import known


def flats(seed=1, rows=800):
    random, data = np.random.default_rng(seed), known.flats(rows)
    data["sex"] = random.choice(["female", "male"], rows)
    return data.assign(rent=known.rent(data) + random.normal(0, 60, rows))


def audit(model=known.rent, data=None, **options):
    options = {"protected": ["sex"], "reference": flats(2)} | options
    return known.valuer(model, flats() if data is None else data, **options).audit()


def raised(found):
    return {(flag.kind, *flag.features) for flag in found.flags}


def test_a_sound_model_gets_no_flag_and_a_report(tmp_path):
    found = audit()
    assert (found.flags, list(found.skipped)) == ([], ["Challenger"])
    report = found.save(tmp_path / "audit.html").read_text("utf-8")
    assert "Predicted against actual" in report
    assert "ROC" not in report


def test_errors_that_grow_with_the_prediction_are_no_weak_segment():
    data = flats()
    predicted = known.rent(data)
    data["rent"] = predicted + (data["rent"] - predicted) * (predicted / 950) ** 3
    assert not raised(audit(data=data, reference=None))


@pytest.mark.parametrize("copy", [np.log, lambda rent: rent + np.resize([-40, 0, 40], len(rent))])
def test_a_leak(copy):
    data = flats().assign(deposit=lambda rows: copy(rows["rent"]))
    assert ("leak", "deposit") in raised(audit(data=data, reference=None))


def test_a_group_that_is_underestimated():
    data = flats()
    data["rent"] += 80 * (data["sex"] == "female")
    (flag,) = [flag for flag in audit(data=data).flags if flag.kind == "disparity"]
    assert "predicts less where sex is female" in flag.text
    assert flag.severity == "high"


def test_a_proxy():
    data = flats().assign(sex=lambda rows: np.where(rows["area"] > 70, "male", "female"))
    assert ("proxy", "area", "sex") in raised(audit(data=data, reference=None))


@pytest.mark.parametrize(("stretch", "fault"), [(1.4, "too extreme"), (0.6, "too cautious")])
def test_miscalibration(stretch, fault):
    found = audit(lambda rows: 950 + stretch * (known.rent(rows) - 950))
    assert f"The model's predictions are {fault}." in [flag.text for flag in found.flags]


def test_a_weak_segment():
    assert ("weak_segment", "floor") in raised(
        audit(data=known.flats(), protected=[], reference=None)
    )


def test_drift_and_overfitting():
    moved = flats(2).assign(distance=lambda rows: rows["distance"] + 3)
    assert ("drift", "distance") in raised(audit(reference=moved))
    data = flats()
    data["rent"] += np.random.default_rng(3).normal(0, 60, len(data))
    assert raised(audit(data=data, reference=flats().assign(rent=known.rent))) == {("overfitting",)}


def test_true_values_that_merely_vary_less_are_no_overfitting():
    narrow = flats().query("60 < area < 80 and 3 < distance < 7")
    assert ("overfitting",) not in raised(audit(data=narrow))


def test_texts_are_audited_for_words_and_typos():
    assert raised(known.rater().audit()) == {("shortcut", "awful"), ("instability",)}


def test_the_test_of_calibration_keeps_its_level_with_skewed_growing_errors():
    def p_value(random):
        predicted = random.normal(size=200)
        skewed = random.lognormal(0, 0.8, 200) - np.exp(0.32)
        return calibration.trend_p_value(np.exp(predicted / 2) * skewed, predicted)

    random = np.random.default_rng(0)
    assert 0.02 < np.mean([p_value(random) < 0.05 for _ in range(300)]) < 0.09
