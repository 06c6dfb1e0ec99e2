"""Numbers in a narrative, compared at the precision to which they are stated."""

import re
from dataclasses import dataclass
from decimal import Decimal

from mea.agents.narrative.extractor.text import Span, Text
from mea.inputs.tabular.naming import UNITS

TIMES = ("year", "month", "week", "day", "hour", "minute", "second")

_NUMBER = re.compile(
    r"(?P<loose>~|\b(?:about|around|roughly|approximately|nearly|almost) ~?)?"
    r"(?P<bound>\b(?:just )?(?:over|under|less than|more than) )?(?P<currency>[$€£])?"
    r"(?<![\w.])(?P<digits>(?:(?<![\w%])[-+])?(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?"
    r"(?:e[-+]?\d{1,3})?)(?!\d|st\b|nd\b|rd\b|th\b)"
    rf"(?P<unit> ?(?:(?:percentage )?points?|{UNITS}|{'|'.join(TIMES)})(?!\w))?"
)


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
