"""The ways in which explaining a real tabular model goes wrong."""

import time

import lightgbm
import numpy as np
import pandas as pd
import pytest
import torch
import xgboost
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, TunedThresholdClassifierCV
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

import mea
from tests.known import agent, declined, loans, named, risk, why

NUMBERS = loans().drop(columns="city")
LABELS = declined(NUMBERS)


def spied(model, method="predict_proba"):
    seen, call = [], getattr(model, method)
    setattr(model, method, lambda rows: seen.append(rows) or call(rows))
    return seen


def test_a_pipeline_gives_one_reason_per_original_column_in_its_units():
    data = loans()
    data.loc[12, "city"] = "Hull"
    encode = make_column_transformer((OneHotEncoder(), ["city"]), remainder=StandardScaler())
    model = make_pipeline(encode, LogisticRegression()).fit(data, data.city == "Hull")
    part = why(agent(model, data)).parts[0]
    assert (part.feature, part.value) == ("city", "Hull")
    part = why(agent(model.fit(data, declined(data)), data)).parts[0]
    assert (part.feature, part.value) == ("debt", "27")


def test_every_call_gets_the_dtypes_levels_and_order_of_the_data():
    data = loans().assign(
        owner=lambda d: d.n1 > 0,
        opened=lambda d: pd.Timestamp("2020-01-01") + pd.to_timedelta(d.age, "D"),
        grade=lambda d: pd.Categorical(d.city, ["York", "Leeds", "Hull", "unused"]),
        children=lambda d: pd.array(d.age // 20, "Int64"),
    )
    seen = []
    why(agent(lambda rows: seen.append(rows.dtypes) or risk(rows), data))
    assert len(seen) > 5
    assert all(dtypes.equals(data.dtypes) for dtypes in seen)


@pytest.mark.parametrize(
    "model",
    [
        lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1),
        xgboost.XGBClassifier(n_estimators=20, enable_categorical=True, n_jobs=1),
    ],
    ids=["lightgbm", "xgboost"],
)
def test_boosters_get_their_own_levels_from_shuffled_text_columns(model):
    fitted_on = loans().astype({"city": pd.CategoricalDtype(["York", "Leeds", "Hull"])})
    model.fit(fitted_on, (fitted_on.city == fitted_on.city[12]).astype(int))
    finding = why(agent(model, loans().iloc[:, ::-1]))
    assert named(finding)[0] == "city"
    assert finding.check.before == pytest.approx(model.predict_proba(fitted_on)[12, 1])


def test_a_missing_value_can_be_the_reason():
    data = NUMBERS.assign(income=NUMBERS.income.mask(NUMBERS.index % 4 == 0))
    model = HistGradientBoostingClassifier(max_iter=20).fit(data, data.income.isna())
    assert "**income** (not recorded" in agent(model, data).explain("most_responsible", [12]).text


def test_native_boosters_with_one_column_of_output():
    matrix = xgboost.DMatrix(NUMBERS, LABELS)
    xgb = xgboost.train({"objective": "binary:logistic", "nthread": 1}, matrix, 10)
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
    lgb = lightgbm.train(settings, lightgbm.Dataset(NUMBERS, LABELS), 20)
    for model, own in ((xgb, xgb.predict(matrix)), (lgb, lgb.predict(NUMBERS))):
        finding = why(agent(model, NUMBERS))
        assert (finding.predicted, named(finding)[0]) == ("declined", "debt")
        assert finding.check.before == pytest.approx(own[12], abs=1e-5)


@pytest.mark.parametrize("labels", [["c", "a", "b"], [1, 2, 3], [3, 1, 2]])
def test_as_many_columns_as_classes_and_labels_that_are_not_positions(labels):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("xyz"))
    data.iloc[:3] = 2 * np.eye(3)
    model = LogisticRegression().fit(data, np.array(labels)[data.to_numpy().argmax(1)])
    asked = agent(model, data, class_names={label: f"kind {label}" for label in labels})
    for row, label in enumerate(labels):
        finding = why(asked, row)
        assert (finding.predicted, named(finding)) == (f"kind {label}", ["xyz"[row]])


def test_a_saturated_probability_is_explained_in_log_odds():
    asked = agent(lambda rows: expit(10 + 0.4 * (rows.debt - 20) + 0.01 * rows.n1))
    answer = asked.explain("most_responsible", [12])
    finding = answer.findings[0]
    assert (named(finding)[0], finding.effect_unit) == ("debt", "log-odds")
    assert finding.check.verdict == "confirmed"
    assert "log-odds" in answer.text
    assert "100.0%" not in answer.text


@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(LogisticRegression(C=0.001), threshold=0.2),
        FixedThresholdClassifier(LogisticRegression(C=0.001), threshold=0.2, pos_label=0),
        TunedThresholdClassifierCV(LogisticRegression(C=0.001), scoring="f1", cv=2),
    ],
)
def test_a_wrappers_cut_off_decides(model):
    own = model.fit(NUMBERS, LABELS).predict(NUMBERS)
    differing = np.flatnonzero(own != model.predict_proba(NUMBERS).argmax(1))[:3]
    assert len(differing)
    for row in differing:
        assert why(agent(model, NUMBERS), row).predicted == ["approved", "declined"][own[row]]


def test_scores_are_never_called_percentages():
    answer = agent(LinearSVC().fit(NUMBERS, LABELS), NUMBERS).explain("most_responsible", [12])
    assert named(answer.findings[0])[0] == "debt"
    assert "score" in answer.text
    assert "%" not in answer.text
    assert "probability" not in answer.text


def test_labels_alone_are_called_coarse():
    answer = agent(declined).explain("most_responsible", [12])
    assert "debt" in named(answer.findings[0])
    assert "coarse" in answer.text
    assert "probability" not in answer.text


