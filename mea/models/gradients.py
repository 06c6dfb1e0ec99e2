"""A network seen from one input, for the tools that follow gradients."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from mea.models.budget import Budget
from mea.models.classifier import Classifier
from mea.models.decision import Floats
from mea.models.network import Network


class Gradients(torch.nn.Module):
    """The decided class's log-odds, as a function of `inputs`.

    Log-odds, because the gradient of a saturated probability is zero. `inputs` and `baseline` are
    batches of one, scaled so that noise of one size suits every element. `restore` turns them
    into what the network reads, and `to_parts` sums an array of their shape by part.
    """

    def __init__(
        self,
        classifier: Classifier,
        decided: int,
        *,
        inputs: torch.Tensor,
        baseline: torch.Tensor,
        restore: Callable[[torch.Tensor], torch.Tensor],
        to_parts: Callable[[np.ndarray], Floats],
        steps: int = 32,
    ) -> None:
        super().__init__()
        assert classifier.adapter.network is not None
        self.network: Network = classifier.adapter.network
        self.output = classifier.output
        self.decided = decided
        self.steps = steps
        self.inputs, self.baseline = inputs.requires_grad_(), baseline
        self.restore, self.to_parts = restore, to_parts

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs = self.network(self.restore(inputs)).reshape(len(inputs), -1)
        if outputs.shape[1] == 1:
            second = outputs[:, 0].logit(1e-7) if self.output == "probability" else outputs[:, 0]
            return second if self.decided == 1 else -second
        if self.output == "probability":
            outputs = outputs.clamp_min(1e-30).log()
        others = torch.cat([outputs[:, : self.decided], outputs[:, self.decided + 1 :]], dim=1)
        return outputs[:, self.decided] - others.logsumexp(1)

    @contextmanager
    def running(self, budget: Budget, calls: int) -> Iterator[None]:
        with budget.spending(calls), self.network.evaluating(), torch.enable_grad():
            yield

    def by_part(self, cells: torch.Tensor) -> Floats:
        return self.to_parts(cells.detach().cpu().double().numpy()[0])
