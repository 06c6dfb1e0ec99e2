"""Counts, summaries and rows, against pandas."""

import numpy as np
import pytest

from mea.limits import Limits
from tests import known
from tests.operations.bank import (
    FEMALE,
    ask,
    change,
    column,
    found,
    open_bank,
    predicted,
    rows,
    where,
)

DATA = rows().assign(decided=known.declined(rows()))
THIRTIES = [where("age", ">=", 30), where("age", "<=", 40)]


def labelled(name):
    return {"on": "label", "op": "==", "value": name}


@pytest.mark.parametrize(
    ("filters", "query"),
    [
        ([FEMALE, where("age", ">", 40)], "sex == 'female' and age > 40"),
        (
            [where("age", "<", 25), where("age", ">", 60, "or"), FEMALE],
            "(age < 25 or age > 60) and sex == 'female'",
        ),
        (
            [where("city", "==", "York"), where("debt", ">=", 25, "or")],
            "city == 'York' or debt >= 25",
        ),
        ([{"filters": THIRTIES, "negated": True}], "age < 30 or age > 40"),
        ([where("savings", "==", None)], "savings != savings"),
        ([where("savings", "<", 100)], "savings < 100"),
        ([where("savings", "!=", 5)], "savings != 5 and savings == savings"),
        ([labelled("declined")], "outcome == 1"),
        ([labelled("approved"), predicted("declined")], "outcome == 0 and decided == 1"),
        ([where("age", ">", 65), predicted("declined", "or")], "age > 65 or decided == 1"),
        ([where("opened", ">", "2020-03-31")], "opened >= '2020-04-01'"),
        (
            [where("opened", ">=", "2019-01-01"), where("opened", "<=", "2019-12-31")],
            "opened < '2020-01-01'",
        ),
        ([where("housing", "==", "rent")], "housing_rent == 1"),
        ([where("housing", "!=", "rent")], "housing_rent == 0"),
        ([where("age", ">", 110)], "age > 110"),
    ],
)
def test_a_count(filters, query):
    assert found("count", filters=filters).rows == len(DATA.query(query))


def test_a_share_of_a_group_is_not_only_a_share_of_all_rows():
    women = DATA.query("sex == 'female'")
    text = ask("count", filters=[FEMALE], share=THIRTIES).text
    inside = women["age"].between(30, 40)
    assert text.startswith(f"Of the {len(women)} rows where sex is female, ")
    assert f"**{inside.sum()}** ({inside.mean():.1%})" in text


@pytest.mark.parametrize("by", ["city", "housing", "age", "savings", "opened"])
def test_the_groups_of_a_split_hold_every_row_once(by):
    assert sum(column(found("count", by=by), "rows")) == len(DATA)


def test_rare_categories_are_gathered_and_not_dropped():
    agent = open_bank(data=rows().assign(branch=[f"b{at % 40}x" for at in range(len(DATA))]))
    assert sum(column(found("count", agent=agent, by="branch"), "rows")) == len(DATA)
    summary = found("statistic", agent=agent, features=["branch"])
    assert sum(column(summary, "rows")) == len(DATA)


def test_the_summary_of_a_number():
    savings = DATA.query("city == 'York'")["savings"]
    (record,) = found(
        "statistic", features=["savings"], filters=[where("city", "==", "York")]
    ).table
    keys = ["mean", "deviation", "lowest", "lower quartile", "median", "upper quartile", "highest"]
    assert [record[key] for key in keys] == pytest.approx(savings.describe().tolist()[1:])
    assert (record["total"], record["missing"]) == (savings.sum(), savings.isna().sum())


def test_means_by_group():
    table = found("statistic", features=["income"], statistic="mean", by="city").table
    means = {record["group"].split()[-1]: record["mean"] for record in table}
    assert means == pytest.approx(DATA.groupby("city")["income"].mean().to_dict())


def test_dummies_are_summarised_as_one_column():
    counts = {r["value"]: r["rows"] for r in found("statistic", features=["housing"]).table}
    assert counts == {level: DATA[f"housing_{level}"].sum() for level in ("own", "rent", "free")}


def test_a_summary_follows_a_what_if():
    raised = [change("income", "increase", 10)]
    (record,) = found("statistic", features=["income"], statistic="mean", changes=raised).table
    assert record["mean"] == pytest.approx(DATA["income"].mean() + 10)


def test_a_group_that_holds_only_0_and_1_still_has_a_mean():
    agent = open_bank(data=rows().assign(cards=np.where(DATA["sex"] == "male", 1, DATA["age"])))
    finding = found("statistic", agent=agent, features=["cards"], statistic="mean", by="sex")
    assert 1 in column(finding, "mean")


def test_labels_are_compared_on_one_class_even_where_a_group_has_none():
    data = rows().assign(outcome=np.where(DATA["city"] == "York", 0, DATA["outcome"]))
    finding = open_bank(data=data).explain("labels", by="city", assumed="declined").findings[0]
    shares = {r["group"].split()[-1]: r["share"] for r in finding.table[::2]}
    assert shares == pytest.approx(data.groupby("city")["outcome"].mean().to_dict())


def test_a_label_is_given_by_name():
    name = known.CLASSES[DATA.loc[12, "outcome"]]
    assert f"row 12 is **{name}**" in ask("labels", [12]).text


def test_the_rows_shown_pass_the_filter():
    finding = found("show", top=3, filters=[where("age", ">", 65)])
    assert column(finding, "row") == DATA.query("age > 65").index[:3].tolist()
    assert "first 7 columns" in finding.notes[0]


def test_an_overview_of_a_group_is_of_that_group():
    finding = found("describe", filters=[where("age", ">", 60)])
    holds = {r["column"]: r["holds"] for r in finding.table}
    assert holds["age"] == "61 to 69"


def test_sampling_is_stated():
    agent = open_bank(limits=Limits(model_calls=900))
    assert "random sample of 300" in agent.explain("score", metric="accuracy").text
    answer = agent.explain("count", filters=[predicted("declined")])
    assert "about **" in answer.text and "estimated from a random 25.0%" in answer.text
    assert answer.findings[0].rows == pytest.approx(DATA["decided"].sum(), rel=0.15)
    assert "random" not in agent.explain("count", filters=[FEMALE]).text
