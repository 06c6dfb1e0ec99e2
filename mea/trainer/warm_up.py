"""One supervised step: the policy learns the teacher's choices under the brief prompts."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch

from mea.backbones.letters import token_of
from mea.trainer.learner import Learner
from mea.trainer.policy import Policy
from mea.trainer.questions import Question
from mea.trainer.settings import Settings
from mea.trainer.teacher import Lesson, lessons_from
from mea.trainer.turn import Choice, Turn

_SINGLE_TURN = 0.25  # the share of episodes without tests, so that the adapter serves both ways
_RISE = 0.05  # the share of the steps over which the learning rate rises; it then falls to 0


def warm_up(
    learner: Learner, batch: Sequence[Question], step: int, settings: Settings
) -> dict[str, Any]:
    """The loss, the gradient's norm, and how often the policy agreed. Steps count from 0."""
    policy, steps, lessons = learner.policy, settings.warm_up or 1, []
    share = learner.own_share(batch)
    for slot, question in share:
        random = np.random.default_rng([settings.seed, step, slot])
        tests = 0 if random.random() < _SINGLE_TURN else policy.weights.habits.tests
        lessons += lessons_from(question, tests, policy.sees, random)
    rate = settings.warm_up_rate * min((step + 1) / (_RISE * steps), 1 - step / steps)
    agreed: dict[str, list[bool]] = defaultdict(list)
    figures = learner.update(lambda: imitate(policy, lessons, agreed), len(share), rate)
    if step + 1 == steps:  # GRPO's gradients are of another size.
        learner.optimizer.state.clear()
    return figures | {"agreement": {topic: fmean(each) for topic, each in agreed.items()}}


def imitate(policy: Policy, lessons: Sequence[Lesson], agreed: dict[str, list[bool]]) -> float:
    """Add to the gradients those of the weighted cross-entropy among each lesson's letters.

    `agreed` gains, by topic, whether the likeliest letter was one that the teacher values.
    """
    vocabulary, forward, total = policy.weights.vocabulary, policy.forward_pass(), 0.0
    prompts = {id(each.prompt): each.prompt for each in lessons}
    contexts = {key: policy.context(prompt) for key, prompt in prompts.items()}
    by_turn = {}
    for lesson in lessons:
        context = contexts[id(lesson.prompt)]
        tokens = [*context.tokens, *(token_of(vocabulary, key) for key in lesson.written)]
        by_turn[Turn(context, tokens, [Choice(len(tokens))])] = lesson
    for pack in forward.packs(list(by_turn)):
        letters = sorted({key for turn in pack for key in by_turn[turn].weights})
        logits = forward.choice_logits(pack)[:, [token_of(vocabulary, key) for key in letters]]
        rows = [[by_turn[turn].weights.get(key, np.nan) for key in letters] for turn in pack]
        weights = torch.tensor(rows, dtype=torch.float32, device=logits.device)
        barred = weights.isnan()
        logs = logits.float().masked_fill(barred, -torch.inf).log_softmax(-1)
        loss = -(weights[~barred] @ logs[~barred])
        loss.backward()
        total += loss.item()
        for turn, row, at in zip(pack, rows, logs.argmax(1).tolist(), strict=True):
            agreed[by_turn[turn].topic].append(row[at] > 0)
    return total
