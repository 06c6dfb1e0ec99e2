"""Columns that the model does not read. Its decisions can differ along them all the same."""

from pydantic import BaseModel

from mea.explainers.groups.selection import Rows
from mea.models.schema import find_column


class Band(BaseModel):
    band: str
    rows: int
    share: float
    """For a regressor, the mean prediction."""


class Unread(BaseModel):
    """How often the rows with each of a column's values get one decision, or what is predicted."""

    column: str
    decision: str
    rates: list[Band]


def rates(rows: Rows, name: str, watched: int) -> Unread:
    column = find_column(name, rows.dataset.frame.columns)
    found = []
    for part in rows.split(column):
        got = part.predicted if rows.dataset.is_regression else part.decisions == watched
        found.append(Band(band=part.name, rows=len(part.sample), share=got.mean()))
    return Unread(column=name, decision=rows.dataset.classifier.names[watched], rates=found)
