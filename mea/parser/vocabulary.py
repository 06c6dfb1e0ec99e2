"""What a question about one model can name: its columns, categories, classes and rows."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from mea.operations import OPERATIONS
from mea.parser.numbers import rate, unit_of
from mea.parser.words import spaced
from mea.request import HIGH, LOW, RowId, Value
from mea.results import InputKind

Input = Literal["table", "text", "pair", "image"]
Kind = Literal["number", "date", "flag", "category", "text"]

_CODE = re.compile(r"(?<![\w.])(-?\d{1,9}|[A-Za-z]\w{0,3}) ?= ?([^=;]+?)(?=[,;] *[-\w]+ ?=|;|$)")
_YES_NO = [("yes", "no"), ("y", "n"), ("true", "false"), ("t", "f"), ("1", "0")]


@dataclass(frozen=True)
class Level:
    """One category. In a one-hot set, `feature` is its dummy column and `value` is 1."""

    feature: str
    value: Value
    label: str


@dataclass(frozen=True, eq=False)
class Column:
    """The `levels` of a flag are yes, then no. A number has them if its codes are described.

    The `low` and `high` of dates are days, as `date.toordinal` counts them.
    """

    name: str
    kind: Kind
    description: str = ""
    levels: Sequence[Level] = ()
    low: float = 0.0
    high: float = 0.0
    quartiles: Sequence[float] = ()

    @cached_property
    def unit(self) -> str | None:
        """As its description or its name gives it: "hours" for hours_per_week."""
        for text in (self.description, self.name):
            words = re.split(r"\b(?:per|last|past|previous|within|each)\b", spaced(text))[0].split()
            units = [unit for word in words if (unit := unit_of(word)) and word not in "dghmy"]
            if units:
                return units[0]
        return "year" if "age" in spaced(self.name).split() else None

    @cached_property
    def rate(self) -> float | None:
        """The days that its amounts are for: 365 for annual_income."""
        return rate(f"{self.description} {spaced(self.name)}")

    @cached_property
    def scale(self) -> int:
        """1000 for a column that is kept in thousands."""
        words = spaced(f"{self.name} {self.description}").split()
        return 10**6 if "millions" in words else 1000 if {"thousands", "k"} & {*words} else 1


@dataclass(frozen=True)
class Class:
    label: Value
    decision: str
    outcome: str


ENDS = (Class(HIGH, HIGH, HIGH), Class(LOW, LOW, LOW))
"""What a regressor has in place of classes."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    input: Input
    columns: Sequence[Column]
    classes: Sequence[Class]
    find_row: Callable[[str], RowId | None]
    """By its id."""
    search_rows: Callable[[str], list[RowId]]
    """By a name in one of its cells, a file's name, or words of its text."""
    example_row: RowId = 0
    positive: int = 1
    """The class that a score is of, unless another is named."""
    favourable: int | None = None
    target: str = ""
    """The name of the column of true labels, and its description."""
    text_columns: Sequence[str] = field(default_factory=list)
    predicted: Column | None = None
    """The number that a regressor predicts."""
    has_reference: bool = True
    lengths: Sequence[float] = (10, 30, 100)
    """The quartiles of the number of words in a text."""

    @property
    def kind(self) -> InputKind:
        return "text" if self.input == "pair" else self.input

    def fields_of(self, operation: str) -> set[str]:
        """Those of a request that it takes, for this kind of model."""
        return OPERATIONS[operation].fields_for(self.kind, self.predicted is not None)

    def column(self, name: str) -> Column | None:
        """By its own name, or by that of one of its dummies."""
        return self._by_name.get(name)

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        dummies = {level.feature: column for column in self.columns for level in column.levels}
        return dummies | {column.name: column for column in self.columns}


def with_codes(column: Column) -> Column:
    """With the codes that its description gives: "Where they live: 0 = rural, 1 = urban".

    Two categories that mean yes and no make a flag, and two codes that mean anything else do not.
    """
    codes = {code: label.strip(" .)") for code, label in _CODE.findall(column.description)}
    if column.kind == "number":
        whole = {int(code): label for code, label in codes.items() if code.lstrip("-").isdecimal()}
        levels = [Level(column.name, code, label) for code, label in whole.items()]
    else:
        levels = [replace(each, label=codes.get(each.label, each.label)) for each in column.levels]
    first = _CODE.search(column.description)
    description = column.description[: first.start()].strip(" :(,") if first else column.description
    spelt = {level.label.casefold(): level for level in levels}
    for yes, no in _YES_NO:
        if spelt.keys() == {yes, no}:
            return Column(column.name, "flag", description, [spelt[yes], spelt[no]])
    if column.kind == "flag" and len(codes) == 1:  # "1 = male" says what the flag is of
        return Column(
            column.name, "flag", f"{description} {''.join(codes.values())}", column.levels
        )
    kind = "category" if column.kind == "flag" else column.kind
    return replace(column, kind=kind, description=description, levels=levels)
