"""Counterfactuals that a person could act on."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from mea.errors import MeaError
from mea.limits import Limits
from mea.saved import repeat_check, save_answer
from tests import known


def people(size=800):
    random = np.random.default_rng(0)
    age, sex = random.integers(18, 70, size), random.choice(["female", "male"], size)
    spouse = np.where(sex == "male", "husband", "wife")
    frame = pd.DataFrame(
        {
            "age": age,
            "employed": (random.random(size) * (age - 17)).astype(int),
            "sex": sex,
            "role": np.where(random.random(size) < 0.6, spouse, "single"),
            "debt": random.integers(1000, 9000, size),
            "income": random.integers(10_000, 50_000, size),
            "savings": random.choice(["low", "high", "unknown or none"], size),
        }
    )
    frame.loc[0] = [19, 1, "female", "single", 8000, 20_000, "low"]
    return frame.assign(ratio=(frame.debt / frame.income).round(3))


def flip(model, options=(), **asked):
    agent = known.agent(model, people(), limits=Limits(model_calls=20_000), **dict(options))
    answer = agent.explain("flip", [0], **asked)
    return answer.findings[0], answer.text


def test_an_impossible_change_is_told_of_and_not_offered():
    finding, text = flip(lambda rows: rows.employed < 30, {"frozen": ["age"]})
    assert (finding.options, finding.check.verdict) == ([], "weak")
    assert "not realistic" in text
    assert "raise **employed** from 1 to **30**" in text
    assert "None found" not in text


def test_a_longer_change_that_is_possible_comes_before_one_that_is_not():
    def declines(rows):
        return ~((rows.role == "husband") | ((rows.savings == "high") & (rows.employed == 0)))

    finding, text = flip(declines)
    assert finding.options == [
        {"employed": 0, "savings": "high"},
        {"sex": "male", "role": "husband"},
    ]
    assert "cannot choose sex, so this comes last" in text
    assert len(flip(declines, {"protected": ["sex"]})[0].options) == 1


def test_a_derived_column_moves_with_its_source():
    finding, _ = flip(lambda rows: expit(30 * (rows.ratio - 0.25)))
    assert finding.options
    for option in finding.options:
        new = people().iloc[0].to_dict() | option
        assert new["ratio"] == pytest.approx(new["debt"] / new["income"], rel=0.04)


def measurements(size=600):
    """Eight measures of one thing, and a peak. Age goes with them, and limits years employed."""
    random = np.random.default_rng(0)
    common = random.normal(size=size)
    common[0] = -1.5
    values = 50 + 10 * common[:, None] + 3 * random.normal(size=(size, 8))
    frame = pd.DataFrame(values.round(1)).add_prefix("m")
    frame["peak"] = (frame.m0 + random.exponential(5, size)).round(1)
    frame["age"] = (42 + 12 * common + 4 * random.normal(size=size)).clip(18).astype(int)
    frame["employed"] = (np.sqrt(random.random(size)) * (frame.age - 17)).astype(int)
    frame.loc[0, ["age", "employed"]] = 19, 1
    return frame


def flip_among_measurements(model, **asked):
    agent = known.agent(model, measurements(), limits=Limits(model_calls=20_000))
    answer = agent.explain("flip", [0], **asked)
    return answer.findings[0], answer.text


def test_a_change_that_only_goes_against_correlation_is_offered_as_unusual():
    finding, text = flip_among_measurements(lambda rows: rows.m3 < 65)
    assert finding.check.verdict == "confirmed"
    assert finding.options[0]["m3"] == 65
    assert len(finding.options[0]) <= 3
    assert "This would be unusual" in text


def test_a_saved_unusual_option_is_checked_again_whole(tmp_path):
    agent = known.agent(lambda rows: rows.m3 < 65, measurements(), limits=Limits(model_calls=5000))
    save_answer(agent, answer := agent.explain("flip", [0]), tmp_path / "answer.json")
    assert answer.findings[0].details["unusual"]
    assert not repeat_check(agent, tmp_path / "answer.json").differences


def test_an_unusual_option_comes_after_a_usual_one():
    own = measurements().iloc[0]

    def declines(rows):
        nudges = (own.m4 - rows.m4).clip(0, 2) + (own.m5 - rows.m5).clip(0, 2)
        return expit(3 - nudges - 4 * (rows.m3 >= 65))

    finding, text = flip_among_measurements(declines)
    assert list(finding.options[0]) == ["m4", "m5"]
    assert "m3" in finding.options[1]
    assert [bool(pair) for pair in finding.details["unusual"][:2]] == [False, True]
    assert "unusual" not in text.split("\n2. ")[0]


@pytest.mark.parametrize(
    ("model", "frozen"),
    [(lambda rows: rows.employed < 30, "age"), (lambda rows: rows.m0 < 55, "peak")],
)
def test_correlation_does_not_excuse_the_impossible(model, frozen):
    finding, text = flip_among_measurements(model, frozen=[frozen])
    assert not finding.options
    assert "not realistic" in text


def test_columns_that_must_follow_may_make_a_change_longer_than_five():
    random = np.random.default_rng(0)
    paid = pd.DataFrame(random.integers(0, 100, (400, 3))).add_prefix("paid")
    owed = pd.DataFrame(paid.to_numpy() + random.integers(0, 30, (400, 3))).add_prefix("owed")
    data = paid.join(owed)
    data.loc[0] = [10, 10, 10, 20, 20, 20]
    agent = known.agent(lambda rows: expit((240 - rows[paid.columns].sum(axis=1)) / 50), data)
    (option,) = known.why(agent, 0, "flip").options
    assert len(option) == 6
    assert all(option[f"paid{n}"] <= option[f"owed{n}"] for n in range(3))


def test_independent_columns_have_no_ties():
    dependence = known.agent().dataset.dependence
    assert not dependence.formulas
    assert not any(dependence.ties(part) for part in range(8))


def test_no_value_is_made_unknown():
    finding, text = flip(lambda rows: rows.savings != "unknown or none")
    assert not finding.options
    assert "no value made unknown" in text
    data = known.loans()
    data.loc[:5, "age"] = -999
    assert not known.why(known.agent(lambda rows: rows.age > 0, data), 12, "flip").options


def test_asking_to_change_a_protected_column_is_told_so():
    with pytest.raises(MeaError, match="age is protected"):
        flip(lambda rows: rows.age < 30, {"protected": ["age"]}, features=["age"])


@pytest.mark.parametrize(
    "subject",
    [
        {"rows": [12]},
        {"new_case": True, "changes": [{"feature": "debt", "action": "set", "value": 23}]},
        {"rows": [13], "changes": [{"feature": "debt", "action": "set", "value": 24}]},
        {"filters": [{"on": "feature", "feature": "debt", "op": ">", "value": 21}]},
    ],
)
def test_a_questions_limits_are_kept_and_said(subject):
    limits = {"features": ["debt", "income"], "frozen": ["debt"]}
    data = known.loans()
    data.loc[12, "debt"] = 23
    answer = known.agent(data=data).explain(
        "flip", **subject, **limits, directions={"income": "increase"}
    )
    finding = answer.findings[0]
    columns = {
        *(n for each in finding.options for n in each),
        *(r["column"] for r in finding.table),
    }
    assert columns == {"income"}
    assert "no change to debt; income may only go up" in answer.text


def test_with_several_classes_it_aims_at_the_favourable_one():
    names = {0: "low", 1: "middle", 2: "high"}
    asked = known.agent(
        lambda rows: np.digitize(rows.debt, [10, 22]).clip(0, 2),
        class_names=names,
        favourable="middle",
    )
    assert known.why(asked, 12, "flip").options == [{"debt": 21.9}]
