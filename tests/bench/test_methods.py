import numpy as np
import pytest

from mea import MeaError, Request
from mea.backbones import choose_backbone
from mea.backbones.scripted import Scripted
from mea.bench.methods import METHODS, chosen, methods_for
from mea.bench.studies.optimum import exhaustive, merits
from mea.environment.items import Item, build_items
from tests import known
from tests.conftest import missing


def scores(agent, names, items, backbone=None):
    return {
        method.name: [method.score(item) for item in items]
        for method in methods_for(agent, names, backbone)
    }


def about(row, kind="most_responsible"):
    return Item(Request(operations=[kind], row_ids=[row]))


def test_choosing_methods():
    assert chosen(["all"], True, True) == list(METHODS)
    assert {"agent", "improved", "critic"} & {*chosen([], True, False)} == {"agent"}
    assert not {"agent", "improved"} & {*chosen(["all"], False, True)}
    with pytest.raises(MeaError, match="--llm none"):
        chosen(["critic"], False, True)


def test_tools_beat_chance_and_the_search_is_level_with_them(lender):
    found = scores(
        lender, ["random", "sensitivity", "search"], build_items(lender.dataset, ["distinctive"], 4)
    )
    random, tool, search = (np.array([s.score for s in each]) for each in found.values())
    assert random.mean() < tool.mean() and (search > tool - 0.005).all()


def test_only_the_product_may_run_the_model_to_answer_a_guess(lender):
    found = scores(lender, ["constant", "search"], build_items(lender.dataset, ["mask_effect"], 4))
    assert [np.mean([s.score for s in each]) for each in found.values()] == [0.5, 1]


@pytest.mark.slow
def test_a_misread_wording_scores_nothing(lender, monkeypatch):
    questions = "Why row 12?", "What mattered least for row 12?"
    monkeypatch.setattr("mea.bench.methods.paraphrases", lambda *_: questions)
    found = scores(lender, ["search", "paraphrased"], [about(12)])
    assert found["paraphrased"][0].score == found["search"][0].score / 2 > 0
    assert "mattered least" in found["paraphrased"][0].failure


def test_a_failed_language_model_earns_nothing_from_the_fallback(lender):
    (score,) = scores(lender, ["agent"], [about(12)], Scripted())["agent"]
    assert score.score == 0 and "script has run out" in score.failure


@pytest.mark.slow
@pytest.mark.parametrize("peer", ["growing-spheres", "dice"])
def test_peers_flip_the_decision(lender, peer):
    (score,) = scores(lender, [peer], [about(12, "flip")])[peer]
    if "not installed" in (score.failure or ""):
        missing(score.failure)
    assert score.score > 0 and score.flipped_to >= 0.5


@pytest.mark.slow
def test_a_real_model_answers_in_a_style_and_guesses(lender, small_llm):
    llm = choose_backbone(small_llm)
    found = scores(lender, ["react"], [about(12)], llm)
    found |= scores(lender, ["agent"], build_items(lender.dataset, ["change_effect"], 1)[:1], llm)
    assert all(score.failure is None and score.parts for (score,) in found.values())


def test_the_search_finds_the_exhaustive_optimum():
    agent = known.agent()
    case = known.case_of(agent)
    found = known.positions(case, *known.named(known.why(agent)))
    assert merits(case, [found])[0] == pytest.approx(exhaustive(case))
