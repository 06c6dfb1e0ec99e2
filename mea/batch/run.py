"""A whole batch."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from mea.batch import records
from mea.batch.choosing import chosen, read_where
from mea.batch.engines import ENGINES
from mea.batch.output import REASONS, Output
from mea.batch.resuming import first_difference
from mea.batch.source import Source
from mea.batch.worker import Worker, WorkerConfig
from mea.errors import MeaError
from mea.inputs.concepts.case import require_concepts
from mea.inputs.dataset import Dataset
from mea.io.tables import Chunk
from mea.limits import Limits
from mea.operations import OPERATIONS
from mea.operations.answering import refuse
from mea.operations.letter import require_favourable
from mea.operations.reading import read_out
from mea.request import Goal, Request
from mea.words import count

_PREDICTED, _SIDE_BY_SIDE, _ONE_BY_ONE = 256, 32, 4  # rows that a worker is given at a time
_WITH_PRINCIPAL_REASONS = ("most_responsible", "distinctive", "narrative", "flip", "letter")


@dataclass(frozen=True)
class Batch:
    arguments: Callable[[], Mapping[str, Any]]
    """Gives an `Agent`'s. It is pickled, and called in each process."""
    out: Path
    kind: str
    where: str | None = None
    reader: str | None = None
    engine: str = "joblib"
    jobs: int | None = None
    goal: Goal | None = None

    @property
    def question(self) -> Request:
        """What is asked of each row."""
        asked = {"operations": [self.kind], "reader": self.reader, "goal": self.goal}
        return Request.model_validate(asked)

    def carry_out(self, tell: Callable[[str], object]) -> None:
        output, source = Output(self.out, records.columns_of(self.kind)), Source(self.arguments())
        dataset = source.agent.dataset
        output.columns = records.columns_of(self.kind, dataset.is_regression)
        if dataset.input_kind not in OPERATIONS[self.kind].inputs:
            raise MeaError(f"--kind {self.kind} is not for a model of {dataset.noun}s.")
        refuse(self.question.model_copy(update={"row_ids": [dataset.ids.values[0]]}), dataset)
        if self.kind == "letter":
            require_favourable(dataset)
        is_sheet = self.out.suffix.lower() == ".xlsx"
        if is_sheet and self.where is None and source.size > records.MOST_SHEET_ROWS:
            raise records.too_many_for_a_sheet()
        if self.kind == "concept":
            require_concepts(dataset)
        if self.kind == "misleading" and not _has_truth(dataset):
            raise MeaError("misleading needs the true labels, and the target holds none.")
        where = Request() if self.where is None else read_where(source.agent, self.where)
        if self.where is not None:
            tell(f"Read as: {read_out(where, dataset)}.")
        if len(source.held) == source.size:
            for row in where.row_ids:
                dataset.ids.position(row)  # which says what the nearest are
        if source.is_sampled:
            tell(f"Masks draw on a sample of {len(source.held):,} of the {source.size:,} rows.")
        with output.taken_up(self._identity(source, where)):
            self._refuse_stale_rows(source, where, output)
            if not output.mark.is_last:
                self._write(source, where, output)
        mark = output.mark
        failed = f" {mark.failed:,} failed, and say why under 'error'." if mark.failed else ""
        tell(f"{self.out} holds {count(mark.rows, 'row')}.{failed}")
        if mark.failed == mark.rows:
            raise MeaError("Every row failed." if mark.rows else "No row meets that condition.")

    def _refuse_stale_rows(self, source: Source, where: Request, output: Output) -> None:
        """A fingerprint tries the model on a sample, and misses a change that touches few rows."""
        dataset, mark = source.agent.dataset, output.mark
        if not (end := source.size if mark.is_last else mark.place):
            return
        done = takewhile(lambda chunk: chunk.places[0] < end, source.chunks())
        now = (chosen(chunk[chunk.places < end], where, dataset) for chunk in done)
        if difference := first_difference(output.kept(), now, dataset):
            raise MeaError(
                f"{self.out} was written with another model: {difference}. Remove it, or give "
                "another --out."
            )

    def _write(self, source: Source, where: Request, output: Output) -> None:
        start, holds_all = output.mark.place, not source.is_sampled
        worker = Worker(source.agent, self.question, holds_all)
        config = WorkerConfig(self.arguments, source.held.frame, self.question, holds_all)
        size = _ONE_BY_ONE
        if worker.shares_calls:
            size = _PREDICTED if self.kind == "predict" else _SIDE_BY_SIDE
        wanted = (chosen(chunk, where, source.agent.dataset) for chunk in source.chunks(start))
        engine = ENGINES[self.engine]
        with tqdm(total=source.size, initial=start, unit="row", smoothing=0.05) as bar:
            for answers, place in engine(worker, config, _recut(wanted, size), self.jobs):
                output.add(answers, place)
                bar.set_postfix(written=output.mark.rows, failed=output.mark.failed, refresh=False)
                bar.update(place - bar.n)
            bar.update(source.size - bar.n)
        output.finish()

    def _identity(self, source: Source, where: Request) -> dict[str, Any]:
        """What must stay the same for a run to go on."""

        def plain(value: Any) -> Any:
            if isinstance(value, Limits):
                return value.model_dump(exclude_defaults=True)
            return value.name if isinstance(value, Path) else type(value).__name__

        settings = {k: v for k, v in source.arguments.items() if k not in ("model", "data")}
        identity = {
            "kind": self.kind,
            "reader": self.reader,
            "where": where.model_dump(mode="json", exclude_defaults=True),
            **source.fingerprints(),
            "settings": json.loads(json.dumps(settings, default=plain)),
        }
        if source.agent.dataset.input_kind == "table" and self.kind in _WITH_PRINCIPAL_REASONS:
            identity[REASONS] = "principal"
        if source.agent.dataset.is_regression:
            identity["goal"] = self.goal and self.goal.model_dump(exclude_defaults=True)
        return identity


def _has_truth(dataset: Dataset) -> bool:
    """Unlike `dataset.has_truth`, it says why a target cannot be read."""
    return bool(
        (~np.isnan(dataset.true_values) if dataset.is_regression else dataset.truth >= 0).any()
    )


def _recut(chunks: Iterable[Chunk], size: int) -> Iterator[Chunk]:
    """The same rows, `size` at a time. They are copied, so that none keeps a chunk in memory."""
    rest = None
    for chunk in filter(len, chunks):
        rows = rest + chunk if rest else chunk
        full = len(rows) - len(rows) % size
        yield from (rows[positions] for positions in np.arange(full).reshape(-1, size))
        rest = rows[np.arange(full, len(rows))]
    if rest:
        yield rest
