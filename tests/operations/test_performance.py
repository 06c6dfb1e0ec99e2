"""Predictions, scores and mistakes, against the model itself and scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression

import mea
from tests import known
from tests.operations.bank import (
    FEMALE,
    MALE,
    ask,
    change,
    column,
    found,
    open_bank,
    rows,
    where,
)

DATA = rows().assign(risk=known.risk(rows()), decided=known.declined(rows()))
WOMEN = DATA.query("sex == 'female'")


def of_class(finding, name="declined"):
    return next(record for record in finding.table if record["class"] == name)


@pytest.mark.parametrize("name", ["approved", "declined"])
def test_predictions_lead_with_the_class_that_was_named(name):
    first = found("predict", filters=[FEMALE], assumed=name).table[0]
    share, risk = WOMEN["decided"].mean(), WOMEN["risk"].mean()
    expected = (share, risk) if name == "declined" else (1 - share, 1 - risk)
    assert (first["class"], (first["share"], first["output"])) == (name, pytest.approx(expected))


@pytest.mark.parametrize(
    ("asked", "edited"),
    [
        ({"changes": [change("debt", "increase", 3)]}, {"debt": WOMEN["debt"] + 3}),
        (
            {"changes": [change("debt", "decrease", 10, percent=True)]},
            {"debt": WOMEN["debt"] * 0.9},
        ),
        (
            {"changes": [change("income", "set", 70), change("age", "set", 30)]},
            {"income": 70, "age": 30},
        ),
        (
            {"changes": [change("debt", "increase", 3)], "assumed": "declined"},
            {"debt": WOMEN["debt"] + 3},
        ),
    ],
)
def test_a_what_if_on_a_group(asked, edited):
    record, after = of_class(found("predict", filters=[FEMALE], **asked)), WOMEN.assign(**edited)
    assert record["rows"] == known.declined(after).sum()
    assert record["output"] == pytest.approx(known.risk(after).mean())
    assert record["share before"] == pytest.approx(WOMEN["decided"].mean())


def test_a_what_if_on_a_row_and_a_new_case():
    after = known.risk(DATA.loc[[12]].assign(debt=17))[0]
    lowered = found("predict", [12], changes=[change("debt", "decrease", 10)])
    assert lowered.outputs["declined"] == pytest.approx(after)
    facts = [change("debt", "set", 20), change("income", "set", 50), change("age", "set", 45)]
    new = found("predict", new_case=True, changes=facts)
    assert new.outputs["declined"] == pytest.approx(0.5)


def test_one_dummy_may_go_off_before_another_goes_on():
    agent = open_bank(lambda rows: 0.1 + 0.5 * rows["housing_own"] + 0.2 * rows["housing_rent"])
    edits = {"housing_rent": 0, "housing_own": 1}
    changes = [change(name, "set", v) for name, v in edits.items()]
    finding = agent.explain("predict", changes=changes).findings[0]
    assert of_class(finding)["output"] == pytest.approx(0.6)


def test_a_change_that_stops_at_zero_says_so():
    text = ask("predict", changes=[change("savings", "decrease", 100)]).text
    assert f"stops at 0 in {(DATA['savings'] < 100).sum()} rows" in text


def expected_scores(truth, decided, output):
    return {
        "rows": len(truth),
        "accuracy": metrics.accuracy_score(truth, decided),
        "precision": metrics.precision_score(truth, decided),
        "recall": metrics.recall_score(truth, decided),
        "f1": metrics.f1_score(truth, decided),
        "auc": None if output is None else metrics.roc_auc_score(truth, output),
    }


@pytest.mark.parametrize(
    ("options", "decided", "output"),
    [
        ({}, WOMEN["decided"], WOMEN["risk"]),
        ({"threshold": 0.1}, WOMEN["risk"] >= 0.1, WOMEN["risk"]),
        (
            {"model": lambda rows: 9 * (known.risk(rows) - 0.5), "output": "score"},
            WOMEN["decided"],
            WOMEN["risk"],
        ),
        ({"model": known.declined}, WOMEN["decided"], None),
    ],
)
def test_every_metric(options, decided, output):
    (record,) = found("score", agent=open_bank(**options), filters=[FEMALE]).table
    assert record == pytest.approx(expected_scores(WOMEN["outcome"], decided, output), abs=1e-4)


def test_scores_follow_a_what_if():
    after = known.declined(DATA.assign(debt=DATA["debt"] + 5))
    answer = ask("score", metric="accuracy", changes=[change("debt", "increase", 5)])
    assert column(answer.findings[0], "accuracy") == [(after == DATA["outcome"]).mean()]


def test_groups_side_by_side():
    def recall(query):
        return metrics.recall_score(*DATA.query(query)[["outcome", "decided"]].T.to_numpy())

    older = where("age", ">", 40)
    finding = found("score", metric="recall", filters=[MALE, older], versus=[FEMALE, older])
    both = column(finding, "recall")
    assert both == pytest.approx([recall(f"sex == '{s}' and age > 40") for s in ("male", "female")])
    for record in found("score", metric="recall", by="city").table:
        assert record["recall"] == pytest.approx(recall(f"city == '{record['group'].split()[-1]}'"))


def test_the_confusion_matrix():
    expected = metrics.confusion_matrix(WOMEN["outcome"], WOMEN["decided"])
    finding = found("score", metric="confusion", filters=[FEMALE])
    assert column(finding, "rows") == expected.ravel().tolist()


def test_rows_without_a_label_are_left_out_aloud():
    agent = open_bank(data=rows().assign(outcome=DATA["outcome"].mask(DATA["city"] == "York")))
    answer = agent.explain("score", metric="accuracy", by="city")
    assert sorted(column(answer.findings[0], "group")) == ["city is Hull", "city is Leeds"]
    assert f"leaves out {(DATA['city'] == 'York').sum()} rows" in answer.text


def test_several_classes():
    iris = load_iris(as_frame=True)
    data, truth = iris.data.iloc[:, :2], iris.target_names[iris.target]
    model = LogisticRegression().fit(data, truth)
    agent, decided = (
        mea.Agent(model, data.assign(y=truth), target="y", llm="none"),
        model.predict(data),
    )
    (record,) = found("score", agent=agent, metric="f1").table
    area = metrics.roc_auc_score(truth, model.predict_proba(data), multi_class="ovr")
    assert record["f1"] == pytest.approx(metrics.f1_score(truth, decided, average="macro"))
    assert record["auc"] == pytest.approx(area)
    (named,) = agent.explain("score", assumed="virginica").findings[0].table
    assert named["recall"] == pytest.approx((decided[truth == "virginica"] == "virginica").mean())
    assert max(column(found("interactions", agent=agent), "effect")) < 1e-6


def test_the_surest_mistakes_come_first():
    wrong = WOMEN.query("outcome != decided")
    finding = found("mistakes", top=3, filters=[FEMALE])
    assert finding.figures["wrong"] == len(wrong)
    assert column(finding, "row") == (wrong["risk"] - 0.5).abs().nlargest(3).index.tolist()


@pytest.mark.parametrize("is_right", [True, False])
def test_one_row_is_simply_right_or_wrong(is_right):
    row = DATA.index[(DATA["outcome"] == DATA["decided"]) == is_right][0]
    verdict = "right" if is_right else "wrong"
    assert ask("mistakes", [row]).text.startswith(f"The model is **{verdict}**")


def test_a_planted_pocket_of_mistakes_is_found():
    (first,) = found("mistake_patterns").table
    assert "city is Hull" in first["rule"] and "age is over" in first["rule"]
    assert first["wrong"] > 0.5 > 0.15 > first["wrong elsewhere"]


@pytest.mark.parametrize("seed", range(3))
def test_random_mistakes_give_no_rule(seed):
    wrong = np.random.default_rng(seed).random(len(DATA)) < 0.2
    agent = open_bank(data=rows().assign(outcome=DATA["decided"] ^ wrong))
    assert found("mistake_patterns", agent=agent).table == []
