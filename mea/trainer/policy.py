"""The backbone with a LoRA adapter, as something that samples turns and scores them."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from scipy.special import log_softmax
from torch import Tensor
from transformers.pytorch_utils import Conv1D

from mea.backbones.adapters import Habits
from mea.backbones.protocol import Prompt
from mea.backbones.weights import Weights
from mea.errors import MeaError
from mea.trainer.forward import ForwardPass, Separate, SharedPrefix
from mea.trainer.settings import Settings
from mea.trainer.tree import Tree
from mea.trainer.turn import Choice, Context, Turn

# These lay a picture in the text as a plain run of embeddings. Others give it positions, or
# attention, of its own.
_PLAIN_VISION = ("idefics3", "smolvlm")
_PICTURES_KEPT = 64


class Diverged(MeaError):
    pass


class Policy:
    """It stays in evaluation mode, since dropout would make scoring disagree with sampling."""

    def __init__(self, weights: Weights, settings: Settings, tree: type[Tree] = Tree) -> None:
        self.weights, self._tree = weights, tree
        was_brief, tests = weights.habits.brief, settings.tests or 0
        self._first_habits = Habits(brief=True, tests=tests) if was_brief else weights.habits
        weights.habits = Habits(brief=was_brief or bool(settings.warm_up), tests=tests)
        self.model = weights.adapted(trainable=True) if weights.adapter else _new(weights, settings)
        self.trained = {name: p for name, p in self.model.named_parameters() if p.requires_grad}
        self._first_weights = {name: p.detach().clone() for name, p in self.trained.items()}
        plain = not self.sees or weights.model.config.model_type in _PLAIN_VISION
        self._shares = plain and weights.attends_fully
        self._pictures: dict[bytes, Tensor] = {}

    @property
    def sees(self) -> bool:
        return self.weights.processor is not None

    @contextmanager
    def as_at_first(self) -> Iterator[None]:
        """The adapter and its prompts as they were before this run."""
        habits, self.weights.habits = self.weights.habits, self._first_habits
        now = {name: weights.data for name, weights in self.trained.items()}
        for name, weights in self.trained.items():
            weights.data = self._first_weights[name]
        try:
            yield
        finally:
            self.weights.habits = habits
            for name, weights in self.trained.items():
                weights.data = now[name]

    def forward_pass(self) -> ForwardPass:
        model = self.weights.model  # which holds the adapter's layers too
        return (
            SharedPrefix(model, self._patches, self._tree)
            if self._shares
            else Separate(self.weights)
        )

    def context(self, prompt: Prompt) -> Context:
        head, rest, pixels = self.weights.tokens(prompt)
        if not pixels:
            return Context((*head, *rest))
        digest = hashlib.sha256(pixels["pixel_values"].float().cpu().numpy().tobytes()).digest()
        return Context((*head, *rest), pixels, digest)

    def _patches(self, context: Context) -> Tensor:
        """The vision tower is frozen, so what it makes of a picture never goes stale."""
        if context.picture not in self._pictures:
            if len(self._pictures) == _PICTURES_KEPT:
                del self._pictures[next(iter(self._pictures))]
            with torch.no_grad():
                seen = self.weights.model.get_image_features(**context.pixels, return_dict=True)
            self._pictures[context.picture] = torch.cat(list(seen.pooler_output))
        return self._pictures[context.picture]


def choose(
    turn: Turn,
    logits: np.ndarray,
    allowed: np.ndarray,
    temperature: float,
    random: np.random.Generator,
) -> int:
    """Add a token to the turn: a sampled one or, at temperature 0, the likeliest."""
    options = np.flatnonzero(allowed := allowed[: len(logits)])
    if not np.isfinite(logits[options]).all():
        raise Diverged("the language model's outputs are NaN")
    logs = log_softmax(logits[options].astype(float) / (temperature or 1))
    chances = np.exp(logs)
    index = random.choice(len(options), p=chances) if temperature else logs.argmax()
    turn.choices.append(Choice(len(turn.tokens), allowed, logs[index], -chances @ logs))
    turn.tokens.append(int(options[index]))
    return turn.tokens[-1]


def log_probabilities(forward: ForwardPass, pack: Sequence[Turn], temperature: float) -> Tensor:
    """Of each choice in each turn, among the tokens that the grammar allowed there."""
    logits = forward.choice_logits(pack)
    allowed = np.array([choice.allowed for turn in pack for choice in turn.choices])
    chosen = [[turn.tokens[choice.at]] for turn in pack for choice in turn.choices]
    barred = torch.tensor(~allowed, device=logits.device)
    logits = logits[:, : barred.shape[1]].float().masked_fill(barred, -torch.inf)
    logs = (logits / temperature).log_softmax(-1)
    return logs.gather(1, torch.tensor(chosen, device=logits.device))[:, 0]


def _new(weights: Weights, settings: Settings) -> Any:
    """An adapter on the last layers that read text. It starts by changing nothing.

    The backward pass, which is half of the work, ends at the first of them.
    """
    decoder = weights.model.get_decoder()
    stack = max((m for m in decoder.modules() if isinstance(m, torch.nn.ModuleList)), key=_size)
    inside = set(stack[-math.ceil(settings.layers * len(stack)) :].modules())
    config = LoraConfig(
        task_type="CAUSAL_LM",
        r=settings.rank,
        lora_alpha=settings.rank,
        target_modules=[
            name
            for name, layer in weights.model.named_modules()
            if isinstance(layer, torch.nn.Linear | Conv1D) and layer in inside
        ],
    )
    with torch.random.fork_rng():
        torch.manual_seed(settings.seed)
        return get_peft_model(weights.model, config).eval()


def _size(module: torch.nn.Module) -> int:
    return sum(weights.numel() for weights in module.parameters())
