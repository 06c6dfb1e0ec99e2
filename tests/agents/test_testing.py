import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mea
from mea.agents import brief
from mea.agents.candidates import MOST_CANDIDATES, candidates
from mea.agents.tasks import TASKS
from mea.agents.testing import MOST_TESTS
from mea.backbones.scripted import Scripted
from mea.environment.rewards import episode_reward
from mea.explainers.kinds import KINDS
from mea.explainers.search import search_for
from mea.explainers.tools import TOOLS
from tests.known import agent, case_of, named, photo_folder, redness, reviewer, why


def script(*moves):
    return Scripted({"plan": ["sensitivity"]}, *({"move": [move]} for move in moves))


def moves_in(prompt):
    return prompt.schema["properties"]["move"]["items"]["enum"]


def test_the_claim_is_the_one_committed_to_whatever_the_results():
    claims = []
    for key in "AB":
        backbone = script("test A", "test B", f"commit to {key}")
        finding = why(agent(llm=backbone, tests=2, improve=False))
        assert (finding.source, finding.tests, finding.fallback) == ("agent", 2, None)
        assert episode_reward(finding) == pytest.approx(
            max(0, finding.check.score - 0.05 / 9 - 2 * 0.0005)
        )
        claims.append(named(finding))
    assert claims[0] != claims[1]


def test_results_are_shown_and_the_budget_is_kept():
    backbone = script("test A", "test B", "commit to B")
    why(agent(llm=backbone, tests=2))
    first, second, last = backbone.prompts[1:]
    assert all(move.startswith("test") for move in moves_in(first))
    assert "test A" not in moves_in(second) and "commit to A" in moves_in(second)
    assert moves_in(last) == ["commit to A", "commit to B"]
    assert "Result of A" in last.user and "Result of B" in last.user
    assert last.brief.text.startswith(second.brief.text) and second.brief.text.endswith("3?")
    assert why(agent(llm=script("test A", "test B"), tests=1)).fallback


def test_the_actor_may_stop_early():
    assert why(agent(llm=script("test C", "commit to C"), tests=5)).tests == 1


def test_a_test_that_cannot_be_paid_for_leaves_a_claim(monkeypatch):
    monkeypatch.setattr("mea.agents.testing._SHARE", 0)
    finding = why(agent(llm=script("test A"), tests=3, improve=False))
    assert (finding.source, finding.tests, finding.rough) == ("agent", 0, True)


@pytest.mark.parametrize("tests", [-1, 8, 1.5, "3"])
def test_a_bad_number_of_tests_is_refused(tests):
    with pytest.raises(mea.MeaError, match="from 0 to 7"):
        agent(tests=tests)


@pytest.mark.parametrize("kind", ["most_responsible", "least_responsible"])
def test_candidates_are_valid_distinct_and_cost_no_call(kind, tmp_path):
    pictures = mea.Agent(redness, photo_folder(tmp_path), llm="none")
    for case in case_of(agent()), case_of(reviewer(), 0), case_of(pictures, 4):
        search, calls = search_for(case, KINDS[kind]), case.budget.calls
        weights = np.random.default_rng(0).normal(size=(2, len(case.parts)))
        found = candidates(search, [search.preference(each) for each in weights])
        assert 1 < len({*map(frozenset, found)}) == len(found) <= MOST_CANDIDATES
        assert all(map(case.claims.allows, found)) and case.budget.calls == calls
        assert search.kind.seeks_effect or all(map(case.claims.is_full, found))


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=MOST_TESTS))
def test_grades_are_digits_that_mark_the_best_and_never_change(results):
    grades = brief.grades(results)
    assert all(0 <= grade <= 9 for grade in grades) and grades[:-1] == brief.grades(results[:-1])
    assert [g == max(grades) for g in grades] == [r == max(results) for r in results]


def test_every_step_has_its_own_letter():
    assert brief.STEP_KEYS.keys() == {*TOOLS, *TASKS}
    assert len({*brief.STEP_KEYS.values()}) == len(brief.STEP_KEYS)
