import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import LinearSVC

from mea.explainers.shap_table import shap_table
from mea.limits import Limits
from tests.agents.narrative.examples import loans, risk, row_of

LOANS = loans()
LABELS = (risk(LOANS)[:, 1] > 0.5).astype(int)


def encoded(*steps, labels=LABELS):
    columns = make_column_transformer((OneHotEncoder(), ["housing"]), remainder=StandardScaler())
    return make_pipeline(columns, *steps).fit(LOANS, labels)


def forest():
    return RandomForestClassifier(15, random_state=0)


def adds_up(row, table):
    return table.baseline + table.values.sum() == pytest.approx(
        row.target.value(row.before), abs=1e-5
    )


def test_an_additive_model_gets_its_own_terms():
    row = row_of()
    table, others = shap_table(row), row.background.donors[:100]
    towards = 1 if row.target.decided else -1
    assert table.values[0] == pytest.approx(towards * 0.008 * (LOANS.dur[0] - others.dur.mean()))
    assert table.rows[-1] == {
        "feature": "noise",
        "shap_value": 0,
        "value": LOANS.noise[0],
        "average": pytest.approx(LOANS.noise.mean()),
    }
    assert {each["feature"]: each["average"] for each in table.rows}["housing"] == "own"


@pytest.mark.slow
@pytest.mark.parametrize("position", [LABELS.argmin(), LABELS.argmax()])
@pytest.mark.parametrize("trees", [forest(), GradientBoostingClassifier(n_estimators=10)])
def test_treeshap_through_a_pipeline_agrees_with_every_subset(trees, position):
    model = encoded(trees)
    row = row_of(model, position=position)
    fast = shap_table(row)
    exact = shap_table(row_of(lambda rows: model.predict_proba(rows), position=position))
    assert (fast.method, exact.method) == ("TreeSHAP", "exact")
    assert {each["feature"] for each in fast.rows} == set(LOANS)
    assert fast.values == pytest.approx(exact.values, abs=0.01)
    assert adds_up(row, fast)


@pytest.mark.parametrize("steps", [[PCA(3), forest()], [LogisticRegression()], [LinearSVC()]])
def test_other_models_are_explained_by_masking(steps):
    row = row_of(encoded(*steps))
    table = shap_table(row)
    assert table.method == "exact"
    assert adds_up(row, table)


@pytest.mark.slow
def test_three_classes():
    model = encoded(forest(), labels=LOANS.dur // 20)
    row = row_of(model, class_names=None)
    table = shap_table(row)
    assert (table.method, table.rows[0]["feature"]) == ("TreeSHAP", "dur")
    assert adds_up(row, table)


@pytest.mark.parametrize("calls", [200_000, 2_000])
def test_a_wide_table_is_sampled_within_the_budget(calls):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(150, 30))).add_prefix("x")

    def model(rows):
        p = (rows["x3"] * rows["x7"]).to_numpy()
        return np.column_stack([1 - p, p])

    row = row_of(model, frame, limits=Limits(model_calls=calls))
    table = shap_table(row)
    assert table.method == "sampled"
    assert np.flatnonzero(table.values).tolist() == [3, 7]
    assert adds_up(row, table)
    assert row.budget.calls <= calls * 0.55


def test_with_a_low_cut_off_the_reasons_still_favour_the_decision():
    chances = risk(LOANS)[:, 1]
    position = int(np.abs(chances - 0.4).argmin())  # declined, yet safer than the average
    assert shap_table(row_of(position=position, threshold=0.35)).values.sum() > 0
