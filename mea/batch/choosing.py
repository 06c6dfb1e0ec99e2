"""Which rows a batch is about."""

import numpy as np

from mea.agent import Agent
from mea.batch.host import Host, ids_of
from mea.batch.sifting import sift
from mea.batch.source import Rows
from mea.errors import MeaError
from mea.explainers.groups.selection import select
from mea.inputs.row_ids import RowIds
from mea.models.budget import Budget
from mea.request import Request


def read_where(agent: Agent, words: str) -> Request:
    """Its filters and row ids. Anything else that the words ask for is refused."""
    request = agent.understand(f"Show the rows where {words}")
    if request.unclear:
        raise MeaError(f"--where was not understood. {request.unclear}")
    plain = Request(operations=["show"], row_ids=request.row_ids, filters=request.filters)
    is_more = request.changes or request.versus or request.top or request.order or request.by
    if is_more or not (plain.row_ids or plain.filters):
        raise MeaError(
            f"--where {words!r} is not a condition on rows. Write one such as 'age over 40', "
            "'predicted declined' or 'rows 3, 8 and 12'."
        )
    return plain


def chosen(rows: Rows, where: Request, host: Host) -> Rows:
    """A row with a fault is kept, since nobody can tell that it does not belong."""
    if where.row_ids:
        named = RowIds(np.array(where.row_ids, dtype=object))
        rows = rows[np.array([each in named for each in ids_of(host.agent.dataset, rows)])]
    sound = rows[rows.are_sound]
    if not where.filters or not len(sound):
        return rows
    dataset, held = host.hosting(sound).dataset, host.held.places
    is_held = np.isin(sound.places, held)
    positions = np.where(
        is_held, held.searchsorted(sound.places), len(held) + (~is_held).cumsum() - 1
    )

    def passing(some: slice) -> np.ndarray:
        among = positions[some].tolist()
        return np.isin(
            among, select(dataset, where.filters, among, Budget(dataset.limits), "").positions
        )

    verdicts = sift(passing, len(sound), dataset.most_rows)
    rows = rows.with_faults_in(verdicts)
    return rows[~np.isin(rows.places, sound.places[[not verdict for verdict in verdicts]])]
