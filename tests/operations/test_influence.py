"""What drives a group, on models whose form is known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import mea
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

DATA = rows()


def test_columns_are_ranked_by_how_far_they_move_the_output():
    finding = found("importance")
    assert column(finding, "column")[:3] == ["debt", "income", "age"]
    assert not any(column(finding, "effect")[3:])
    shuffled = DATA.assign(debt=np.random.default_rng(0).permutation(DATA["debt"]))
    moved = np.abs(known.risk(shuffled) - known.risk(DATA)).mean()
    assert finding.table[0]["effect"] == pytest.approx(moved, rel=0.15)


def test_a_named_column_gets_its_place():
    assert "**income** ranks **2 of 8**" in ask("importance", features=["income"]).text
    text = ask("importance", features=["debt", "age"]).text
    assert "**debt** ranks **1 of 8**" in text and "**age** ranks **3 of 8**" in text
    assert "**housing** made no difference" in ask("importance", features=["housing"]).text


def test_the_top_and_the_bottom():
    assert column(found("importance", top=2), "column") == ["debt", "income"]
    women = {"filters": [FEMALE], "top": 2}
    assert column(found("importance", **women), "column") == ["debt", "income"]
    assert column(found("importance", order="lowest", **women), "effect") == [0, 0]


def test_importance_is_of_the_group_asked_about():
    agent = open_bank(lambda r: expit(np.where(r["age"] > 50, r["debt"] - 20, r["income"] - 50)))
    finding = found("importance", agent=agent, filters=[where("age", ">", 50)])
    effects = {r["column"]: r["effect"] for r in finding.table}
    assert effects["income"] == 0 < effects["debt"]


def test_importance_is_for_the_class_that_was_named():
    def model(rows):
        first, second = expit(rows["debt"] - 20) * 0.6, expit(rows["income"] - 50) * 0.3
        return np.column_stack([first, second, 1 - first - second])

    agent = known.agent(model, class_names=["red", "green", "blue"])
    assert column(found("importance", agent=agent, assumed="green"), "column")[0] == "income"


def test_a_logistic_model_has_no_interactions():
    assert "no interaction was found" in ask("interactions").text

    def three(rows):
        return softmax(np.column_stack([rows["n1"], rows["n2"], 0 * rows["n1"]]) * 3, axis=1)

    agent = known.agent(three, class_names=["red", "green", "blue"])
    assert "no interaction was found" in agent.explain("interactions").text


def test_a_planted_product_is_found():
    agent = known.agent(lambda rows: expit(2 * rows["n1"] * rows["n2"] + rows["n3"]))
    first, second = found("interactions", agent=agent).table[:2]
    assert {first["column"], first["with"]} == {"n1", "n2"} and second["effect"] < 1e-6


def test_bare_decisions_cannot_show_an_interaction():
    with pytest.raises(mea.MeaError, match="only its decisions"):
        open_bank(known.declined).explain("interactions")


def test_a_sweep_of_a_row_is_the_models_own_curve():
    answer = ask("sweep", [12], features=["debt"])
    debts, outputs = (column(answer.findings[0], key) for key in ("value", "output"))
    assert outputs == pytest.approx(known.risk(DATA.loc[[12] * len(debts)].assign(debt=debts)))
    below, above = max(d for d in debts if d < 18), min(d for d in debts if d > 18)
    assert f"changes between {below:g} and {above:g}" in answer.text


def test_a_sweep_of_a_group_is_the_mean_curve():
    old = DATA.query("age > 65")
    for point in found("sweep", features=["income"], filters=[where("age", ">", 65)]).table:
        assert point["output"] == pytest.approx(
            known.risk(old.assign(income=point["value"])).mean()
        )


def test_a_sweep_of_a_new_case_is_no_sample():
    facts = [change("income", "set", 50), change("age", "set", 45)]
    finding = found("sweep", features=["debt"], new_case=True, changes=facts)
    assert (finding.rows, finding.sampled) == (1, None)
    curve = expit(0.4 * (np.array(column(finding, "value")) - 20))
    assert column(finding, "output") == pytest.approx(curve)


@pytest.mark.parametrize("threshold", [None, 0.1])
def test_why_a_group_got_its_decision(threshold):
    asked = {"filters": [where("debt", ">", 26)], "assumed": "declined"}
    finding = found("most_responsible", agent=open_bank(threshold=threshold), **asked)
    group = DATA.query("debt > 26")
    assert (finding.predicted, finding.rows) == ("declined", len(group))
    assert finding.figures["share"] == (known.risk(group) >= (threshold or 0.5)).mean()
    assert known.named(finding)[0] == "debt" and finding.check.verdict == "confirmed"


def test_what_would_flip_a_group():
    asked = {"filters": [where("debt", ">", 24)], "against": "approved"}
    first = found("flip", agent=open_bank(frozen=["income"]), **asked).table[0]
    assert (first["column"], first["class"]) == ("debt", "approved")
    assert first["usual change"].startswith("down by")


def test_texts():
    random = np.random.default_rng(0)
    moods = random.choice(["awful", "superb"], 80)
    texts = [f"the {random.choice(['film', 'plot', 'cast'])} was {mood}" for mood in moods]
    truth = np.where(moods == "awful", "negative", "positive")
    model = make_pipeline(CountVectorizer(), LogisticRegression()).fit(texts, truth)
    data = pd.DataFrame({"text": texts, "y": [*truth[:-1], ({*truth} - {truth[-1]}).pop()]})
    agent = mea.Agent(model, data, target="y", llm="none")
    assert set(column(found("importance", agent=agent), "word")[:2]) == {"awful", "superb"}
    negative = agent.explain("importance", assumed="negative").findings[0]
    assert set(column(negative, "class")) == {"negative"}
    assert column(found("mistakes", agent=agent), "row") == [79]
    counted = found("count", agent=agent, filters=[predicted("negative")])
    assert counted.rows == (moods == "awful").sum()
    with pytest.raises(mea.MeaError, match="one at a time"):
        agent.explain("interactions")


def test_images(tmp_path):
    agent = mea.Agent(known.redness, known.photo_folder(tmp_path), llm="none")
    assert column(found("score", agent=agent, metric="accuracy"), "accuracy") == [4 / 6]
    assert sorted(column(found("mistakes", agent=agent), "row")) == [2, 3]
    with pytest.raises(mea.MeaError, match="one at a time"):
        agent.explain("importance")
    request = mea.Request(operations=["predict"], new_case=True)
    assert "for your picture" in agent.ask(request, known.photo(20)).reading
