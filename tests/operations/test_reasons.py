"""The other side, typed cases, and whether a column mattered to one decision."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import mea
from mea.operations.answering import charts
from mea.request import Change, Filter
from tests.known import agent, loans, named, reviewer

DEBT = [Change(feature="debt", action="set", value=28)]


def ask(asked, operation, *rows, **fields):
    return asked.explain(operation, rows, **fields)


def lead(answer):
    return answer.text.partition("\n")[0]


@pytest.fixture(scope="module")
def bank():
    data = loans()
    data.loc[14, ["debt", "income", "age"]] = [33.0, 68.0, 45]
    return agent(data=data, favourable="approved")


def test_the_lead_and_the_chart_hold_the_principal_reasons_alone(bank):
    answer = ask(bank, "most_responsible", 12)
    assert named(answer.findings[0]) == ["debt", "income"]
    assert "**debt** (too high" in lead(answer) and "income" not in lead(answer)
    assert charts(answer)[0].layout.yaxis.ticktext == ("debt = 27 ",)


def test_top_asks_for_more_or_fewer(bank):
    more = ask(bank, "most_responsible", 12, top=2).findings[0].principal
    assert (named(more), [part.feature for part in more.further]) == (["debt"], ["income"])
    assert len(ask(bank, "most_responsible", 2).findings[0].principal.parts) == 2
    fewer = ask(bank, "most_responsible", 2, top=1)
    assert "in part because of **debt**" in lead(fewer) and "\n**Weak.**" in fewer.text


def test_another_class_mean_is_called_what_it_is():
    text = ask(agent(threshold=0.1), "most_responsible", 12).text
    assert "| Average for approved |" in text and "(typical:" not in text


@pytest.mark.parametrize(
    "side",
    [{"side": "against"}, {"towards": "approved"}, {"side": "against", "towards": "declined"}],
)
def test_what_counts_the_other_way(bank, side):
    answer = ask(bank, "most_responsible", 14, **side)
    assert named(answer.findings[0]) == ["income"]
    assert "is **income** (68)" in lead(answer) and answer.findings[0].principal is None
    assert lead(ask(bank, "most_responsible", 12, **side)).startswith("Nothing was found")


def test_the_side_of_the_decision_is_an_ordinary_why(bank):
    answer = ask(bank, "most_responsible", 14, side="against", towards="approved")
    assert answer.findings[0].principal == ask(bank, "most_responsible", 14).findings[0].principal


def test_the_other_side_of_a_text_and_of_a_group(bank):
    assert named(ask(reviewer(), "most_responsible", 0, towards="positive").findings[0]) == ["fine"]
    rich = [Filter(on="feature", feature="income", op=">", value=60)]
    group = ask(bank, "most_responsible", filters=rich, assumed="declined", side="against")
    assert named(group.findings[0])[0] == "income"


def test_words_are_ranked_by_effect_and_not_by_frequency():
    random, weights = np.random.default_rng(0), {"very": 0.3, "superb": 4, "good": 1, "dire": -4}
    filler = [f"w{at}" for at in range(300)]

    def text(at):
        words = ["very"] * 4 * (at % 2) + ["good"] * (at % 4 == 1) + ["superb"] * (at % 50 == 1)
        return " ".join([*words, *["dire"] * (at % 40 == 0), *random.choice(filler, 8)])

    def model(texts):
        return expit([sum(weights.get(word, 0) for word in each.split()) - 0.5 for each in texts])

    data = pd.DataFrame({"text": [*map(text, range(200))]})
    asked = reviewer(model, data, target=None, class_names=["bad", "fine"])
    table = ask(asked, "importance", towards="fine").findings[0].table
    assert [line["word"] for line in table] == ["superb", "good", "very"]
    assert [line["effect"] for line in table] == pytest.approx([4, 1, 0.3])
    assert ask(asked, "importance", assumed="bad", top=1).findings[0].table[0]["word"] == "dire"


@pytest.mark.parametrize("operation", ["predict", "most_responsible", "flip", "importance"])
def test_a_typed_case_lists_what_was_assumed(bank, operation):
    text = ask(bank, operation, new_case=True, changes=DEBT).text
    assert "did not give: income = 50, age = 45" in text


def test_an_assumed_value_is_never_a_reason_in_silence():
    asked = agent(lambda rows: (rows.income < 60).to_numpy(float))
    answer = ask(asked, "most_responsible", new_case=True, changes=DEBT)
    assert lead(answer).startswith("**This rests on a guess**, since you did not give **income**")
    assert "50, which was assumed;" in lead(answer) and "| 50 (assumed) |" in answer.text


def test_a_prediction_leads_with_the_class_that_was_asked_about(bank):
    for field in ("assumed", "against"):
        answer = ask(bank, "predict", 12, **{field: "approved"})
        assert lead(answer).startswith("For row 12, the probability of approved is **2.7%**.")


def test_whether_a_column_mattered_here(bank):
    def said(column, *rows, **fields):
        return lead(ask(bank, "importance", *rows, features=[column], **fields))

    assert "is a principal reason" in said("debt", 14)
    assert "**Income is not a reason** for the decision" in said("income", 14)
    assert "made no difference" in said("city", 14)
    assert "decision for row 13 (declined)" in said("debt", 13, changes=DEBT)
    assert "50 (assumed), counts little" in said("income", new_case=True, changes=DEBT)


def test_saved_reasons_are_checked_again(bank, tmp_path):
    file = tmp_path / "answer.json"
    for fields in ({"side": "against"}, {}):
        mea.save_answer(bank, answer := ask(bank, "most_responsible", 14, **fields), file)
        assert not mea.repeat_check(bank, file).differences
    answer.findings[0].principal.check.score = 0.01
    mea.save_answer(bank, answer, file)
    assert "principal, check, score" in str(mea.repeat_check(bank, file).differences)
