"""One step of GRPO: sample a group of episodes for each question, and learn from the best."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import torch
from accelerate import Accelerator

from mea.bench.play import remembering
from mea.trainer.episodes import Episode, Game, roll_out
from mea.trainer.objective import advantages, clipped_loss, divergence
from mea.trainer.policy import Diverged, Policy, log_probabilities
from mea.trainer.questions import Question
from mea.trainer.rewards import earned, without_image_budget
from mea.trainer.settings import Settings
from mea.trainer.turn import Turn

_LONGEST_GRADIENT = 1.0
_NOTHING = 1e-9


@dataclass(frozen=True)
class Group:
    question: Question
    episodes: list[Episode]
    rewards: list[float]

    def lessons(self) -> dict[Turn, float]:
        """Each turn with its episode's advantage, less the turns that would teach nothing."""
        gains = zip(self.episodes, advantages(self.rewards).tolist(), strict=True)
        taken = {turn: gain for episode, gain in gains for turn in episode.turns if turn.choices}
        net: dict[object, float] = defaultdict(float)
        for turn, gain in taken.items():
            net[turn.key] += gain
        # Advantages add up to 0, and so does the gradient of a turn that every episode took.
        return {turn: gain for turn, gain in taken.items() if abs(net[turn.key]) > _NOTHING}


class Learner:
    """Each process has its own questions and a whole copy of the model.

    Gradients are added up once an update, and not in each backward pass, so processes may make
    different numbers of those, or none.
    """

    def __init__(self, policy: Policy, settings: Settings, accelerator: Accelerator) -> None:
        self.policy, self._settings, self._accelerator = policy, settings, accelerator
        self.optimizer = torch.optim.Adam(policy.trained.values(), lr=settings.learning_rate)

    def sample(self, batch: Sequence[Question], step: int) -> list[Group]:
        """This process's share of the batch."""
        settings, by_paper = self._settings, self._settings.reward == "paper"
        own = slice(self._accelerator.process_index, None, self._accelerator.num_processes)
        groups = []
        for slot, question in list(enumerate(batch))[own]:
            games = enumerate(self.games(question, settings.rollouts_for(question.item.kind)))
            episodes = [Episode(game, (settings.seed, step, slot, n)) for n, game in games]
            groups.append(Group(question, episodes, []))
        roll_out(self.policy, [e for group in groups for e in group.episodes], settings.temperature)
        for group in groups:
            group.rewards.extend(earned(episode.finding, by_paper) for episode in group.episodes)
        return groups

    def games(self, question: Question, count: int) -> list[Game]:
        # Results are remembered within a group and no longer. A network's last digits depend on
        # how its inputs were batched, and a resumed run must get the same ones.
        dataset = remembering(question.dataset)
        if self._settings.reward == "paper":
            dataset = without_image_budget(dataset)
        return [Game(dataset, question.item, self.policy)] * count

    def learn(self, groups: Sequence[Group]) -> dict[str, float]:
        """The last update's loss and gradient norm. A NaN leaves the weights as they were."""
        lessons = {turn: value for group in groups for turn, value in group.lessons().items()}
        episodes = sum(len(group.episodes) for group in groups)
        trained = list(self.policy.trained.values())
        for _ in range(self._settings.updates):
            self.optimizer.zero_grad()
            loss = self._mean(self.backward(lessons), episodes)
            norm = float(torch.nn.utils.clip_grad_norm_(trained, _LONGEST_GRADIENT))
            if not torch.tensor([loss, norm]).isfinite().all():
                raise Diverged("the loss or its gradient is NaN")
            if norm:  # or momentum alone would move the weights
                self.optimizer.step()
        return {"loss": loss, "gradient_norm": norm}

    def backward(self, lessons: dict[Turn, float]) -> float:
        """Add to the gradients those of the loss, summed over the chosen tokens."""
        settings, reader, total = self._settings, self.policy.reader(), 0.0
        for pack in reader.packs(list(lessons)):
            if settings.kl:
                with torch.no_grad(), self.policy.model.disable_adapter():
                    reference = log_probabilities(reader, pack, settings.temperature)
            now = log_probabilities(reader, pack, settings.temperature)
            known = [(c.log_probability, lessons[turn]) for turn in pack for c in turn.choices]
            sampled, advantage = now.new_tensor(known).T
            loss = clipped_loss(now, sampled, advantage, settings.clip).sum()
            if settings.kl:
                loss = loss + settings.kl * divergence(now, reference).sum()
            loss.backward()
            total += loss.item()
        return total

    def _mean(self, loss: float, episodes: int) -> float:
        """Turn this process's loss and gradients into means over the episodes of all processes.

        Not over each episode's tokens, which would favour the long among the bad replies.
        """
        trained, device = list(self.policy.trained.values()), self._accelerator.device
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in trained]
        pieces = [*gradients, torch.tensor([loss, episodes])]
        summed = self._accelerator.reduce(
            torch.cat([p.flatten().to(device) for p in pieces]), "sum"
        )
        *means, rest = (summed / summed[-1]).split([piece.numel() for piece in pieces])
        for weights, mean in zip(trained, means, strict=True):
            weights.grad = mean.view_as(weights).to(weights)
        return float(rest[0])
