"""Gradients for a text, taken on its tokens' embeddings and summed by word."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np
import torch

from mea.inputs.gradients import Gradients
from mea.models.decision import Floats

if TYPE_CHECKING:
    from mea.inputs.text.case import Text

_MOST_WORDS = 1000  # matching tokens to words takes time in the square of this


def embedding_gradients(case: "Text") -> Gradients | None:
    network = case.classifier.adapter.network
    if network is None or (layer := network.embedding) is None or len(case.parts) > _MOST_WORDS:
        return None
    encoded = network.encoded([tuple(case.read)])
    ids = torch.as_tensor(case.tokens(tuple(case.read)))
    if ids.ndim != 1 or ids.is_floating_point():
        return None
    with torch.no_grad():
        vectors = layer(network.placed(ids[None]))

    def run(inputs: torch.Tensor) -> torch.Tensor:
        def repeated(values: torch.Tensor) -> torch.Tensor:
            return values.repeat_interleave(len(inputs), dim=0)

        with layer.register_forward_hook(lambda _, __, output: inputs.reshape(output.shape)):
            if isinstance(encoded, Mapping):
                return network({name: repeated(values) for name, values in encoded.items()})
            return network(repeated(encoded))

    def to_parts(cells: np.ndarray) -> Floats:
        owners = _owners(case, ids.numpy())
        return np.bincount(owners + 1, cells.sum(1), len(case.parts) + 1)[1:].astype(float)

    # Deleting every word leaves the tokens that mark a text's start and end.
    kept = np.isin(ids.numpy(), case.tokens(("",) * len(case.read)))
    baseline = vectors * network.tensor(kept)[None, :, None]
    spread = float(vectors.std())
    return Gradients(
        case, inputs=vectors, baseline=baseline, run=run, to_parts=to_parts, spread=spread
    )


def _owners(case: "Text", ids: np.ndarray) -> np.ndarray:
    """The word of each token, or -1. Found by tokenizing each start, which any tokenizer can do."""

    def agreeing(field: int, end: int) -> int:
        later = [""] * (len(case.read) - field - 1)
        start = case.tokens((*case.read[:field], case.read[field][:end], *later))[: len(ids)]
        return int(np.append(start == ids[: len(start)], False).argmin())

    owners = np.full(len(ids), -1)
    for part, (field, _, end) in enumerate(case.spans):
        if part == 0 or field != case.spans[part - 1].field:
            done = agreeing(field, 0)
        owners[done : (done := agreeing(field, end))] = part
    return owners
