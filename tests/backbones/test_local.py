import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import mea
from mea.agents.pipeline import ExplanationPipeline
from mea.backbones import choose_backbone
from mea.backbones.adapters import SHIPPED, base_and_adapter, copy_shipped, habits_of
from mea.backbones.grammar import Guide
from mea.backbones.protocol import Prompt, choices, form, parse, prose
from mea.environment.episodes import Environment
from mea.environment.items import GUESSED, build_items
from mea.progress import Progress
from tests.conftest import SMALL_LLM, downloaded
from tests.known import agent, named, photo_folder, redness, reviewer, why

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("kind", ["most_responsible", "least_responsible"])
def test_a_real_model_plans_and_claims(small_llm, kind):
    asked = agent(llm=small_llm, improve=False)
    finding = why(asked, kind=kind)
    assert (finding.fallback, finding.source) == (None, "agent")
    assert finding.tools or finding.tasks
    assert finding == why(asked, kind=kind)


def test_the_shipped_adapter_tests_claims_and_keeps_the_best(shipped):
    for row in 12, 13, 14:
        own = why(agent(llm=shipped, improve=False), row)
        assert (own.fallback, own.source, own.tools) == (None, "agent", ["shap"]) and own.tests
        assert own.check.score >= 0.95 * why(agent(), row).check.score


@pytest.mark.parametrize("kind", GUESSED)
def test_the_shipped_adapter_guesses_well(shipped, kind):
    dataset, pipeline = agent().dataset, ExplanationPipeline(shipped, improve=False)
    items = build_items(dataset, [kind], 20)
    assert sum(Environment(dataset).score(pipeline, item).score for item in items) >= 15


def test_the_shipped_adapter_serves_prompts_that_have_no_brief_form(shipped):
    finding = why(agent(llm=shipped, strategy="hybrid", critic=True, tests=0))
    assert (finding.fallback, finding.strategy) == (None, "hybrid")


def test_a_downloaded_folder_can_be_moved_and_holds_the_adapter(tmp_path):
    (base := tmp_path / "llm" / "base").mkdir(parents=True)
    moved = copy_shipped(beside=base).rename(tmp_path / "moved")
    assert base_and_adapter(str(moved)) == (str(moved / "base"), str(moved))
    assert habits_of(str(moved)) == habits_of(str(SHIPPED)) != habits_of(None)


def test_an_untrained_model_can_follow_the_full_prompt_for_tests(small_llm):
    finding = why(agent(llm=small_llm, improve=False, tests=1))
    assert (finding.fallback, finding.source, finding.tests) == (None, "agent", 1)


def test_a_real_model_does_tasks_and_reflects(small_llm):
    finding = why(agent(llm=small_llm, strategy="hybrid", critic=True))
    assert (finding.fallback, finding.strategy) == (None, "hybrid")
    assert named(finding) == ["debt", "income"]


def test_a_real_model_carries_out_every_task(small_llm):
    from mea.agents.inquiry import Inquiry
    from mea.agents.tasks import TASKS
    from mea.explainers.kinds import KINDS
    from mea.explainers.search import search_for
    from tests.known import case_of

    inquiry = Inquiry(
        search_for(case_of(agent()), KINDS["most_responsible"]), choose_backbone(small_llm)
    )
    assert all((seen := task.run(inquiry)).parts or seen.thought for task in TASKS.values())


def test_guessing_ahead_does_not_change_the_reply(small_llm, monkeypatch):
    backbone = choose_backbone(small_llm)
    options = ["red apple", "red brick", "blue sky", "green grass", "ripe pear"]
    prompt = Prompt("Reply in JSON.", "Which can be eaten?", form(food=choices(options, 4, 3)))
    guessed = backbone.reply(prompt, 60, Progress())
    monkeypatch.setattr(Guide, "guess", lambda self: [])
    assert backbone.reply(prompt, 60, Progress()) == guessed


@pytest.fixture(scope="module")
def vocabulary():
    import llguidance.hf
    from transformers import AutoTokenizer

    return llguidance.hf.from_tokenizer(AutoTokenizer.from_pretrained(downloaded(SMALL_LLM)))


@settings(max_examples=25)
@given(
    options=st.lists(st.text('ab é"\\,]漢', min_size=1, max_size=5), min_size=1, unique=True),
    random=st.randoms(),
)
def test_any_path_through_the_grammar_is_valid_and_repeats_nothing(vocabulary, options, random):
    schema = form(note=prose(5), parts=choices(options, 3))
    cues = {option: f"{random.randint(-1, 1):+} " for option in options}
    guide = Guide(vocabulary, Prompt("", "", schema, cues=cues))
    while not (guide.forced(), guide.done)[1]:
        guide.take([int(random.choice(guide.allowed().nonzero()[0]))])
    parts = parse(guide.text, schema)["parts"]
    assert len(set(parts)) == len(json.loads(guide.text)["parts"])


def test_a_model_that_cannot_be_loaded_gives_a_stated_fallback(tmp_path):
    answer = agent(llm=f"hf/{tmp_path}/absent").explain("most_responsible", [12])
    assert named(answer.findings[0]) == ["debt", "income"]
    assert "could not be downloaded or loaded" in answer.text


def test_a_real_model_answers_about_text_and_flips_and_boxes(small_llm, tmp_path):
    pictures = mea.Agent(redness, photo_folder(tmp_path), llm=small_llm, improve=False)
    for finding in (why(reviewer(llm=small_llm, improve=False), 0, "flip"), why(pictures, 4)):
        assert (finding.source, finding.fallback) == ("agent", None)


def test_a_real_model_that_sees_is_shown_the_picture(tmp_path):
    backbone = choose_backbone(f"hf/{downloaded('HuggingFaceTB/SmolVLM-256M-Instruct')}")
    schema = form(colour=choices(["green", "red", "blue"], 1))
    for colour in ("red", "blue"):
        prompt = Prompt(
            "Reply in JSON.", "What colour is this?", schema, Image.new("RGB", (64, 64), colour)
        )
        assert backbone.reply(prompt, 300, Progress()) == {"colour": [colour]}
    asked = mea.Agent(
        redness, photo_folder(tmp_path), llm=backbone, strategy="tools", improve=False
    )
    assert why(asked, 4).source == "agent"
