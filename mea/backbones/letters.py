"""Holding a trained model to the letters of a brief prompt."""

import json

import numpy as np
from llguidance import LLTokenizer
from numpy.typing import NDArray

from mea.backbones.protocol import Prompt

STOP = "."


class Letters:
    """As a `Guide`, for a reply that is one list of options: a token for each, and one to stop."""

    def __init__(self, tokenizer: LLTokenizer, prompt: Prompt) -> None:
        assert prompt.brief is not None
        ((self._name, self._field),) = prompt.schema["properties"].items()
        self._size, self._stop = tokenizer.vocab_size, token_of(tokenizer, STOP)
        self._left = {token_of(tokenizer, key): each for each, key in prompt.brief.keys.items()}
        self._chosen: list[str] = []
        self.done = False

    @property
    def text(self) -> str:
        return json.dumps({self._name: self._chosen}, ensure_ascii=False)

    @property
    def options(self) -> list[int]:
        """The tokens that may come next."""
        may_stop = len(self._chosen) >= self._field["minItems"]
        return [*self._left, self._stop] if may_stop else [*self._left]

    def forced(self) -> list[int]:
        tokens = []
        while not self.done and len(only := self.options) == 1:
            self.take(only)
            tokens += only
        return tokens

    def allowed(self) -> NDArray[np.bool_]:
        allowed = np.zeros(self._size, dtype=bool)
        allowed[self.options] = True
        return allowed

    def take(self, tokens: list[int]) -> None:
        (token,) = tokens
        if token != self._stop:
            self._chosen.append(self._left.pop(token))
        is_full = len(self._chosen) == self._field["maxItems"] or not self._left
        self.done = token == self._stop or is_full


def token_of(tokenizer: LLTokenizer, key: str) -> int:
    return tokenizer.tokenize_str(key)[-1]
