"""Telling one model, and one set of data, from another."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mea.errors import MeaError
from mea.inputs.dataset import Dataset
from mea.inputs.image.dataset import Images
from mea.inputs.tabular.dataset import Table

# Fixed, since anything that follows the model's measured speed would differ between runs.
_PROBES = {"table": 256, "text": 32, "image": 4}
_FILES_READ = 1000  # A chat's first answer waits for this, so the other pictures go by their size.


def fingerprints(dataset: Dataset) -> dict[str, str]:
    """SHA-256 digests of the "model" and the "data", which are the same in any process.

    A network is known by its weights. Any other model is known by what it does on a fixed sample,
    since a function has no weights and pickles of one estimator differ. Either way the model's
    digest may change with the data. The classes' names and the threshold are part of it.
    """
    return {"model": _digest(_model(dataset)), "data": _digest(_data(dataset))}


def _digest(pieces: Iterable[Any]) -> str:
    digest = hashlib.sha256()
    for piece in pieces:
        is_array = isinstance(piece, np.ndarray)
        content = piece.tobytes() if is_array else repr(piece).encode()
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()


def _model(dataset: Dataset) -> Iterator[Any]:
    classifier, probes = dataset.classifier, _probes(dataset)
    threshold = classifier.rule.threshold
    yield classifier.names, None if threshold is None else float(threshold)
    if network := classifier.adapter.network:
        import torch

        # Its outputs would differ in the last digits with the hardware and the number of threads.
        encoded = network.encoded(probes)
        given = encoded if isinstance(encoded, Mapping) else {"inputs": encoded}
        for name, values in {**network.state_dict(), **given}.items():
            if isinstance(values, torch.Tensor):
                yield name
                yield values.detach().cpu().float().numpy()
    else:
        outputs = classifier.interpret(classifier.adapter.call(probes), len(probes))
        yield outputs.astype("f4")  # hides the order in which threads added things up


def _probes(dataset: Dataset) -> Any:
    positions = dataset.shuffled[: _PROBES[dataset.input_kind]]
    if isinstance(dataset, Images):
        return dataset.for_model([*filter(None, (_photo(dataset, at) for at in positions))])
    rows = dataset.inputs(positions)
    if isinstance(dataset, Table):
        # On the rows that they were fitted to, any two full-grown trees agree.
        random, mixed = np.random.default_rng(0), rows.copy()
        for group in dataset.groups:
            order = random.permutation(len(rows))
            for column in group.columns:
                mixed[column] = rows[column].array[order]
        rows = pd.concat([rows, mixed], ignore_index=True)
    return dataset.for_model(rows)


def _photo(images: Images, position: int) -> Any:
    try:
        return images.photo(position)
    except MeaError:  # One damaged file does not keep the rest from being used.
        return None


def _data(dataset: Dataset) -> Iterator[Any]:
    yield dataset.ids.values, str(dataset.target)
    for name, column in dataset.frame.items():
        yield str(name)
        if isinstance(dataset, Images) and name in dataset.input_columns:
            read = {*dataset.shuffled[:_FILES_READ].tolist()}
            yield from (_picture(dataset, at, each, at in read) for at, each in enumerate(column))
        else:
            cells = column.map(repr) if column.dtype == object else column
            yield pd.util.hash_pandas_object(cells, index=False).to_numpy()
    if dataset.concepts is not None:
        yield [*map(str, dataset.concepts)]
        yield dataset.concepts.to_numpy(float)


def _picture(images: Images, position: int, source: Any, is_read: bool) -> Any:
    """By its content or its size, and not its path, so that the folder may move."""
    if not isinstance(file := images.located(source), Path):
        return np.asarray(_photo(images, position) or 0)
    if not file.is_file():
        return None
    return np.fromfile(file, "u1") if is_read else file.stat().st_size
