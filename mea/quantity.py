"""What a regressor predicts, and how its values are written."""

import math
import re

import numpy as np
from numpy.typing import ArrayLike, NDArray
from pydantic import BaseModel, ConfigDict

from mea.request import HIGH, LOW

_SYMBOLS = "$€£¥₹"
_APART = 0.1  # in standard deviations of the predictions
_LONGEST = 60  # characters of a description that can stand for a name
# After a bare "in" or in brackets, anything else may be a place or a remark.
_KNOWN = re.compile(
    rf"(?i)(?:[{_SYMBOLS}%°‰]|(?:usd|eur|gbp|inr|jpy|chf|cad|aud|dm|percent|per cent|[mkc]?m[23²³]?"
    r"|[mkµ]?g|[kmg]?wh?|m?l|ms|s|min|h|mph|mpg|mpa|ppm|bpm|mmhg|mmol|db|lbs?|sq ?ft|feet|(?:dollar"
    r"|euro|pound|rupee|cent|second|minute|hour|day|night|week|month|year|point|star|unit|degree"
    r"|tonne|ton|mile|(?:kilo)?(?:met(?:re|er)|gram)|lit(?:re|er)|hundred|thousand|million)s)\b).*"
)
_UNIT = re.compile(
    r"(?P<name>.*?)\s*(?:(?:, in|\(in) (?P<said>[^()]+)\)?|[(\[](?P<aside>[^()]+)[)\]]"
    r"|\bin (?P<after>(?:(?! in ).)+))"
)


class Span(BaseModel):
    """Values from `low` to `high`, both included. An end that is None is open."""

    model_config = ConfigDict(frozen=True)

    low: float | None = None
    high: float | None = None

    def depth(self, values: ArrayLike) -> NDArray[np.float64]:
        """The distance to the nearer end, which is negative outside."""
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        return np.minimum(np.subtract(values, low), np.subtract(high, values))


class Quantity(BaseModel):
    """Everything here is plain text. A finding keeps it, so that it can be worded again."""

    model_config = ConfigDict(frozen=True)

    name: str
    """The target's column or the output's name, and else "value"."""
    label: str
    """What answers call it, as in "the predicted {label}"."""
    description: str | None = None
    units: str | None = None
    typical: float
    """The mean of the model's predictions."""
    spread: float
    """Their standard deviation, or 1 if they are all alike. It says what counts as small."""
    rows: int
    """How many predictions those two come from."""

    def show(self, value: float, sign: str = "") -> str:
        """A value with its units. `sign` is "+" to have one on positive values too."""
        return _with_units(self.figure(value, sign), self.units)

    def amount(self, difference: float, sign: str = "") -> str:
        """As `show`, for a difference between two values."""
        return _with_units(self.figure(difference, sign), self.difference_units)

    def exact(self, value: float) -> str:
        """As `show`, for a value that a person stated, of which no digit is rounded away."""
        return stated(value, self.units)

    def figure(self, value: float, sign: str = "") -> str:
        """Without units, to about a hundredth of the spread."""
        text = f"{value:{sign},.{self.decimals}f}"
        return text.replace("-", "−") if round(value, self.decimals) else "0"

    @property
    def decimals(self) -> int:
        return max(0, 2 - math.floor(math.log10(self.spread)))

    @property
    def difference_units(self) -> str | None:
        return "percentage points" if self.units in ("%", "percent", "per cent") else self.units

    @property
    def axis(self) -> str:
        """For a chart or a table's heading."""
        return f"{self.label} ({self.units})" if self.units else self.label

    def side(self, value: float) -> str:
        """Of the typical prediction."""
        return HIGH if value >= self.typical else LOW

    def tidy(self, value: float) -> float:
        """A round figure near `value`, as a person would choose for a goal."""
        return float(round(value, 1 - math.floor(math.log10(self.spread))))

    def are_apart(self, one: float, other: float) -> bool:
        """Whether there is a gap between two values that is worth accounting for."""
        return bool(abs(one - other) >= _APART * self.spread)

    def span(self, span: Span) -> str:
        return span_words(span, self.units)

    def placed(self, value: float, span: Span) -> str:
        """Where a value is: within the span, as in "at least 20", or else "under 20"."""
        if span.low is not None and value < span.low:
            return f"under {self.exact(span.low)}"
        if span.high is not None and value > span.high:
            return f"over {self.exact(span.high)}"
        return self.span(span)

    def beside(self, value: float, span: Span) -> str:
        """As `show`, with the digits that it takes to see on which side of an end the value is."""
        is_within = span.depth(value) >= 0
        digits = range(self.decimals, self.decimals + 9)
        enough = next((n for n in digits if (span.depth(round(value, n)) >= 0) == is_within), None)
        return (
            self.show(value) if enough == self.decimals else self.exact(round(value, enough or 12))
        )


def stated(value: float, units: str | None) -> str:
    return _with_units(f"{value + 0.0:,.12g}".replace("-", "−"), units)


def span_words(span: Span, units: str | None) -> str:
    low, high = (stated(end or 0, units) for end in (span.low, span.high))
    if span.low is None or span.high is None:
        return f"at most {high}" if span.low is None else f"at least {low}"
    bare = stated(span.low, None)
    return f"between {bare if low.startswith(f'{bare} ') else low} and {high}"


def _with_units(figure: str, units: str | None) -> str:
    if not units:
        return figure
    if re.match(rf"[{_SYMBOLS}]?\d", units):  # "$1,000s"
        return f"{figure} × {units.removesuffix('s')}"
    if re.match(rf"[{_SYMBOLS}](?!\w)", units):  # "£ per month"
        return re.sub(r"^[+−]?", rf"\g<0>{units[0]}", figure) + units[1:]
    units = re.sub(r"^(hundred|thousand|million|billion)s of\b(?! \w+s of)", r"\1", units)
    if figure.lstrip("+−") == "1":
        units = re.sub(r"^([a-z]{3,})s\b", r"\1", units)
    return figure + ("" if units[0] in "%°‰" else " ") + units


def read_description(name: str, description: str | None) -> tuple[str, str | None]:
    """The label and the units in a description such as "monthly rent, in euros"."""
    text, units = (description or "").strip().rstrip("."), None
    if found := _UNIT.fullmatch(text):
        unsure = found["aside"] or found["after"]
        if found["said"] or _KNOWN.fullmatch(unsure):
            text, units = found["name"], (found["said"] or unsure).strip()
    text = re.sub(r"(?i)^(the |an? )?(predicted )?", "", text)
    if text[1:] == text[1:].lower():  # It goes in the middle of sentences.
        text = text[:1].lower() + text[1:]
    spoken = re.sub(r"(?<=[^\W_])_(?=[^\W_])", " ", name)
    return text if 0 < len(text) <= _LONGEST else spoken, units
