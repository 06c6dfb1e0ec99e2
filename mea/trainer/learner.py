"""One step of GRPO: sample a group of episodes for each question, and learn from the best."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from accelerate import Accelerator

from mea.environment.episodes import Environment
from mea.environment.rewards import episode_reward
from mea.trainer.objective import advantages, clipped_loss, divergence
from mea.trainer.policy import Diverged, Policy, log_probabilities
from mea.trainer.questions import Question
from mea.trainer.rollouts import Episode, Transitions, roll_out
from mea.trainer.settings import Settings
from mea.trainer.turn import Turn

_LONGEST_GRADIENT = 1.0
_NOTHING = 1e-9


@dataclass(frozen=True)
class Group:
    question: Question
    episodes: list[Episode]
    rewards: list[float]

    def turn_advantages(self) -> dict[Turn, float]:
        """Each turn with its episode's advantage, less the turns whose gradients would cancel."""
        pairs = zip(self.episodes, advantages(self.rewards).tolist(), strict=True)
        taken = {turn: value for episode, value in pairs for turn in episode.turns if turn.choices}
        net: dict[object, float] = defaultdict(float)
        for turn, value in taken.items():
            net[turn.key] += value
        # Advantages add up to 0, and so does the gradient of a turn that every episode took.
        return {turn: value for turn, value in taken.items() if abs(net[turn.key]) > _NOTHING}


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
        groups = []
        for slot, question in self.own_share(batch):
            shared = self.transitions(question, settings.rollouts_for(question.item.kind))
            episodes = [
                Episode(each, (settings.seed, step, slot, n)) for n, each in enumerate(shared)
            ]
            groups.append(Group(question, episodes, []))
        roll_out(self.policy, [e for group in groups for e in group.episodes], settings.temperature)
        for group in groups:
            group.rewards.extend(episode_reward(e.finding, by_paper) for e in group.episodes)
        return groups

    def own_share(self, batch: Sequence[Question]) -> list[tuple[int, Question]]:
        """This process's questions, each with its place in the batch."""
        accelerator = self._accelerator
        return list(enumerate(batch))[accelerator.process_index :: accelerator.num_processes]

    def transitions(self, question: Question, count: int) -> list[Transitions]:
        """For each episode of a group."""
        # Results are cached within a group and no longer. A network's last digits depend on how
        # its inputs were batched, and a resumed run must get the same ones.
        any_box = self._settings.reward == "paper"
        environment = Environment(question.dataset, cache=True, any_box=any_box)
        return [Transitions(environment, question.item, self.policy)] * count

    def learn(self, groups: Sequence[Group]) -> dict[str, float]:
        """The last update's loss and gradient norm. A NaN leaves the weights as they were."""
        by_turn = {
            turn: value for group in groups for turn, value in group.turn_advantages().items()
        }
        episodes = sum(len(group.episodes) for group in groups)
        for _ in range(self._settings.updates):
            figures = self.update(lambda: self.backward(by_turn), episodes)
        return figures

    def update(
        self, backward: Callable[[], float], episodes: int, rate: float | None = None
    ) -> dict[str, float]:
        """One gradient step. `backward` adds up the gradients of so many episodes' loss."""
        self.optimizer.zero_grad()
        self.optimizer.param_groups[0]["lr"] = rate or self._settings.learning_rate
        loss = self._mean(backward(), episodes)
        norm = float(
            torch.nn.utils.clip_grad_norm_(self.policy.trained.values(), _LONGEST_GRADIENT)
        )
        if not torch.tensor([loss, norm]).isfinite().all():
            raise Diverged("the loss or its gradient is NaN")
        if norm:  # or momentum alone would move the weights
            self.optimizer.step()
        return {"loss": loss, "gradient_norm": norm}

    def backward(self, by_turn: dict[Turn, float]) -> float:
        """Add to the gradients those of the loss, summed over the chosen tokens."""
        settings, forward, total = self._settings, self.policy.forward_pass(), 0.0
        for pack in forward.packs(list(by_turn)):
            if settings.kl:
                with torch.no_grad(), self.policy.as_at_first():
                    reference = log_probabilities(forward, pack, settings.temperature)
            now = log_probabilities(forward, pack, settings.temperature)
            known = [(c.log_probability, by_turn[turn]) for turn in pack for c in turn.choices]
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
