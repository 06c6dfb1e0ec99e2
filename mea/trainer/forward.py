"""Two ways of running the model on many turns, which give the same logits."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from mea.backbones.weights import Weights
from mea.trainer.tree import Branches, Tree
from mea.trainer.turn import Context, Turn

_PACK = 384  # tokens in a backward pass, which bounds the memory and the attention wasted
_CHUNK = 256  # tokens in a pass while sampling; unrelated ones waste each other's attention


class ForwardPass(ABC):
    """Good for as long as the weights stay as they are."""

    @abstractmethod
    def next_logits(self, turns: Sequence[Turn]) -> Tensor:
        """Turns by vocabulary. Only what was added since the last call is read."""

    @abstractmethod
    def packs(self, turns: Sequence[Turn]) -> Iterator[list[Turn]]:
        """The turns, in batches that `choice_logits` has the memory for."""

    @abstractmethod
    def choice_logits(self, pack: Sequence[Turn]) -> Tensor:
        """A row for each choice of each turn, with gradients."""


class Separate(ForwardPass):
    """Each turn by itself, which suits any architecture."""

    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._caches: dict[Turn, tuple[int, Any]] = {}

    def next_logits(self, turns: Sequence[Turn]) -> Tensor:
        earlier, self._caches, rows = self._caches, {}, []
        for turn in turns:
            start, cache = earlier.pop(turn, (0, None))
            pixels = {} if start else turn.context.pixels
            logits, cache = self._weights.read(turn.tokens[start:], cache, 1, **pixels)
            self._caches[turn] = len(turn.tokens), cache
            rows.append(logits)
        return torch.cat(rows)

    def packs(self, turns: Sequence[Turn]) -> Iterator[list[Turn]]:
        return ([turn] for turn in turns)

    def choice_logits(self, pack: Sequence[Turn]) -> Tensor:
        (turn,) = pack
        before = torch.tensor([choice.at - 1 for choice in turn.choices])
        return self._weights.read(turn.read, None, before, **turn.context.pixels)[0]


class SharedPrefix(ForwardPass):
    """All turns as one tree of tokens, so that whatever they start with in common is read once.

    The model is given the tree as a single sequence, with each token's depth as its position and
    a mask that shows it only its ancestors. That takes full attention in every layer.
    """

    def __init__(
        self, model: Any, patches: Callable[[Context], Tensor], tree: type[Tree] = Tree
    ) -> None:
        """`patches` gives the embeddings that stand in for a picture's placeholders."""
        self._model, self._patches = model, patches
        self._new_tree = partial(tree, getattr(model.config, "image_token_id", None))
        self._tree, self._cache, self._unread = self._new_tree(), Branches(), 0

    def next_logits(self, turns: Sequence[Turn]) -> Tensor:
        tree, first = self._tree, self._unread
        ends = [tree.add(turn.context, turn.tokens)[-1] for turn in turns]
        # Logits are not kept, so a token that was read before is read again.
        twins = {end: tree.twin(end) for end in dict.fromkeys(ends) if end < first}
        wanted, rows = np.unique([twins.get(end, end) for end in ends], return_inverse=True)
        self._unread = len(tree)
        chunks = (range(at, min(at + _CHUNK, len(tree))) for at in range(first, len(tree), _CHUNK))
        logits = [
            self._run(tree, chunk, [node for node in wanted.tolist() if node in chunk], self._cache)
            for chunk in chunks
        ]
        return torch.cat(logits)[rows.tolist()]

    def packs(self, turns: Sequence[Turn]) -> Iterator[list[Turn]]:
        pack: list[Turn] = []
        tree = self._new_tree()
        for turn in sorted(turns, key=lambda turn: turn.key):  # like beside like
            size = len(tree)
            tree.add(turn.context, turn.read)
            if len(tree) > max(_PACK, size) and pack:
                yield pack
                pack, tree = [], self._new_tree()
                tree.add(turn.context, turn.read)
            pack.append(turn)
        if pack:
            yield pack

    def choice_logits(self, pack: Sequence[Turn]) -> Tensor:
        tree, wanted = self._new_tree(), []
        for turn in pack:
            path = tree.add(turn.context, turn.read)
            wanted += [path[choice.at - 1] for choice in turn.choices]
        nodes, rows = np.unique(wanted, return_inverse=True)
        logits = self._run(tree, range(len(tree)), nodes.tolist())
        # Plain indexing adds up gradients in the order of its threads, and runs would not repeat.
        return logits.index_select(0, torch.tensor(rows, device=logits.device))

    def _run(
        self, tree: Tree, nodes: range, wanted: list[int], cache: Branches | None = None
    ) -> Tensor:
        device = self._model.device
        sees = np.zeros((len(nodes), nodes.stop), dtype=bool)
        for row, node in enumerate(nodes):
            sees[row, tree.paths[node]] = True
        shown = np.flatnonzero(sees.any(0))
        if cache is not None:
            cache.new, cache.shown = nodes, torch.tensor(shown, device=device)
        ids = torch.tensor(tree.tokens[nodes.start : nodes.stop], device=device)
        embeddings = self._model.get_input_embeddings()(ids)
        for node, (context, index) in tree.patches.items():
            if node in nodes:
                embeddings[node - nodes.start] = self._patches(context)[index]
        hidden = torch.tensor(~sees[:, shown], device=device)
        mask = hidden.to(embeddings.dtype) * torch.finfo(embeddings.dtype).min
        return self._model(
            inputs_embeds=embeddings[None],
            attention_mask=mask[None, None],
            position_ids=torch.tensor([[len(tree.paths[n]) - 1 for n in nodes]], device=device),
            cache=cache,
            use_cache=cache is not None,
            logits_to_keep=torch.tensor(wanted, dtype=torch.long) - nodes.start,
        ).logits[0]
