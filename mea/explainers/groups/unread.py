"""Columns that the model does not read. Its decisions can differ along them all the same."""

from pydantic import BaseModel

from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.dataset import Table
from mea.models.schema import find_column, plain_name


class Rate(BaseModel):
    band: str
    rows: int
    share: float


class Unread(BaseModel):
    """How often the rows with each of a column's values get one decision."""

    column: str
    decision: str
    rates: list[Rate]


def is_unread(table: Table, name: str) -> bool:
    read = {plain_name(key) for group in table.groups for key in (*group.columns, group.name)}
    return plain_name(name) not in read and plain_name(name) in map(plain_name, table.frame)


def rates(rows: Rows, name: str, watched: int) -> Unread:
    column = find_column(name, rows.dataset.frame.columns)
    found = [
        Rate(band=part.name, rows=len(part.sample), share=(part.decisions == watched).mean())
        for part in rows.split(column)
    ]
    return Unread(column=name, decision=rows.dataset.classifier.names[watched], rates=found)
