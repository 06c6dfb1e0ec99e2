from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier

from mea.explainers.kinds import KINDS
from mea.explainers.search import search_for
from tests.known import agent, case_of, loans, named, why


def test_it_reaches_the_exhaustive_optimum_on_a_forest():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 10))).add_prefix("c")
    labels = data.c0 * data.c1 + data.c2 - data.c3.abs() + 0.5 * data.c4 > -0.5
    asked = agent(RandomForestClassifier(20, random_state=0).fit(data, labels), data)
    kind, found, best = KINDS["most_responsible"], 0, 0
    for row in range(4):
        case = case_of(asked, row)
        every = [parts for size in (1, 2, 3) for parts in combinations(range(10), size)]
        (search := search_for(case, kind)).run([(9,)])
        claims = [search.best, *every]
        merit = kind.merit(case, case.masks(claims), case.baselines.finalists)
        found, best = found + merit[0], best + merit.max()
    assert found >= 0.97 * best


def test_it_finds_parts_that_stand_in_for_each_other():
    data = loans()
    data.loc[12, ["n1", "n2"]] = 2
    finding = why(agent(lambda rows: expit(8 * (np.maximum(rows.n1, rows.n2) - 1.5)), data))
    assert sorted(named(finding)) == ["n1", "n2"]
    assert finding.check.verdict == "confirmed"


def test_parts_that_add_nothing_are_left_out():
    assert named(why(agent(lambda rows: expit(rows.debt - 24)))) == ["debt"]


@pytest.mark.parametrize("row", [12, 13])
def test_the_three_kinds_find_the_truth(row):
    asked = agent()
    assert named(why(asked, row)) == ["debt", "income"]
    assert named(why(asked, row, "distinctive")) == ["debt", "income"]
    assert not {*named(why(asked, row, "least_responsible"))} & {"debt", "income", "age"}


def test_a_question_can_ask_for_fewer_parts():
    assert named(agent().explain("most_responsible", rows=[12], top=1).findings[0]) == ["debt"]
    assert "a quarter" in agent().explain("most_responsible", rows=[12], top=5).text


def test_columns_that_back_each_other_up_are_found_among_louder_ones():
    """Alone, each of the first three does next to nothing, and each of the rest does a little."""

    def model(rows):
        backed = expit(4 * rows.iloc[:, :3].sum(axis=1) - 2)
        return (0.9 * backed + 0.003 * rows.iloc[:, 3:].clip(-1, 2).sum(axis=1)).clip(0, 1)

    data = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 16))).add_prefix("x")
    data.loc[12] = 2.0
    assert {*named(why(agent(model, data)))} >= {"x0", "x1", "x2"}
