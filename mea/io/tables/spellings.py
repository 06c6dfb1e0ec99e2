"""The ways in which people write numbers, dates and missing values."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import partial

import pandas as pd

# What pandas takes as missing in any column, and so what a model was fitted on as missing.
MISSING = {
    *("", "NA", "N/A", "n/a", "#N/A", "#N/A N/A", "#NA", "<NA>", "NULL", "null", "None"),
    *("NaN", "nan", "-NaN", "-nan", "1.#IND", "-1.#IND", "1.#QNAN", "-1.#QNAN"),
}
DASHES = {"-", "--", "–", "—"}
# These could be words too, so they are missing only where a word would make no sense.
LIKE_MISSING = {
    *map(str.lower, MISSING),
    *DASHES,
    *("?", ".", "n.a.", "n.a", "nat", "\\n", "missing"),
    *("#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"),
}

_DAY, _MONTH, _YEAR = "(0?[1-9]|[12][0-9]|3[01])", "(0?[1-9]|1[0-2])", "([12][0-9]{3})"
_NAME = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_TIME = r"[T ][0-9]{1,2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?(?: ?[ap]m)?"
_PLAIN_DATE = (
    f"(?:{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}|{_DAY}[ -]{_NAME}[ -]{_YEAR}|{_NAME} {_DAY},? {_YEAR})"
)


@dataclass(frozen=True)
class Spelling:
    pattern: str
    """That a whole cell matches, in either case."""
    parse: Callable[[pd.Series], pd.Series]
    """Of texts that match."""
    stored: tuple[type, ...]
    """The types of cell, in a workbook or in JSON, that go with it."""


def _number(point: str, thousands: str) -> Spelling:
    between = f"[{thousands} '’\u00a0\u202f]"
    whole, fraction = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:{between}[0-9]{{3}})+)", f"[{point}][0-9]+"
    digits = f"(?:{whole}(?:{fraction}|[{point}])?|{fraction})(?:e[-+]?[0-9]+)?"

    def parse(texts: pd.Series) -> pd.Series:
        texts = texts.str.replace(f"{between}|^[+]", "", regex=True)
        texts = texts.str.replace(point, ".").str.replace("−", "-")
        is_whole = texts.str.fullmatch("-?[0-9]{1,18}").all()
        return texts.astype("int64" if is_whole else "float64")

    return Spelling(f"[-+−]?(?:{digits}|inf(?:inity)?)", parse, (int, float))


def _dates(texts: pd.Series, order: str = "", utc: bool = False) -> pd.Series:
    """`order` puts the year, month and day of 1/2/2024 first, so that nothing is left to guess."""
    if order:
        texts = texts.str.replace(r"^(\d+)[-/.](\d+)[-/.](\d{4})", order, regex=True)
    return pd.to_datetime(texts, format="mixed", utc=utc, errors="coerce").dt.as_unit("us")


def _date(pattern: str, order: str) -> Spelling:
    either = f"(?:{pattern}|{_PLAIN_DATE})(?:{_TIME})?"
    return Spelling(either, partial(_dates, order=order), (date,))


SPELLINGS = {
    "flag": Spelling("true|false", lambda texts: texts.str.lower() == "true", (bool,)),
    ".": _number(".", ","),
    ",": _number(",", "."),
    "day-first": _date(f"{_DAY}[-/.]{_MONTH}[-/.]{_YEAR}", r"\3-\2-\1"),
    "month-first": _date(f"{_MONTH}[-/]{_DAY}[-/]{_YEAR}", r"\3-\1-\2"),
    "zoned": Spelling(
        f"{_PLAIN_DATE}{_TIME} ?(?:z|utc|[-+][0-9]{{2}}(?::?[0-9]{{2}})?)",
        partial(_dates, utc=True),
        (),
    ),
}
PAIRS = {"decimal": (".", ","), "dates": ("day-first", "month-first")}
"""Spellings that can fit the same cell and disagree, under the key of `file_format` that tells."""

ISO_DAY = re.compile(r"\d{4}-\d\d-\d\d")
