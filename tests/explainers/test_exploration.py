"""Counterfactuals for models that are flat almost everywhere, against an exhaustive search."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from mea.agents.pipeline import ExplanationPipeline
from mea.errors import MeaError
from mea.explainers.counterfactuals import Constraints, counterfactual_search
from mea.request import Filter
from tests.known import agent, case_of, loans, risk

VALUES = {name: np.arange(40) for name in "abcde"} | {"kind": np.array([*"pqrstuvw"])}


def table(random, rows=600):
    return pd.DataFrame({name: random.choice(values, rows) for name, values in VALUES.items()})


def rule_set(random, rules=2, widest=12):
    """Approves where any rule holds. A rule is three or four intervals or categories."""

    def condition(name):
        values = VALUES[name]
        width = random.integers(1, 3 if name == "kind" else widest)
        start = random.integers(len(values) - width + 1)
        return name, values[start : start + width]

    sets = [
        [condition(name) for name in random.choice([*VALUES], random.integers(3, 5), replace=False)]
        for _ in range(rules)
    ]

    def declines(rows):
        holds = [np.all([rows[name].isin(ok) for name, ok in rule], axis=0) for rule in sets]
        return 1 - np.any(holds, axis=0)

    return declines


def fitted(estimator, random):
    """On other rows than the agent gets, so that its data need not show a leaf."""
    rows = table(random, 4000)
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), remainder=StandardScaler())
    return make_pipeline(columns, estimator).fit(rows, rule_set(random, 4, 22)(rows))


MODELS = {
    "rules": rule_set,
    "tree": lambda random: fitted(DecisionTreeClassifier(random_state=0), random),
    "forest": lambda random: fitted(RandomForestClassifier(7, random_state=0), random),
}


def exists(decide, row, allowed):
    """Whether any three columns, each at any allowed value or at its own, get an approval."""
    for names in combinations(allowed, 3):
        values = [np.union1d(allowed[name], row[name]) for name in names]
        grid = pd.MultiIndex.from_product(values, names=names).to_frame(index=False)
        if not decide(grid.assign(**row.drop(columns=[*names]).iloc[0])[[*row]]).all():
            return True
    return False


def flipped(asked, row=12, **constraints):
    search = counterfactual_search(case_of(asked, row), Constraints(**constraints))
    return ExplanationPipeline(None).find(search).options, search


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", MODELS)
def test_wherever_three_changes_are_enough_they_are_found(kind, seed):
    random = np.random.default_rng(seed)
    model, data = MODELS[kind](random), table(random, 200)
    decide = getattr(model, "predict", model)
    frozen, rising, bounded = map(str, random.choice([*"abcde"], 3, replace=False))
    asked = agent(
        model, data, frozen=[frozen], directions={rising: "increase"}, ranges={bounded: (5, 30)}
    )
    for at in np.flatnonzero(decide(data))[:4].tolist():
        row = data.loc[[at]]
        allowed = {name: values for name, values in VALUES.items() if name != frozen}
        allowed |= {rising: np.arange(data[rising][at], 40), bounded: np.arange(5, 31)}
        options, _ = flipped(asked, at)
        for option in options:
            assert not decide(row.assign(**option)).any()
            assert all(value in allowed[name] for name, value in option.items())
        if not options or len(options[0]) > 3:
            assert not exists(decide, row, allowed)


def test_two_failing_rules_are_both_repaired_and_no_further_than_they_must():
    asked = agent(lambda rows: ~((rows.debt < 15) & (rows.age > 60)))
    assert flipped(asked)[0] == [{"debt": 14.9, "age": 61}]


def test_a_narrow_interval_that_no_row_shows_is_found():
    def declines(rows):
        return ~(rows.debt.between(30.25, 30.45) & (rows.income > 70) & (rows.city == "York"))

    data = loans()
    data.loc[12, "city"] = "Hull"
    assert declines(data).all()
    assert flipped(agent(declines, data))[0] == [{"debt": 30.3, "income": 71, "city": "York"}]


def test_two_exact_values_are_found_beside_conditions_that_the_row_already_meets():
    data = table(np.random.default_rng(0))
    own = data.loc[12]

    def declines(rows):
        return ~((rows.a == 24) & (rows.b == 34) & (rows.c == own.c) & (rows.d == own.d))

    assert flipped(agent(declines, data))[0] == [{"a": 24, "b": 34}]


def test_the_rarest_of_many_categories_is_tried():
    data = loans().assign(state=[f"s{n % 60}" for n in range(399)] + ["rare"])
    asked = agent(lambda rows: np.where(rows.state == "rare", 0.05, 0.9), data)
    assert flipped(asked)[0] == [{"state": "rare"}]


def test_a_question_can_narrow_the_limits():
    asked, row = agent(), loans().loc[[12]]
    assert all("debt" not in option for option in flipped(asked, frozen=["debt"])[0])
    assert [[*option] for option in flipped(asked, only=["debt"])[0]] == [["debt"]]
    assert not flipped(asked, only=["debt"], directions={"debt": "increase"})[0]
    at_least = Filter(on="feature", feature="debt", op=">=", value=22)
    options, _ = flipped(asked, only=["debt", "income"], bounds=[at_least])
    assert options
    for option in options:
        assert option.get("debt", 22) >= 22
        assert risk(row.assign(**option))[0] < 0.5


@pytest.mark.parametrize("encode", [lambda rows: rows, pd.get_dummies])
def test_a_question_can_rule_out_a_category(encode):
    data = loans()
    data.loc[12, "city"] = "Hull"
    asked = agent(lambda rows: pd.get_dummies(rows).get("city_Hull", rows.age < 0), encode(data))
    bound = Filter(on="feature", feature="city", op="!=", value="leeds")
    _, search = flipped(asked, bounds=[bound])
    assert [edit.to for found in search.found for edit in found.edits] == ["York"]


def test_a_question_cannot_free_a_frozen_column():
    with pytest.raises(MeaError, match="frozen"):
        flipped(agent(frozen=["debt"]), only=["debt"])


def test_where_none_is_found_it_tells_what_was_tried():
    options, search = flipped(agent(), only=["age", "city"])
    assert not options
    assert (search.tried.columns, search.tried.complete_to) == (["age", "city"], 2)
    assert search.tried.real_rows == (risk(loans()) < 0.499).sum()
