"""A network seen from one input, for the tools that follow gradients."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

import numpy as np
import torch

from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.models.model import Model
from mea.models.network import Network
from mea.models.target import Target


class Gradients(torch.nn.Module):
    """The target, as a function of `inputs`.

    A class is in log-odds, because the gradient of a saturated probability is zero. `inputs` and
    `baseline` are batches of one. `run` gives the network's outputs for a batch of their kind, and
    `to_parts` sums an array of their shape by part. `spread` is their usual size, for adding noise.
    """

    def __init__(
        self,
        classifier: Model,
        target: Target,
        budget: Budget,
        *,
        inputs: torch.Tensor,
        baseline: torch.Tensor,
        run: Callable[[torch.Tensor], torch.Tensor],
        to_parts: Callable[[np.ndarray], Floats],
        spread: float = 1.0,
    ) -> None:
        super().__init__()
        assert classifier.adapter.network is not None
        self.network: Network = classifier.adapter.network
        self.target, self.budget = target, budget
        self.steps, self.steps_at_once = (8, 4) if classifier.is_expensive else (32, 32)
        self.inputs, self.baseline = inputs.detach().requires_grad_(), baseline
        self.run, self.to_parts, self.spread = run, to_parts, spread

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        raw = self.run(inputs.to(self.inputs.dtype))  # SmoothGrad's noise is always float32
        return self.target.differentiable(raw.reshape(len(inputs), -1))

    @contextmanager
    def running(self, calls: int) -> Iterator[None]:
        # cuDNN has no backward pass for a recurrent layer in evaluation mode.
        plain = self.inputs.is_cuda and self.network.has("LSTM", "GRU", "RNN")
        with (
            self.budget.spending(calls),
            self.network.evaluating(),
            torch.enable_grad(),
            torch.backends.cudnn.flags(enabled=False) if plain else nullcontext(),
        ):
            yield

    def by_part(self, cells: torch.Tensor) -> Floats:
        return self.to_parts(cells.detach().cpu().double().numpy()[0])
