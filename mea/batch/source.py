"""The rows of a batch, in chunks, and the sample of them that stays in memory."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mea.agent import Agent
from mea.batch.bisecting import bisect_failures
from mea.batch.output import SAMPLED_MODEL
from mea.errors import MeaError, cause
from mea.inputs.dataset import Dataset
from mea.inputs.fingerprint import fingerprints
from mea.inputs.image.dataset import list_folder
from mea.inputs.source import Excerpt
from mea.io.files import existing, load_model
from mea.io.tables import Chunk, TableFile, expected_by
from mea.models.budget import Budget
from mea.models.decision import Floats

HELD_BYTES = 16_000_000
_WINDOWS = 4


class Source:
    """`held` is all the rows, if they are few enough, less those that the model cannot take.

    Masks borrow values from other rows, so one such row among them would fail every answer.
    """

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self.arguments = with_model(arguments)
        self._table = self._open(arguments["data"])
        if isinstance(self._table, TableFile):
            self.size, sample = self._table.scan(HELD_BYTES)
        else:  # It is in memory already.
            self.size, sample = len(self._table), self._table
        self.is_sampled = len(sample) < self.size
        if not len(readable := sample[sample.are_sound]):
            first = min(sample.faults.items(), default=(0, "The data is empty."))[1]
            raise MeaError(f"No row can be read. {first}")
        self.agent, opened = self._probe(readable)
        if self.agent.dataset.input_kind == "table" or opened < len(readable):
            sample = scored(self.agent.dataset, sample)[0]
        self._sample, self.held = sample, sample[sample.are_sound]
        if not opened == len(self.held) == len(readable):
            self.agent = agent_on(self.held.frame, self.arguments)

    def chunks(self, start: int = 0) -> Iterator[Chunk]:
        """From place `start` on."""
        chunks: Iterable[Chunk] = [self._sample]
        if self.is_sampled and isinstance(self._table, TableFile):
            chunks = self._table.chunks()
        for chunk in chunks:
            if chunk.places[-1] >= start:
                yield chunk[chunk.places.searchsorted(start) :]

    def fingerprints(self) -> dict[str, str]:
        found = fingerprints(self.agent.dataset)
        if self.is_sampled:  # Both depend on the sample, and the first release drew another.
            found = {SAMPLED_MODEL: found["model"]}
        if isinstance(self._table, TableFile):
            with self._table.file.open("rb") as file:
                found["file"] = hashlib.file_digest(file, "sha256").hexdigest()
        return found

    def _open(self, data: Any) -> TableFile | Chunk:
        if not isinstance(data, str | os.PathLike):
            frame = pd.DataFrame(data)
        elif (path := Path(data).expanduser()).is_dir():
            frame = list_folder(path)[0]
        else:
            expected = expected_by(self.arguments["model"], self.arguments)
            return TableFile(existing(path, "data file"), expected)
        return Chunk(frame, np.arange(len(frame)))

    def _probe(self, rows: Chunk) -> tuple[Agent, int]:
        """An agent on these rows, or else on the longest run of them that opens, and how many."""
        try:
            return agent_on(rows.frame, self.arguments), len(rows)
        except MeaError:
            size = len(rows)
            while (size := size // _WINDOWS) > 1:
                for start in range(0, _WINDOWS * size, size):
                    with suppress(MeaError):
                        return agent_on(rows[start : start + size].frame, self.arguments), size
            raise


def agent_on(rows: pd.DataFrame, arguments: Mapping[str, Any]) -> Agent:
    """`arguments` are an `Agent`'s, whose data these rows stand in for."""
    data = arguments.get("data")
    is_path = isinstance(data, str | os.PathLike)
    return Agent(**{**arguments, "data": Excerpt(Path(str(data)), rows) if is_path else rows})


def with_model(arguments: Mapping[str, Any]) -> dict[str, Any]:
    model = arguments["model"]
    return {**arguments, "model": load_model(model) if isinstance(model, str) else model}


def scored(dataset: Dataset, chunk: Chunk) -> tuple[Chunk, Floats]:
    """The chunk with a fault for each row that the model fails on, and its outputs for the rest."""
    sound, classifier = chunk[chunk.are_sound], dataset.classifier
    outputs, faults = [np.empty((0, len(classifier.classes)))], {}

    def attempt(span: slice) -> Floats:
        return dataset.run(dataset.inputs_of(sound.frame.iloc[span]), Budget(dataset.limits))

    for span, result in bisect_failures(attempt, len(sound), classifier.batch_size):
        if isinstance(result, Exception):
            faults[int(sound.places[span.start])] = fault_of(result)
        else:
            outputs.append(result)
    return chunk.with_faults(faults), np.concatenate(outputs)


def fault_of(error: Exception) -> str:
    return str(error) if isinstance(error, MeaError) else cause(error)
