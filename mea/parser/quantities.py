"""What a span says about how much a column holds, as filters or as a change."""

import re
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from mea.parser import numbers
from mea.parser.asking import Contradictory, Unclear
from mea.parser.labels import Span
from mea.parser.numbers import UNITS, Amount, Number
from mea.parser.vocabulary import Column
from mea.parser.words import spaced
from mea.request import Change, Filter
from mea.words import number

Bound = tuple[str, Number | str]
"""A comparison and its value."""
_MOST_COUNTED = 30


def in_unit_of(column: Column, amount: Amount) -> Number:
    """3 years as 36 for a column of months, and 80% as 0.8 for one of shares."""
    amount = _of_m(column, amount.value) if amount.unit == "m" else amount
    value: float = amount.value
    if amount.unit and column.unit and UNITS[amount.unit][0] == UNITS[column.unit][0]:
        value *= UNITS[amount.unit][1] / UNITS[column.unit][1]
        if min(column.high, value) > 12 and column.high % 1 == 0:
            value = round(value)  # No month has 30.42 days.
    is_percent = numbers.is_percent(amount.unit)
    if 0 < column.high <= 1.5 and (is_percent or (column.low >= 0 and 2 < value <= 100)):
        value = amount.value / 100
    if column.scale > 1 and value >= column.scale and value > 3 * column.high:
        value /= column.scale
    value = round(value, 6)
    return int(value) if value == int(value) else value


def bounds(span: Span, column: Column) -> list[Bound]:
    """All of these hold for the rows that a condition picks, or for "out", those that it leaves."""
    if column.kind == "date":
        return _date_bounds(span, column)
    found, relation = _amounts(span, column), span.relation
    if not found and relation in ("none", "!=", "some", "="):
        is_zero = relation in ("none", "!=")
        if column.low > 0 and relation != "some":
            raise Contradictory(f"Which value of {column.name} do you mean by “{span.text}”?")
        return [("==", 0) if is_zero else (">", 0)]
    if not found:
        raise _vague(span, column)
    values = _values(span, column, found)
    written = _comparison(span, column)
    if len(values) == 1 and found[0].kind == "decade" and written is None:
        return [(">=", values[0]), ("<", values[0] + 10)]
    if len(values) == 2 and (relation in ("in", "out") or "between" in span.text.lower()):
        return _range(span.text, *sorted(values))
    if len(values) > 1 or relation in ("in", "out"):
        raise Contradictory(
            f"I could not tell which {column.name} “{span.text}” means. Give one value."
        )
    if written or relation in ("<", "<=", ">", ">="):
        return [(written or relation, values[0])]
    return [("!=" if relation == "!=" else "==", values[0])]


def change(span: Span, column: Column) -> Change:
    if column.kind == "date":
        day = _periods(span, column)[-1].first
        return Change(feature=column.name, action="set", value=day.isoformat())
    found, relation = _amounts(span, column), span.relation
    ratio = numbers.ratio(span.text)
    if relation in ("+=", "-=") and (part := numbers.fraction(span.text)) and len(found) < 2:
        ratio, found = 1 + part if relation == "+=" else 1 - part, []
    is_count = relation == "=" and re.search(r"\d|twice", span.text)  # "admitted twice"
    if ratio and not is_count and all(not each.unit and each.value == ratio for each in found):
        action = "increase" if ratio > 1 else "decrease"
        return _change(column, action, round(abs(ratio - 1) * 100, 6), percent=True)
    if not found and relation in ("none", "!=") and column.low <= 0:
        return _change(column, "set", 0)
    if not found:
        raise Unclear(f"What should {column.name} be? “{span.text}” gives no value.")
    if len(found) > 1 and not re.search(r"\bto\b|>|→", span.text):
        raise Unclear(f"I could not tell what {column.name} should be from “{span.text}”.")
    last = found[-1]  # as in "from 5 to 3"
    if relation not in ("+=", "-="):
        if relation in ("<", ">", "in", "out", "!=") and span.role == "set" and not last.unit:
            raise Unclear(f"What should {column.name} be? Give one value for “{span.text}”.")
        is_step = len(found) == 1 and re.search(r"\bby \W?\d", span.text)
        if is_step or (numbers.is_percent(last.unit) and column.high > 1000):
            raise Contradictory(f"Does {column.name} go up or down by “{span.text}”?")
        return _change(column, "set", _values(span, column, [last])[0])
    action = "increase" if relation == "+=" else "decrease"
    if numbers.is_percent(last.unit) and not re.search(r"\b(?:points?|pp)\b", span.text):
        return _change(column, action, abs(last.value), percent=True)
    return _change(column, action, abs(_values(span, column, [last])[0]))


def is_one_step(span: Span, column: Column) -> bool:
    """As in "had another child", said of something that is counted in small numbers."""
    is_counted = column.kind == "number" and column.high <= _MOST_COUNTED and column.high % 1 == 0
    vague = r"lot|few|bit|little|\w+er \w"  # "a few more", "a bigger family"
    has_article = re.search(rf"\b(?:an?|another) (?!{vague})", span.text.casefold())
    return bool(span.relation in ("+=", "-=") and is_counted and column.high > 1 and has_article)


def filters(column: str, held: list[Bound]) -> list[Filter]:
    return [Filter(on="feature", feature=column, op=op, value=value) for op, value in held]  # type: ignore[arg-type]


