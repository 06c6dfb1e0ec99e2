import numpy as np
import pandas as pd
import pytest

from mea.explainers.sufficient.evidence import Evidence
from mea.operations.answering import charts, word
from mea.results import Answer
from tests import known
from tests.operations.bank import rows


def ask(agent, row=12, **asked):
    answer = agent.explain("sufficient", [row], **asked)
    again = Answer.model_validate_json(answer.model_dump_json())
    assert word(again.findings, again.request, None) == answer.text
    assert all(figure.data for figure in charts(again))
    return answer.findings[0], answer.text


def rule(finding):
    return [(each.feature, each.op, each.value) for each in finding.rule]


def test_a_rule_of_known_form_is_recovered():
    data = rows().drop(columns="outcome")
    data.loc[12, ["housing_own", "housing_rent", "housing_free"]] = [0, 1, 0]
    finding, text = ask(known.agent(lambda r: (r.debt > 20) & (r.housing_own == 0), data))
    found = {name: (op, value) for name, op, value in rule(finding)}
    assert found == {"debt": (">=", pytest.approx(20.3, abs=0.4)), "housing_own": ("==", 0)}
    assert finding.figures["precision"] >= 0.98
    assert finding.figures["coverage"] == pytest.approx(1 / 3, abs=0.06)
    assert "almost always decides so" in text


def test_a_rule_that_falls_short_is_not_called_enough():
    finding, text = ask(known.agent(lambda r: (r.debt * 1e4 + r.n1 * 700).round() % 2 == 0))
    assert finding.figures["precision"] < 0.95
    assert "almost always" not in text


def test_a_rule_that_few_rows_meet_is_not_called_enough():
    finding, text = ask(known.agent(lambda r: r.debt >= 27, known.loans(120)))
    assert finding.rule[0].feature == "debt"
    assert "too few similar cases" in text


@pytest.mark.parametrize(
    ("kept", "tested", "standing"),
    [(25, 25, "sufficient"), (20, 20, "too few"), (0, 0, "too few"), (94, 100, "short")],
)
def test_the_evidence_that_a_rule_needs(kept, tested, standing):
    assert Evidence(kept, tested).standing == standing


@pytest.mark.parametrize(("amount", "asked"), [(3000, {}), (20_000, {"against": "approved"})])
def test_the_largest_loan_is_exact(amount, asked):
    data = known.loans().assign(amount=np.random.default_rng(0).integers(500, 90_000, 400))
    data.loc[12, "amount"] = amount
    agent = known.agent(lambda r: r.amount > 12_347, data)
    finding, text = ask(agent, features=["amount"], **asked)
    assert rule(finding) == [("amount", "<=", 12_347)]
    assert "at most **12,347**; at 12,348 it is declined" in text


def test_limits_on_both_sides_and_a_decision_that_comes_back():
    agent = known.agent(lambda r: r.debt.between(24.5, 28.2) | (r.debt < 10))
    finding, text = ask(agent, features=["debt"])
    assert rule(finding) == [("debt", ">=", 24.5), ("debt", "<=", 28.2)]
    assert "also declined from" in text
    assert rule(ask(agent, directions={"debt": "increase"})[0]) == [("debt", "<=", 28.2)]


def test_the_limits_of_a_date_and_of_a_category():
    data = known.loans().assign(since=pd.date_range("2020-01-01", periods=400))
    data.loc[12, "city"] = "Hull"
    agent = known.agent(lambda r: (r.since < "2020-03-01") & (r.city != "York"), data)
    assert rule(ask(agent, features=["since"])[0]) == [("since", "<=", "2020-02-29")]
    finding, _ = ask(agent, features=["city"])
    assert {line["low"] for line in finding.table if line["decision"] == "declined"} == {
        "Hull",
        "Leeds",
    }


def test_the_words_that_are_enough():
    finding, text = ask(known.reviewer(), 0)
    assert rule(finding) == [("text", "has", "awful")]
    assert "made-up texts" in text
    assert "not enough" in ask(known.reviewer(), 0, words=["cast"])[1]


def test_real_texts_have_the_last_word():
    texts = [f"a dull film number {n}" if n % 2 else f"dull but great {n}" for n in range(80)]
    data = pd.DataFrame({"text": texts, "label": ["positive", "negative"] * 40})
    finding, text = ask(known.reviewer(data=data), 1, words=["dull"])
    assert finding.figures["precision"] == pytest.approx(39 / 79)
    assert "not enough" in text
