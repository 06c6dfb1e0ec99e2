"""Playing many episodes side by side, on the product's own path.

That path asks for one reply at a time and waits, while sampling is quick only in batches. So an
episode is played up to its first unanswered prompt and dropped. Once the reply is written, it is
played again from the start, which costs little since the classifier's results are remembered.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from mea.agents.pipeline import ExplanationPipeline
from mea.backbones.grammar import Guide
from mea.backbones.protocol import Backbone, BackboneFailed, Prompt, parse
from mea.bench.items import Item
from mea.bench.play import play
from mea.errors import MeaError
from mea.inputs.dataset import Dataset
from mea.progress import Progress
from mea.results import Finding
from mea.trainer.policy import Policy, choose
from mea.trainer.turn import Context, Turn

_MOST_CHOICES = 256  # in a turn. A grammar bounds its length, except for white space.

State = tuple[Context, Prompt] | Finding | str
"""Where some replies lead: to a prompt, to the end, or to a failure and its reason."""


class Game:
    """One question. Episodes that have replied alike share the work of playing it."""

    def __init__(self, dataset: Dataset, item: Item, policy: Policy) -> None:
        self.dataset, self.item, self._policy = dataset, item, policy
        self._states: dict[tuple[str, ...], State] = {}

    def after(self, replies: tuple[str, ...]) -> State:
        if replies not in self._states:
            try:
                self._states[replies] = self._play(replies)
            except (MeaError, BackboneFailed) as failure:
                self._states[replies] = str(failure)
        return self._states[replies]

    def _play(self, replies: tuple[str, ...]) -> State:
        pipeline = ExplanationPipeline(_Replay(replies, self._policy.sees), improve=False)
        try:
            finding = play(self.dataset, pipeline, self.item)
        except _Unanswered as waiting:
            return self._policy.context(waiting.prompt), waiting.prompt
        return finding.fallback or finding


@dataclass(eq=False)
class Episode:
    game: Game
    seed: Sequence[int] = (0,)
    turns: list[Turn] = field(default_factory=list)
    finding: Finding | None = None
    """None if it failed."""
    failure: str | None = None


@torch.no_grad()
def roll_out(policy: Policy, episodes: Sequence[Episode], temperature: float) -> None:
    """Play each episode to its end. What one samples depends on no other."""
    reader, players = policy.reader(), [_Player(episode, policy) for episode in episodes]
    while players := [player for player in players if player.needs_a_token()]:
        logits = reader.next_logits([player.episode.turns[-1] for player in players])
        for player, row in zip(players, logits.float().cpu().numpy(), strict=True):
            player.write(row, temperature)


class _Player:
    def __init__(self, episode: Episode, policy: Policy) -> None:
        self.episode, self._vocabulary = episode, policy.weights.vocabulary
        self._random = np.random.default_rng(episode.seed)
        self._guide: Guide | None = None

    def needs_a_token(self) -> bool:
        """Go on until the model has a choice to make, or the episode is over."""
        episode = self.episode
        try:
            while not (episode.finding or episode.failure):
                if self._guide is None:
                    self._begin(episode.game.after(tuple(turn.text for turn in episode.turns)))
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
            self._guide = Guide(self._vocabulary, prompt)
            self.episode.turns.append(Turn(context, list(context.tokens)))


class _Unanswered(Exception):
    def __init__(self, prompt: Prompt) -> None:
        self.prompt = prompt


class _Replay(Backbone):
    name = "in training"
    writes = False

    def __init__(self, replies: Sequence[str], sees: bool) -> None:
        self._replies, self._sees = list(replies), sees

    @property
    def sees(self) -> bool:
        return self._sees

    def reply(self, prompt: Prompt, seconds: float, progress: Progress) -> dict[str, Any]:
        if not self._replies:
            raise _Unanswered(prompt)
        return parse(self._replies.pop(0), prompt.schema)