def _of_m(column: Column, value: Number) -> Amount:
    """Only the column can tell what the "m" of "2m" stands for."""
    if column.unit is None:
        return Amount(value * 10**6 if column.high * column.scale >= 10**5 else value)
    dimension, size = UNITS[column.unit]
    return Amount(value, "metre" if dimension != "time" else "minute" if size < 1 else "month")


def _change(column: Column, action: Any, value: float, percent: bool = False) -> Change:
    value = int(value) if value == int(value) else value
    return Change(feature=column.name, action=action, value=value, percent=percent)


def _comparison(span: Span, column: Column) -> str | None:
    """As written. Whether a "not" turns it round is for the encoder to say."""
    written = numbers.comparison(_without_name(span.text, column))
    may_turn = (span.role == "limit" and written in ("<", ">")) or numbers.NEGATION.search(
        span.text
    )
    if written and may_turn and span.relation[0] == numbers.OPPOSITES[written][0]:
        return numbers.OPPOSITES[written]
    return written


def _amounts(span: Span, column: Column) -> list[Amount]:
    found = numbers.amounts(_without_name(span.text, column))
    if not found and is_one_step(span, column):
        return [Amount(1)]
    if len(found) != 2 or span.relation not in ("in", "out"):
        return found
    # The first number of a range shares the second's unit and scale: "40 to 60 thousand".
    low, high = found
    scales = (1000 if low.value < 1000 <= high.value else 1, 1)
    is_short = re.search(r"(?:\d ?k|thousand|grand)\b", span.text.lower())
    scale = next(s for s in scales if s == 1 or (is_short and low.value * s < high.value))
    unit = low.unit or (high.unit if low.value * scale <= high.value else None)  # "500k to 2m"
    return [Amount(low.value * scale, unit), high]


def _without_name(text: str, column: Column) -> str:
    """A number or a comparison in the column's own name is no part of what is said of it."""
    pattern = r"[\W_]*".join(map(re.escape, spaced(column.name).split()))
    is_safe = not re.search(r"\d|\b(?:max|min|over|under|above|below)", spaced(column.name))
    return text if is_safe else re.sub(pattern, " ", text, count=1, flags=re.IGNORECASE)


def _values(span: Span, column: Column, found: list[Amount]) -> list[Number]:
    values = [in_unit_of(column, each) for each in found]
    last = found[-1]
    if column.rate and (rate := numbers.rate(span.text)) and re.search(r"\d", span.text):
        # As in "3,000 a month" for a column of annual incomes.
        values = [in_unit_of(column, Amount(value * column.rate / rate)) for value in values]
    in_years = last.unit is not None and UNITS[last.unit] == UNITS["year"]
    # Terms are often kept in months, and a column that does not say may be one of them.
    if in_years and column.unit is None and max(column.low, 12) <= 12 * last.value <= column.high:
        joint = " to ".join
        instead = {
            unit: replace(span, text=f"{sign} {joint(str(size * each.value) for each in found)}")
            for unit, size in (("months", 12), ("years", 1))
            for sign in [numbers.comparison(span.text) or ""]
        }
        raise Unclear(f"Is {column.name} in months or in years?", span, instead)
    return values


def _range(text: str, low: Number, high: Number) -> list[Bound]:
    """ "Between" includes both ends, but "over 20 and under 30" includes neither."""
    halves = re.split(r"\b(?:and|but)\b|,\s", text, maxsplit=1)
    signs = {numbers.comparison(half) for half in halves} if len(halves) == 2 else set()
    return [(">" if ">" in signs else ">=", low), ("<" if "<" in signs else "<=", high)]


def _vague(span: Span, column: Column) -> Unclear:
    sign = "<" if span.relation in ("down", "<", "<=", "-=") else ">"
    cuts = column.quartiles[1:] if sign == ">" else column.quartiles[1::-1]
    instead = {
        str(cut): replace(span, text=f"{sign} {number(cut)}", relation=sign)
        for cut in dict.fromkeys(cuts)
    }
    name = column.name.replace("@", "the ", 1) if column.name[:1] == "@" else column.name
    return Unclear(f"Which values of {name} count as “{span.text}”?", span, instead)


def _periods(span: Span, column: Column) -> list[numbers.Period]:
    try:
        found = numbers.periods(span.text) or _in_the_only_year(span, column)
    except (ValueError, OverflowError):
        found = []
    if not found or found[-1].last == date.max or found[0].first > found[-1].last:
        raise Unclear(f"Which date is “{span.text}”? Give {column.name} as in 2024-03-31.")
    return found


def _in_the_only_year(span: Span, column: Column) -> list[numbers.Period]:
    """ "November" needs no year if the data has only one."""
    if column.low < 1 or column.high - column.low > 2 * 366:
        return []
    first, last = (date.fromordinal(int(end)) for end in (column.low, column.high))
    years = range(first.year, last.year + 1)
    found = [numbers.periods(numbers.in_year(span.text, year)) for year in years]
    inside = [each for each in found if each and each[0].first <= last and first <= each[-1].last]
    return inside[0] if len(inside) == 1 else []


def _date_bounds(span: Span, column: Column) -> list[Bound]:
    """A day lasts until the next begins, since the column may hold times too."""
    found = _periods(span, column)
    start, end = found[0].first.isoformat(), (found[-1].last + timedelta(days=1)).isoformat()
    sign = (_comparison(span, column) or span.relation) if len(found) == 1 else "in"
    one_sided: dict[str, Bound] = {
        "<": ("<", start), "<=": ("<", end), ">": (">=", end), ">=": (">=", start),
    }  # fmt: skip
    return [one_sided[sign]] if sign in one_sided else [(">=", start), ("<", end)]
