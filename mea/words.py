"""Values and names as a person reads them."""

import datetime
import math
import re
from collections.abc import Sequence
from numbers import Integral, Real

MISSING = "not recorded"

# An underscore inside a word is inert, and stays bare so that `credit_amount` reads well raw.
_MARKUP = re.compile(
    r"[\\`*\[\]|~]|<(?=[A-Za-z/!?])|&(?=#?\w+;)|(?<![^\W_])_|_(?![^\W_])|:(?=[^\W\d])"
)
_BLOCK = re.compile(r"^(\d+(?=[.)](?: |$))|(?=[#>]|[-+](?!\w)))(.)")
_AUTOLINK = re.compile(r"://|www\.|\w@\w", re.IGNORECASE)
# Spreadsheets run a cell that starts so, unless it is a plain number.
_FORMULA = re.compile(r"(?![-+]?\d[\d,.]*\Z)(\s*[-=+@＝＋－＠]|[\t\r\n])")  # noqa: RUF001


def escape(text: str) -> str:
    """`text` as one line of Markdown in which no link, image or tag comes alive."""
    text = " ".join(text.split())
    if _AUTOLINK.search(text):  # Backslashes do not stop these; only a code span does.
        return "`" + text.replace("`", "'").replace("|", "¦") + "`"
    return _MARKUP.sub(r"\\\g<0>", text)


def paragraph(text: str) -> str:
    """As `escape`, for text that starts a line, where it could open a list or a heading."""
    return _BLOCK.sub(r"\1\\\2", escape(text))


def inert(value: object) -> object:
    """A cell for a CSV file, which no spreadsheet takes for a formula."""
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def unbroken(text: str) -> str:
    """With HTML's line breaks, which scraped texts are full of, as that many spaces."""
    return re.sub(r"<br\s*/?>", lambda tag: " " * len(tag[0]), text)


def phrase(text: str) -> str:
    """Words cut out of a text, without the punctuation and the halves of line breaks round them."""
    text = " ".join(re.sub(r"<br\b|/>", " ", text).split()) or text
    return text.strip('.,;:!?()"“” ') or text


def cell(value: object) -> str:
    """A cell of a table, with None for a missing one."""
    if value is None:
        return MISSING
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
    if isinstance(value, Real) and not isinstance(value, bool):
        return number(value)
    return shorten(str(value), 80)


def number(value: Real | float) -> str:
    """Whole numbers in full, and others to four significant digits or two decimals."""
    if isinstance(value, Integral) or float(value).is_integer():
        whole = int(float(value)) if not isinstance(value, Integral) else int(value)
        return f"{whole:,}" if abs(whole) >= 10_000 else str(whole)  # 2019 may be a year
    if abs(float(value)) < 100 or not math.isfinite(value):
        return f"{float(value):.4g}"
    return f"{float(value):,.2f}".rstrip("0").rstrip(".")


def rounded(value: float, digits: int = 3) -> str:
    """For a sentence: so many significant digits, though never fewer than the whole number has."""
    is_long = math.isfinite(value) and abs(value) >= 10 ** (digits - 1)
    if is_long or digits <= 4:
        return number(round(value) if is_long else float(f"{value:.{digits}g}"))
    return f"{value:.{digits}g}"


def is_figure(value: str | None) -> bool:
    return bool(re.fullmatch(r"-?[\d.,]+(e[-+]\d+)?", str(value)))


def grouped_alike(*figures: str) -> list[str]:
    """Figures that stand side by side: beside 12,579, the figure 3970 gets its comma too."""
    if not any(re.match(r"-?\d+,\d{3}\b", figure) for figure in figures):
        return list(figures)
    return [re.sub(r"^(-?\d)(\d{3})\b", r"\1,\2", figure) for figure in figures]


def class_label(name: str | None) -> str:
    """In plain text. A bare number or truth value would read as a figure."""
    text = str(name)
    is_bare = text.lstrip("-").replace(".", "", 1).isdecimal() or text in ("True", "False")
    return f"class {text}" if is_bare else text


def exact(value: object) -> str:
    """As `cell`, with no digit rounded away."""
    return f"{value:,}" if isinstance(value, float) and value % 1 else cell(value)


def percent(probability: float) -> str:
    """With the digits needed so that near-certainty is never shown as certainty."""
    tail = min(probability, 1 - probability)
    if tail <= 0:
        return f"{probability:.0%}"
    if tail < 1e-6:
        return "over 99.9999%" if probability > 0.5 else "under 0.0001%"
    return f"{probability:.{max(1, math.ceil(-math.log10(tail * 100) - 1e-6))}%}"


def listing(items: Sequence[str], last: str = "and") -> str:
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {last} {items[-1]}"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def first_few(items: Sequence[str], most: int) -> list[str]:
    """The first `most` items, and then how many more there are."""
    return [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def sentences(*parts: str | None) -> str:
    """Those that are not empty, as one paragraph."""
    return " ".join(part for part in parts if part)