MEMBERS = [("a", LogisticRegression()), ("b", RandomForestClassifier(5, random_state=0))]


@pytest.mark.parametrize(
    "model",
    [
        CalibratedClassifierCV(RandomForestClassifier(5, random_state=0), cv=2),
        VotingClassifier(MEMBERS, voting="soft"),
        StackingClassifier(MEMBERS, cv=2),
    ],
)
def test_the_outer_model_is_explained(model):
    finding = why(agent(model.fit(NUMBERS, LABELS), NUMBERS))
    typical = NUMBERS.mean()
    typical[["income", "age"]] = typical[["income", "age"]].round()
    masked = NUMBERS.loc[[12]].assign(**typical[named(finding)])
    assert finding.check.before == pytest.approx(model.predict_proba(NUMBERS)[12, 1])
    assert finding.check.after == pytest.approx(model.predict_proba(masked)[0, 1])


TWO_LABELS = np.column_stack([LABELS, NUMBERS.n1 > 0])


@pytest.mark.parametrize(
    ("model", "word"),
    [
        (lambda rows: rows.debt * 3.7, "regressor"),
        (MultiOutputClassifier(LogisticRegression()).fit(NUMBERS, TWO_LABELS), "multi-label"),
        (RandomForestClassifier(3).fit(NUMBERS, TWO_LABELS), "multi-label"),
        (lambda rows: np.column_stack([risk(rows), expit(rows.n1)]), "multi-label"),
    ],
)
def test_a_model_that_needs_another_argument_says_so(model, word):
    with pytest.raises(mea.MeaError, match=word):
        agent(model, NUMBERS, class_names=None)


@pytest.mark.slow
def test_a_wide_table_keeps_to_its_budget_and_is_called_rough():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 400))).add_prefix("c")
    data.loc[12, "c7"] = 3
    limits = mea.Limits(model_calls=6000)
    asked = agent(lambda rows: expit(rows.c7), data, limits=limits)
    answer = asked.explain("most_responsible", [12])
    assert answer.findings[0].model_calls <= 6000
    assert named(answer.findings[0])[0] == "c7"
    assert "rough" in answer.text


@pytest.mark.slow
def test_a_slow_model_gets_fewer_calls():
    slow = agent(
        lambda rows: time.sleep(0.002 * len(rows)) or risk(rows), limits=mea.Limits(model_seconds=2)
    )
    finding = why(slow)
    assert named(finding)[0] == "debt"
    assert finding.model_calls <= 1000


def test_the_same_question_gets_the_same_answer():
    first, second = agent(), agent()
    why(first, 3)
    once, twice, fresh = (each.explain("most_responsible", [12]) for each in (first, first, second))
    assert once == twice == fresh


def test_near_ties_are_called_ties():
    data = loans().assign(n1=lambda d: d.debt)
    asked = agent(lambda rows: expit(0.2 * (rows.debt + rows.n1 - 40)), data)
    answer = asked.explain("most_responsible", [12])
    assert sorted(answer.findings[0].ties[0]) == ["debt", "n1"]
    assert "tie" in answer.text


def test_under_a_low_cut_off_reasons_are_given_against_approved_rows():
    data = loans()
    data.loc[12, ["debt", "income"]] = [19.0, 51.0]  # better than the mean on both

    def default(rows):
        return expit(-2.4 + 0.3 * (rows.debt - 20) - 0.05 * (rows.income - 50))

    asked = agent(default, data, threshold=0.03)
    answer = asked.explain("most_responsible", [12], assumed="declined")
    finding = answer.findings[0]
    assert (finding.predicted, named(finding)[0]) == ("declined", "debt")
    assert finding.check.after < 0.03 < finding.check.before
    assert finding.check.verdict == "confirmed"
    assert "classes as approved" in answer.text


def test_dummies_are_masked_together_and_never_two_at_once():
    data = pd.get_dummies(loans().assign(city=lambda d: d.city.mask(d.index == 12, "Hull")))
    model = LogisticRegression(max_iter=500).fit(data, data.city_Hull)
    seen = spied(model)
    part = why(agent(model, data)).parts[0]
    assert (part.feature, part.value) == ("city", "Hull")
    assert all((rows.filter(like="city_").sum(axis=1) == 1).all() for rows in seen)


def test_named_groups_are_masked_together():
    data = loans().assign(n1=lambda d: d.debt + 0.01)
    asked = agent(
        lambda rows: expit(np.maximum(rows.debt, rows.n1) - 24),
        data,
        groups={"borrowing": ["debt", "n1"]},
    )
    assert why(asked).parts[0].columns == ["debt", "n1"]
    text = asked.explain("least_responsible", rows=[12]).text
    assert "did not move the model in the ways tried" in text
    assert "does not matter" not in text


@pytest.mark.parametrize("fit_on", [NUMBERS, NUMBERS.to_numpy()], ids=["frame", "array"])
def test_columns_that_the_model_never_saw(fit_on):
    model = LogisticRegression(max_iter=500).fit(fit_on, LABELS)
    data = NUMBERS.copy()
    data.insert(0, "name", [f"P-{row}" for row in data.index])
    data.insert(2, "outcome", LABELS)
    data["remark"] = "seen"
    finding = why(agent(model, data, target="outcome", id_column="name"), "P-12")
    assert (finding.row_id, named(finding)) == ("P-12", ["debt", "income"])


def test_a_network_is_left_as_it_was():
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Linear(7, 4), torch.nn.Dropout(), torch.nn.Linear(4, 2))
    data, state = NUMBERS.copy(), torch.get_rng_state()
    assert why(agent(network, data)) == why(agent(network, data))
    assert all(layer.training for layer in network.modules())
    assert data.equals(NUMBERS)
    assert torch.equal(state, torch.get_rng_state())
