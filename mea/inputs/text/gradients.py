"""Gradients for a text, taken on its tokens' embeddings and summed by word."""

from collections.abc import Callable, Mapping

import numpy as np
import torch

from mea.inputs.case import Case
from mea.inputs.gradients import Gradients
from mea.inputs.text.spans import find_words
from mea.models.decision import Floats

Tokens = Callable[[tuple[str, ...]], np.ndarray]

_MOST_WORDS = 1000  # matching tokens to words takes time in the square of this


def embedding_gradients(case: Case, texts: tuple[str, ...], tokens: Tokens) -> Gradients | None:
    network = case.classifier.adapter.network
    if network is None or (layer := network.embedding) is None or len(case.parts) > _MOST_WORDS:
        return None
    encoded = network.encoded([texts])
    ids = torch.as_tensor(tokens(texts))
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
        owners = _owners(texts, tokens, ids.numpy())
        return np.bincount(owners + 1, cells.sum(1), len(case.parts) + 1)[1:].astype(float)

    # Deleting every word leaves the tokens that mark a text's start and end.
    kept = np.isin(ids.numpy(), tokens(("",) * len(texts)))
    baseline = vectors * network.tensor(kept)[None, :, None]
    spread = float(vectors.std())
    return Gradients(
        case.classifier,
        case.target,
        case.budget,
        inputs=vectors,
        baseline=baseline,
        run=run,
        to_parts=to_parts,
        spread=spread,
    )


def _owners(texts: tuple[str, ...], tokens: Tokens, ids: np.ndarray) -> np.ndarray:
    """The word of each token, or -1. Found by tokenizing each start, which any tokenizer can do."""

    def agreeing(field: int, end: int) -> int:
        later = [""] * (len(texts) - field - 1)
        start = tokens((*texts[:field], texts[field][:end], *later))[: len(ids)]
        return int(np.append(start == ids[: len(start)], False).argmin())

    owners, spans = np.full(len(ids), -1), find_words(texts)
    for part, (field, _, end) in enumerate(spans):
        if part == 0 or field != spans[part - 1].field:
            done = agreeing(field, 0)
        owners[done : (done := agreeing(field, end))] = part
    return owners
