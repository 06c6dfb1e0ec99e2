import numpy as np
import pytest
import torch
from accelerate import Accelerator
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor

import mea
from mea.agents.pipeline import ExplanationPipeline
from mea.backbones import choose_backbone
from mea.backbones.scripted import Scripted
from mea.backbones.weights import Weights
from mea.environment.episodes import Environment
from mea.environment.items import build_items
from mea.trainer.forward import Separate
from mea.trainer.learner import Learner
from mea.trainer.policy import Policy, log_probabilities
from mea.trainer.questions import Question, Schedule
from mea.trainer.rollouts import Episode, Transitions, roll_out
from mea.trainer.settings import Settings
from mea.trainer.teacher import lessons_from
from mea.trainer.turn import Context, Turn
from mea.trainer.warm_up import warm_up
from tests import known
from tests.conftest import downloaded
from tests.tiny import TINY, tiny_qwen

pytestmark = pytest.mark.slow

SETTINGS = Settings(rank=4, layers=1, rollouts=6, temperature=0.7, learning_rate=0.01)


def learner_for(backbone, settings=SETTINGS):
    return Learner(Policy(Weights(backbone, "cpu"), settings), settings, Accelerator(cpu=True))


def questions(agent, kinds=("most_responsible",), count=2):
    items = build_items(agent.dataset, kinds, count, "train")
    return [Question("own", agent.dataset, item) for item in items]


def turns_of(groups):
    return [t for group in groups for each in group.episodes for t in each.turns if t.choices]


@pytest.fixture(scope="module")
def tiny_seer(tmp_path_factory):
    name, folder = downloaded("HuggingFaceTB/SmolVLM-256M-Instruct"), tmp_path_factory.mktemp("vl")
    config = AutoConfig.from_pretrained(name)
    config.text_config.update(TINY)
    small = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1}
    config.vision_config.update(small | {"num_attention_heads": 1})
    torch.manual_seed(0)
    AutoModelForImageTextToText.from_config(config, dtype=torch.float32).save_pretrained(folder)
    AutoProcessor.from_pretrained(name).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def qwen(tmp_path_factory):
    return tiny_qwen(tmp_path_factory.mktemp("qwen"))


@pytest.fixture
def pictures(tmp_path):
    return mea.Agent(known.redness, known.photo_folder(tmp_path), llm="none")


@pytest.mark.parametrize("backbone", ["tiny", "tiny_seer", "qwen"])
def test_scoring_gives_the_log_probabilities_of_sampling(backbone, pictures, request):
    learner = learner_for(request.getfixturevalue(backbone))
    batch = questions(known.agent()) if backbone == "tiny" else questions(pictures, count=1)
    torch.manual_seed(0)
    for weights in learner.policy.trained.values():  # so that the adapter has a say
        torch.nn.init.normal_(weights, std=0.1)
    turns = turns_of(learner.sample(batch, 1))
    sampled = [choice.log_probability for turn in turns for choice in turn.choices]
    with torch.no_grad():
        forward = learner.policy.forward_pass()
        packs = [[turn] for turn in turns] if backbone == "qwen" else [turns]
        together = torch.cat([log_probabilities(forward, p, SETTINGS.temperature) for p in packs])
        apart = Separate(learner.policy.weights)
        each = torch.cat([log_probabilities(apart, [t], SETTINGS.temperature) for t in turns])
    assert together.tolist() == pytest.approx(sampled, abs=2e-3)
    assert each.tolist() == pytest.approx(sampled, abs=2e-3)


def test_the_picture_reaches_the_loss(tiny_seer, pictures):
    learner = learner_for(tiny_seer)
    turn = turns_of(learner.sample(questions(pictures, count=1), 0))[0]
    pixels = {**turn.context.pixels, "pixel_values": -turn.context.pixels["pixel_values"]}
    other = Turn(Context(turn.context.tokens, pixels, b"another"), turn.tokens, turn.choices)
    seen, unseen = (log_probabilities(learner.policy.forward_pass(), [t], 1) for t in (turn, other))
    assert not torch.allclose(seen, unseen, atol=1e-4)


def test_gradients_come_from_the_choices_of_both_turns_and_nothing_else(tiny):
    learner, logits = learner_for(tiny), []
    episode = learner.sample(questions(known.agent(), count=1), 0)[0].episodes[0]

    def keep(module, inputs, output):
        output.retain_grad()
        logits.append(output)

    learner.policy.weights.model.lm_head.register_forward_hook(keep)
    for turn in episode.turns[0], episode.turns[-1]:  # the Proposer's and the Actor's
        learner.optimizer.zero_grad()
        learner.backward({turn: 1.0})
        assert any(weights.grad.any() for weights in learner.policy.trained.values())
        reply = len(turn.tokens) - len(turn.context.tokens)
        assert len(gradients := logits[-1].grad[0]) == len(turn.choices) < reply
        assert all(choice.at >= len(turn.context.tokens) for choice in turn.choices)
        barred = ~np.array([choice.allowed for choice in turn.choices])
        assert not gradients[torch.tensor(barred)].any()


