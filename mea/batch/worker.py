"""The work of one process: a chunk of rows in, their answers out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from mea.agent import Agent
from mea.batch.bisecting import bisect_failures
from mea.batch.sharing import together
from mea.batch.source import agent_on, fault_of, with_model
from mea.inputs.dataset import Dataset
from mea.io.tables import Chunk
from mea.operations.answering import answer
from mea.progress import Progress
from mea.request import Request, RowId
from mea.results import Answer
from mea.words import paragraph


@dataclass(frozen=True)
class Worker:
    agent: Agent
    """On the rows that are held, which are the background of every answer."""
    question: Request
    """What is asked of each row."""
    holds_all: bool

    @property
    def shares_calls(self) -> bool:
        """Only a quick model of tables costs much by the call."""
        dataset = self.agent.dataset
        is_slow = dataset.classifier.is_expensive or self.agent.pipeline.backbone
        return dataset.input_kind == "table" and not is_slow

    def answer(self, chunk: Chunk) -> list[Answer]:
        """One for each row. A row that fails says why, and spoils no other."""
        ids = self.agent.dataset.ids_of(chunk.frame).values
        rows = dict(zip(chunk.places.tolist(), ids, strict=True))
        answers = {place: self._failed(rows[place], why) for place, why in chunk.faults.items()}
        sound = chunk[chunk.are_sound]
        spans = bisect_failures(lambda span: self._answer(sound[span]), len(sound), len(chunk))
        for span, result in spans:
            places = sound.places[span].tolist()
            if isinstance(result, Exception):
                result = [self._failed(rows[places[0]], fault_of(result))]
            answers.update(zip(places, result, strict=True))
        return [answers[place] for place in rows]

    def _answer(self, chunk: Chunk) -> list[Answer]:
        held = self.agent.dataset
        dataset = held if self.holds_all else held.with_rows(chunk.frame)
        tasks = [partial(self._one, row) for row in held.ids_of(chunk.frame).values]
        return together(dataset, tasks) if self.shares_calls else [task(dataset) for task in tasks]

    def _one(self, row: RowId, dataset: Dataset) -> Answer:
        try:
            return answer(self._about(row), dataset, self.agent.pipeline, Progress())
        except Exception as error:  # A long run should outlive even a fault of our own.
            return self._failed(row, fault_of(error))

    def _failed(self, row: RowId, fault: str) -> Answer:
        return Answer(text=paragraph(fault), request=self._about(row), error=fault)

    def _about(self, row: RowId) -> Request:
        return self.question.model_copy(update={"row_ids": [row]})


@dataclass(frozen=True)
class WorkerConfig:
    """What another process needs to make the same worker."""

    arguments: Callable[[], Mapping[str, Any]]
    """Gives an `Agent`'s, so that each process loads the model for itself."""
    held: pd.DataFrame
    question: Request
    holds_all: bool

    def start(self) -> Worker:
        agent = agent_on(self.held, with_model(self.arguments()))
        return Worker(agent, self.question, self.holds_all)
