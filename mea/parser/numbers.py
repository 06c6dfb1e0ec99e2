"""Numbers, comparisons, units and dates, read exactly: 5k, at least three years, May 2020."""

import calendar
import datetime
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

Number = int | float
Comparison = Literal["<", "<=", ">", ">="]

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINALS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_ORDINALS = {re.sub("y$", "ie", word) + "th": n for word, n in _CARDINALS.items()} | {
    "first": 1, "second": 2, "third": 3, "fifth": 5, "eighth": 8, "ninth": 9, "twelfth": 12,
}  # fmt: skip
_DECADES = {word[:-1] + "ies": _CARDINALS[word] for word in _TENS.split()}
_SCALES = {"hundred": 100, "thousand": 1000, "grand": 1000, "million": 10**6, "billion": 10**9}
_SUFFIXES = {"k": 1000, "mn": 10**6, "mil": 10**6, "bn": 10**9}
_COUNTS = {"once": 1, "single": 1, "twice": 2, "couple": 2, "pair": 2, "dozen": 12, "half": 0.5}
_RATIOS = {"doubl": 2, "twice": 2, "tripl": 3, "trebl": 3, "quadrupl": 4, "hal[fv]": 0.5}
_QUANTILES = {"tercile": 3, "tertile": 3, "third": 3, "quartile": 4, "quintile": 5, "decile": 10}

# Each unit's dimension, and its size in the dimension's base unit.
UNITS: dict[str, tuple[str, float]] = {
    name: (dimension, size)
    for dimension, sizes in {
        "time": {
            "second sec": 1 / 86400, "minute min": 1 / 1440, "hour hr h": 1 / 24, "day d night": 1,
            "week wk": 7, "fortnight": 14, "month mo mth mnth": 365 / 12, "year yr y yo": 365,
            "decade": 3650,
        },
        "mass": {"gram g": 0.001, "kg kilo kilogram": 1, "lb": 0.45359237, "tonne": 1000},
        "length": {
            "mm millimetre millimeter": 0.001,
            "cm centimetre centimeter": 0.01, "metre meter": 1, "km kilometre kilometer": 1000,
            "inch inche": 0.0254, "foot feet ft": 0.3048, "mile mi": 1609.344,
        },
        "million, metre, month or minute": {"m": 1.0},
        "share": {"% percent pct percentage": 0.01},
    }.items()
    for names, size in sizes.items()
    for name in names.split()
}  # fmt: skip

_MONTH_NAMES = (
    "january february march april may june july august september october november december"
)
_MONTHS = [name[:3] for name in _MONTH_NAMES.split()]
_MONTH = "|".join([*_MONTH_NAMES.split(), *_MONTHS, "sept"])
_DATE = re.compile(
    r"\b(?:(?P<iso>\d{4}[-/]\d\d?[-/]\d\d?|\d{4}-(?:0[1-9]|1[0-2])(?!\d))"
    rf"|(?:\d\d?(?:st|nd|rd|th)? (?:of )?)?(?P<month>{_MONTH})\.?(?: \d\d?(?:st|nd|rd|th)?)?"
    r",? (?:of )?\d{4}|q(?P<quarter>[1-4]) (?:of )?\d{4}|(?<![-/])(?:19|20)\d\d)\b"
)
_DIGITS = (
    r"(?:(?<![\w)%])[-−])?[$€£]?"
    r"(?:(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,18})(?:\.\d{1,20})?|(?<!\w)\.\d{1,20})"
    r"(?:e[-+]?\d{1,2})?(?!\d)(?:'?s\b|(?:st|nd|rd|th)\b)?"
)
_TOKEN = re.compile(rf"(?<![^\W\d_]){_DIGITS}|[^\W\d_]+\d*|%", re.ASCII)
# The longer phrases first, since "no more than" holds "more than".
_COMPARISONS: dict[str, Comparison] = {
    r"<=|=<|≤|at most|up to|max(imum)?\b|(no|not) (more|greater|higher|older|longer) than"
    r"|(or|and) (less|fewer|under|below|lower|younger|shorter|earlier|before)\b(?! (than|\W?\d))"
    r"|(less|lower)( than)? or equal|equal to or (less|lower)|at or (below|under|less|lower)"
    r"|on or before": "<=",
    r">=|=>|≥|at least|\bmin(imum)?\b(?! *$)|(no|not) (less|fewer|lower|younger) than|\dk? ?\+"
    r"|(or|and) (more|over|above|up|higher|greater|older|longer|later|after)\b(?! (than|\W?\d))"
    r"|(greater|more|higher)( than)? or equal|equal to or (greater|more|higher)"
    r"|at or (above|over|more|greater|higher)|on or after|\bsince\b|\bplus$": ">=",
    r"<|\b(under|below|before)\b|(less|fewer|lower|younger|shorter|smaller) than": "<",
    r">|\b(over|above|after|exceed\w*)\b|(more|greater|higher|older|longer|larger) than": ">",
}
OPPOSITES: dict[str, Comparison] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<"}
IS_NULL = re.compile(r"\b(?:missing|null|nan|blank|unrecorded)\b", re.IGNORECASE)
NEGATION = re.compile(
    r"\b(?:not|no|non|never|without|cannot|outside)\b|n['’]t\b|!=|≠", re.IGNORECASE
)


