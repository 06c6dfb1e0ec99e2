"""The default language model, for answering.

Its layers are written out here, because importing transformers' own would double the time of a
first answer. Training, and every other model, go through `Weights`.
"""

import json
from pathlib import Path
from typing import Any

import torch
from jinja2.sandbox import ImmutableSandboxedEnvironment
from llguidance import LLTokenizer
from safetensors import SafetensorError
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

from mea.backbones.adapters import SHIPPED, base_and_adapter, habits_of
from mea.backbones.prompting import LanguageModel
from mea.models.on_disk import folder_of

_LAYERS, _HEAD_SIZE, _WINDOW, _END = 30, 64, 8192, 2
_EPSILON, _THETA = 1e-5, 100_000
_CONFIG = {
    "model_type": "llama",
    "num_hidden_layers": _LAYERS,
    "num_attention_heads": 9,
    "hidden_size": 9 * _HEAD_SIZE,
    "hidden_act": "silu",
    "attention_bias": False,
    "mlp_bias": False,
    "tie_word_embeddings": True,
    "max_position_embeddings": _WINDOW,
    "eos_token_id": _END,
    "rms_norm_eps": _EPSILON,
    "rope_theta": _THETA,
    "rope_scaling": None,
}
_FREE_SETTINGS = {"r", "lora_alpha", "target_modules", "base_model_name_or_path", "peft_version"}


class Cache:
    """Each layer's keys and values, as heads by tokens by size."""

    def __init__(self) -> None:
        self.layers: dict[int, tuple[Tensor, Tensor]] = {}

    @property
    def length(self) -> int:
        return self.layers[0][0].shape[1] if self.layers else 0

    def extend(self, layer: int, keys: Tensor, values: Tensor) -> tuple[Tensor, Tensor]:
        if old := self.layers.get(layer):
            keys, values = torch.cat([old[0], keys], 1), torch.cat([old[1], values], 1)
        self.layers[layer] = keys, values
        return keys, values

    def crop(self, end: int) -> None:
        self.layers = {at: (k[:, :end], v[:, :end]) for at, (k, v) in self.layers.items()}


class SmolLM(LanguageModel):
    """SmolLM2-135M-Instruct, with any plain LoRA adapter merged in."""

    window, attends_fully = _WINDOW, True

    def __init__(self, folder: Path, adapter: str | None, device: str) -> None:
        self.device, self.habits = device, habits_of(adapter)
        self.tokenizer = _Tokenizer(folder)
        self.vocabulary = LLTokenizer(self.tokenizer.definition, eos_token=_END)
        stored = load_file(folder / "model.safetensors")
        weights = {name: tensor.float() for name, tensor in stored.items()}
        if adapter:
            _merge(Path(adapter), weights)
        self._weights = {name: tensor.to(device) for name, tensor in weights.items()}

    @property
    def size(self) -> int:
        return sum(tensor.numel() for tensor in self._weights.values())

    def read(
        self, tokens: list[int], cache: Any, keep: Any, **pixels: Tensor
    ) -> tuple[Tensor, Any]:
        cache, embeddings = cache or Cache(), self._weights["model.embed_tokens.weight"]
        seen = torch.arange(cache.length + len(tokens), device=self.device)
        positions = seen[cache.length :, None]
        angles = positions / _THETA ** (torch.arange(0, _HEAD_SIZE, 2).to(seen) / _HEAD_SIZE)
        turn, visible, hidden = (angles.cos(), angles.sin()), seen <= positions, embeddings[tokens]
        for layer in range(_LAYERS):
            hidden = self._layer(layer, hidden, turn, visible, cache)
        return functional.linear(self._norm("model.norm", hidden[-keep:]), embeddings), cache

    def _layer(
        self, layer: int, hidden: Tensor, turn: tuple[Tensor, Tensor], visible: Tensor, cache: Cache
    ) -> Tensor:
        prefix = f"model.layers.{layer}"

        def linear(name: str, inputs: Tensor) -> Tensor:
            return functional.linear(inputs, self._weights[f"{prefix}.{name}_proj.weight"])

        inputs = self._norm(f"{prefix}.input_layernorm", hidden)
        queries, keys, values = (
            linear(f"self_attn.{name}", inputs).unflatten(1, (-1, _HEAD_SIZE)).transpose(0, 1)
            for name in "qkv"
        )
        keys, values = cache.extend(layer, _rotated(keys, *turn), values)
        (attended,) = functional.scaled_dot_product_attention(
            _rotated(queries, *turn)[None], keys[None], values[None], visible, enable_gqa=True
        )
        hidden = hidden + linear("self_attn.o", attended.transpose(0, 1).flatten(1))
        inputs = self._norm(f"{prefix}.post_attention_layernorm", hidden)
        gated = functional.silu(linear("mlp.gate", inputs)) * linear("mlp.up", inputs)
        return hidden + linear("mlp.down", gated)

    def _norm(self, name: str, inputs: Tensor) -> Tensor:
        weight = self._weights[f"{name}.weight"]
        return functional.rms_norm(inputs, list(weight.shape), weight, _EPSILON)


def smollm(source: str, device: str) -> SmolLM | None:
    """None unless `source` is that model or an adapter of it, on disk and in order."""
    base, adapter = base_and_adapter(source)
    if (folder := folder_of(base)) is None:
        return None
    try:
        is_this = _CONFIG.items() <= _json(folder / "config.json").items()
        return SmolLM(folder, adapter, device) if is_this else None
    except (OSError, KeyError, ValueError, RuntimeError, SafetensorError):
        return None  # transformers and peft will load it, or say what is wrong.


class _Tokenizer:
    """As much of a transformers tokenizer as a `LanguageModel` uses."""

    def __init__(self, folder: Path) -> None:
        self.definition = (folder / "tokenizer.json").read_text("utf-8")
        self.chat_template = _json(folder / "tokenizer_config.json")["chat_template"]
        self._tokenizer = Tokenizer.from_str(self.definition)
        jinja = ImmutableSandboxedEnvironment(trim_blocks=True, lstrip_blocks=True)
        self._template = jinja.from_string(self.chat_template)

    def encode(
        self, text: str, add_special_tokens: bool, split_special_tokens: bool = False
    ) -> list[int]:
        self._tokenizer.encode_special_tokens = split_special_tokens
        return self._tokenizer.encode(text, add_special_tokens=add_special_tokens).ids

    def apply_chat_template(self, turns: list[dict[str, Any]], **options: Any) -> str:
        return self._template.render(messages=turns, **options)


def _merge(adapter: Path, weights: dict[str, Tensor]) -> None:
    """Add the adapter to the weights. It must be of the same sort as the shipped one."""
    config, shipped = (_json(folder / "adapter_config.json") for folder in (adapter, SHIPPED))
    if any(
        config[name] and config[name] != shipped.get(name)
        for name in config.keys() - _FREE_SETTINGS
    ):
        raise ValueError("not a plain LoRA adapter")
    low = load_file(adapter / "adapter_model.safetensors")
    for name in {name.split(".lora_")[0] for name in low}:
        into, out_of = (low[f"{name}.lora_{half}.weight"].float() for half in "AB")
        weight = weights[f"{name.removeprefix('base_model.model.')}.weight"]
        weight.addmm_(out_of, into, alpha=config["lora_alpha"] / config["r"])


def _rotated(vectors: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = vectors.chunk(2, -1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], -1)


def _json(file: Path) -> dict[str, Any]:
    return json.loads(file.read_bytes())
