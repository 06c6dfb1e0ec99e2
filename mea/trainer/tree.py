"""Sequences of tokens, merged for as long as they agree."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import DynamicCache

from mea.trainer.turn import Context


class Tree:
    """Nodes are numbered as they are added, so each comes after its ancestors."""

    def __init__(self, placeholder: int | None) -> None:
        """`placeholder` is the token that stands for a patch of a picture."""
        self.tokens: list[int] = []
        self.paths: list[np.ndarray] = []
        """From the root down to each node."""
        self.patches: dict[int, tuple[Context, int]] = {}
        self._placeholder = placeholder
        self._children: dict[tuple[int, int, bytes], int] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def root(self, context: Context) -> int:
        """A negative number. Sequences merge only under the same one."""
        return -1

    def add(self, context: Context, tokens: Sequence[int]) -> list[int]:
        """The node of each token."""
        path, node, patch = np.empty(len(tokens), dtype=np.intp), self.root(context), 0
        for depth, token in enumerate(tokens):
            is_patch = token == self._placeholder and bool(context.picture)
            key = node, token, context.picture if is_patch else b""
            path[depth] = node = self._children.setdefault(key, len(self))
            if node == len(self):
                self.tokens.append(token)
                self.paths.append(path[: depth + 1])
                if is_patch:
                    self.patches[node] = context, patch
            patch += is_patch
        return path.tolist()

    def twin(self, node: int) -> int:
        self.paths.append(np.append(self.paths[node][:-1], len(self)))
        self.tokens.append(self.tokens[node])
        return len(self) - 1


class Branches(DynamicCache):
    """Keeps every node's keys and values, and hands attention only those that are `shown`."""

    new: range
    shown: Tensor

    def __init__(self) -> None:
        super().__init__()
        self._kept: dict[int, Tensor] = {}

    def update(self, keys: Tensor, values: Tensor, layer: int, *_: Any, **__: Any) -> Any:
        both = torch.stack([keys, values])
        kept = self._kept.get(layer, both[..., :0, :])
        if kept.shape[-2] < self.new.stop:  # in large steps, since growing copies it all
            kept = self._kept[layer] = torch.nn.functional.pad(kept, (0, 0, 0, self.new.stop))
        kept[..., self.new.start : self.new.stop, :] = both
        return kept.index_select(-2, self.shown.to(kept.device)).unbind()