@dataclass(frozen=True)
class Amount:
    value: Number
    unit: str | None = None
    """A key of `UNITS`."""
    kind: Literal["number", "ordinal", "decade"] = "number"


@dataclass(frozen=True)
class Period:
    """The days from `first` to `last`, both included."""

    first: datetime.date
    last: datetime.date


def amounts(text: str) -> list[Amount]:
    """Every number in a text, each with the unit that follows it."""
    words = _TOKEN.findall(text.casefold().replace("’", "'").replace("per cent", "%"))
    found, at = [], 0
    while at < len(words):
        number = _number(words[at : at + 16])
        if number is None:
            at += 1
            continue
        amount, length = number
        at += length
        if words[at : at + 3] == ["and", "a", "half"]:
            amount, at = Amount(amount.value + 0.5), at + 3
        # One word may stand between: "2 more years".
        unit = next(filter(None, map(unit_of, words[at : at + 1])), None)
        if unit is None and words[at : at + 1] in (
            ["more"],
            ["fewer"],
            ["extra"],
            ["a"],
            ["an"],
            ["of"],
        ):
            unit = unit_of(words[at + 1]) if words[at + 1 :] and _takes_unit(words, at) else None
        found.append(Amount(amount.value, unit, amount.kind))
    is_pronoun = words[-1:] == ["one"] and not {"and", "or", "to"} & {*words[-2:]}
    if len(found) > 1 and is_pronoun and found[-1].value == 1:
        found.pop()  # as in "the 9 year old one"
    plain = [each for each in found if each.kind == "number"]  # as in "my second loan, of 500"
    return plain or found or [Amount(1, unit) for unit in _lone_units(words)][:1]


def is_percent(unit: str | None) -> bool:
    return unit is not None and UNITS[unit][0] == "share"


def unit_of(word: str) -> str | None:
    return next((name for name in (word, word.removesuffix("s")) if name in UNITS), None)


def comparison(text: str) -> Comparison | None:
    """The one that a text spells out."""
    signs = (sign for pattern, sign in _COMPARISONS.items() if re.search(pattern, text.casefold()))
    return next(signs, None)


def fraction(text: str) -> float | None:
    """0.2 for "a fifth"."""
    match = re.search(r"\b(?:an?|one)[ -](half|quarter|\w+th|third)\b", text.casefold())
    parts = match and ({"half": 2, "quarter": 4} | _ORDINALS).get(match[1])
    return 1 / parts if parts else None


def rate(text: str) -> float | None:
    """The days in the period of "a month" or "annual"."""
    words = "year|annum|month|week|day|hour"
    text = text.casefold().replace("annual", "yearly").replace("daily", "dayly")
    match = re.search(rf"(?:\b(?:per|an?|each) |/)({words})\b|\b({words})ly", text)
    return UNITS[(match[1] or match[2]).replace("annum", "year")][1] if match else None


def ratio(text: str) -> float | None:
    """2 for "doubled" or "2x", and 0.5 for "halved"."""
    if times := re.search(r"(\d+(?:\.\d+)?) ?(?:x\b|×|times (?:as|the|higher|larger))", text):
        return float(times[1])
    return next((n for stem, n in _RATIOS.items() if re.search(rf"\b{stem}", text.lower())), None)


def quantiles(text: str) -> int | None:
    """10 for "deciles"."""
    return next((n for word, n in _QUANTILES.items() if word in text.lower()), None)


def place(text: str) -> int:
    """The index that "the second", "#2" or "the last" picks from a list."""
    found = [int(each.value) for each in amounts(re.sub(r"(?<=\w) one\b", "", text))]
    if re.search(r"\b(?:last|final|bottom|latter)\b", text.lower()):
        return -max([1, *found[:1]])
    return max([1, *found[:1]]) - 1


