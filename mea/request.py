"""A question as it was understood."""

from typing import Literal

from pydantic import BaseModel

RowId = int | str
Value = bool | int | float | str | None
Metric = Literal["accuracy", "precision", "recall", "f1", "auc", "confusion"]


class Filter(BaseModel):
    """A condition on rows. `join` combines it with the result of the filters before it.

    A class is given by its label, and a missing value by None. "has" and "lacks" look in a text
    for a whole word or phrase, whatever its case.
    """

    on: Literal["feature", "label", "prediction"]
    feature: str | None = None
    op: Literal["==", "!=", "<", "<=", ">", ">=", "has", "lacks"]
    value: Value
    join: Literal["and", "or"] = "and"


class Change(BaseModel):
    """A what-if edit, made after filtering."""

    feature: str
    action: Literal["set", "increase", "decrease"]
    value: Value
    percent: bool = False
    """`value` is a percentage of what the row holds."""


class Request(BaseModel):
    """What to do, to which rows, and how. With no rows named or filtered, it is about them all."""

    operations: list[str] = []
    row_ids: list[RowId] = []
    filters: list[Filter] = []
    changes: list[Change] = []

    new_case: bool = False
    """`changes` describe a case that is not in the data."""
    texts: list[str] = []
    """A pasted text to ask about in place of a row; two, for a model of sentence pairs."""
    versus: list[Filter] = []
    """A second group, to set beside the one that `filters` select."""
    by: str | None = None
    """A column whose values split the rows into groups to set side by side."""

    features: list[str] = []
    """The columns that an operation is about: to rank, summarise, describe, sweep or mask."""
    words: list[str] = []
    """Words of a text, to mask or change."""
    replacement: str | None = None
    """What `words` are changed to."""
    box: tuple[float, float, float, float] | None = None
    """An area of an image to mask or change: left, top, right and bottom, as shares of its size."""
    assumed: str | None = None
    """The name of the class that the question takes the row to have: "why was it declined?"."""
    against: str | None = None
    """The name of the class that it asks about instead: "why not approved?"."""
    top: int | None = None
    """How many columns or rows to list."""
    order: Literal["highest", "lowest"] | None = None
    """Which end of a `ranking` to list: of a column, a class's output, or else how sure it is."""
    metric: Metric | None = None
    reader: Literal["customer", "analyst"] | None = None
    """Whom a narrative is for."""
    length: Literal["short", "long"] | None = None

    unclear: str | None = None
    """What to ask or tell the person, in plain text, when the question cannot be acted on."""
