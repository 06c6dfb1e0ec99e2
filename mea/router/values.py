"""A quantity or a category as filters on, or a change to, a column's real values."""

import re
from typing import Literal

from mea import words
from mea.errors import MeaError, unknown
from mea.request import Change, Filter, Value
from mea.router.columns import Column, Level
from mea.router.english import UNITS
from mea.router.numbers import Number, Period
from mea.router.quantities import Op, Quantity

Options = list[list[Filter]]
"""A row is selected if it passes every filter of any one option."""

OPPOSITE: dict[Op, Op] = {"==": "!=", "!=": "==", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}
_LENGTHS = [{"year": 12, "month": 1}, {"week": 7, "day": 1}, {"hour": 60, "minute": 1}]
TIMES = {unit for lengths in _LENGTHS for unit in lengths}
_MOST_YEARS = 50  # A length of time that runs past this is not counted in years.


def unit_of(column: Column) -> str:
    """The first unit that the column's name or description gives."""
    found = re.findall(r"[A-Z]?[a-z]+|%", f"{column.name} {column.description}")
    units = (UNITS.get(word.lower(), "") for word in found if word not in ("min", "h"))
    return next((unit for unit in units if unit not in ("", "plain")), "")


def converts(unit: str, column: Column) -> bool:
    return any({unit, unit_of(column)} <= lengths.keys() for lengths in _LENGTHS)


def compare(column: Column, quantity: Quantity) -> Options:
    """Raises `MeaError` where the column cannot be compared with the quantity."""
    if column.kind in ("category", "flag"):
        return among(column, [_level(column, quantity)], quantity.negated)
    if column.kind == "date":
        bounds = [bound for op, value in quantity.bounds for bound in _days(column, op, value)]
    else:
        bounds = [(op, _converted(column, value, quantity.unit)) for op, value in quantity.bounds]
        if quantity.unit == "percent" and column.high <= 1:  # The column holds shares.
            bounds = [(op, value / 100) for op, value in bounds]  # type: ignore[operator]
        if len(bounds) == 2 and bounds[0][1] > bounds[1][1]:  # type: ignore[operator]
            bounds = [(">=", bounds[1][1]), ("<=", bounds[0][1])]
    if quantity.negated:
        return [[where(column.name, OPPOSITE[op], value)] for op, value in bounds]
    return [[where(column.name, op, value) for op, value in bounds]]


def among(column: Column, levels: list[Level], negated: bool) -> Options:
    if not negated:
        return [[where(level.feature, "==", level.value)] for level in levels]
    if column.one_hot:
        return [[where(level.feature, "==", 0) for level in levels]]
    if len(column.levels) == 2 and len(levels) == 1 and column.kind != "number":
        return among(column, [level for level in column.levels if level not in levels], False)
    return [[where(level.feature, "!=", level.value) for level in levels]]


def where(feature: str, op: Op, value: Value) -> Filter:
    return Filter(on="feature", feature=feature, op=op, value=value)


def as_change(column: Column, options: Options) -> Change:
    """The change that makes a condition hold, if just one does."""
    only = options[0][0]
    day = column.kind == "date" and len(options[0]) == 2 and only.op == ">="
    if len(options) > 1 or not (day or (len(options[0]) == 1 and only.op == "==")):
        choices = [level.label for level in column.levels[:6]]
        example = f", such as {words.listing(choices, 'or')}" if choices else ""
        raise MeaError(f"To try a change to {column.name} I need one exact value{example}. Which?")
    return Change(feature=str(only.feature), action="set", value=only.value)


def shift(column: Column, quantity: Quantity, direction: str) -> Change:
    if column.kind != "number" or not quantity.is_exact:
        raise MeaError(f"I could not work out that change. What should {column.name} be set to?")
    action: Literal["increase", "decrease"] = "increase" if direction == "up" else "decrease"
    value = _converted(column, quantity.bounds[0][1], quantity.unit)
    return Change(
        feature=column.name, action=action, value=value, percent=quantity.unit == "percent"
    )


def _converted(column: Column, value: Number | Period, unit: str) -> Number:
    assert not isinstance(value, Period)
    own = unit_of(column)
    if len(column.levels) > 2 and (unit in TIMES or value > column.high + 1):
        raise MeaError(f"{column.name} is coded in bands. Which do you mean: {_bands(column)}?")
    if unit in TIMES and own in TIMES and own != unit:
        lengths = next((each for each in _LENGTHS if unit in each and own in each), None)
        if lengths is None:
            raise MeaError(f"{column.name} is not counted in {unit}s. What value should it have?")
        exact = value * lengths[unit] / lengths[own]
        return int(exact) if exact.is_integer() else exact
    lasts = re.search("duration|term|tenure", column.name, re.IGNORECASE)
    if unit == "year" and not own and lasts and column.high > _MOST_YEARS:
        raise MeaError(
            f"{column.name} runs from {words.number(column.low)} to {words.number(column.high)}, "
            "so it may not be in years. Please give the number in its own unit."
        )
    return value


def _bands(column: Column) -> str:
    return ", ".join(f"{level.value} ({level.label})" for level in column.levels[:8])


def _level(column: Column, quantity: Quantity) -> Level:
    """The category that is spelt as this number."""
    value = quantity.bounds[0][1]
    for level in column.levels if quantity.is_exact else ():
        if (value == level.value and not column.one_hot) or str(value) == level.label:
            return level
    if not quantity.is_exact:
        labels = [level.label for level in column.levels[:12]]
        raise MeaError(f"{column.name} holds categories. Which of these: {', '.join(labels)}?")
    raise unknown(f"{column.name} called", value, (level.label for level in column.levels))


def _days(column: Column, op: Op, value: Number | Period) -> list[tuple[Op, Value]]:
    """Dates are given as ISO text. "After 2020" starts when 2020 ends."""
    if isinstance(value, int) and 1000 <= value < 9999:
        value = Period.of(value)
    if not isinstance(value, Period):
        raise MeaError(f"{column.name} holds dates. Please give one, such as 2024-03-31.")
    start: tuple[Op, Value] = ">=", value.start.isoformat()
    end: tuple[Op, Value] = "<", value.end.isoformat()
    ends: dict[str, list[tuple[Op, Value]]] = {">": [(">=", end[1])], "<": [("<", start[1])]}
    return (ends | {">=": [start], "<=": [end]}).get(op, [start, end])
