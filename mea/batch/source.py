"""The rows of a batch, in pieces, and the sample of them that stays in memory."""

import hashlib
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mea.agent import Agent
from mea.batch.sifting import sift
from mea.errors import MeaError
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.fingerprint import fingerprints
from mea.inputs.image.dataset import list_folder
from mea.inputs.source import Excerpt
from mea.io.files import existing, load_model
from mea.io.tables import TableFile, expected_by
from mea.io.tables.table_file import Piece
from mea.models.budget import Budget

HELD_BYTES = 16_000_000
_PIECE = 5000  # rows at a time, of data that is in memory already
_WINDOWS = 4


@dataclass(frozen=True)
class Rows:
    frame: pd.DataFrame
    places: Positions
    """Where each stands in the whole of the data."""
    faults: Mapping[int, str]
    """By place, why a row cannot be explained."""

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, chosen: Any) -> "Rows":
        places = self.places[chosen]
        faults = {at: self.faults[at] for at in places.tolist() if at in self.faults}
        return Rows(self.frame.iloc[chosen], places, faults)

    def __add__(self, other: "Rows") -> "Rows":
        frame, places = pd.concat([self.frame, other.frame]), np.append(self.places, other.places)
        return Rows(frame, places, {**self.faults, **other.faults})

    @property
    def are_sound(self) -> np.ndarray:
        return ~np.isin(self.places, list(self.faults))

    def with_faults_in(self, results: Sequence[object]) -> "Rows":
        """`results` has one for each sound row, which is an exception where that row failed."""
        tried = zip(self.places[self.are_sound].tolist(), results, strict=True)
        faults = {at: str(each) for at, each in tried if isinstance(each, Exception)}
        return Rows(self.frame, self.places, {**self.faults, **faults})


def agent_on(rows: Rows, arguments: Mapping[str, Any]) -> Agent:
    """`arguments` are an `Agent`'s, whose data these rows stand in for."""
    data = arguments["data"]
    is_path = isinstance(data, str | os.PathLike)
    return Agent(
        **{**arguments, "data": Excerpt(Path(data), rows.frame) if is_path else rows.frame}
    )


def with_model(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Loaded once, for all the agents that are made from them."""
    model = arguments["model"]
    return {**arguments, "model": load_model(model) if isinstance(model, str) else model}


class Source:
    """`held` is all the rows, if they are few enough, less those that the model cannot take.

    Masks borrow values from other rows, so one such row among them would fail every answer.
    """

    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self.arguments = with_model(arguments)
        self._table = self._open(arguments["data"])
        table = self._table
        self.size = table.count() if isinstance(table, TableFile) else len(table)
        sample, self.is_sampled = self._sample()
        self._prober, opened = self._probe(sample[sample.are_sound])
        self._is_vetted = self._prober.dataset.input_kind == "table" or not opened
        self._sampled = self._vetted(sample)
        self.held = self._sampled[self._sampled.are_sound]
        is_same = opened and len(self.held) == sample.are_sound.sum()
        self.agent = self._prober if is_same else agent_on(self.held, self.arguments)

    def pieces(self, start: int = 0) -> Iterator[Rows]:
        """From place `start` on, with their faults."""
        if not self.is_sampled:
            yield from (self._sampled[at : at + _PIECE] for at in range(start, self.size, _PIECE))
            return
        for rows in self._read():
            if len(rows := rows[rows.places >= start]):
                yield self._vetted(rows)

    def fingerprints(self) -> dict[str, str]:
        found = fingerprints(self.agent.dataset)
        if isinstance(self._table, TableFile):  # It may hold more than the sample.
            with self._table.file.open("rb") as file:
                found["file"] = hashlib.file_digest(file, "sha256").hexdigest()
        return found

    def _open(self, data: Any) -> TableFile | pd.DataFrame:
        if not isinstance(data, str | os.PathLike):
            return pd.DataFrame(data)
        if (path := Path(data).expanduser()).is_dir():
            return list_folder(path)[0]
        expected = expected_by(self.arguments["model"], self.arguments)
        return TableFile(existing(path, "data file"), expected)

    def _read(self) -> Iterator[Rows]:
        table, done = self._table, 0
        for piece in table.pieces() if isinstance(table, TableFile) else [Piece(table, {})]:
            faults = {done + at: why for at, why in piece.faults.items()}
            yield Rows(piece.rows, done + np.arange(len(piece.rows)), faults)
            done += len(piece.rows)

    def _sample(self) -> tuple[Rows, bool]:
        random, share, kept = np.random.default_rng(0), None, []
        for rows in self._read():
            bytes_each = rows.frame.memory_usage(deep=True).sum() / len(rows)
            share = share or HELD_BYTES / (bytes_each * self.size)
            kept.append(rows[random.random(len(rows)) < share])
        sample = Rows(
            pd.concat(each.frame for each in kept),
            np.concatenate([each.places for each in kept]),
            {at: why for each in kept for at, why in each.faults.items()},
        )
        if not sample.are_sound.any():
            raise MeaError(f"No row can be read. {min(sample.faults.items())[1]}")
        return sample, len(sample) < self.size

    def _probe(self, rows: Rows) -> tuple[Agent, bool]:
        """An agent on these rows, and True; or else on the longest run of them that opens."""
        try:
            return agent_on(rows, self.arguments), True
        except MeaError:
            size = len(rows)
            while (size := size // _WINDOWS) > 1:
                for start in range(0, _WINDOWS * size, size):
                    with suppress(MeaError):
                        return agent_on(rows[start : start + size], self.arguments), False
            raise

    def _vetted(self, rows: Rows) -> Rows:
        if not self._is_vetted:
            return rows
        return rows.with_faults_in(outputs_of(self._prober.dataset, rows[rows.are_sound].frame))


def outputs_of(dataset: Dataset, frame: pd.DataFrame) -> list[Any]:
    def attempt(chosen: slice) -> Any:
        return dataset.run(dataset.inputs_of(frame.iloc[chosen]), Budget(dataset.limits))

    return sift(attempt, len(frame), dataset.classifier.batch_size)
