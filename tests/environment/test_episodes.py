import numpy as np
import pytest

from mea import Request
from mea.agents.pipeline import ExplanationPipeline
from mea.backbones.protocol import Prompt
from mea.backbones.scripted import Scripted
from mea.environment import baselines
from mea.environment.episodes import Environment
from mea.environment.items import GUESSED, Item, build_items
from mea.environment.rewards import episode_reward
from mea.request import Change
from tests import known

PLAN = '{"plan": ["sensitivity"]}'


def about(kind, *rows):
    return Item(Request(operations=[kind], row_ids=list(rows)))


def test_an_episode_goes_from_prompt_to_prompt_to_its_finding(loans):
    environment, item = Environment(loans, cache=True), about("most_responsible", 12)
    replies = [PLAN, '{"parts": ["debt"]}']
    *prompts, finding = (environment.step(item, replies[:n], sees=False) for n in range(3))
    assert [[*prompt.schema["properties"]] for prompt in prompts] == [["plan"], ["parts"]]
    assert known.named(finding) == ["debt"]
    assert episode_reward(finding) == pytest.approx(finding.check.score - 0.05 / 9)


@pytest.mark.parametrize("cache", [False, True])
def test_only_a_cached_row_is_free_the_second_time(loans, cache):
    environment, item = Environment(loans, cache), about("most_responsible", 12)
    first, second = (environment.score(baselines.by_tool("sensitivity"), item) for _ in range(2))
    assert first.score == second.score > 0
    assert second.model_calls == (0 if cache else first.model_calls)


@pytest.mark.parametrize("kind", GUESSED)
def test_a_guess_is_the_actors_and_only_one_answer_is_right(loans, kind):
    environment = Environment(loans, cache=True)
    for item in build_items(loans, [kind], 2):
        prompt = environment.step(item, [PLAN], sees=False)
        assert isinstance(prompt, Prompt)
        replies = [f'{{"answer": ["{answer}"]}}' for answer in prompt.cues]
        findings = [environment.step(item, [PLAN, reply], sees=False) for reply in replies]
        assert sorted(finding.check.score for finding in findings) == [0, 1]
        assert all((f.source, f.tools) == ("agent", ["sensitivity"]) for f in findings)


def test_the_evidence_for_a_guess_points_to_the_right_answer(loans):
    items, tool = build_items(loans, ["mask_effect"], 12), baselines.by_tool("sensitivity")
    assert np.mean([Environment(loans).score(tool, item).score for item in items]) > 0.7


def test_the_evidence_for_a_change_follows_the_new_value(loans):
    """Row 12 is declined for its debt of 27, where 20 is usual."""

    def prompt(kind, **named):
        item = Item(Request(operations=[kind], row_ids=[12], **named))
        return Environment(loans).step(item, [PLAN], sees=False)

    hidden = prompt("mask_effect", features=["debt"])
    higher, lower = (
        prompt("change_effect", changes=[Change(feature="debt", action="set", value=value)])
        for value in (35, 8)
    )
    assert hidden.brief.text.startswith("guess mask table")
    assert higher.brief.text.startswith("guess change table")
    stays, changes = higher.cues
    assert int(higher.cues[stays]) > 0 > int(higher.cues[changes])
    assert int(lower.cues[stays]) < 0 < int(lower.cues[changes])


def test_a_guess_without_its_language_model_scores_nothing(loans):
    item = build_items(loans, ["mask_effect"], 1)[0]
    score = Environment(loans).score(ExplanationPipeline(Scripted(), improve=False), item)
    assert score.score == 0 and "script has run out" in score.failure


def test_only_the_papers_setting_offers_the_whole_picture(tmp_path):
    dataset = known.agent(known.redness, known.photo_folder(tmp_path), class_names=None).dataset
    for any_box in (True, False):
        environment = Environment(dataset, cache=True, any_box=any_box)
        prompt = environment.step(about("most_responsible", 4), [PLAN], sees=False)
        assert ("the whole picture" in prompt.cues) == any_box
