"""A small pretrained sentence encoder, with low-rank adapters of our own.

Its layers are written out here, because importing transformers would take longer, and more
memory, than the encoder itself.
"""

import json
import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_MOST_PIECES = 4  # of one word; the rest of a long id or number adds nothing
_LINEAR = {
    "query": "attention.self.query",
    "key": "attention.self.key",
    "value": "attention.self.value",
    "mixed": "attention.output.dense",
    "up": "intermediate.dense",
    "down": "output.dense",
}


class Unfilled(TorchFunctionMode):
    """For the meta device, where drawing from a normal would import all of torch's compiler."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return kwargs["tensor"] if func is nn.init.normal_ else func(*args, **(kwargs or {}))


class Base:
    """A BERT's frozen weights and its tokenizer, from a folder as the hub has it."""

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_text("utf-8"))
        self.layers, self.heads = config["num_hidden_layers"], config["num_attention_heads"]
        self.width, self.epsilon = config["hidden_size"], config["layer_norm_eps"]
        self.weights = load_file(folder / "model.safetensors")
        self.checksum = float(self.weights["embeddings.position_embeddings.weight"].abs().sum())
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self.start, self.unknown, self.end = self._tokenizer.encode("[UNK]").ids
        self.pieces = lru_cache(maxsize=100_000)(self._pieces)

    def _pieces(self, word: str) -> list[int]:
        ids = self._tokenizer.encode(word, add_special_tokens=False).ids
        return ids[:_MOST_PIECES] or [self.unknown]

    def linear(self, name: str, inputs: Tensor) -> Tensor:
        return functional.linear(
            inputs, self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        )

    def norm(self, name: str, inputs: Tensor) -> Tensor:
        weight, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(inputs, weight.shape, weight, bias, self.epsilon)


class Encoder(nn.Module):
    """The base with one LoRA adapter (Hu et al., 2021). Its parameters are the adapter's alone."""

    def __init__(self, base: Base, rank: int) -> None:
        super().__init__()
        self.base = base
        self.into, self.out_of = nn.ParameterDict(), nn.ParameterDict()
        for layer in range(base.layers):
            for short, name in _LINEAR.items():
                outputs, inputs = base.weights[f"encoder.layer.{layer}.{name}.weight"].shape
                into = nn.init.normal_(torch.empty(rank, inputs), std=1 / math.sqrt(inputs))
                self.into[f"{short}{layer}"] = into
                self.out_of[f"{short}{layer}"] = torch.zeros(outputs, rank)

    def forward(self, ids: Sequence[Sequence[int]], added: Tensor | None = None) -> list[Tensor]:
        """Each layer's output, as sequences by pieces by width, with zeros for padding.

        `added` has one vector for each piece of each sequence in turn, to add to its embedding.
        """
        base, lengths = self.base, torch.tensor([len(each) for each in ids])
        is_real = torch.arange(int(lengths.max())) < lengths[:, None]
        # Only attention works on padded sequences, so padding costs almost nothing.
        pieces = torch.tensor([piece for each in ids for piece in each])
        hidden = base.norm(
            "embeddings",
            base.weights["embeddings.word_embeddings.weight"][pieces]
            + base.weights["embeddings.position_embeddings.weight"][is_real.nonzero()[:, 1]]
            + base.weights["embeddings.token_type_embeddings.weight"][0],
        )
        if added is not None:
            hidden = hidden + added
        outputs = []
        for layer in range(base.layers):
            hidden = self._layer(layer, hidden, is_real)
            outputs.append(_padded(hidden, is_real))
        return outputs

    def _layer(self, layer: int, hidden: Tensor, is_real: Tensor) -> Tensor:
        base, prefix = self.base, f"encoder.layer.{layer}"

        def linear(short: str, inputs: Tensor) -> Tensor:
            low = functional.linear(inputs, self.into[f"{short}{layer}"])
            frozen = base.linear(f"{prefix}.{_LINEAR[short]}", inputs)
            return torch.addmm(frozen, low, self.out_of[f"{short}{layer}"].T)

        query, key, value = (
            _padded(linear(short, hidden), is_real).unflatten(2, (base.heads, -1)).transpose(1, 2)
            for short in ("query", "key", "value")
        )
        seen = functional.scaled_dot_product_attention(query, key, value, is_real[:, None, None])
        mixed = linear("mixed", seen.transpose(1, 2)[is_real].flatten(1))
        hidden = base.norm(f"{prefix}.attention.output", hidden + mixed)
        change = linear("down", functional.gelu(linear("up", hidden)))
        return base.norm(f"{prefix}.output", hidden + change)


def _padded(vectors: Tensor, is_real: Tensor) -> Tensor:
    return vectors.new_zeros(*is_real.shape, vectors.shape[1]).index_put((is_real,), vectors)
