"""Numbers and dates as people write them: 1,000, 5k, thirty-two, March 2020."""

import calendar
import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

Number = int | float

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINALS = {word: n for n, word in enumerate(_SMALL.split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
_ORDINALS = {re.sub("y$", "ie", word) + "th": n for word, n in _CARDINALS.items()} | {
    "first": 1,
    "second": 2,
    "third": 3,
    "fifth": 5,
    "eighth": 8,
    "ninth": 9,
    "twelfth": 12,
}
_SCALES = {"hundred": 100, "thousand": 1000, "grand": 1000, "million": 10**6, "billion": 10**9}
_SUFFIXES = {"k": 1000, "m": 10**6, "bn": 10**9}
_DECADES = {word[:-1] + "ies": _CARDINALS[word] for word in _TENS.split()}
_NAMES = "january february march april may june july august september october november december"
_MONTHS = [name[:3] for name in _NAMES.split()]
_MONTH = "|".join([*_NAMES.split(), *_MONTHS, "sept"])

DIGITS = (
    r"(?:(?<![\w)%])[-−])?[$€£]?"
    r"(?:(?:[0-9]{1,3}(?:,[0-9]{3}){1,5}|[0-9]{1,18})(?:\.[0-9]{1,20})?|(?<!\w)\.[0-9]{1,20})"
    r"(?:e[-+]?[0-9]{1,2})?(?![0-9])(?:(?:k|m|bn|st|nd|rd|th|s)\b)?"
)
DATE = (
    r"\b(?:[0-9]{4}[-/][0-9]{1,2}[-/][0-9]{1,2}|[0-9]{4}-(?:0[1-9]|1[0-2])"
    rf"|(?:[0-9]{{1,2}}(?:st|nd|rd|th)? )?(?:{_MONTH})"
    r"(?: [0-9]{1,2}(?:st|nd|rd|th)?)?,? [0-9]{4})\b"
)


@dataclass(frozen=True)
class Period:
    """The days from `start` up to, but not including, `end`."""

    start: datetime.date
    end: datetime.date

    @classmethod
    def of(cls, year: int, month: int | None = None, day: int | None = None) -> "Period":
        last = day or calendar.monthrange(year, month or 12)[1]
        end = datetime.date(year, month or 12, last) + datetime.timedelta(days=1)
        return cls(datetime.date(year, month or 1, day or 1), end)


def read_date(text: str) -> Period | None:
    """The period that a match of `DATE` names, if there is such a date."""
    parts = [int(part) for part in re.findall("[0-9]+", text)]
    if month := re.search(_MONTH, text):
        parts = [parts[-1], _MONTHS.index(month[0][:3]) + 1, *parts[:-1]][:3]
    try:
        return Period.of(*parts)
    except (ValueError, OverflowError):
        return None


def read_number(words: Sequence[str], at: int) -> tuple[str, Number, int] | None:
    """The number that starts at `at`: its kind (number, ordinal or decade), value and length."""
    word = words[at]
    if word in _DECADES:
        return "decade", _DECADES[word], 1
    if re.fullmatch(DIGITS, word):
        digits, suffix = re.findall(r"(.*[0-9])(.*)", word)[0]
        value = Decimal(re.sub("[,$€£]", "", digits).replace("−", "-"))
        scale = _SCALES.get(words[at + 1], 1) if at + 1 < len(words) else 1
        kind = "decade" if suffix == "s" else "ordinal" if len(suffix) == 2 else "number"
        kind = "number" if suffix in _SUFFIXES else kind
        return kind, _plain(value * _SUFFIXES.get(suffix, 1) * scale), 1 + (scale > 1)
    return _spelt(words[at : at + 16])


def _spelt(words: Sequence[str]) -> tuple[str, Number, int] | None:
    total = part = length = 0
    room = 100  # Only a smaller number may follow: twenty five, but not five twenty.
    for at, word in enumerate(words):
        following = words[at + 1] if at + 1 < len(words) else ""
        value = _CARDINALS.get(word, _ORDINALS.get(word))
        if value is not None and value < room:
            part, room = part + value, 10 if value >= 20 else 0
            if word in _ORDINALS:
                return "ordinal", total + part, at + 1
        elif word == "hundred":
            part, room = (part or 1) * 100, 100
        elif word in _SCALES and at:
            total, part, room = total + (part or 1) * _SCALES[word], 0, 100
        elif word == "point" and length and _CARDINALS.get(following, 10) < 10:
            return "number", total + part + _CARDINALS[following] / 10, at + 2
        elif (word == "a" and not at and following in _SCALES) or (
            word == "and" and at and words[at - 1] in _SCALES and _continues(words[at + 1 :])
        ):
            continue
        else:
            break
        length = at + 1
    return ("number", total + part, length) if length else None


def _continues(rest: Sequence[str]) -> bool:
    """True of "(one hundred and) five", but not of "(between one hundred and) two hundred"."""
    return bool(rest) and rest[0] in _CARDINALS and not _SCALES.keys() & set(rest[1:2])


def _plain(value: Decimal) -> Number:
    return int(value) if value == value.to_integral_value() else float(value)
