import re

import numpy as np
import pytest
from scipy.special import expit

import mea
from mea.inputs.tabular.naming import noun_phrase, to_be
from tests.known import agent, loans, risk

DESCRIBED = {"debt": "Debt in dollars", "income": "The applicant's earnings"}


def lender(model=risk, data=None, **options):
    return agent(model, data, **{"favourable": "approved", "descriptions": DESCRIBED} | options)


def letter(asked, rows=(12,), **details):
    return asked.explain("letter", rows=list(rows), **details).findings[0]


def test_a_letter_gives_the_principal_reasons_and_changes_that_work():
    asked = lender(threshold=0.4)
    answer = asked.explain("letter", rows=[12])
    found = answer.findings[0]
    why = asked.explain("most_responsible", rows=[12]).findings[0]
    assert found.principal.parts == why.principal.parts
    assert "The result is “declined”" in found.letter
    assert "Debt: 27 dollars, which is too high." in found.letter
    assert "Debt: from 27 dollars to" in found.letter
    assert not re.search(r"%|probab|cut-off|threshold|SHAP|row 12|\*", found.letter)
    assert not re.search(r"%|probab|cut-off|SHAP", answer.text)
    for option in found.options:
        assert risk(loans().loc[[12]].assign(**option))[0] < 0.4
    assert found.options and mea.Answer.model_validate_json(answer.model_dump_json()) == answer


def test_reason_codes_word_the_reasons_and_stay_text():
    codes = {"debt": {"high": "Too much <b>debt</b>", "low": "Too little debt"}}
    answer = lender(reason_codes=codes).explain("letter", rows=[12])
    assert "Too much <b>debt</b>." in answer.findings[0].letter
    assert "too high" not in answer.text and " <b>" not in answer.text


@pytest.mark.parametrize(("protected", "warning"), [(["age"], "protected"), ([], "a personal")])
def test_a_protected_reason_is_given_but_never_offered(protected, warning):
    found = letter(lender(lambda rows: expit(50 - rows["age"]), protected=protected))
    assert "Age: 45, which is too low." in found.letter
    assert "did not find one" in found.letter and not found.options
    assert f"age is {warning}" in found.notes[0] and "Warning" not in found.letter


def test_a_favourable_decision_has_no_reasons_or_changes():
    text = letter(lender(), [13]).letter
    assert "pleased" in text and "is “approved”" in text and "debt" not in text


def test_many_small_reasons():
    data = loans().assign(**{f"x{n}": np.random.default_rng(n).normal(size=400) for n in range(16)})
    data.loc[12, [f"x{n}" for n in range(16)]] = 1.0
    found = letter(lender(lambda rows: expit(rows.filter(like="x").sum(axis=1) / 8), data))
    assert "Many small things added up" in found.letter and "\n4. X" in found.letter


def test_a_typed_case_says_what_was_assumed_and_a_what_if_warns_the_operator():
    change = [{"feature": "debt", "action": "set", "value": 40}]
    assert "so we assumed" in letter(lender(), [], new_case=True, changes=change).letter
    found = letter(lender(), [13], changes=change)
    assert "Debt: 40 dollars" in found.letter and "not the one on record" in found.notes[0]


def test_bare_labels_are_not_sent():
    found = letter(lender(class_names=None, favourable=0))
    assert "is not in your favour" in found.letter and "class_names" in found.notes[0]


def test_without_a_favourable_class_it_asks_for_one():
    with pytest.raises(mea.MeaError, match="Set favourable to one of 'approved'"):
        letter(agent())


@pytest.mark.parametrize(
    ("label", "said"),
    [
        ("applicant's savings", "your savings are"),
        ("number of loans", "your number of loans is"),
        ("years at this address", "your years at this address are"),
        ("marital status", "your marital status is"),
        ("whether they keep pets", "the answer to whether they keep pets is"),
    ],
)
def test_subjects_agree_with_their_verbs(label, said):
    assert f"{noun_phrase(label, yours=True)} {to_be(label)}" == said


def test_only_the_reasons_are_offered_as_changes():
    rich = loans()["income"].quantile(0.9)
    asked = lender(lambda rows: expit(rows["debt"] - 25 - 5 * (rows["income"] > rich)))
    found = letter(asked)
    reasons = {part.feature for part in found.principal.parts}
    assert any({*each} - reasons for each in asked.explain("flip", rows=[12]).findings[0].options)
    assert found.options and all({*option} <= reasons for option in found.options)


def test_a_change_against_the_trend_is_left_out_and_the_operator_is_told():
    def model(rows):  # More debt is worse on the whole, but for a bump at the low end.
        return np.where((rows["debt"] < 8) | (rows["debt"] > 22), 0.6 + rows["debt"] / 200, 0.1)

    data = loans()
    data.loc[12, "debt"] = 5
    asked = lender(model, data)
    assert asked.explain("flip", rows=[12]).findings[0].options[0]["debt"] > 5
    found = letter(asked)
    assert not found.options and "did not find one" in found.letter
    assert "counts that change of" in " ".join(found.notes) and "left out" not in found.letter


@pytest.mark.parametrize(
    ("column", "better"), [("account", "no checking account"), ("marital_status", "married")]
)
def test_an_absurd_step_is_advised_only_if_the_owner_allows_it(column, better):
    data = loans()[["debt", "income"]].copy()
    data[column] = np.where(data.index % 3 == 0, "other", better)

    def model(rows):
        return np.where(rows[column] == better, 0.1, 0.9)

    found = letter(lender(model, data))
    assert not found.options and better not in found.letter
    assert any("left out" in note and "allowed" in note for note in found.notes)
    assert f"to “{better}”" in letter(lender(model, data, allowed={column: [better]})).letter
