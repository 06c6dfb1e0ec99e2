"""The suite's own small networks."""

from itertools import pairwise

import torch
from torch import Tensor, nn

_WIDTH = 64


class Standardised(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, rows: Tensor) -> None:
        super().__init__()
        is_flag = ((rows == 0) | (rows == 1)).all(0)  # A rare category would become a giant.
        self.register_buffer("mean", rows.mean(0))
        self.register_buffer("scale", torch.where(is_flag, 1, rows.std(0) + 1e-9))

    def forward(self, rows: Tensor) -> Tensor:
        return (rows - self.mean) / self.scale


def perceptron(*widths: int) -> nn.Sequential:
    pairs = pairwise(widths)
    return nn.Sequential(*[layer for pair in pairs for layer in (nn.Linear(*pair), nn.ReLU())][:-1])


class TabNet(nn.Module):
    """Arik and Pfister (2021): each step attends to a few columns that earlier steps left."""

    def __init__(self, columns: int, classes: int, steps: int = 3, width: int = 16) -> None:
        super().__init__()

        def gated(inputs: int) -> nn.Module:
            return nn.Sequential(nn.Linear(inputs, 4 * width), nn.BatchNorm1d(4 * width), nn.GLU())

        self.shared = nn.Linear(columns, 2 * width)
        self.own = nn.ModuleList(gated(2 * width) for _ in range(steps + 1))
        self.attend = nn.ModuleList(
            nn.Sequential(nn.Linear(width, columns), nn.BatchNorm1d(columns)) for _ in range(steps)
        )
        self.decide = nn.Linear(width, classes)

    def forward(self, rows: Tensor) -> Tensor:
        state = self.own[0](self.shared(rows)).chunk(2, 1)[1]
        prior, total = torch.ones_like(rows), torch.zeros_like(state)
        for own, attend in zip(list(self.own)[1:], self.attend, strict=True):
            mask = _sparsemax(attend(state) * prior)
            prior = prior * (1.3 - mask)
            decision, state = own(self.shared(rows * mask)).chunk(2, 1)
            total = total + decision.relu()
        return self.decide(total)


def _sparsemax(scores: Tensor) -> Tensor:
    ordered = scores.sort(descending=True).values
    counts = torch.arange(1, scores.shape[1] + 1, device=scores.device)
    return (scores - ((ordered.cumsum(1) - 1) / counts).amax(1, keepdim=True)).relu()


class Reader(nn.Module):
    """Embeddings that are averaged, or convolved and pooled, for each text of a pair apart."""

    def __init__(self, tokens: int, texts: int, classes: int, convolves: bool) -> None:
        super().__init__()
        self.texts = texts
        self.embedding = nn.Embedding(tokens, _WIDTH)
        self.convolution = nn.Conv1d(_WIDTH, _WIDTH, 3, padding=1) if convolves else None
        self.decide = perceptron(_WIDTH * (2 * texts - 1), _WIDTH, classes)

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> Tensor:
        # Scaled down, so that what is learnt soon outweighs the random start.
        vectors = self.embedding(input_ids) * attention_mask[..., None] / 8
        if self.convolution:
            vectors = self.convolution(vectors.mT).mT.relu()
        pooled = []
        for text in range(self.texts):
            inside = (attention_mask * (token_type_ids == text))[..., None]
            mean = (vectors * inside).sum(1) / inside.sum(1).clamp(min=1)
            pooled.append((vectors * inside).amax(1) if self.convolution else 8 * mean)
        return self.decide(torch.cat(pooled + [pooled[0] * other for other in pooled[1:]], 1))