def periods(text: str) -> list[Period]:
    """Every day, month, quarter or year in a text. One that does not exist raises `ValueError`."""
    if re.search(r"\b\d\d?[/.]\d\d?[/.]\d{2,4}\b", text):
        raise ValueError("the day and the month could be either way round")
    return [_period(match) for match in _DATE.finditer(text.casefold())]


def in_year(text: str, year: int) -> str:
    """With the year after each month or quarter, as in "from March 2024 to May 2024"."""
    day = r"(?: \d\d?(?:st|nd|rd|th)?\b)?"
    return re.sub(rf"\b(?:(?:{_MONTH})\b{day}|q[1-4]\b)", rf"\g<0> {year}", text.casefold())


def _period(match: re.Match[str]) -> Period:
    parts = [int(part) for part in re.findall(r"\d+", match[0])]
    if match["month"]:
        parts = [parts[-1], _MONTHS.index(match["month"][:3]) + 1, *parts[:-1]][:3]
    if match["quarter"]:
        year, months, days = parts[1], [3 * parts[0] - 2, 3 * parts[0]], []
    else:
        year, months, days = parts[0], parts[1:2] * 2 or [1, 12], parts[2:]
    last = days[0] if days else calendar.monthrange(year, months[1])[1]
    return Period(
        datetime.date(year, months[0], days[0] if days else 1), datetime.date(year, months[1], last)
    )


def _takes_unit(words: Sequence[str], at: int) -> bool:
    """True of "half a year" and "a couple of days", but "40 a week" is a rate."""
    return words[at] not in ("a", "an", "of") or words[at - 1] in _COUNTS


def _lone_units(words: Sequence[str]) -> Iterator[str]:
    """Those of "over a year"."""
    for at, word in enumerate(words):
        if len(word) > 2 and word in UNITS and {"a", "an", "another"} & {*words[:at][-2:]}:
            yield word


def _number(words: Sequence[str]) -> tuple[Amount, int] | None:
    """The number that `words` start with, and how many of them it takes."""
    word, following = words[0], [*words[1:2], ""]
    if word in _DECADES:
        return Amount(_DECADES[word], kind="decade"), 1
    if share := re.match(r"(half|quarter)(?: of)?(?: a)? (thousand|million)", " ".join(words[:4])):
        return Amount(_SCALES[share[2]] // (2 if share[1] == "half" else 4)), len(share[0].split())
    if word in _COUNTS:
        return Amount(_COUNTS[word]), 1
    if not re.fullmatch(_DIGITS, word):
        return _spelt(words)
    digits, suffix = re.findall(r"(.*\d)'?(.*)", word)[0]
    value = Decimal(re.sub("[,$€£]", "", digits).replace("−", "-"))
    is_money = following[0] == "m" and (word[0] in "$€£" or "." in word)
    scale = 10**6 if is_money else (_SCALES | _SUFFIXES).get(following[0], 1)
    value *= scale
    number = int(value) if value == value.to_integral_value() else float(value)
    if suffix:
        return Amount(number, kind="decade" if suffix == "s" else "ordinal"), 1
    return Amount(number), 1 if scale == 1 else 2


def _spelt(words: Sequence[str]) -> tuple[Amount, int] | None:
    total = part = length = 0
    room = 100  # Only a smaller number may follow: twenty five, but not five twenty.
    for at, word in enumerate(words):
        following = words[at + 1] if at + 1 < len(words) else ""
        value = _CARDINALS.get(word, _ORDINALS.get(word))
        if value is not None and value < room:
            part, room = part + value, 10 if value >= 20 else 0
            if word in _ORDINALS:
                return Amount(total + part, kind="ordinal"), at + 1
        elif word == "hundred":
            part, room = (part or 1) * 100, 100
        elif word in _SCALES and at:
            total, part, room = total + (part or 1) * _SCALES[word], 0, 100
        elif word == "point" and length and _CARDINALS.get(following, 10) < 10:
            return Amount(total + part + _CARDINALS[following] / 10), at + 2
        elif (word == "a" and not at and following in _SCALES) or (
            word == "and" and at and words[at - 1] in _SCALES and _continues(words[at + 1 :])
        ):
            continue
        else:
            break
        length = at + 1
    return (Amount(total + part), length) if length else None


def _continues(rest: Sequence[str]) -> bool:
    """True of "(one hundred and) five", but not of "(between one hundred and) two hundred"."""
    return bool(rest) and rest[0] in _CARDINALS and not _SCALES.keys() & set(rest[1:2])
