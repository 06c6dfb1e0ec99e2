"""One reply of the language model, with all that is needed to score it again."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from torch import Tensor


@dataclass(frozen=True, eq=False)
class Context:
    """A prompt as the model reads it."""

    tokens: tuple[int, ...]
    pixels: dict[str, Tensor] = field(default_factory=dict)
    picture: bytes = b""
    """A digest of the picture, if there is one. Its tokens are only placeholders."""


@dataclass(frozen=True)
class Choice:
    """A token that the model chose, unlike those that the grammar forced."""

    at: int
    """Its position among the turn's tokens."""
    allowed: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, dtype=bool))
    log_probability: float = 0
    entropy: float = 0
    """These three are known for a token that was sampled."""


@dataclass(eq=False)
class Turn:
    context: Context
    tokens: list[int]
    """The prompt's and then the reply's."""
    choices: list[Choice] = field(default_factory=list)
    text: str = ""

    @property
    def key(self) -> tuple[bytes, tuple[int, ...]]:
        return self.context.picture, tuple(self.tokens)

    @property
    def read(self) -> list[int]:
        """The tokens on which some choice depends."""
        return self.tokens[: self.choices[-1].at]
