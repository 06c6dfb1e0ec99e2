"""Counts, summaries and rows, against pandas."""

import numpy as np
import pytest

from mea.limits import Limits
from tests import known
from tests.operations.bank import ask, column, found, open_bank, rows

DATA = rows().assign(decided=known.declined(rows()))


@pytest.mark.parametrize(
    ("condition", "query"),
    [
        ("are women over 40", "sex == 'female' and age > 40"),
        ("are women under 25 or over 60", "(age < 25 or age > 60) and sex == 'female'"),
        ("are in York or have a debt of at least 25", "city == 'York' or debt >= 25"),
        ("are not between 30 and 40", "age < 30 or age > 40"),
        ("have missing savings", "savings != savings"),
        ("have savings under 100", "savings < 100"),
        ("have savings that are not 5", "savings != 5 and savings == savings"),
        ("are labelled declined", "outcome == 1"),
        ("are labelled approved but predicted declined", "outcome == 0 and decided == 1"),
        ("are over 65 or predicted declined", "age > 65 or decided == 1"),
        ("opened after March 2020", "opened >= '2020-04-01'"),
        ("opened in 2019", "opened < '2020-01-01'"),
        ("rent", "housing_rent == 1"),
        ("do not rent", "housing_rent == 0"),
        ("are over 110", "age > 110"),
    ],
)
def test_a_count(condition, query):
    assert found(f"How many people {condition}?").rows == len(DATA.query(query))


def test_a_share_of_a_group_is_not_only_a_share_of_all_rows():
    women = DATA.query("sex == 'female'")
    text = ask("What share of women are between 30 and 40?").text
    inside = women["age"].between(30, 40)
    assert text.startswith(f"Of the {len(women)} rows where sex is female, ")
    assert f"**{inside.sum()}** ({inside.mean():.1%})" in text


@pytest.mark.parametrize("by", ["city", "housing", "age", "savings", "opened"])
def test_the_groups_of_a_split_hold_every_row_once(by):
    assert sum(column(found(f"How many people by {by}?"), "rows")) == len(DATA)


def test_rare_categories_are_gathered_and_not_dropped():
    agent = open_bank(data=rows().assign(branch=[f"b{at % 40}x" for at in range(len(DATA))]))
    assert sum(column(found("How many rows by branch?", agent), "rows")) == len(DATA)
    assert sum(column(found("What is the distribution of branch?", agent), "rows")) == len(DATA)


def test_the_summary_of_a_number():
    savings = DATA.query("city == 'York'")["savings"]
    (record,) = found("What are the average savings in York?").table
    keys = ["mean", "deviation", "lowest", "lower quartile", "median", "upper quartile", "highest"]
    assert [record[key] for key in keys] == pytest.approx(savings.describe().tolist()[1:])
    assert (record["total"], record["missing"]) == (savings.sum(), savings.isna().sum())


def test_means_by_group():
    table = found("Average income by city").table
    means = {record["group"].split()[-1]: record["mean"] for record in table}
    assert means == pytest.approx(DATA.groupby("city")["income"].mean().to_dict())


def test_dummies_are_summarised_as_one_column():
    counts = {r["value"]: r["rows"] for r in found("What is the distribution of housing?").table}
    assert counts == {level: DATA[f"housing_{level}"].sum() for level in ("own", "rent", "free")}


def test_a_summary_follows_a_what_if():
    (record,) = found("What would the average income be if income rose by 10?").table
    assert record["mean"] == pytest.approx(DATA["income"].mean() + 10)


def test_a_group_that_holds_only_0_and_1_still_has_a_mean():
    agent = open_bank(data=rows().assign(cards=np.where(DATA["sex"] == "male", 1, DATA["age"])))
    assert 1 in column(found("Average cards by sex", agent), "mean")


def test_labels_are_compared_on_one_class_even_where_a_group_has_none():
    data = rows().assign(outcome=np.where(DATA["city"] == "York", 0, DATA["outcome"]))
    finding = open_bank(data=data).explain("labels", by="city", assumed="declined").findings[0]
    shares = {r["group"].split()[-1]: r["share"] for r in finding.table[::2]}
    assert shares == pytest.approx(data.groupby("city")["outcome"].mean().to_dict())


def test_a_label_is_given_by_name():
    name = known.CLASSES[DATA.loc[12, "outcome"]]
    assert f"is {name}" in ask("What is the true label of row 12?").text


def test_the_rows_shown_pass_the_filter():
    finding = found("Show 3 people over 65")
    assert column(finding, "row") == DATA.query("age > 65").index[:3].tolist()
    assert "first 7 columns" in finding.notes[0]


def test_an_overview_of_a_group_is_of_that_group():
    holds = {r["column"]: r["holds"] for r in found("Describe the data for people over 60").table}
    assert holds["age"] == "61 to 69"


def test_sampling_is_stated():
    agent = open_bank(limits=Limits(model_calls=900))
    assert "random sample of 300" in ask("How accurate is the model?", agent).text
    answer = ask("How many are predicted declined?", agent)
    assert "about **" in answer.text and "estimated from a random 25.0%" in answer.text
    assert answer.findings[0].rows == pytest.approx(DATA["decided"].sum(), rel=0.15)
    assert "random" not in ask("How many are women?", agent).text
