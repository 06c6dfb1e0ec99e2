"""The limits that one question sets on a counterfactual."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

from mea.request import Direction, Filter, Request


@dataclass(frozen=True)
class Constraints:
    """They narrow the agent's own limits, and never lift one. Columns are given by name."""

    frozen: Sequence[str] = ()
    only: Sequence[str] = ()
    """The only columns that may change, if any are given."""
    bounds: Sequence[Filter] = ()
    """Conditions that a column's new value must meet. A column that stays need not meet them."""
    directions: Mapping[str, Direction] = field(default_factory=dict)

    @classmethod
    def of(cls, request: Request) -> Self:
        return cls(request.frozen, request.features, request.bounds, request.directions)
