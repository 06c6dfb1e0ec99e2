"""Answers that set one thing beside another: groups, classes, cut-offs and models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import recall_score, roc_auc_score

from mea.errors import MeaError
from mea.inputs.text.spans import count_words
from tests import known
from tests.operations.bank import column, where
from tests.operations.test_shortcuts import flags, reader, reviews
from tests.operations.test_validation import DATA, RISK, TRUTH, asked, lender


@pytest.fixture(scope="module")
def agent():
    days = pd.Timestamp("2026-01-01") + pd.to_timedelta(np.arange(len(DATA)) % 181, "D")
    data = DATA.assign(day=days, ref=[f"LN-{1000 + at}" for at in range(len(DATA))])
    return lender(data=data, id_column="ref", favourable=0, challenger=lambda r: known.risk(r) / 2)


def test_a_cut_off_gives_the_gap_between_groups_before_and_after(agent):
    sides = {"filters": [where("debt", ">", 22)], "versus": [where("debt", "<=", 22)]}
    lead = asked(agent, "threshold", cut_off=0.8, **sides)[1].split("\n")[0]
    high = (DATA["debt"] > 22).to_numpy()
    was, now = (np.mean(RISK[high] >= at) - np.mean(RISK[~high] >= at) for at in (0.5, 0.8))
    assert f"**narrows** from {100 * was:.1f} to **{100 * now:.1f}**" in lead
    assert f"from {np.mean(RISK[high] >= 0.5):.1%} to **{np.mean(RISK[high] >= 0.8):.1%}**" in lead


@pytest.mark.parametrize(("way", "rows"), [("to", 676), ("at_least", 677), ("at_most", 676)])
def test_a_goal_with_no_metric_is_the_share_that_gets_the_class(agent, way, rows):
    for at, name in enumerate(agent.dataset.classifier.names):
        result, _ = asked(agent, "threshold", goal={way: 676.2 / 900}, assumed=name)
        assert np.sum((result.cut_off <= RISK) == at) == rows


def test_a_score_names_the_class_that_the_model_does_worst_on(agent):
    wrong = ((RISK >= 0.5) != TRUTH).groupby(TRUTH).mean()
    worst = f"**{agent.dataset.outcome_names[wrong.idxmax()]}**: it is wrong on **{wrong.max():.1%}"
    for fields in ({"metric": "all"}, {"by": "@outcome"}):
        assert worst in asked(agent, "score", **fields)[1].split("\n")[0]


def test_one_groups_score_is_set_beside_that_of_the_other_rows(agent):
    _, text = asked(agent, "score", metric="recall", filters=[where("age", "<", 30)])
    rest = (DATA["age"] >= 30).to_numpy()
    assert f"against {recall_score(TRUTH[rest], RISK[rest] >= 0.5):.1%} for the other rows" in text


def test_two_models_are_compared_on_all_the_rows_whatever_the_metric(agent):
    assert "| AUC | 900 |" in asked(agent, "compare_models")[1]


def test_a_column_that_only_rises_gets_its_whole_auc(agent):
    told = {each.column: each.value for each in asked(agent, "shortcuts")[0].tellers}
    assert told["income"] >= roc_auc_score(TRUTH, -DATA["income"]) - 1e-9


def test_a_word_on_too_few_texts_is_suspect_and_not_flagged():
    data = reviews(lambda good: 0)
    data["text"] = data["text"].str.replace(r"\d+", lambda n: str(int(n[0]) % 3), regex=True)
    data.loc[data.index[data["label"] == "negative"][:8], "text"] += " tuesday"
    agent = known.reviewer(reader, data)
    answer = agent.explain("shortcuts")
    assert flags(agent) == []
    assert "“tuesday” is suspect, but unproven" in answer.text.split("\n")[0]
    assert answer.follow_ups[0].request.words == ["tuesday"]
    assert "suspect, but unproven" in agent.explain("shortcuts", words=["tuesday"]).text


def test_punctuation_is_no_word():
    assert [*map(count_words, ["good , but slow ... !", "Good, but slow!", "?"])] == [3, 3, 0]


def test_dates_go_by_month(agent):
    assert column(agent.explain("count", by="day").findings[0], "group")[:2] == [
        "day is in 2026-01",
        "day is in 2026-02",
    ]
    assert len(asked(agent, "drift", by="day")[0].compared) == 3


def test_a_row_is_found_by_its_number_alone(agent):
    assert agent.explain("predict", 1017).request.row_ids == ["LN-1017"]
    with pytest.raises(MeaError, match="no row 17"):
        agent.dataset.ids.position(17)


def test_a_letter_after_a_what_if_says_what_is_on_record(agent):
    row, change = f"LN-{1000 + RISK.argmax()}", {"feature": "debt", "action": "set", "value": 1}
    answer = agent.explain("letter", row, changes=[change])
    assert f"On record, row {row} is {agent.dataset.classifier.names[1]}" in answer.text
    offer = answer.follow_ups[0].request
    assert (offer.operations, offer.row_ids, offer.changes) == (["letter"], [row], [])
