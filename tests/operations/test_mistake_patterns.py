import numpy as np
import pytest

from mea.operations.mistake_patterns import Patterns
from tests import known


def asked(rows, chance, seed):
    """`chance` gives each row's chance of being a mistake."""
    data = known.loans(rows)
    wrong = np.random.default_rng(seed).random(rows) < chance(data)
    agent = known.agent(data=data.assign(y=known.declined(data) ^ wrong), target="y")
    return agent.explain("mistake_patterns")


@pytest.mark.slow
def test_35_against_15_percent_is_usually_found_on_300_rows():
    def chance(data):
        return np.where(data["city"] == "Hull", 0.35, 0.15)

    found = ["city is Hull**" in asked(300, chance, seed).text for seed in range(20)]
    assert sum(found) >= 14


@pytest.mark.slow
def test_chance_seldom_gives_a_pattern():
    # At the 5% level, two of forty are expected.
    assert sum(bool(asked(300, lambda data: 0.2, s).findings[0].table) for s in range(40)) <= 5


def test_too_few_rows_are_not_taken_for_no_pattern():
    assert "too few rows to tell" in asked(60, lambda data: 0.2, 0).text
    assert "none stands out from chance" in asked(2000, lambda data: 0.2, 0).text


def test_mistakes_that_the_model_warns_of_raise_no_flag():
    def honest(data):
        return np.minimum(known.risk(data), 1 - known.risk(data))

    def blind(data):
        return np.where(data["n1"] > 0.5, 0.5, honest(data))

    sound, weak = (Patterns.of(asked(2000, each, 0).findings[0]) for each in (honest, blind))
    assert sound.lines and not sound.flags()
    assert [flag.features for flag in weak.flags()] == [["n1"]]


def test_outputs_that_all_but_reach_one_do_not_hide_a_weak_segment():
    def sure(rows):
        return 1 - 1e-16 * (rows["age"].to_numpy() % 5)

    data = known.loans().assign(y=lambda d: (d["city"] != "Hull").astype(int))
    found = known.agent(sure, data, target="y").explain("mistake_patterns").findings[0]
    assert [flag.features for flag in Patterns.of(found).flags()] == [["city"]]
