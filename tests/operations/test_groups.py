"""What a request can say about groups, against pandas and scikit-learn."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

from mea.errors import MeaError
from mea.limits import Limits
from mea.operations.answering import charts
from tests import known
from tests.operations.bank import column, open_bank, rows, where

DATA = rows().assign(risk=known.risk(rows()), decided=known.declined(rows()))
APPROVED = {"on": "prediction", "op": "==", "value": "approved"}
DEFAULTED = {"on": "label", "op": "==", "value": "defaulted"}


@cache
def lender():
    return open_bank(outcome_names={0: "repaid", 1: "defaulted"})


def found(kind, named=(), **fields):
    return lender().explain(kind, named, **fields).findings[0]


def both(*filters, **options):
    return {"filters": list(filters), **options}


@pytest.mark.parametrize(
    ("filters", "query"),
    [
        (
            [
                both(where("sex", "==", "male"), where("age", ">", 40)),
                both(where("sex", "==", "female"), where("age", "<", 30), join="or"),
            ],
            "(sex == 'male' and age > 40) or (sex == 'female' and age < 30)",
        ),
        ([both(where("savings", "<", 100), negated=True)], "not savings < 100"),
        ([both(APPROVED, where("age", ">", 40), negated=True)], "decided == 1 or age <= 40"),
        ([both(both(APPROVED, negated=True), negated=True)], "decided == 0"),
        ([where("@score", ">", 0.6)], "risk > 0.6"),
        ([where("@score:approved", ">", 0.6)], "risk < 0.4"),
        ([where("@confidence", ">=", 0.9)], "risk >= 0.9 or risk <= 0.1"),
        ([where("@decision", "==", "declined")], "decided == 1"),
        ([where("@outcome", "!=", "repaid")], "outcome == 1"),
        ([where("@correct", "==", False)], "outcome != decided"),
    ],
)
def test_conditions(filters, query):
    assert found("count", filters=filters).rows == len(DATA.query(query))


@pytest.mark.parametrize(
    "fields", [{"filters": [APPROVED], "share": [DEFAULTED]}, {"filters": [APPROVED, DEFAULTED]}]
)
def test_a_count_says_what_it_is_a_share_of(fields):
    approved = DATA.query("decided == 0")["outcome"]
    assert (
        lender()
        .explain("count", **fields)
        .text.startswith(
            f"Of the {len(approved)} rows that the model classes as approved, the true outcome is "
            f"**defaulted** for **{approved.sum()}** ({approved.mean():.1%})."
        )
    )


def test_a_share_by_group_and_under_a_what_if():
    shares = column(found("count", share=[DEFAULTED], by="city"), "share among")
    assert sorted(shares) == pytest.approx(sorted(DATA.groupby("city")["outcome"].mean()))
    change = {"feature": "debt", "action": "increase", "value": 3}
    after = known.declined(DATA.assign(debt=DATA["debt"] + 3))[DATA["decided"] == 0]
    assert found("count", filters=[APPROVED], share=[APPROVED], changes=[change]).rows == sum(
        after == 0
    )


def test_a_share_of_no_rows():
    text = lender().explain("count", filters=[where("age", ">", 200)], share=[DEFAULTED]).text
    assert text.startswith("There are no rows where age is over 200")


def test_a_share_of_a_slow_models_rows_is_estimated():
    answer = open_bank(limits=Limits(model_calls=900)).explain("count", share=[APPROVED])
    assert "about **" in answer.text
    assert answer.findings[0].rows == pytest.approx(sum(DATA["decided"] == 0), rel=0.15)


def test_bands():
    cut = found("count", by="age", bands=[40, 25])
    ages = pd.cut(DATA["age"], [0, 25, 40, 200], right=False)
    assert column(cut, "rows") == ages.value_counts(sort=False).tolist()
    assert cut.table[1]["group"] == "age is at least 25 and under 40"
    deciles = found("labels", by="@score", bands=10, assumed="defaulted").table[::2]
    expected = DATA.groupby(pd.qcut(DATA["risk"], 10), observed=True)["outcome"].mean()
    assert [line["share"] for line in deciles] == pytest.approx(expected.tolist(), abs=0.01)
    assert {line["class"] for line in deciles} == {"defaulted"}


def test_computed_columns_are_ranked_and_summarised():
    riskiest = DATA.query("decided == 0")["risk"].nlargest(5)
    ranked = column(found("ranking", features=["@score"], filters=[APPROVED]), "row")
    assert DATA.loc[ranked, "risk"].tolist() == riskiest.tolist()
    lines = found("statistic", features=["@score"], by="@correct").table
    means = DATA.groupby(DATA["outcome"] == DATA["decided"])["risk"].mean()
    assert {line["group"]: line["mean"] for line in lines} == pytest.approx(
        {"the decision is right": means[True], "the decision is wrong": means[False]}
    )


def test_the_length_of_a_text():
    lengths = known.REVIEWS["text"].str.split().str.len()
    finding = known.reviewer().explain("count", filters=[where("@length", ">", 9)]).findings[0]
    assert finding.rows == (lengths > 9).sum()


def test_words_in_a_tables_column_of_text():
    notes = np.where(DATA["age"] > 60, "in Arrears since May", "no arrearsome history")
    agent = open_bank(data=rows().assign(note=notes))
    for op, query in (("has", "age > 60"), ("lacks", "age <= 60")):
        finding = agent.explain("count", filters=[where("note", op, "arrears")]).findings[0]
        assert finding.rows == len(DATA.query(query))


@pytest.mark.parametrize(
    ("statistic", "words"),
    [
        ("median", f"a median of **{DATA['age'].median():g}**"),
        ("highest", "a highest value of **69**"),
        ("total", f"a total of **{DATA['age'].sum():,}**"),
        ("commonest", f"is most often **{DATA['age'].mode()[0]}**"),
    ],
)
def test_the_statistic_that_was_asked_for_leads(statistic, words):
    text = lender().explain("statistic", features=["age"], statistic=statistic).text
    assert words in text.splitlines()[0]


REFERENCE = {
    "error_rate": lambda real, called, _: 1 - metrics.accuracy_score(real, called),
    "balanced_accuracy": lambda real, called, _: metrics.balanced_accuracy_score(real, called),
    "precision": lambda real, called, _: metrics.precision_score(real, called),
    "recall": lambda real, called, _: metrics.recall_score(real, called),
    "f1": lambda real, called, _: metrics.f1_score(real, called),
    "specificity": lambda real, called, _: metrics.recall_score(~real, ~called),
    "false_positive_rate": lambda real, called, _: 1 - metrics.recall_score(~real, ~called),
    "false_negative_rate": lambda real, called, _: 1 - metrics.recall_score(real, called),
    "gini": lambda real, _, output: 2 * metrics.roc_auc_score(real, output) - 1,
    "ks": lambda real, _, output: max(
        abs((output[real] <= cut).mean() - (output[~real] <= cut).mean()) for cut in set(output)
    ),
    "brier": lambda real, _, output: metrics.brier_score_loss(real, output),
    "log_loss": lambda real, _, output: metrics.log_loss(real, output),
}


@pytest.mark.parametrize("metric", REFERENCE)
@pytest.mark.parametrize(("name", "label"), [("approved", 0), ("defaulted", 1)])
def test_any_metric_for_any_class(metric, name, label):
    output = (DATA["risk"] if label else 1 - DATA["risk"]).to_numpy()
    real, called = (DATA[each].to_numpy() == label for each in ("outcome", "decided"))
    expected = REFERENCE[metric](real, called, output)
    answer = lender().explain("score", metric=metric, assumed=name)
    assert column(answer.findings[0], metric) == pytest.approx([expected])
    assert any(f"**{expected:{form}}**" in answer.text.splitlines()[0] for form in (".1%", ".3f"))


def test_a_curve_is_drawn():
    line, _ = charts(lender().explain("score", metric="roc_curve"))[0].data
    area = metrics.roc_auc_score(DATA["outcome"], DATA["risk"])
    assert metrics.auc(line.x, line.y) == pytest.approx(area, abs=0.005)


@pytest.mark.parametrize(
    ("kind", "fields"),
    [
        ("labels", {}),
        ("mistakes", {"top": 50}),
        ("score", {"metric": "confusion"}),
        ("show", {"features": ["outcome"]}),
    ],
)
def test_true_outcomes_have_their_own_names(kind, fields):
    table = found(kind, **fields).table
    named = {line.get("truth") or line.get("class") or line["outcome "] for line in table}
    assert named == {"repaid", "defaulted"}


def test_a_mistake_names_the_outcome():
    assert "but the true label is **repaid**" in lender().explain("misleading").text


def test_a_sweep_one_way_starts_from_the_rows_own_value_after_a_change():
    change = {"feature": "income", "action": "set", "value": 60}
    finding = found("sweep", [12], directions={"debt": "decrease"}, changes=[change])
    debts = column(finding, "value")
    assert debts == sorted(debts, reverse=True) and debts[0] == 27 > debts[1]
    row = DATA.loc[[12] * len(debts)].assign(debt=debts, income=60)
    assert column(finding, "output") == pytest.approx(known.risk(row))


def test_a_sweep_one_way_for_a_typed_case():
    typed = {"new_case": True, "changes": [{"feature": "age", "action": "set", "value": 30}]}
    answer = lender().explain("sweep", directions={"age": "increase"}, **typed)
    assert answer.text.startswith("As **age** rises from 30 to 69 for this case")


def test_the_least_important_columns():
    assert column(found("importance", order="lowest", top=8), "column")[-2:] == ["income", "debt"]


@pytest.mark.parametrize(
    ("kind", "fields", "reply"),
    [
        ("count", {"by": "city", "bands": 3}, "holds no numbers"),
        ("count", {"bands": 3}, "without a column"),
        ("count", {"by": "age", "bands": 10**9}, "too many bands"),
        ("count", {"filters": [where("@length", ">", 3)]}, "reads no texts"),
        ("count", {"filters": [where("@score:maybe", ">", 0)]}, "no class 'maybe'"),
        ("statistic", {"features": ["city"], "statistic": "mean"}, "has no mean"),
        ("sweep", {"named": [12], "directions": {"city": "increase"}}, "has no order"),
        ("predict", {"named": [12], "metric": "recall"}, "cannot answer that with a metric"),
        ("show", {"top": 0}, "one or more"),
    ],
)
def test_what_cannot_be_answered_is_named(kind, fields, reply):
    with pytest.raises(MeaError, match=reply):
        found(kind, **fields)


@pytest.mark.filterwarnings("error")
def test_a_statistic_leaves_out_infinite_values_and_says_so():
    frame = rows()
    frame.loc[:1, "savings"] = [np.inf, -np.inf]
    answer = open_bank(data=frame).explain("statistic", features=["savings"])
    assert column(answer.findings[0], "mean") == pytest.approx([frame["savings"][2:].mean()])
    assert "leave out 2 infinite values" in answer.text
