"""Working out what one column holds, from all of its cells, and reading them so."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from mea.io.tables.expected import Expected
from mea.io.tables.spellings import (
    ISO_DAY,
    LIKE_MISSING,
    MISSING,
    PAIRS,
    SPELLINGS,
    Spelling,
)
from mea.io.text import is_garbled
from mea.models.schema import plain_name, respelt

_LONGEST_WORD = 60  # Anything longer is prose, whose spaces are its own.
_CODE = "0[0-9]+|[0-9]{19,}"  # such as 00123, which is no number
_NOT_WITH_A_COMMA = r"\.(?:[0-9]{0,2}$|[0-9]{4})|^-?0?\.|[0-9]{4}\.|e"


class Column:
    """Show it every piece with `see`, then `settle` it, and then it can `read` any of them."""

    def __init__(self, name: str, expected: Expected) -> None:
        self.name, self.use = name, expected.use(name)
        self.spelling: str | None = None
        """None for text."""
        self.is_blank = True
        self.two_ways: dict[str, tuple[int, str]] = {}
        """For a key of `PAIRS`, the place and text of a cell on which its spellings disagree."""
        self._misfits = Counter(dict.fromkeys(self._possible(expected.file_format), 0))
        self._has_unpadded, self._longest = False, 0

    def see(self, cells: pd.Series) -> None:
        cells = cells.dropna()
        if cells.empty or self._saw_plain_numbers(cells):
            return
        written, stored = _split(cells)
        # The first is slower, and keeps the lines that a message about spellings names.
        written = written.drop_duplicates() if self._misfits else pd.Series(written.unique())
        texts = written.str.strip()
        self.is_blank &= stored.empty and (texts == "").all()
        self._has_unpadded |= ((texts == written) & (texts != "")).any()
        self._longest = max(self._longest, texts.str.len().max() if len(texts) else 0)
        if not self._misfits:
            return
        texts = texts[~_like_missing(texts)].drop_duplicates()
        fits = {name: _fits(SPELLINGS[name], texts, stored) for name in self._misfits}
        if not self.use.is_read and texts.str.fullmatch(_CODE).any():
            fits = {name: fit & False for name, fit in fits.items()}
        for name, fit in fits.items():
            self._misfits[name] += (~fit).sum()
            if self._misfits[name] and name not in self._required:
                del self._misfits[name]
        for key, pair in PAIRS.items():
            if key not in self.two_ways and self._misfits.keys() >= {*pair}:
                both = texts[(fits[pair[0]] & fits[pair[1]])[texts.index]]
                one, other = (SPELLINGS[name].parse(both) for name in pair)
                for place, text in both[(one != other) & one.notna()].head(1).items():
                    self.two_ways[key] = place, text

    @property
    def candidates(self) -> list[str]:
        """The spellings that fit it best."""
        least = min(self._misfits.values(), default=0)
        return [name for name, misfits in self._misfits.items() if misfits == least]

    def settle(self, usual: Mapping[str, str | None]) -> str | None:
        """Given the file's habits. Returns the key of `PAIRS` that it cannot do without."""
        self.spelling = next(iter(self.candidates), None)
        if len(self.candidates) > 2:  # There was nothing in it.
            self.spelling = "."
        for key, pair in PAIRS.items():
            if key in self.two_ways and {*pair} <= {*self.candidates}:
                self.spelling = usual[key]
                if self.spelling is None and self.use.is_read:
                    return key
        return None

    def read(self, cells: pd.Series) -> tuple[pd.Series, pd.Series]:
        """The values, and the cells that could not be read."""
        if self.spelling is None:
            return self._as_text(cells), cells.iloc[:0]
        if self.spelling == "." and (numbers := _plain_numbers(cells)) is not None:
            return pd.Series(numbers.to_numpy(zero_copy_only=False), cells.index), cells.iloc[:0]
        spelling, (texts, stored) = SPELLINGS[self.spelling], _split(cells.dropna())
        texts = texts.str.strip()
        texts = texts[~_like_missing(texts)]
        fits = _fits(spelling, texts, stored)
        values = spelling.parse(texts[fits[texts.index]])
        if len(stored := stored[fits[stored.index]]):
            typed = pd.to_datetime(stored) if values.dtype.kind == "M" else stored.infer_objects()
            values = pd.concat([values, typed]) if len(values) else typed
        if values.dtype.kind == "M":
            values = values.dt.as_unit("us")
            values = values.dt.strftime("%Y-%m-%d") if self._knows_words else values
        unread = fits.index[~fits].union(values.index[values.isna()])
        return values.reindex(cells.index), cells[unread]

    def garbled(self, values: pd.Series) -> pd.Series:
        """Those that look like the model's own categories, read in the wrong encoding."""
        if not (known := [str(each) for each in self.use.levels if not str(each).isascii()]):
            return values.iloc[:0]
        strangers = values[~values.isin(self.use.levels)].dropna().drop_duplicates()
        return strangers[[is_garbled(str(each), known) for each in strangers]]

    def _as_text(self, cells: pd.Series) -> pd.Series:
        written = cells.astype("str")
        if self.use.is_prose:
            return written.mask(written == "")
        distinct = pd.Series(written.unique())
        tidied = self._tidied(distinct)
        if tidied.equals(distinct):
            return written
        return tidied.iloc[pd.factorize(written, use_na_sentinel=False)[0]].set_axis(cells.index)

    def _tidied(self, written: pd.Series) -> pd.Series:
        texts = written.str.strip()
        if self._knows_words:
            known = {plain_name(level) for level in self.use.levels if isinstance(level, str)}
            alike = texts[_like_missing(texts)].unique()
            absent = [text for text in alike if plain_name(text) not in known]
            return respelt(texts.mask(texts.isin(absent)), self.use.levels)
        # A space before every value is how the data is, and so how the model knows it.
        is_stray = self._has_unpadded and self._longest <= _LONGEST_WORD
        return (texts if is_stray else written).mask(texts.isin(MISSING))

    def _saw_plain_numbers(self, cells: pd.Series) -> bool:
        """The same as the rest of `see`, many times faster, for what most columns hold."""
        if "." not in self._misfits or (numbers := _plain_numbers(cells)) is None:
            return False
        if not self.use.is_read and cells.str.fullmatch(_CODE).any():
            return False
        fitting = {".", ","}
        if numbers.type != pa.int64():
            if not any(
                each.str.contains(_NOT_WITH_A_COMMA).any() for each in (cells.head(99), cells)
            ):
                return False
            fitting = {"."}
        for name in self._misfits.keys() - fitting:
            self._misfits[name] += len(cells)
            if name not in self._required:
                del self._misfits[name]
        self.is_blank, self._has_unpadded = False, True
        return True

    @cached_property
    def _knows_words(self) -> bool:
        return any(isinstance(level, str) for level in self.use.levels)

    @cached_property
    def _required(self) -> tuple[str, ...]:
        """The spellings that the model leaves. A cell that fits none is a fault, and not text."""
        if self.use.is_number:
            return PAIRS["decimal"]
        words = (level for level in self.use.levels if isinstance(level, str))
        return PAIRS["dates"] if self._knows_words and all(map(ISO_DAY.fullmatch, words)) else ()

    def _possible(self, file_format: Mapping[str, str]) -> list[str]:
        names = [] if self.use.is_prose else list(SPELLINGS)
        if self._knows_words:
            names = [name for name in PAIRS["dates"] if name in self._required]
        for key, pair in PAIRS.items():
            ruled_out = {*pair} - {file_format[key]} if key in file_format else ()
            names = [name for name in names if name not in ruled_out]
        return names


def _split(cells: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Those that are text, and those that the format stored with a type."""
    if cells.dtype != object:
        return cells, cells.iloc[:0].astype(object)
    is_text = cells.map(lambda cell: isinstance(cell, str)).astype(bool)
    return cells[is_text].astype("str"), cells[~is_text]


def _like_missing(texts: pd.Series) -> pd.Series:
    return texts.str.lower().isin(LIKE_MISSING)


def _fits(spelling: Spelling, texts: pd.Series, stored: pd.Series) -> pd.Series:
    def goes(cell: Any) -> bool:  # To Python, True is a number.
        return isinstance(cell, spelling.stored) and isinstance(cell, bool) == (
            bool in spelling.stored
        )

    matches = texts.str.fullmatch(f"(?:{spelling.pattern})", case=False)
    return pd.concat([matches, stored.map(goes).astype(bool)])


def _plain_numbers(cells: pd.Series) -> pa.Array | None:
    if cells.dtype == object:
        return None
    texts = pa.array(cells)
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            texts[:256].cast(kind)  # A cast that fails is slow in proportion to its length.
            return texts.cast(kind)
    return None
