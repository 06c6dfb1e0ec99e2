from dataclasses import replace

import numpy as np
import pytest

from mea import MeaError, Request
from mea.backbones import choose_backbone
from mea.backbones.scripted import Scripted
from mea.bench.items import Item, build_items
from mea.bench.methods import METHODS, chosen, methods_for
from mea.bench.planted import driven_case, is_named
from mea.bench.studies.optimum import exhaustive, merits
from mea.results import Part
from tests import known
from tests.conftest import missing


def scores(dataset, names, items, backbone=None):
    return {
        method.name: [method.score(item) for item in items]
        for method in methods_for(dataset, names, backbone)
    }


def about(row, kind="most_responsible"):
    return Item(Request(operations=[kind], row_ids=[row]), ())


def test_choosing_methods():
    assert chosen(["all"], True, True) == list(METHODS)
    assert {"agent", "improved", "critic"} & {*chosen([], True, False)} == {"agent"}
    assert not {"agent", "improved"} & {*chosen(["all"], False, True)}
    with pytest.raises(MeaError, match="--llm none"):
        chosen(["critic"], False, True)


def test_tools_beat_chance_and_the_search_is_level_with_them(loans):
    found = scores(
        loans, ["random", "sensitivity", "search"], build_items(loans, ["distinctive"], 4)
    )
    random, tool, search = (np.array([s.score for s in each]) for each in found.values())
    assert random.mean() < tool.mean() and (search > tool - 0.005).all()


def test_only_the_product_may_run_the_model_to_answer_a_guess(loans):
    found = scores(loans, ["constant", "search"], build_items(loans, ["mask_effect"], 4))
    assert [np.mean([s.score for s in each]) for each in found.values()] == [0.5, 1]


def test_a_misread_wording_scores_nothing(loans):
    item = replace(about(12), questions=("Why row 12?", "What mattered least for row 12?"))
    found = scores(loans, ["search", "paraphrased"], [item])
    assert found["paraphrased"][0].score == found["search"][0].score / 2 > 0
    assert "mattered least" in found["paraphrased"][0].failure


def test_a_failed_language_model_earns_nothing_from_the_fallback(loans):
    (score,) = scores(loans, ["agent"], [about(12)], Scripted())["agent"]
    assert score.score == 0 and "script has run out" in score.failure


@pytest.mark.parametrize("peer", ["growing-spheres", "dice"])
def test_peers_flip_the_decision(loans, peer):
    (score,) = scores(loans, [peer], [about(12, "flip")])[peer]
    if "not installed" in (score.failure or ""):
        missing(score.failure)
    assert score.score > 0 and score.flipped_to >= 0.5


def test_a_real_model_answers_in_a_style_and_guesses(loans, small_llm):
    llm = choose_backbone(small_llm)
    found = scores(loans, ["react"], [about(12)], llm)
    found |= scores(loans, ["agent"], build_items(loans, ["change_effect"], 1)[:1], llm)
    assert all(score.failure is None and score.parts for (score,) in found.values())


def test_the_search_finds_the_exhaustive_optimum():
    agent = known.agent()
    case = known.case_of(agent)
    found = known.positions(case, *known.named(known.why(agent)))
    assert merits(case, [found])[0] == pytest.approx(exhaustive(case))


def test_a_shortcut_counts_only_where_it_is_the_top_driver(loans):
    debt, age = Request(features=["debt"]), Request(features=["age"])
    case = driven_case(loans, debt, about(12))
    assert case and not driven_case(loans, age, about(12))
    assert is_named(case, debt, case.parts[:2]) and not is_named(case, debt, case.parts[1:])
    texts, awful = known.reviewer().dataset, Request(words=["awful"])
    assert driven_case(texts, awful, about(0)) and not driven_case(texts, awful, about(1))


def test_a_box_names_a_watermark_by_covering_half_of_it(tmp_path):
    agent = known.agent(known.redness, known.photo_folder(tmp_path), class_names=None)
    case, mark = known.case_of(agent, 4), Request(box=(0.75, 0, 1, 0.25))
    boxes = [(56, 0, 64, 12), (57, 0, 64, 12), (0, 20, 10, 40)]
    assert [is_named(case, mark, [Part(label="", box=box)]) for box in boxes] == [
        True,
        False,
        False,
    ]
