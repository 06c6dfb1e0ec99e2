"""The warm-up's teacher, which may try every option on the model and run the search."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mea.agents.actor import MultipleChoice
from mea.agents.pipeline import Chosen, ExplanationPipeline
from mea.agents.testing import COMMIT
from mea.backbones.letters import STOP
from mea.backbones.protocol import Backbone, Prompt
from mea.environment.episodes import Environment
from mea.environment.items import GUESSED
from mea.environment.rewards import episode_reward
from mea.errors import MeaError
from mea.explainers.search.base import Search
from mea.explainers.tools import usable_tools
from mea.metrics.reward import TEST_COST
from mea.progress import Progress
from mea.results import Finding
from mea.trainer.questions import Question

_ONE_BY_ONE = ["sensitivity"]
# Calls on texts and pictures are slow, so two cheap tools stand in for SHAP there.
_PLANS = {
    "table": ["shap"],
    "text": ["sensitivity", "integrated_gradients"],
    "image": ["sensitivity", "grad_cam"],
}
_LARGE_GAIN = 0.05
_OTHER_TOOLS = 0.3  # the share of episodes with a random plan, so that every tool is met
_IN_ORDER = 0.7  # the share of tests that follow the evidence, as a learner's mostly will


@dataclass(frozen=True)
class Lesson:
    topic: str
    """The reply's field, or for a move "test" or "commit"."""
    prompt: Prompt
    written: str
    """The letters of the reply so far."""
    weights: Mapping[str, float]
    """For each letter that may come next, how much it is worth to choose it."""


def lessons_from(
    question: Question, tests: int, sees: bool, random: np.random.Generator
) -> list[Lesson]:
    """What one episode teaches, which is nothing if it fails."""
    environment, item = Environment(question.dataset, cache=True), question.item
    # Whether a part is idle, or decides by itself, is just what leaving it out measures.
    is_direct = item.kind in (*GUESSED, "least_responsible")
    player = _Player(
        _ONE_BY_ONE if is_direct else _PLANS[question.dataset.input_kind], sees, random
    )
    pipeline = _Watched(player, improve=False, tests=tests)
    try:
        finding = environment.play(pipeline, item)
        while item.kind in GUESSED and not episode_reward(finding) and player.try_again():
            finding = environment.play(pipeline, item)
    except MeaError:
        return []
    return player.lessons


class _Player(Backbone):
    """Plays an episode, and notes at each choice what would have been best."""

    name = "teacher"
    writes = False
    search: Search

    def __init__(self, plan: list[str], sees: bool, random: np.random.Generator) -> None:
        self._plan, self._sees, self._random = plan, sees, random
        self._guess, self._answers = 0, 0
        self.lessons: list[Lesson] = []

    @property
    def sees(self) -> bool:
        return self._sees

    def try_again(self) -> bool:
        """Forget the episode. False if no other answer is left to guess."""
        self._guess, self.lessons = self._guess + 1, []
        return self._guess < self._answers

    def reply(self, prompt: Prompt, seconds: float, progress: Progress) -> dict[str, Any]:
        ((name, field),) = prompt.schema["properties"].items()
        turns = {"plan": self._propose, "move": self._move, "parts": self._name}
        return {name: turns.get(name, self._choose)(prompt, field["items"]["enum"])}

    def _propose(self, prompt: Prompt, options: list[str]) -> list[str]:
        tools = [tool.name for tool in usable_tools(self.search.case)]
        plan = [name for name in self._plan if name in tools] or _ONE_BY_ONE
        self._teach_list(prompt, plan)
        if plan != _ONE_BY_ONE:  # Another model may not suit its last tool.
            self._teach_list(prompt, _ONE_BY_ONE, without=plan[-1])
        # The same in each try of a guess, or a wrong answer could get other evidence.
        random = np.random.default_rng(self.search.case.position)
        if random.random() < _OTHER_TOOLS:
            return random.permutation(tools)[: random.integers(1, 3)].tolist()
        return plan

    def _choose(self, prompt: Prompt, options: list[str]) -> list[str]:
        self._answers = len(options)
        return self._teach_list(prompt, [options[self._guess]])

    def _name(self, prompt: Prompt, options: list[str]) -> list[str]:
        """The options that the search's own claim is made of, in the order of their effects."""
        search, claims = self.search, prompt.claims
        field = prompt.schema["properties"]["parts"]
        alone = {option: search.test(claims[option]) for option in options}
        ranked = sorted(options, key=alone.__getitem__, reverse=True)
        if field["maxItems"] == field["minItems"]:
            return self._teach_list(prompt, ranked[: field["maxItems"]])
        search.run([claims[ranked[0]]])
        found = [o for o in ranked if 2 * len({*claims[o]} & {*search.best}) >= len(claims[o])]
        return self._teach_list(prompt, found[: field["maxItems"]] or ranked[:1])

    def _move(self, prompt: Prompt, options: list[str]) -> list[str]:
        """A test is worth what it would gain, and to stop is worth what a test costs.

        A model that learns these weights tests for as long as the gain that it expects is more.
        """
        assert prompt.brief is not None
        options = list(keys := prompt.brief.keys)
        results = {move: self.search.test(prompt.claims[move]) for move in options}
        tested = {move: each for move, each in results.items() if move.startswith(COMMIT)}
        untested = [move for move in options if move not in tested]
        best = max(tested.values()) if tested else np.median([*results.values()])
        winners = [move for move, each in tested.items() if each == best]
        commit = {move: (move in winners) / len(winners) for move in tested}
        gains = {
            move: float(np.clip((results[move] - best) / _LARGE_GAIN, 0, 1)) for move in untested
        }
        stop = {move: share * TEST_COST / _LARGE_GAIN for move, share in commit.items()}
        for topic, weights in ("commit", commit), ("test", gains | stop if untested else {}):
            if len(weights) > 1:
                by_key = {keys[move]: weight for move, weight in weights.items()}
                self.lessons.append(Lesson(topic, prompt, "", by_key))
        if not untested:
            return winners[:1]
        if self._random.random() < _IN_ORDER:
            return [min(untested, key=keys.__getitem__)]
        return [untested[self._random.integers(len(untested))]]

    def _teach_list(self, prompt: Prompt, picks: list[str], without: str = "") -> list[str]:
        if prompt.brief is None:
            return picks
        ((name, field),) = prompt.schema["properties"].items()
        keys = {option: key for option, key in prompt.brief.keys.items() if option != without}
        reply = "".join(keys[each] for each in picks) + STOP
        for at, right in enumerate(reply[: field["maxItems"]]):
            left = [key for key in keys.values() if key not in reply[:at]]
            allowed = [*left, STOP] if at >= field["minItems"] else left
            weights = {key: float(key == right) for key in allowed}
            self.lessons.append(Lesson(name, prompt, reply[:at], weights))
        return picks


class _Watched(ExplanationPipeline):
    """Shows the player each search, which no real backbone gets to see."""

    backbone: _Player

    def find(self, search: Search) -> Finding:
        self.backbone.search = search
        return super().find(search)

    def choose(self, search: Search, question: MultipleChoice) -> Chosen:
        self.backbone.search = search
        return super().choose(search, question)
