"""What the owner says about a table's categories: which may be moved to, and what to call them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from mea.errors import MeaError, unknown
from mea.inputs.tabular.case import TableSource, plain_value
from mea.inputs.tabular.groups import Group
from mea.inputs.tabular.value_grid import ValueGrid
from mea.models.classes import find_class
from mea.request import Value
from mea.words import MISSING, cell

ReasonCodes = Mapping[str, str | Mapping[Any, str]]

ANY = None
"""The key of a wording that holds for every value of its column."""


def levels(group: Group, grid: ValueGrid) -> list[Any]:
    """A plain value for each row of the part's grid. Of several columns, what they show as."""
    values = grid.values
    if len(group.columns) == 1:
        return [typed(value) for value in values.iloc[:, 0].array]
    return [group.show(cells) for cells in values.to_numpy(object).tolist()]


def typed(value: object) -> Value:
    """As it would be typed: 0.3 and not the float32 nearest to that, and a date as text."""
    if isinstance(value, np.floating) and not np.isnan(value):
        return int(value) if value.is_integer() else float(str(value))
    plain = plain_value(value)
    return plain if isinstance(plain, Value) else cell(plain)


def read_allowed(table: TableSource, given: Mapping[str, Any]) -> dict[int, list[Any]]:
    """By part, those of its `levels` that a change may move to."""
    allowed = {}
    for name, values in _items(given, "allowed", "its list of categories"):
        part = table.part_named(name)
        known = levels(table.groups[part], table.value_grid(part))
        if isinstance(values, str) or not isinstance(values, Iterable):
            values = [values]
        allowed[part] = [_level(name, value, known) for value in values]
    return allowed


def read_reason_codes(table: TableSource, given: ReasonCodes) -> dict[tuple[str, str | None], str]:
    """Keyed by a part's name, and by a way, a value as answers show it, or `ANY`."""
    codes = {}
    for name, wordings in _items(given, "reason_codes", "its wording"):
        part = table.part_named(name)
        group, grid = table.groups[part], table.value_grid(part)
        known, ways = levels(group, grid), [] if grid.numbers is None else ["low", "high"]
        if not isinstance(wordings, Mapping):
            is_dummy = group.one_hot and name in group.columns
            wordings = {group.level(name) if is_dummy else ANY: wordings}
        for key, text in wordings.items():
            if not isinstance(text, str) or not text.strip():
                raise MeaError(f"A reason code for {name!r} should be some words, not {text!r}.")
            if key is not ANY and key not in ways:
                is_gap = key == "missing" and key not in known
                key = MISSING if is_gap else cell(_level(name, key, known, [*ways, "missing"]))
            codes[group.name, key] = text.strip()
    return codes


def _items(given: Any, argument: str, each: str) -> Iterable[tuple[str, Any]]:
    if not isinstance(given, Mapping):
        raise MeaError(f"{argument} should be a dict that gives, for each column, {each}.")
    return given.items()


def _level(name: str, value: Any, known: list[Any], also: Iterable[str] = ()) -> Any:
    position = find_class(value, known)
    if position is None:
        raise unknown(f"{name} of", value, [*also, *known])
    return known[position]
