"""A "no" says only what was tried, and each figure has its own name."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from mea.limits import Limits
from mea.operations.answering import charts
from mea.words import percent
from tests import known
from tests.operations.bank import bank, column, open_bank, rows, where


def loans(size):
    return known.loans(size)[["debt", "income", "age"]]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("usual", "rare"), [(0, 1), ("no", "yes"), (np.linspace(0, 1, 20_000).round(3), 90.0)]
)
def test_a_rare_value_that_forces_a_decision_is_found(usual, rare):
    data = loans(20_000).assign(flag=usual)
    data.loc[[700, 9000, 15_000], "flag"] = rare
    agent = known.agent(lambda r: np.where(r["flag"] == rare, 0.99, known.risk(r)), data)
    for fields in ({"features": ["flag"]}, {"order": "lowest"}, {}):
        lead = agent.explain("importance", **fields).text.splitlines()[0]
        assert "no difference" not in lead
        assert re.search(r"setting \*\*flag\*\* to \*\*(1|yes|90)\*\*, as it is in 3 rows", lead)


def test_a_rare_value_that_counts_only_in_the_rows_that_hold_it():
    data = loans(20_000).assign(flag=0, other=0)
    data.loc[[700, 9000], ["flag", "other"]] = 1
    agent = known.agent(lambda r: 0.1 + 0.8 * r["flag"] * r["other"], data)
    assert "no difference" not in agent.explain("importance", features=["flag"]).text


def test_no_difference_says_how_much_was_tried():
    text = bank().explain("importance", features=["housing"]).text
    assert "made no difference, with all 3 of its values tried on 40 rows" in text


def test_a_small_budget_is_enough_to_try_the_ends_of_each_column():
    text = open_bank(limits=Limits(model_calls=200)).explain("importance", order="lowest").text
    assert "relies least, on average, on **housing**" in text


def states(**options):
    data = loans(2000).assign(state=[f"s{min(at % 70, at // 2)}" for at in range(2000)])
    data.loc[5, "state"] = "rare"
    return known.agent(lambda r: np.where(r["state"] == "rare", 0.95, 0.1), data, **options)


def test_a_sweep_tries_every_category():
    answer = states().explain("sweep", features=["state"])
    assert len(answer.findings[0].table) == 71
    assert "**95.0%** (at rare)" in answer.text
    assert max(charts(answer)[0].data[0].x) == pytest.approx(0.95)


def test_a_sweep_that_cannot_says_how_many_it_tried():
    text = states(limits=Limits(model_calls=150)).explain("sweep", features=["state"]).text
    assert "Only the commonest 50 of its 71 values were tried" in text


def test_a_shared_mistake_is_tried_on_all_of_the_mistakes():
    def model(r):
        return np.where(
            r["debt"] > 27, 0.95, np.where(r["income"] > 60, 0.05, (r["age"] > 45) * 0.8)
        )

    data = loans(600)
    truth = data["age"] > 45
    answer = known.agent(model, data.assign(y=truth.astype(int)), target="y").explain(
        "shared_mistake"
    )
    (part,) = answer.findings[0].members[0].parts
    wrong = data[(model(data) > 0.5) != truth]
    helped = (model(wrong.assign(**{part.feature: float(part.typical)})) > 0.5) == truth[
        wrong.index
    ]
    assert 3 < helped.sum() < len(wrong)
    assert answer.text.startswith(f"Of the model's {len(wrong)} mistakes, **{helped.sum()}** (")


@pytest.mark.parametrize("kind", ["importance", "mask_effect", "sweep"])
def test_a_column_that_is_not_read_gets_its_real_rates(kind):
    data = loans(400).assign(
        sex=lambda r: np.where(r["debt"] + r["age"] / 5 > 29, "male", "female")
    )
    agent = known.agent(data=data, features=["debt", "income", "age"])
    lead = agent.explain(kind, features=["sex"]).text.splitlines()[0]
    rates = pd.Series(known.declined(data)).groupby(data["sex"]).mean()
    assert f"**{rates['male']:.1%}** as declined where sex is male" in lead
    assert f"**{rates['female']:.1%}** where it is female" in lead


@pytest.mark.parametrize(
    ("threshold", "name"), [(None, "overall"), (0.1, "among rows with another decision")]
)
def test_what_a_group_is_compared_with_has_its_own_name(threshold, name):
    data, group = rows(), [where("debt", ">", 26)]
    others = data[known.risk(data) < (threshold or 2)]
    text = open_bank(threshold=threshold).explain("most_responsible", filters=group).text
    assert f"({name}: {others['debt'].mean():.4g})" in text


def test_a_groups_mean_probability_is_said_to_be_of_all_its_rows():
    text = bank().explain("predict", assumed="declined").text
    mean = percent(known.risk(rows()).mean())
    assert f"whatever their decision, the mean probability of declined is {mean}" in text


def test_the_bar_for_all_parts_together_is_a_figure_in_the_text():
    answer = known.agent().explain("most_responsible", assumed="declined")
    together = charts(answer)[0].data[0].text[-1]
    assert f"together, on average over the two ways, is {together} percentage" in answer.text


def test_a_texts_flip_shows_the_text_that_was_run():
    answer = known.reviewer().explain("flip", texts=["A fine cast, but awful. The end was fine"])
    shown = re.findall(r"(?m)^ +> (.*)$", answer.text)
    assert shown == [" ".join(option["text"].split()) for option in answer.findings[0].options]
    assert shown and all(known.sentiment(shown) > 0.5)


def test_no_flip_says_how_far_the_search_looked():
    agent = known.agent(lambda r: expit(r["debt"] - 20), loans(200), frozen=["debt"])
    text = agent.explain("flip", [12]).text
    assert "None found" in text and "with 2 columns free to change" in text


def test_a_column_that_another_rule_hides_is_not_said_to_be_unused():
    def model(r):
        return np.where((r["debt"] > 22) | (r["income"] < 45) | (r["age"] > 60), 0.9, 0.1)

    text = known.agent(model, loans(400)).explain("least_responsible", [12]).text
    assert "does not use" not in text and "does use" in text


def test_a_ranking_says_what_it_ranks_by():
    answer = bank().explain("ranking", features=["debt"], order="lowest", top=1)
    (row,) = column(answer.findings[0], "row")
    assert row == rows()["debt"].idxmin()
    assert f"the one with the lowest debt is row **{row}**" in answer.text
