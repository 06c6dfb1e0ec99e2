"""Running a user's torch module without leaving a mark on it."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch

# Modes and hooks are state on the module, which several agents and threads may share.
_LOCK = threading.RLock()


class Network(torch.nn.Module):
    """The module, on the device and in the number type where its owner put it."""

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        self.module = module

    @property
    def has_relu(self) -> bool:
        return any(isinstance(layer, torch.nn.ReLU) for layer in self.modules())

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        result = self.module(inputs)
        return result[0] if isinstance(result, tuple) else getattr(result, "logits", result)

    def tensor(self, values: Any) -> torch.Tensor:
        like = next(self.parameters(), torch.empty(0))
        array = np.array(values, dtype=np.float64)
        return torch.as_tensor(array, dtype=like.dtype).to(like.device)

    def predict(self, inputs: Any) -> np.ndarray:
        with self.evaluating(), torch.no_grad():
            return self(self.tensor(inputs)).cpu().double().numpy()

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
