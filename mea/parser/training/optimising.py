"""The optimiser's loop, which the tagger and the linker share."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from tqdm import tqdm

_ADAPTER_RATE, _HEADS_RATE = 1e-3, 1.5e-3  # An adapter's rate of 3e-3 diverges.
_WARM_UP = 0.05  # of the steps


def fit(model: nn.Module, losses: Iterable[Tensor], steps: int, pace: float) -> None:
    """`pace` multiplies the learning rates."""
    if not steps:
        model.eval()
        return
    adapter = [each for name, each in model.named_parameters() if name.startswith("encoder.")]
    heads = [each for name, each in model.named_parameters() if not name.startswith("encoder.")]
    groups = [{"params": adapter, "lr": _ADAPTER_RATE}, {"params": heads, "lr": _HEADS_RATE}]
    optimiser = torch.optim.AdamW(groups, weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: pace * min((step + 1) / (_WARM_UP * steps), 1 - step / steps)
    )
    model.train()
    with tqdm(losses, type(model).__name__, steps, mininterval=10) as bar:
        mean = 0.0
        for loss in bar:
            optimiser.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(model.parameters(), 2.0)
            optimiser.step()
            schedule.step()
            mean += 0.02 * (loss.item() - mean)
            bar.set_postfix(loss=f"{mean:.3f}", refresh=False)
    model.eval()
