"""A transformers model that writes under a grammar."""

import copy
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import torch

from mea.backbones.grammar import Guide
from mea.backbones.protocol import Prompt
from mea.backbones.weights import Weights
from mea.models.network import best_device

_LONGEST_GUESS = 32


class Decoder(Weights):
    """Greedy, so the same prompt gets the same reply. One reply at a time."""

    def __init__(self, source: str) -> None:
        super().__init__(source, best_device())
        if self.adapter:
            self.model = self.adapted().merge_and_unload()
        self._longest_guess = _LONGEST_GUESS if self.attends_fully else 0
        self._after_prefix = lru_cache(maxsize=16)(lambda tokens: self._read(list(tokens), None)[1])

    def write(self, prompt: Prompt, checkpoint: Callable[[], None]) -> str:
        prefix, pending, pixels = self.tokens(prompt)
        if prompt.image is None:
            cache = copy.deepcopy(self._after_prefix(tuple(prefix)))
        else:
            cache = self._read(prefix, None, 1, **pixels)[1]
        guide = Guide(self.vocabulary, prompt)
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

    @torch.inference_mode()
    def _read(
        self, tokens: list[int], cache: Any, last: int = 1, **pixels: Any
    ) -> tuple[np.ndarray, Any]:
        logits, cache = self.read(tokens, cache, last, **pixels)
        return logits.float().cpu().numpy(), cache
