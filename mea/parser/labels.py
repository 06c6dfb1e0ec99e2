"""What the encoder says of a message and its spans. questions/README.md has the meanings."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from mea.parser.vocabulary import Class, Column, Level
from mea.request import Check, Metric, Statistic

OPTIONS: dict[str, tuple[str, ...]] = {
    "about": ("focus", "group", "new"),
    "edit": ("also", "reset"),
    "extra": ("more", "sure"),
    "metric": get_args(Metric),
    "statistic": get_args(Statistic),
    "order": ("highest", "lowest"),
    "side": ("for", "against"),
    "reader": ("customer", "analyst"),
    "length": ("short", "long"),
    "check": get_args(Check),
    "place": ("before", "after"),
    "source": ("reference", "challenger"),
}
"""A message has one value of each, or none."""

STATEMENTS = ("where", "vs", "both", "of", "set", "limit")
COLUMN_ROLES = ("col", "by", "keep")
CLASS_ROLES = ("was", "not", "for")
ROLES = (
    *STATEMENTS,
    *COLUMN_ROLES,
    *CLASS_ROLES,
    *("row", "name", "nth", "option", "top", "bands", "width", "edges", "or", "rest", "except"),
    *("text", "word", "into", "area", "term", "cutoff", "fp", "fn", "aim"),
)

SUBJECTS = (
    *("column", "decision", "outcome", "score", "class score", "confidence", "length", "text"),
    *("right", "wrong", "false positive", "false negative"),
)
"""What a statement, or a span that names a column, is about."""
RELATIONS = (
    *("=", "!=", "<", "<=", ">", ">=", "in", "out", "missing", "recorded", "has", "lacks"),
    *("+=", "-=", "up", "down", "none", "some", "several", "name"),
)
"""What a statement says of its subject. With "name", its value is in another span."""


@dataclass(frozen=True)
class Link:
    """What a span was resolved to: a column, one of its levels, or a class."""

    column: Column | None = None
    level: Level | None = None
    cls: Class | None = None
    negated: bool = False


@dataclass(frozen=True)
class Span:
    role: str
    text: str
    subject: str = "column"
    relation: str = "="
    literal: str = ""
    """The words in it that a text is to have, or to be."""
    link: Link | None = None


@dataclass(frozen=True)
class Parse:
    """One way to read a message, before the conversation fills in what it leaves out."""

    operations: tuple[str, ...]
    options: dict[str, str]
    spans: tuple[Span, ...]

    def having(self, *roles: str) -> list[Span]:
        return [span for span in self.spans if span.role in roles]


def with_names(roles: Sequence[str], is_name: Sequence[bool]) -> list[tuple[int | None, int]]:
    """Each span's position, after that of the span that names its column, if that stands apart.

    In "raise the age and the BMI of row 3 by 5", the value makes one statement with each name.
    """
    names: dict[int, list[int]] = defaultdict(list)
    for at, role in enumerate(roles):
        values = [n for n, other in enumerate(roles) if other == role and not is_name[n]]
        if role in STATEMENTS and is_name[at] and values:
            names[next((n for n in values if n > at), values[-1])].append(at)
    used = {at for each in names.values() for at in each}
    return [
        (name, at) for at in range(len(roles)) if at not in used for name in names.get(at, [None])
    ]
