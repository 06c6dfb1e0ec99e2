"""The eleven kinds, on each kind of input, against models whose truth is known."""

import numpy as np
import pandas as pd
import pytest
import torch
from scipy.special import expit
from torch import nn

import mea
from mea.explainers.check import check
from mea.explainers.counterfactuals import counterfactual_search
from mea.explainers.kinds import KINDS, Swap
from mea.explainers.search.shared import SharedSearch
from mea.explainers.together import together
from mea.metrics import faithfulness
from mea.operations.answering import charts
from tests.known import (
    agent,
    case_of,
    covers,
    declined,
    loans,
    named,
    photo_folder,
    positions,
    redness,
    reviewer,
    risk,
    why,
)


def shortcut(rows):
    """As `risk`, but misled wherever n1 is high."""
    return np.where(rows.n1 > 1, 0.99, risk(rows))


TABLE = agent(shortcut, loans().assign(y=declined), target="y")
TEXT = reviewer()
ROWS = {
    "most_responsible": [4],
    "least_responsible": [4],
    "distinctive": [4],
    "contrast": [4, 0],
    "mask_effect": [4],
    "flip": [4],
    "misleading": [],
    "shared_mistake": [],
    "similar_but_different": [],
    "narrative": [4],
}
TOP_RIGHT = (0.5, 0, 1, 0.5)


@pytest.fixture
def pictures(tmp_path):
    return mea.Agent(redness, photo_folder(tmp_path), llm="none")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ROWS)
def test_each_kind_can_be_asked_of_each_input(kind, pictures):
    parts = {"features": ["debt"]}, {"words": ["sleep"]}, {"box": TOP_RIGHT}
    for asked, part in zip((TABLE, TEXT, pictures), parts, strict=True):
        answer = asked.explain(kind, ROWS[kind], **(part if kind == "mask_effect" else {}))
        assert [finding.kind for finding in answer.findings] == [kind], answer.text
        assert mea.Answer.model_validate_json(answer.model_dump_json()) == answer
        assert all(figure.data for figure in charts(answer))


def test_contrast_names_what_closes_the_gap():
    data = loans()
    data.loc[13, "income"] = 42
    finding = agent(data=data).explain("contrast", rows=[12, 13]).findings[0]
    assert [(part.row_id, part.feature) for part in finding.parts] == [(12, "debt"), (13, "debt")]
    assert finding.check.score == pytest.approx(1)


def test_lists_with_nothing_in_common_earn_the_papers_score_and_no_other():
    assert faithfulness.difference({"made", "up"}, {"names"}) == 1
    assert faithfulness.difference("ab", "bc") == pytest.approx(2 / 3)
    members = []
    for row, word in ((0, "but"), (1, "with")):
        claim = check(case := case_of(TEXT, row), KINDS["most_responsible"], positions(case, word))
        members.append(case.finding("contrast", parts=claim.parts, check=claim.check))
    assert (together(members).check.paper_score, together(members).check.score) == (1, 0)
    one, other = case_of(agent(), 12), case_of(agent(), 13)
    search = SharedSearch([one.beside(other), other.beside(one)], Swap())
    assert search.check(positions(one, "n2", "n3")).check.score == 0


def test_mask_effect_is_answered_by_running_the_model(pictures):
    def flips(asked, row, **part):
        return bool(asked.explain("mask_effect", rows=[row], **part).findings[0].check.flips)

    assert flips(TEXT, 0, words=["awful"])
    assert not flips(TEXT, 0, words=["the cast"])
    assert flips(pictures, 4, box=TOP_RIGHT)
    assert not flips(pictures, 4, box=(0, 0, 0.5, 1))
    assert flips(agent(lambda rows: expit(rows.debt - 26)), 12, features=["debt"])
    assert not flips(agent(), 12, features=["age"])


def test_change_effect_gives_the_class_after_the_change(pictures):
    answer = TEXT.explain("change_effect", [0], words=["awful"], replacement="great")
    assert (answer.findings[0].kind, answer.findings[0].predicted) == ("change_effect", "positive")
    assert answer.findings[0].check.paper_score == pytest.approx(expit(4))
    assert pictures.explain("change_effect", [4], box=TOP_RIGHT).findings[0].predicted == "plain"
    change = {"feature": "debt", "action": "decrease", "value": 15}
    finding = agent().explain("change_effect", rows=[12], changes=[change]).findings[0]
    assert (finding.original.predicted, finding.predicted) == ("declined", "approved")
    assert finding.check.after == pytest.approx(risk(loans().assign(debt=12))[12])


def test_always_answering_no_change_gets_half():
    assert faithfulness.balanced([False] * 9 + [True], [False] * 10) == 0.5
    assert faithfulness.balanced("aab", "aab") == 1


