"""Numbers in a narrative, compared at the precision to which they are stated."""

import re
from dataclasses import dataclass
from decimal import Decimal

from mea.agents.narrative.extractor.text import Span, Text
from mea.inputs.tabular.naming import UNITS
from mea.quantity import Quantity

TIMES = ("year", "month", "week", "day", "hour", "minute", "second")

_NUMBER = re.compile(
    r"(?P<loose>~|\b(?:about|around|roughly|approximately|nearly|almost) ~?)?"
    r"(?P<bound>\b(?:just )?(?:over|under|less than|more than) )?(?P<currency>[$€£])?"
    r"(?<![\w.])(?P<digits>(?:(?<![\w%])[-+])?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
    r"(?:e[-+]?\d{1,3})?)(?!\d|st\b|nd\b|rd\b|th\b)"
    rf"(?P<unit> ?(?:(?:percentage )?points?|{UNITS}|{'|'.join(TIMES)})(?!\w))?"
)
_SCALES = {"k": 1e3, "thousand": 1e3, "m": 1e6, "million": 1e6}
_SCALE = re.compile(r" ?(thousand|million|(?<=\d)[km])\b")
_CURRENCIES = {
    "$": "dollar",
    "€": "euro",
    "£": "pound",
    "usd": "dollar",
    "eur": "euro",
    "gbp": "pound",
}


@dataclass(frozen=True)
class Number:
    written: Decimal
    unit: str
    span: Span
    loose: bool
    bound: int
    """1 for "over", -1 for "under"."""
    signed: bool

    @property
    def value(self) -> int | float:
        whole = self.written.as_tuple().exponent == 0
        return int(self.written) if whole else float(self.written)

    def matches(self, true: float) -> bool:
        stated = float(self.written)
        if self.bound:
            return (true - stated) * self.bound > 0
        slack = 0.5 * 10.0 ** max(-300, min(300, int(self.written.as_tuple().exponent)))
        if self.loose and stated.is_integer() and stated:  # "about 3,000" claims one digit
            digits = str(abs(int(stated)))
            slack = max(slack, min(0.5 * 10 ** (len(digits) - len(digits.rstrip("0"))), true / 10))
        return abs(stated - true) <= slack * (1 + 1e-9)


def states(number: Number, text: Text, true: float, quantity: Quantity) -> bool:
    """Whether it is this value of a regressor's, or this difference, and in no other units."""
    units = (quantity.units or "").lower().replace("percent", "%")
    scale = _SCALE.match(text.plain, number.span.end)
    if scale and scale[1] not in units:
        true /= _SCALES[scale[1]]
    symbols = [each for each in _CURRENCIES if each in text[number.span]]
    said = [_CURRENCIES.get(each, each.rstrip("s")) for each in (*symbols, number.unit) if each]
    own = units + " ".join(name for symbol, name in _CURRENCIES.items() if symbol in units)
    own += " point" if "%" in units else ""
    return number.matches(true) and (not units or all(each in own for each in said))


def numbers(text: Text, span: Span) -> list[Number]:
    return [
        Number(
            Decimal(found["digits"].replace(",", "")[:300]),
            (found["unit"] or "").strip().replace("percentage ", "").replace("percent", "%"),
            Span(*found.span()),
            loose=bool(found["loose"]),
            bound=0 if not found["bound"] else 1 if re.search("over|more", found["bound"]) else -1,
            signed=found["digits"][0] in "+-",
        )
        for found in _NUMBER.finditer(text.plain, *span)
    ]
