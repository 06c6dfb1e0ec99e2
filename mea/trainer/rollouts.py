"""Sampling many episodes side by side, since that is quick only in batches."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch

from mea.backbones.grammar import Guide
from mea.backbones.letters import Letters
from mea.backbones.protocol import BackboneFailed, Prompt
from mea.environment.episodes import Environment
from mea.environment.items import Item
from mea.errors import MeaError
from mea.results import Finding
from mea.trainer.policy import Policy, choose
from mea.trainer.turn import Context, Turn

_MOST_CHOICES = 256  # in a turn, in case its schema sets no bound

State = tuple[Context, Prompt] | Finding | str
"""Where some replies lead: to a prompt, to the end, or to a failure and its reason."""


class Transitions:
    """Where replies to one item lead. Episodes that have replied alike share the work."""

    def __init__(self, environment: Environment, item: Item, policy: Policy) -> None:
        self._environment, self._item, self._policy = environment, item, policy
        self._states: dict[tuple[str, ...], State] = {}

    def after(self, replies: tuple[str, ...]) -> State:
        if replies not in self._states:
            try:
                self._states[replies] = self._step(replies)
            except (MeaError, BackboneFailed) as failure:
                self._states[replies] = str(failure)
        return self._states[replies]

    def _step(self, replies: tuple[str, ...]) -> State:
        sees, tests = self._policy.sees, self._policy.weights.habits.tests
        reached = self._environment.step(self._item, replies, sees, tests)
        if isinstance(reached, Prompt):
            return self._policy.context(reached), reached
        return reached.fallback or reached


@dataclass(eq=False)
class Episode:
    transitions: Transitions
    seed: Sequence[int] = (0,)
    turns: list[Turn] = field(default_factory=list)
    finding: Finding | None = None
    """None if it failed."""
    failure: str | None = None


@torch.no_grad()
def roll_out(policy: Policy, episodes: Sequence[Episode], temperature: float) -> None:
    """Play each episode to its end. What one samples depends on no other."""
    forward, samplers = policy.forward_pass(), [_Sampler(episode, policy) for episode in episodes]
    while samplers := [sampler for sampler in samplers if sampler.needs_a_token()]:
        logits = forward.next_logits([sampler.episode.turns[-1] for sampler in samplers])
        for sampler, row in zip(samplers, logits.float().cpu().numpy(), strict=True):
            sampler.write(row, temperature)


class _Sampler:
    def __init__(self, episode: Episode, policy: Policy) -> None:
        self.episode, self._weights = episode, policy.weights
        self._random = np.random.default_rng(episode.seed)
        self._guide: Guide | Letters | None = None

    def needs_a_token(self) -> bool:
        """Go on until the model has a choice to make, or the episode is over."""
        episode = self.episode
        try:
            while not (episode.finding or episode.failure):
                if self._guide is None:
                    self._begin(
                        episode.transitions.after(tuple(turn.text for turn in episode.turns))
                    )
                    continue
                turn = episode.turns[-1]
                turn.tokens += self._guide.forced()
                if self._guide.done:
                    turn.text, self._guide = self._guide.text, None
                elif len(turn.choices) < _MOST_CHOICES:
                    return True
                else:
                    episode.failure = "its reply did not end"
        except BackboneFailed as failure:
            episode.failure = str(failure)
        return False

    def write(self, logits: np.ndarray, temperature: float) -> None:
        assert self._guide is not None
        turn, allowed = self.episode.turns[-1], self._guide.allowed()
        try:
            self._guide.take([choose(turn, logits, allowed, temperature, self._random)])
        except BackboneFailed as failure:
            self.episode.failure = str(failure)

    def _begin(self, state: State) -> None:
        if isinstance(state, str):
            self.episode.failure = state
        elif isinstance(state, Finding):
            self.episode.finding = state
        else:
            context, prompt = state
            self._guide = self._weights.guide(prompt)
            self.episode.turns.append(Turn(context, list(context.tokens)))
