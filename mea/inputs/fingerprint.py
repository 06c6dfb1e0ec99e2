"""Telling one model, and one set of data, from another."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from mea.inputs.dataset import Dataset
from mea.inputs.row_ids import plain_id


def fingerprints(dataset: Dataset) -> dict[str, str]:
    """SHA-256 digests of the "model" and the "data", which are the same in any process.

    A network is known by its weights. Any other model is known by what it does on a fixed sample,
    since a function has no weights and pickles of one estimator differ. Either way the model's
    digest may change with the data. The classes' names and the threshold are part of it.
    """
    return {"model": _digest(_model(dataset.base)), "data": _digest(_data(dataset.base))}


def _digest(pieces: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        is_array = isinstance(piece, np.ndarray)
        content = piece.tobytes() if is_array else repr(piece).encode()
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()


def _model(dataset: Dataset) -> Iterator[Any]:
    classifier, probes = dataset.classifier, dataset.for_model(dataset.probes())
    threshold = classifier.rule.threshold
    yield classifier.names, None if threshold is None else float(threshold)
    if network := classifier.adapter.network:
        import torch

        # Its outputs would differ in the last digits with the hardware and the number of threads.
        encoded = network.encoded(probes if network.chunk > 1 else probes[:1])
        given = encoded if isinstance(encoded, Mapping) else {"inputs": encoded}
        for name, values in {**network.state_dict(), **given}.items():
            if isinstance(values, torch.Tensor):
                yield name
                yield values.detach().cpu().float().numpy()
    else:
        yield classifier.run(probes).astype("f4")  # hides the order in which threads added up


def _data(dataset: Dataset) -> Iterator[Any]:
    yield [plain_id(value) for value in dataset.ids.given.tolist()], str(dataset.target)
    for name in dataset.frame.columns.drop(dataset.index_columns):
        yield str(name)
        yield from dataset.contents(name)
    if dataset.concepts is not None:
        yield [*map(str, dataset.concepts)]
        yield dataset.concepts.to_numpy(float)
