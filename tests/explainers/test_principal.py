"""Principal reasons, on models whose true reasons are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, softmax

import mea
from mea.backbones.scripted import Scripted
from mea.explainers.principal import principal
from mea.explainers.reasons import word_reason
from tests.known import agent, case_of, loans, risk, why


def reasons(claim):
    return [(part.feature, part.direction) for part in claim.parts]


def worded(asked, row=12):
    claim = principal(case_of(asked, row))
    return [word_reason(part, claim) for part in claim.parts]


def test_they_change_the_decision_against_most_other_rows():
    data, asked, held = loans(), agent(), []
    declined = risk(data) > 0.5
    for row in range(20):
        claim = principal(case_of(asked, row))
        others = data[declined != declined[row]]
        named = [part.feature for part in claim.parts]
        mixed = others.assign(**data.drop(columns=named).loc[row])
        held.append(((risk(mixed) > 0.5) != declined[row]).mean() > 0.5)
        effects = [part.effect for part in claim.parts]
        assert {*named} <= {"debt", "income", "age"}
        assert effects == sorted(effects, reverse=True) and min(effects) > 0
        assert sum(effects) == pytest.approx(claim.check.effect)
    assert all(held)


def test_every_path_gives_the_same():
    scripted = agent(llm=Scripted({"plan": ["lime"]}, {"parts": ["n1"]}), improve=False)
    alone = principal(case_of(agent()))
    assert why(agent()).principal == why(scripted).principal == alone
    assert why(agent(), kind="distinctive").principal == alone


def test_two_rules_that_each_bar_a_row_are_both_named():
    asked = agent(lambda rows: ((rows.debt > 21) | (rows.income < 48)).to_numpy(float))
    assert sorted(reasons(why(asked).principal)) == [("debt", "high"), ("income", "low")]


def test_someone_in_the_majority_on_every_column_gets_reasons():
    data = pd.DataFrame(np.random.default_rng(0).random((600, 8)) < 0.1).add_prefix("c").astype(int)
    data.loc[12] = 0
    asked = agent(lambda rows: expit(4 - 8 * rows.c0 - 8 * rows.c1).to_numpy(), data)
    answer = asked.explain("most_responsible", [12])
    assert {name for name, _ in reasons(answer.findings[0].principal)} <= {"c0", "c1"}
    assert "mainly because" in answer.text.partition("\n")[0]


def test_where_no_four_suffice_it_says_so():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 20))).add_prefix("c")
    data.loc[12] = 1.0
    answer = agent(lambda rows: expit(rows.sum(axis=1).to_numpy() / 8), data).explain(
        "most_responsible", [12]
    )
    claim = answer.findings[0].principal
    assert (len(claim.parts), claim.check.verdict) == (4, "weak")
    assert "many small things add up" in answer.text and "\n**Weak.**" in answer.text


def test_the_direction_is_the_models_and_not_the_averages():
    data = loans().assign(gain=np.where(np.arange(400) % 5 == 0, 5000, 0))
    asked = agent(
        lambda rows: expit(3 - 2 * (rows.n1 > -0.3) - 6 * (rows.n1 > 1.5) - rows.gain / 500),
        data.assign(n1=data.n1.mask(data.index == 12, -1.0)),
    )
    assert reasons(why(asked).principal)[0] == ("gain", "low")


def test_the_words_follow_the_favourable_class_and_the_descriptions():
    asked = agent(favourable="approved", descriptions={"debt": "Card debt, in euros"})
    assert worded(asked) == [
        "card debt (too high at 27 euros; approved cases typically have 16.7 euros)"
    ]
    assert worded(asked, 13)[0].startswith("card debt (low at 14 euros; declined cases")


def test_categories_and_missing_values():
    by_city = agent(lambda rows: (rows.city != "York").to_numpy(float), loans().assign(n1=0))
    row = int((loans().city == "Hull").argmax())
    assert worded(by_city, row) == ["city (“Hull”; approved cases typically have “York”)"]
    data = loans().assign(age=lambda rows: rows.age.mask(rows.index % 6 == 0))
    by_gap = agent(lambda rows: rows.age.isna().to_numpy(float), data)
    assert reasons(why(by_gap).principal) == [("age", "missing")]
    assert worded(by_gap)[0].startswith("age (not recorded; approved cases typically have 4")


def test_why_not_one_of_several_classes():
    def model(rows):
        return softmax(4 * np.column_stack([rows.n1, rows.n2, rows.n3]), axis=1)

    data = loans()
    data.loc[12, ["n1", "n2", "n3"]] = [0.3, -2, 0]
    asked = agent(model, data, class_names=["red", "green", "blue"])
    claim = asked.explain("distinctive", [12], against="green").findings[0].principal
    assert (claim.compared_with, reasons(claim)) == ("green", [("n2", "low")])


def test_there_are_none_without_another_decision():
    answer = agent(lambda rows: 0.6 + 0.3 * risk(rows)).explain("most_responsible", [12])
    assert answer.findings[0].principal is None and "**debt**" in answer.text


def test_they_count_against_the_limit():
    limits = mea.Limits(model_calls=2000)
    finding = why(agent(limits=limits))
    assert reasons(finding.principal) == [("debt", "high")] and finding.model_calls <= 2000
