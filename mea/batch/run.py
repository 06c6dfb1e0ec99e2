"""A whole batch."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tqdm import tqdm

from mea.batch.choosing import chosen, read_where
from mea.batch.engines import ENGINES
from mea.batch.host import Host, shares_calls
from mea.batch.output import Output
from mea.batch.source import Rows, Source
from mea.errors import MeaError
from mea.inputs.concepts.case import require_concepts
from mea.limits import Limits
from mea.operations.reading import read_out
from mea.request import Request
from mea.words import count

_SIDE_BY_SIDE, _ONE_BY_ONE = 32, 4  # rows in a lot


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

    def carry_out(self, tell: Callable[[str], object]) -> None:
        output, source = Output(self.out), Source(self.arguments())
        host = Host(self.arguments, source.held, self.kind, {"reader": self.reader})
        host.agent, host.loaded = source.agent, source.arguments
        dataset = source.agent.dataset
        if self.kind == "concept":
            require_concepts(dataset)
        if self.kind == "misleading" and not (dataset.truth >= 0).any():
            raise MeaError("misleading needs the true labels, and the target holds none.")
        where = Request() if self.where is None else read_where(source.agent, self.where)
        if self.where is not None:
            tell(f"Read as: {read_out(where, dataset)}.")
        for row in () if source.is_sampled or len(source.held) < source.size else where.row_ids:
            dataset.ids.position(row)  # which says what the nearest are
        if source.is_sampled:
            tell(f"Masks draw on a sample of {len(source.held):,} of the {source.size:,} rows.")
        with output.taken_up(self._identity(source, where)):
            if not output.mark.is_last:
                self._write(source, host, where, output)
        mark = output.mark
        failed = f" {mark.failed:,} failed, and say why under 'error'." if mark.failed else ""
        tell(f"{self.out} holds {count(mark.rows, 'row')}.{failed}")
        if mark.failed == mark.rows:
            raise MeaError("Every row failed." if mark.rows else "No row meets that condition.")

    def _write(self, source: Source, host: Host, where: Request, output: Output) -> None:
        start = output.mark.place
        size = _SIDE_BY_SIDE if shares_calls(host.agent) else _ONE_BY_ONE

        def lots() -> Iterator[Rows]:
            for piece in source.pieces(start):
                rows = chosen(piece, where, host)
                yield from (rows[at : at + size] for at in range(0, len(rows), size))

        with tqdm(total=source.size, initial=start, unit="row", smoothing=0.05) as bar:
            for answers, place in ENGINES[self.engine](host, lots(), self.jobs):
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
        return {
            "kind": self.kind,
            "reader": self.reader,
            "where": where.model_dump(mode="json", exclude_defaults=True),
            **source.fingerprints(),
            "settings": json.loads(json.dumps(settings, default=plain)),
        }
