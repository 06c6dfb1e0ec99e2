"""Columns that the model does not read. Its decisions can differ along them all the same."""

from pydantic import BaseModel

from mea.explainers.groups.selection import Rows
from mea.models.schema import find_column


class Band(BaseModel):
    band: str
    rows: int
    share: float


class Unread(BaseModel):
    """How often the rows with each of a column's values get one decision."""

    column: str
    decision: str
    rates: list[Band]


def rates(rows: Rows, name: str, watched: int) -> Unread:
    column = find_column(name, rows.dataset.frame.columns)
    found = [
        Band(band=part.name, rows=len(part.sample), share=(part.decisions == watched).mean())
        for part in rows.split(column)
    ]
    return Unread(column=name, decision=rows.dataset.classifier.names[watched], rates=found)
