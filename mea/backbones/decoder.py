"""A language model in this process that writes under a grammar."""

import copy
from collections import OrderedDict
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch

from mea.backbones.grammar import Guide
from mea.backbones.letters import Letters
from mea.backbones.prompting import LanguageModel
from mea.backbones.protocol import Prompt
from mea.backbones.smollm import smollm
from mea.models.network import best_device

_LONGEST_GUESS = 32
_CHOICES_KEPT = 1024


class _Read(NamedTuple):
    image: object
    tokens: list[int]
    cache: Any


class Decoder:
    """Greedy, so the same prompt gets the same reply. One reply at a time."""

    def __init__(self, source: str) -> None:
        self.weights = smollm(source, best_device()) or _by_transformers(source)
        self._longest_guess = _LONGEST_GUESS if self.weights.attends_fully else 0
        self._after_prefix = lru_cache(maxsize=16)(lambda tokens: self._read(list(tokens), None)[1])
        self._last: _Read | None = None
        # Brief prompts hold none of the user's data, so many come again: every plan's does.
        self._choices: OrderedDict[tuple[int, ...], int] = OrderedDict()

    def write(self, prompt: Prompt, checkpoint: Callable[[], None]) -> str:
        if self.weights.is_brief(prompt):
            return self._write_letters(prompt, checkpoint)
        prefix, pending, pixels = self.weights.tokens(prompt)
        cache = self._opening(prefix, pixels)
        guide = Guide(self.weights.vocabulary, prompt)
        pending += guide.forced()
        while not guide.done:
            checkpoint()
            # Reading thirty tokens costs little more than writing one. So a guess is read ahead,
            # and kept as far as the model would have written it: the reply is the same.
            guess = guide.guess()[: self._longest_guess]
            logits, cache = self._read(pending + guess, cache, len(guess) + 1)
            kept = 0
            while not guide.done:
                allowed = np.flatnonzero(guide.allowed()[: logits.shape[1]])
                guide.take(pending := [int(allowed[logits[kept, allowed].argmax()])])
                pending += guide.forced()
                if pending != guess[kept : kept + len(pending)]:
                    break
                kept += len(pending)
            if kept < len(guess):
                cache.crop(kept - len(guess))
        return guide.text

    def _write_letters(self, prompt: Prompt, checkpoint: Callable[[], None]) -> str:
        letters = Letters(self.weights.vocabulary, prompt)
        prefix, rest, pixels = self.weights.tokens(prompt)
        tokens = prefix + rest + letters.forced()
        while not letters.done:
            checkpoint()
            options = letters.options
            key = (*tokens, -1, *options)
            if pixels or key not in self._choices:
                logits = self._after(tokens, prefix, prompt.image, pixels)
                chosen = options[logits[options].argmax()]
            else:
                chosen = self._choices[key]
            if not pixels:
                self._choices[key] = chosen
                if len(self._choices) > _CHOICES_KEPT:
                    self._choices.popitem(last=False)
            letters.take([chosen])
            tokens = [*tokens, chosen, *letters.forced()]
        return letters.text

    def _after(
        self, tokens: list[int], prefix: list[int], image: object, pixels: dict[str, torch.Tensor]
    ) -> np.ndarray:
        """The next logits. The prompt after a test extends the last, so only its end is read."""
        last, self._last = self._last, None  # A failure would leave its cache half changed.
        if not (last and last.image is image and _extends(tokens, last.tokens)):
            last = _Read(image, prefix, self._opening(prefix, pixels))
        logits, cache = self._read(tokens[len(last.tokens) :], last.cache)
        self._last = _Read(image, tokens, cache)
        return logits[0]

    def _opening(self, prefix: list[int], pixels: dict[str, torch.Tensor]) -> Any:
        """The cache after the start of a prompt."""
        if pixels:
            return self._read(prefix, None, 1, **pixels)[1]
        return copy.deepcopy(self._after_prefix(tuple(prefix)))

    @torch.inference_mode()
    def _read(
        self, tokens: list[int], cache: Any, last: int = 1, **pixels: Any
    ) -> tuple[np.ndarray, Any]:
        logits, cache = self.weights.read(tokens, cache, last, **pixels)
        return logits.float().cpu().numpy(), cache


def _by_transformers(source: str) -> LanguageModel:
    from mea.backbones.weights import Weights

    weights = Weights(source, best_device())
    if weights.adapter:
        weights.model = weights.adapted().merge_and_unload()
    return weights


def _extends(tokens: list[int], start: list[int]) -> bool:
    return len(tokens) > len(start) and tokens[: len(start)] == start
