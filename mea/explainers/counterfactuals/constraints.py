"""The limits that one question sets on a counterfactual."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from mea.errors import MeaError
from mea.inputs.tabular.dataset import Table
from mea.request import Direction, Filter, Request
from mea.words import listing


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

    def free(self, table: Table, frozen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        """For each part, whether it may change. `frozen` are those that the agent has frozen."""
        free = ~frozen & ~table.is_protected
        read = {name for group in table.groups for name in (group.name, *group.columns)}
        for name in self.frozen:
            if name in read or name not in table.frame:
                free[table.part_named(name)] = False
        if self.only:
            free &= np.isin(np.arange(len(free)), [*map(table.part_named, self.only)])
        if not free.any():
            raise MeaError(
                self.barred(table, frozen)
                or "Every column is frozen or protected, so nothing could be changed."
            )
        return free

    def barred(self, table: Table, frozen: NDArray[np.bool_]) -> str:
        """Sentences on the columns that the question would change, and the agent will not."""
        asked = [*self.only, *self.directions, *(str(bound.feature) for bound in self.bounds)]
        parts = list(dict.fromkeys(map(table.part_named, asked)))
        told = []
        for why, held in (
            ("protected", table.is_protected),
            ("frozen", frozen & ~table.is_protected),
        ):
            if names := [table.groups[part].name for part in parts if held[part]]:
                subject = (
                    f"column {names[0]} is" if len(names) == 1 else f"columns {listing(names)} are"
                )
                told.append(f"The {subject} {why}, and so never offered as a change.")
        return " ".join(told)
