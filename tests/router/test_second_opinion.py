"""Asking a backbone about a question that left the rules in doubt."""

import json
from contextlib import suppress

import pandas as pd
import pytest

from mea.backbones import choose_backbone
from mea.backbones.protocol import BackboneFailed
from mea.backbones.scripted import Scripted
from mea.limits import Limits
from mea.progress import Progress
from mea.router import second_opinion
from mea.router.vocabulary import Vocabulary
from tests.router.datasets import brief, loans, table

QUESTION = "accuracy for tobacco addicts over 40"


def condition(feature, op, value):
    return {"on": "feature", "feature": feature, "op": op, "value": value, "join": "and"}


OLDER, SMOKES = condition("Age", ">", "40"), condition("smoker", "==", "yes")


def reply(**fields):
    empty = {"row_ids": [], "filters": [], "changes": [], "features": [], "top": 0}
    return {"understood": True, "operations": ["score"], "metric": "accuracy"} | empty | fields


def capable(*replies):
    return Scripted(*replies, writes=True)


def ask(backbone, question=QUESTION):
    return loans().understand_with(backbone, question, [], Progress())


@pytest.mark.parametrize("question", ["accuracy for men", "", "will losing weight cure me?"])
def test_the_backbone_is_not_asked_when_the_rules_are_sure(question):
    backbone = capable()
    assert ask(backbone, question) == loans().understand(question)
    assert not backbone.prompts


def test_a_valid_reply_settles_the_doubt():
    backbone = capable(reply(filters=[SMOKES, OLDER]))
    request = ask(backbone)
    assert (brief(request), request.unclear) == ("score; ; smoker==yes & Age>40", None)
    assert json.loads(backbone.prompts[0].user)["question"] == QUESTION
    assert QUESTION not in backbone.prompts[0].system


def test_a_category_of_a_one_hot_set_becomes_its_dummy():
    backbone = capable(reply(filters=[condition("housing", "==", "rent")]))
    assert brief(ask(backbone, "accuracy for lodgers")) == "score; ; housing_rent==1"


@pytest.mark.parametrize("answer", [reply(understood=False), reply()])
def test_dropping_the_words_in_doubt_does_not_settle_it(answer):
    assert "lodgers" in ask(capable(answer), "accuracy for lodgers").unclear


@pytest.mark.parametrize(
    "answer",
    [
        reply(filters=[condition("height", ">", "40")]),
        reply(filters=[condition("smoker", "==", "heavy"), OLDER]),
        reply(filters=[SMOKES, condition("Age", ">", "45")]),
        reply(filters=[SMOKES, condition("Age", ">", "__import__('os')")]),
        reply(filters=[SMOKES]),
        reply(filters=[SMOKES, OLDER], row_ids=["7"]),
        reply(filters=[SMOKES, OLDER], operations=["delete"]),
    ],
)
def test_anything_made_up_or_left_out_is_refused(answer):
    with pytest.raises(BackboneFailed):
        ask(capable(answer))


def test_a_small_backbone_is_not_asked():
    backbone = Scripted(writes=False)
    assert ask(backbone).unclear and not backbone.prompts


def test_a_real_small_model_gives_a_valid_request_or_is_refused(small_llm):
    dataset = table(pd.DataFrame({"Age": [30, 50], "smoker": ["yes", "no"]}))
    dataset.limits = Limits(llm_seconds=10)
    with suppress(BackboneFailed):
        backbone = choose_backbone(small_llm)
        request = second_opinion.ask(backbone, QUESTION, [], Vocabulary(dataset), Progress())
        assert request is None or all(f.feature in (None, *dataset.frame) for f in request.filters)
