"""The work of one process: a lot of rows in, their answers out."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from mea.agent import Agent
from mea.batch.sharing import together
from mea.batch.source import Rows, agent_on, with_model
from mea.errors import MeaError, cause
from mea.inputs.dataset import Dataset
from mea.inputs.row_ids import RowIds
from mea.inputs.tabular.dataset import Table
from mea.request import Request, RowId
from mea.results import Answer
from mea.words import paragraph


@dataclass
class Host:
    """It is sent to other processes, each of which loads the model for itself."""

    arguments: Callable[[], Mapping[str, Any]]
    held: Rows
    kind: str
    details: Mapping[str, Any] = field(default_factory=dict)

    def answer(self, lot: Rows) -> list[Answer]:
        agent, ids = self.hosting(lot), ids_of(self.agent.dataset, lot)
        faults = [lot.faults.get(place) for place in lot.places.tolist()]
        tasks = [partial(self._one, agent, *each) for each in zip(ids, faults, strict=True)]
        return together(agent.dataset, tasks) if shares_calls(agent) else [t() for t in tasks]

    def hosting(self, rows: Rows) -> Agent:
        """An agent that knows these rows, and takes typical and other rows from the held ones."""
        guests = rows[rows.are_sound & ~np.isin(rows.places, self.held.places)]
        if not len(guests):
            return self.agent
        agent, home = agent_on(self.held + guests, self.loaded), self.agent.dataset
        agent.dataset.shuffled = home.shuffled
        if isinstance(home, Table) and isinstance(agent.dataset, Table):
            agent.dataset.background = home.background
        return agent

    @cached_property
    def loaded(self) -> Mapping[str, Any]:
        return with_model(self.arguments())

    @cached_property
    def agent(self) -> Agent:
        return agent_on(self.held, self.loaded)

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in self.__dataclass_fields__}

    def _one(self, agent: Agent, row: RowId, fault: str | None) -> Answer:
        if fault is None:
            try:
                return agent.explain(self.kind, [row], **self.details)
            except Exception as error:  # A long run should outlive even a fault of our own.
                fault = str(error) if isinstance(error, MeaError) else cause(error)
        request = Request(operations=[self.kind], row_ids=[row], **self.details)
        return Answer(text=paragraph(fault), request=request, error=fault)


def shares_calls(agent: Agent) -> bool:
    """Only a quick model of tables costs much by the call."""
    dataset = agent.dataset
    return isinstance(dataset, Table) and not (
        dataset.classifier.is_expensive or agent.pipeline.backbone
    )


def ids_of(dataset: Dataset, rows: Rows) -> list[RowId]:
    column = dataset.id_column
    return RowIds(rows.frame.index if column is None else rows.frame[column]).values
