"""Questions about groups of a regressor's rows, on a model whose errors are known."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics

import mea
from mea.operations.answering import charts
from tests import known
from tests.operations.bank import change, column, where

FLATS = known.flats()
PREDICTED = known.rent(FLATS)
RESIDUALS = FLATS["rent"].to_numpy() - PREDICTED
TOO_HIGH, TOO_LOW = where("@residual", "<", 0), where("@residual", ">", 0)
valuer = cache(known.valuer)


def ask(kind, rows=(), agent=None, **fields):
    answer = (agent or valuer()).explain(kind, rows, **fields)
    return answer.text, answer.findings[0]


def test_score_gives_scikit_learns_figures_beside_guessing_the_mean():
    answer = valuer().explain("score")
    truth, (line,) = FLATS["rent"], answer.findings[0].table
    assert line == pytest.approx(
        {
            "rows": 400,
            "mae": metrics.mean_absolute_error(truth, PREDICTED),
            "rmse": metrics.root_mean_squared_error(truth, PREDICTED),
            "r2": metrics.r2_score(truth, PREDICTED),
            "residuals": RESIDUALS.mean(),
        }
    )
    guessing = (truth - truth.mean()).abs().mean()
    assert f"would make the mean absolute error {guessing:.0f} euros" in answer.text
    assert sorted(charts(answer)[0].data[0].y) == pytest.approx(sorted(RESIDUALS))


def test_a_model_that_is_worse_than_the_mean_is_told_so():
    agent = known.valuer(lambda rows: 1900 - known.rent(rows))
    assert "which is better than the model does" in ask("score", agent=agent, metric="r2")[0]


def test_tiny_errors_are_not_rounded_to_nothing():
    agent = known.valuer(data=FLATS.assign(rent=PREDICTED + 0.03))
    assert "**0.030 euros**" in ask("score", agent=agent)[0]


def test_residuals_by_group_find_the_lean():
    text, finding = ask("score", metric="residuals", by="floor")
    expected = pd.Series(RESIDUALS).groupby(FLATS["floor"]).mean()
    assert column(finding, "residuals") == pytest.approx(expected.tolist())
    assert "**unlikely to be chance**" in text
    assert "**too low**" in ask("score", metric="residuals")[0]
    assert (
        "leans either way" in ask("score", metric="residuals", filters=[where("floor", ">", 0)])[0]
    )


def test_choosing_rows_by_their_true_value_gets_a_warning():
    assert "Even the best model" in ask("score", filters=[where("rent", ">", 1200)])[0]
    assert "Even the best model" not in ask("score", filters=[where("@score", ">", 1200)])[0]


def test_a_metric_of_the_other_kind_of_model_is_refused():
    assert ask("score", metric="accuracy")[0].startswith("The model predicts a number, so accuracy")
    with pytest.raises(mea.MeaError, match="MAE, RMSE"):
        ask("score", metric="recall")
    with pytest.raises(mea.MeaError, match="no cut-off"):
        ask("score", cut_off=0.3)
    lender = known.agent(data=known.loans().assign(y=known.declined(known.loans())), target="y")
    for kind in ("score", "threshold"):
        with pytest.raises(mea.MeaError, match="accuracy, precision"):
            lender.explain(kind, metric="rmse")
    with pytest.raises(mea.MeaError, match="no residuals"):
        lender.explain("count", filters=[TOO_LOW])


def test_rows_without_a_true_value_are_left_out_and_a_zero_has_no_percentage():
    data = FLATS.assign(rent=FLATS["rent"].mask(FLATS.index < 50).mask(FLATS.index == 60, 0))
    text, finding = ask("score", agent=known.valuer(data=data), metric="mape")
    assert finding.rows == 350
    assert "undefined for a true value of 0" in text
    assert "leaves out 50 rows with no true value" in text


@pytest.mark.parametrize(
    ("fields", "keys"),
    [
        ({}, -np.abs(RESIDUALS)),
        ({"filters": [TOO_HIGH]}, RESIDUALS),
        ({"assumed": "high"}, RESIDUALS),
        ({"against": "high"}, -RESIDUALS),
    ],
)
def test_the_largest_errors_are_listed(fields, keys):
    rows = column(ask("mistakes", top=3, **fields)[1], "row")
    assert keys[rows] == pytest.approx(np.sort(keys)[:3])


def test_how_far_off_one_row_is():
    assert "905 euros and the true one is 917 euros" in ask("mistakes", [3])[0]
    assert "**12 euros too low**" in ask("score", [3])[0]


@pytest.mark.parametrize("filters", [[], [TOO_LOW], [where("@error", ">", 100)]])
def test_the_planted_error_is_found_among_all_rows(filters):
    text, finding = ask("mistake_patterns", filters=filters)
    assert (finding.rows, finding.table[0]["rule"]) == (400, "floor is at most 0")
    assert "148 euros too low on average" in text


def test_overestimating_more_often_than_elsewhere_is_not_called_a_lean():
    assert "not clearly too high on average" in ask("mistake_patterns", filters=[TOO_HIGH])[0]


def test_even_errors_have_no_pattern():
    assert not ask("mistake_patterns", filters=[where("floor", ">", 0)])[1].table
    exact = known.valuer(data=FLATS.assign(rent=PREDICTED + 1e-9 * FLATS["area"]))
    assert ask("mistake_patterns", agent=exact)[1].figures["wrong"] == 0
    assert "exactly right" in ask("mistakes", agent=exact)[0]


@pytest.mark.parametrize(
    ("condition", "held"),
    [
        (where("@error", ">", 100), np.abs(RESIDUALS) > 100),
        ({"on": "prediction", "op": ">=", "value": 1000}, PREDICTED >= 1000),
        ({"on": "label", "op": "<", "value": 800}, FLATS["rent"] < 800),
        ({"on": "prediction", "op": "==", "value": "low"}, PREDICTED.mean() > PREDICTED),
    ],
)
def test_rows_are_counted_by_prediction_truth_and_error(condition, held):
    assert ask("count", filters=[condition])[1].table[0]["rows"] == held.sum()


@pytest.mark.parametrize("name", ["@confidence", "@correct"])
def test_a_classifiers_computed_columns_are_refused(name):
    with pytest.raises(mea.MeaError, match="predicts a number"):
        ask("statistic", features=[name])


@pytest.mark.parametrize(
    ("fields", "row"),
    [
        ({"assumed": "high"}, PREDICTED.argmax()),
        ({"assumed": "low"}, PREDICTED.argmin()),
        ({"features": ["@score"], "order": "lowest"}, PREDICTED.argmin()),
        ({"features": ["@outcome"]}, FLATS["rent"].argmax()),
    ],
)
def test_ranking(fields, row):
    assert column(ask("ranking", top=1, **fields)[1], "row") == [row]


def test_the_true_values_are_summed_up_in_their_units():
    assert f"has a mean of **{FLATS['rent'].mean():.0f} euros**" in ask("labels")[0]


def test_a_what_if_on_groups():
    text, finding = ask("predict", by="city", changes=[change("area", "increase", 10)])
    moved = np.subtract(column(finding, "output"), column(finding, "output before"))
    assert moved == pytest.approx([100] * 3)
    assert "100 euros above" in text


def test_importance_is_in_the_targets_units():
    finding = ask("importance")[1]
    assert column(finding, "column")[:4] == ["area", "distance", "city", "age"]
    area = FLATS["area"].to_numpy()
    assert finding.table[0]["effect"] == pytest.approx(
        10 * np.abs(area - area[:, None]).mean(), 0.1
    )
    assert "**distance raises** the prediction" in ask("importance", [12], features=["distance"])[0]
    assert "**distance lowers** the prediction" in ask("importance", [13], features=["distance"])[0]


@pytest.mark.parametrize("scale", [1e-4, 1, 1e4])
def test_only_a_product_is_an_interaction_at_any_scale(scale):
    def model(weight):
        return lambda rows: scale * (known.rent(rows) + weight * rows["area"] * rows["distance"])

    assert "no interaction" in ask("interactions", agent=known.valuer(model(0)))[0]
    assert "**area** and **distance**" in ask("interactions", agent=known.valuer(model(1)))[0]


def test_words_push_towards_a_high_or_a_low_value():
    finding = ask("importance", agent=known.rater())[1]
    sides = {line["word"]: (line["class"], line["effect"]) for line in finding.table}
    weights = known.WORD_WEIGHTS
    assert sides == {
        word: ("high" if weights[word] > 0 else "low", abs(weights[word]) / 2)
        for word in ("awful", "great", "dull", "fine")
    }
    assert (
        "raises the predicted rating" in ask("importance", agent=known.rater(), words=["dull"])[0]
    )


def test_fairness_has_welchs_test_and_the_effect_of_the_attribute_alone():
    filters = [where("city", "!=", "Leeds")]
    text, finding = ask("fairness", filters=filters, by="city")
    sides = [PREDICTED[FLATS["city"] == city] for city in ("York", "Hull")]
    low, high = stats.ttest_ind(*sides, equal_var=False).confidence_interval()
    assert f"(95% interval {low:.0f} to {high:.0f})" in text
    assert finding.figures["moved"] == pytest.approx(120)


def test_rules_are_measured_against_the_model():
    agent = known.valuer(lambda rows: np.where(rows["city"] == "York", 900.0, 500.0))
    finding = ask("rules", agent=agent)[1]
    assert [(line["rule"], line["prediction"]) for line in finding.table] == [
        ("city is York", 900),
        ("city is not York", 500),
    ]
    assert (finding.figures["agreement"], finding.figures["error"]) == (1, 0)


def test_a_better_challenger_wins_by_every_metric():
    agent = known.valuer(challenger=lambda rows: known.rent(rows) + 150 * (rows["floor"] == 0))
    for metric in (None, "rmse", "r2", "mape", "residuals"):
        text, finding = ask("compare_models", agent=agent, metric=metric)
        assert "**the challenger is better**" in text
    assert finding.figures["disagreements"] == (FLATS["floor"] == 0).sum()
