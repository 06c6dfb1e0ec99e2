"""Which rows a batch is about."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_integer_dtype

from mea.agent import Agent
from mea.batch.bisecting import bisect_failures
from mea.batch.source import fault_of
from mea.errors import MeaError
from mea.explainers.groups.selection import select
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.row_ids import RowIds
from mea.io.tables import Chunk
from mea.models.budget import Budget
from mea.request import Condition, Request, RowId

_NO_CONDITIONS = ("changes", "versus", "share", "top", "order", "by", "texts", "new_case")


def read_where(agent: Agent, words: str) -> Request:
    """Its filters and row ids. Anything else that the words ask for is refused."""
    request = agent.understand(f"Show the rows where {words}")
    if request.unclear:
        raise MeaError(f"--where was not understood. {request.unclear}")
    plain = Request(operations=["show"], row_ids=request.row_ids, filters=request.filters)
    is_more = any(getattr(request, field) for field in _NO_CONDITIONS)
    if is_more or not (plain.row_ids or plain.filters):
        raise MeaError(
            f"--where {words!r} is not a condition on rows. Write one such as 'age over 40', "
            "'predicted declined' or 'rows 3, 8 and 12'."
        )
    # A condition that cannot be tested fails here, and not once for each row.
    select(agent.dataset, plain.filters, [0], Budget(agent.dataset.limits), "")
    return plain


def chosen(chunk: Chunk, where: Request, dataset: Dataset) -> Chunk:
    """A row with a fault is kept, since nobody can tell that it does not belong."""
    if where.row_ids:
        chunk = chunk[_are_named(dataset.ids_of(chunk.frame), where.row_ids)]
    if not where.filters:
        return chunk
    sound = chunk[chunk.are_sound] if chunk.faults else chunk
    places, faults = [np.array(list(chunk.faults), np.intp)], {}
    for span, result in _tested(sound.frame, where.filters, dataset):
        if isinstance(result, Exception):
            faults[int(sound.places[span.start])] = fault_of(result)
            places.append(sound.places[span])
        else:
            places.append(sound.places[result])
    return chunk.with_faults(faults)[np.isin(chunk.places, np.concatenate(places))]


def _tested(
    rows: pd.DataFrame, filters: Sequence[Condition], dataset: Dataset
) -> Iterator[tuple[slice, Positions | Exception]]:
    """Slices of `rows`, each with the positions in `rows` that pass, or its one row's error."""
    first = len(dataset.frame)

    def passing(extended: Dataset, offset: int, span: slice) -> Positions:
        among = np.arange(first + span.start, first + span.stop)
        found = select(extended, filters, among.tolist(), Budget(dataset.limits), "")
        return found.positions - first + offset

    whole = max(1, len(rows))
    for outer, extended in bisect_failures(
        lambda s: dataset.with_rows(rows.iloc[s]), len(rows), whole
    ):
        if isinstance(extended, Exception):
            yield outer, extended
            continue
        # Given more than `most_rows`, `select` would run the model on a sample of them.
        attempt, count = partial(passing, extended, outer.start), outer.stop - outer.start
        for span, result in bisect_failures(attempt, count, dataset.most_rows):
            yield slice(outer.start + span.start, outer.start + span.stop), result


def _are_named(ids: RowIds, names: Sequence[RowId]) -> NDArray[np.bool_]:
    if is_integer_dtype(ids.given) and all(isinstance(name, int) for name in names):
        return np.isin(ids.given, names)  # many times faster
    named = RowIds(np.array(names, dtype=object))
    return np.array([each in named for each in ids.values], dtype=bool)