def test_only_the_adapter_changes_and_good_episodes_get_likelier(tiny):
    learner = learner_for(tiny, SETTINGS.model_copy(update={"learning_rate": 1e-4, "kl": 0.1}))
    model, groups = learner.policy.model, learner.sample(questions(known.agent()), 0)
    before = {name: weights.clone() for name, weights in model.named_parameters()}
    by_turn = {turn: gain for group in groups for turn, gain in group.turn_advantages().items()}
    loss = learner.backward(by_turn)
    learner.learn(groups)
    changed = {n for n, weights in model.named_parameters() if not torch.equal(weights, before[n])}
    assert changed and all("lora_" in name for name in changed)
    assert learner.backward(by_turn) < loss


@pytest.mark.parametrize("kind", ["most_responsible", "flip", "mask_effect", "contrast"])
def test_a_greedy_episode_is_what_the_chat_does(tiny, kind):
    policy, question = learner_for(tiny).policy, questions(known.agent(), [kind], 1)[0]
    environment, item = Environment(question.dataset), question.item
    roll_out(policy, [episode := Episode(Transitions(environment, item, policy))], 0)
    in_chat = environment.play(ExplanationPipeline(choose_backbone(tiny), improve=False), item)
    assert episode.finding == in_chat


@pytest.mark.parametrize("tests", [0, 3])
def test_the_shipped_adapter_plays_in_training_as_in_the_chat(shipped, tests):
    policy = learner_for("local", Settings(tests=tests)).policy
    (question,) = questions(known.agent(), count=1)
    environment, item = Environment(question.dataset), question.item
    roll_out(policy, [episode := Episode(Transitions(environment, item, policy))], 0)
    pipeline = ExplanationPipeline(shipped, improve=False, tests=tests)
    assert episode.finding == environment.play(pipeline, item)
    assert all(len(turn.tokens) < 60 for turn in episode.turns)


def test_the_warm_up_teaches_and_the_start_can_be_gone_back_to(tiny):
    settings = Settings(rank=4, layers=1, tests=2, warm_up=8, warm_up_rate=0.02)
    learner, batch = learner_for(tiny, settings), questions(known.agent(), ["mask_effect"])
    losses = [warm_up(learner, batch, step, settings)["loss"] for step in range(8)]
    assert losses[-1] < losses[0] / 2
    policy = learner.policy
    changes = [weights for name, weights in policy.trained.items() if "lora_B" in name]
    with policy.as_at_first():
        assert not policy.weights.habits.brief and not any(each.any() for each in changes)
    assert policy.weights.habits.brief and all(each.any() for each in changes)


@pytest.mark.parametrize("kind", ["mask_effect", "change_effect"])
def test_the_teachers_guess_is_the_right_one(kind):
    for question in questions(known.agent(), [kind]):
        lesson = lessons_from(question, 0, False, np.random.default_rng(0))[-1]
        (answer,) = (a for a, key in lesson.prompt.brief.keys.items() if lesson.weights[key])
        script = Scripted({"plan": ["sensitivity"]}, {"answer": [answer]})
        pipeline = ExplanationPipeline(script, improve=False)
        assert Environment(question.dataset).score(pipeline, question.item).score == 1


def test_guesses_take_more_turns_in_the_warm_up_alone():
    pool = questions(known.agent(), ["most_responsible", "change_effect"])
    schedule = Schedule(pool, Settings(questions=4, warm_up_questions=4))
    for batch, guesses in (schedule.warm_up_batch(0), 3), (schedule.batch(0), 2):
        assert [each.item.kind for each in batch].count("change_effect") == guesses


def test_the_schedules(pictures):
    kinds = ["most_responsible", "least_responsible"]
    pool = [q for a in (known.agent(), known.reviewer(), pictures) for q in questions(a, kinds)]

    def inputs(schedule):
        whole = Schedule(pool, Settings(schedule=schedule, steps=3, questions=6))
        return [{(q.dataset.input_kind, q.item.kind) for q in whole.batch(n)} for n in range(3)]

    assert [*map(len, inputs("hybrid"))] == [6, 6, 6]
    assert inputs("sequential") == [{(i, k) for k in kinds} for i in ("table", "text", "image")]
