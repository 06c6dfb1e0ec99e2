"""Running a user's torch module without leaving a mark on it."""

import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import torch
from torch import nn

from mea.errors import MeaError

# Modes and hooks are state on the module, which several agents and threads may share.
_LOCK = threading.RLock()
_SMOOTH = ("GELU", "SiLU", "Swish", "Mish", "ELU", "Tanh", "Softplus", "LeakyReLU", "LSTM", "GRU")

Encoded = torch.Tensor | Mapping[str, torch.Tensor]


def best_device() -> str:
    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def _size(inputs: Encoded) -> int:
    return len(next(iter(inputs.values())) if isinstance(inputs, Mapping) else inputs)


class Network(nn.Module):
    """The module, on the device and in the number type where its owner put it.

    `encode` turns a batch of rows, texts or pictures into the tensors that it reads.
    """

    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module
        self.encode: Callable[[Any], Encoded] = self.tensor
        self.chunk = 8192
        """The most inputs in one forward pass."""
        self.ends_in_sigmoid = False
        """Whether a pipeline applies one to each of the module's outputs."""
        self.pick: Callable[[torch.Tensor], torch.Tensor] | None = None
        """Takes the one output that is explained from among several."""
        self._calls: list[tuple[nn.Module, Any]] = []

    def has(self, *names: str) -> bool:
        """Whether any layer's class has one of these in its name."""
        return any(name in type(layer).__name__ for layer in self.modules() for name in names)

    @property
    def is_rectified(self) -> bool:
        """Its activations are `nn.ReLU` modules, the only ones that Captum can guide."""
        return any(isinstance(layer, nn.ReLU) for layer in self.modules()) and not self.has(
            *_SMOOTH
        )

    @property
    def embedding(self) -> nn.Module | None:
        """The layer that looks up tokens."""
        if hasattr(self.module, "get_input_embeddings") and self.has("Embedding"):
            return self.module.get_input_embeddings()  # type: ignore[operator]
        return next((layer for layer in self.modules() if isinstance(layer, nn.Embedding)), None)

    def forward(self, inputs: Encoded) -> torch.Tensor:
        result = self.module(**inputs) if isinstance(inputs, Mapping) else self.module(inputs)
        if isinstance(result, Mapping):
            outputs = result["logits"]
        else:
            outputs = result[0] if isinstance(result, tuple) else getattr(result, "logits", result)
        if self.pick:
            is_squeezed = outputs.ndim < 2 and _size(inputs) == 1
            outputs = self.pick(outputs.reshape(1, -1) if is_squeezed else outputs)
        return outputs.sigmoid() if self.ends_in_sigmoid else outputs

    def tensor(self, values: Any) -> torch.Tensor:
        """Of the module's own number type."""
        return self.placed(torch.as_tensor(np.array(values, dtype=np.float64)))

    def placed(self, values: torch.Tensor) -> torch.Tensor:
        like = next(self.parameters(), torch.empty(0))
        return (values.to(like.dtype) if values.is_floating_point() else values).to(like.device)

    def encoded(self, inputs: Any) -> Encoded:
        values = self.encode(inputs)
        if isinstance(values, Mapping):
            return {name: self.placed(torch.as_tensor(value)) for name, value in values.items()}
        return self.placed(torch.as_tensor(values))

    def predict(self, inputs: Any) -> np.ndarray:
        chunks = (inputs[start : start + self.chunk] for start in range(0, len(inputs), self.chunk))
        with self.evaluating(), torch.no_grad():
            outputs = [self._forward_rows(chunk) for chunk in chunks]
        return torch.cat(outputs).double().numpy()

    def _forward_rows(self, inputs: Any) -> torch.Tensor:
        outputs = self(self.encoded(inputs)).cpu()
        # A module that ends in squeeze() drops the axis of a batch of one.
        return outputs.reshape(len(inputs), -1) if outputs.ndim < 2 else outputs

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """Switch off dropout and the like, and give each layer its own mode back afterwards."""
        with _LOCK:
            modes = {layer: layer.training for layer in self.modules()}
            self.eval()
            try:
                yield
            finally:
                for layer, mode in modes.items():
                    layer.training = mode

    def last_hidden(self, inputs: Any) -> np.ndarray:
        """Inputs by hidden units: what the last linear layer is given."""
        seen = []
        with (
            self.evaluating(),
            self._head(inputs).register_forward_pre_hook(
                lambda _, given: seen.append(given[0].cpu())
            ),
        ):
            self.predict(inputs)
        return torch.cat(seen).double().reshape(len(inputs), -1).numpy()

    def finish(self, one: Any, hidden: np.ndarray) -> np.ndarray:
        """The outputs for a batch of one input, had each of these been its last hidden layer."""
        with (
            self.evaluating(),
            self._head(one).register_forward_pre_hook(lambda *_: self.tensor(hidden)),
        ):
            return self.predict(one)

    def _head(self, inputs: Any) -> nn.Module:
        calls = self.layers(self.encoded(inputs[:1]))
        linear = [(layer, shape) for layer, shape in calls if isinstance(layer, nn.Linear)]
        if not linear or len(linear[-1][1]) != 2:
            raise MeaError(
                "Concepts need a network that ends in a linear layer, and this does not."
            )
        return linear[-1][0]

    def layers(self, inputs: Encoded) -> list[tuple[nn.Module, Any]]:
        """Each layer with the shape of its output, in the order in which they finish."""
        if self._calls:
            return self._calls
        calls: list[tuple[nn.Module, Any]] = []

        def note(layer: nn.Module, _: Any, output: Any) -> None:
            calls.append((layer, getattr(output, "shape", ())))

        with self.evaluating(), torch.no_grad(), ExitStack() as hooks:
            for layer in self.module.modules():
                if not isinstance(layer, torch.jit.ScriptModule):
                    hooks.enter_context(layer.register_forward_hook(note))
            self(inputs)
        self._calls = calls
        return calls