def test_misleading_finds_its_own_mistake_and_the_cause(pictures):
    finding = TABLE.explain("misleading").findings[0]
    assert (named(finding)[0], finding.predicted, finding.truth) == ("n1", "declined", "approved")
    before, after = finding.check.before, finding.check.after
    assert finding.check.paper_score == pytest.approx((after - before) / (1 - before))
    assert named(TEXT.explain("misleading").findings[0]) == ["Great"]
    assert covers(why(pictures, 2, "misleading").parts[0].box, 4, 8) == 1


def test_a_shared_mistake_is_really_shared():
    finding = TABLE.explain("shared_mistake").findings[0]
    assert [named(member)[0] for member in finding.members] == ["n1"] * 3
    assert finding.check.score == pytest.approx(np.mean([m.check.score for m in finding.members]))
    assert named(TEXT.explain("shared_mistake").findings[0]) == ["dull", "dull"]


def test_a_member_that_lacks_the_word_counts_0():
    cases = [case_of(TEXT, row) for row in (4, 2)]
    claim = SharedSearch(cases, KINDS["misleading"]).check(positions(cases[0], "Great"))
    assert claim.members[0].check.score > 0.4
    assert claim.check.score == claim.members[0].check.score / 2


def test_a_similar_pair_is_found_by_similarity():
    wrong, right = TEXT.explain("similar_but_different", rows=[3]).findings[0].members
    assert (wrong.row_id, right.row_id, named(wrong)) == (3, 5, ["dull"])


def test_idle_crumbs_are_not_least_responsible(pictures):
    least = KINDS["least_responsible"]
    for case in (case_of(TEXT, 0), case_of(pictures, 4)):
        result = check(case, least, (0,)).check
        assert (result.paper_score, result.score) == (1, 0)
    assert not {"awful", "fine"} & {*" ".join(named(why(TEXT, 0, least.name))).split()}
    assert covers(why(pictures, 4, least.name).parts[0].box, 44, 8) == 0


def test_words_that_cancel_are_not_least_responsible():
    data = pd.DataFrame({"text": ["great dull fine dull" + " so" * 12], "label": ["positive"]})
    case = case_of(reviewer(data=data, class_names=["negative", "positive"]), 0)
    result = check(case, KINDS["least_responsible"], (0, 1, 2, 3)).check
    assert (result.paper_score, result.verdict) == (1, "not found")


def test_hiding_or_rewriting_everything_earns_nothing(pictures):
    for case in (case_of(TEXT, 0), case_of(pictures, 4)):
        everything = tuple(range(len(case.parts)))
        for kind in ("most_responsible", "distinctive", "misleading"):
            assert check(case, KINDS[kind], everything).check.score == 0
    assert counterfactual_search(case).check(everything).check.score == 0
    search = counterfactual_search(case_of(TEXT, 0))
    rewritten = search.claim(
        [search.counterfactual(tuple(range(10)), dict.fromkeys(search.case.spans, "great"))]
    ).check
    assert (rewritten.paper_score > 0.9, rewritten.score) == (True, 0)


def concept_agent():
    """The hidden layer holds all eight columns, and the head reads the first."""
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(400, 8))).add_prefix("c")
    data.loc[12] = 1.0
    model = nn.Sequential(nn.Linear(8, 8), nn.Linear(8, 2, bias=False))
    model[0].weight.data, model[0].bias.data = torch.eye(8), torch.zeros(8)
    model[1].weight.data = torch.tensor([[0.0] * 8, [3.0] + [0.0] * 7])
    noise = np.random.default_rng(1).random(400) > 0.5
    concepts = pd.DataFrame({"unused": data.c1 > 0, "stripes": data.c0 > 0, "unseen": noise})
    return agent(model, data, concepts=concepts)


def test_the_concept_that_a_network_leans_on():
    asked = concept_agent()
    finding = asked.explain("concept", [12]).findings[0]
    assert (named(finding), finding.parts[0].value) == (["stripes"], "present")
    assert finding.check.paper_score == pytest.approx(expit(3) - 0.5, abs=0.1)
    assert finding.check.verdict == "confirmed"
    assert 0 < finding.check.score < finding.check.paper_score


@pytest.mark.parametrize(
    ("asked", "kind", "fields", "message"),
    [
        (agent(), "misleading", {}, "true labels"),
        (
            TABLE,
            "misleading",
            {"rows": [4], "changes": [{"feature": "debt", "action": "set", "value": 3}]},
            "under a what-if",
        ),
        (TEXT, "misleading", {"rows": [0]}, "is right about row 0"),
        (TABLE, "concept", {"rows": [12]}, "hidden layer"),
        (TEXT, "mask_effect", {"rows": [0], "words": ["awesome"]}, "no word"),
    ],
)
def test_a_kind_that_does_not_apply_gets_a_message(asked, kind, fields, message):
    with pytest.raises(mea.MeaError, match=message):
        asked.explain(kind, **fields)
