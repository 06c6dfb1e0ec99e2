"""The searches that choose each call of the model by Bayesian optimisation."""

from itertools import combinations

import numpy as np
import pytest
from scipy.special import expit

import mea
from mea.explainers.kinds import KINDS
from mea.explainers.search import search_for
from mea.explainers.search.surrogate import Surrogate
from mea.explainers.search.swaps import SwapSearch
from mea.models.budget import Budget
from tests.known import case_of, covers, named, photo_folder, redness, reviewer, sentiment, why

Q1 = KINDS["most_responsible"]
FILLER = "we sat in the dark and watched it all to its very end"


def slow(model=sentiment, **options):
    agent = reviewer(model, **options)
    agent.dataset.classifier.is_expensive = True
    return agent


def pasted(agent, text, kind="most_responsible", **details):
    return agent.explain(kind, texts=[text], **details).findings[0]


def phrases(texts):
    """Any two of three words are enough, so no word shows much, alone or deleted."""
    found = [{*text.split()} for text in texts]
    pairs = [len(words & {"sat", "dark", "end"}) >= 2 for words in found]
    return expit(np.array(pairs) * 6.0 - 3 + [0.1 * len(words & {"sat", "end"}) for words in found])


def test_a_slow_model_is_spared_the_rest_of_the_search_once_a_claim_is_enough():
    ends = "great great great awful awful", "and it was just awful"
    easy, hard = (pasted(slow(), f"{FILLER} {end}") for end in ends)
    assert (named(easy), named(hard)) == (["great great great"], ["awful"])
    assert easy.check.after < 0.01 < hard.check.after
    assert easy.model_calls < hard.model_calls - 40


def test_words_that_back_each_other_up_are_found_together():
    agent = slow(phrases)
    case = agent.dataset.pasted([FILLER], Budget(mea.Limits()))
    assert isinstance(search_for(case, Q1), SwapSearch)
    every = case.masks(combinations(range(len(case.parts)), 3))
    finding = pasted(agent, FILLER)
    assert finding.check.score == pytest.approx(
        Q1.merit(case, every, case.baselines.check).max(), abs=0.006
    )
    assert {*named(finding)} <= {"sat", "dark", "end"}


@pytest.mark.parametrize("text", ["awful", "so awful", "awful awful awful awful awful"])
def test_a_text_with_few_claims_to_try_is_answered(text):
    assert {word for part in named(pasted(slow(), text)) for word in part.split()} == {"awful"}


def test_a_slow_model_keeps_to_the_words_and_the_calls_allowed():
    text = f"dull {FILLER} awful"
    assert named(pasted(slow(), text, top=1)) == ["awful"]
    assert pasted(slow(limits=mea.Limits(model_calls=64)), text).model_calls <= 64


@pytest.mark.parametrize("hint", ["none", "flat", "wrong"])
def test_a_box_is_found_whatever_the_hint(tmp_path, hint):
    agent = mea.Agent(redness, photo_folder(tmp_path), llm="none")
    agent.dataset.classifier.is_expensive = True
    case = case_of(agent, 4)
    seed = case.grid.cells(case.grid.inside(0, 8, 8, 8))
    hints = {"none": [], "flat": [np.full(256, 0.1)], "wrong": [case.masks([seed])[0] * 1.0]}
    (search := search_for(case, Q1)).run([seed], hints[hint])
    assert covers(case.describe(search.best).box, 44, 8) == 1
    assert case.budget.calls <= 1 + case.effort


def test_a_box_is_found_for_a_model_that_gives_only_labels(tmp_path):
    def labels(images):
        return np.where(redness(images) > 0.5, "square", "plain")

    finding = why(mea.Agent(labels, photo_folder(tmp_path), llm="none"), 4)
    assert (finding.check.score, finding.check.verdict) == (1, "confirmed")


def test_only_what_the_model_said_is_kept(tmp_path):
    case = case_of(mea.Agent(redness, photo_folder(tmp_path), llm="none"), 4)
    surrogate = Surrogate(case, Q1, case.baselines.check, [], optimism=0)
    on, near, far = (case.grid.cells(case.grid.inside(x, 0, 8, 8)) for x in (8, 7, 1))
    surrogate.start([on])
    assert surrogate.ranked([far, on, near], 10) == [near, far]
    surrogate.attempt([near])
    assert near not in surrogate.complete
    assert surrogate.best() == (on, Q1.merit(case, case.masks([on]), case.baselines.check)[0])
