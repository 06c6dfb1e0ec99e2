"""What the encoder is told of the conversation so far."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from mea.operations.definition import given_fields
from mea.parser.state import State
from mea.parser.vocabulary import Vocabulary
from mea.request import Request, leaves

FIELDS = (
    *("changes", "filters", "versus", "share", "by", "features", "words", "frozen"),
    *("top", "cut_off", "costs", "goal", "metric", "side", "source"),
)
"""Those of the last request that a fragment may be another value for."""
NUMBERED = ("changes", "filters", "top", "cut_off")


class Mention(NamedTuple):
    """A number in the last request."""

    field: str
    column: str | None
    value: float

    def likeness(self, value: float) -> float:
        """From 0 to 1: the smaller of the two over the larger."""
        return math.exp(-abs(math.log((abs(value) + 0.1) / (abs(self.value) + 0.1))))


@dataclass(frozen=True)
class Context:
    view: str = "nothing"
    last: str | None = None
    """The operation before this message."""
    fields: frozenset[str] = frozenset()
    columns: frozenset[str] = frozenset()
    """Those that the last request, or a choice on offer, names."""
    mentions: tuple[Mention, ...] = ()


def context_of(state: State, vocabulary: Vocabulary) -> Context:
    before = state.pending or state.last or Request()
    names = [
        name for each in (before, *(c.request for c in state.choices)) for name in _named(each)
    ]
    conditions = [each for each in leaves(before.filters) if each.on == "feature"]
    numbers = [
        *(("filters", each.feature, each.value) for each in conditions),
        *(("changes", each.feature, each.value) for each in before.changes),
        ("top", None, before.top),
        ("cut_off", None, before.cut_off),
    ]
    return Context(
        state.view,
        before.operations[0] if before.operations else None,
        frozenset(given_fields(before)),
        frozenset(column.name for name in names if (column := vocabulary.column(name or ""))),
        tuple(
            Mention(field, name, value)
            for field, name, value in numbers
            if isinstance(value, int | float) and _is_amount(name, vocabulary)
        ),
    )


def _is_amount(name: str | None, vocabulary: Vocabulary) -> bool:
    column = vocabulary.column(name or "")
    return column is None or column.kind == "number"


def _named(request: Request) -> list[str | None]:
    conditions = leaves([*request.filters, *request.versus, *request.share, *request.bounds])
    return [
        *request.features,
        *request.frozen,
        request.by,
        *(each.feature for each in conditions),
        *(each.feature for each in request.changes),
    ]
