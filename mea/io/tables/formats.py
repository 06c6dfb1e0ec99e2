"""The cells of each format, in pieces, before their meaning is known.

A piece is indexed by where its rows stand in the file, counted from 1 as an editor shows them.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow.parquet as pq

from mea.errors import MeaError, unknown
from mea.io.tables.expected import Expected
from mea.io.tables.layout import HEAD, Header, choose_sheet, find_header, require_names
from mea.io.tables.separated import Dialect
from mea.io.text import encoding_of, open_text

_NARROWEST = 20  # A table of few columns may hold long texts.
_OBJECT = 8  # times the memory that a cell takes in Arrow
_CELL = 4  # characters in a short cell, with its separator


class Format(ABC):
    is_typed = False
    """Whether it records each column's type, so that nothing is left to work out."""
    place = "line"
    plain_decimal: str | None = "."
    """What "1.234" is taken to hold where nothing else in the file tells."""

    def __init__(self, file: Path, expected: Expected) -> None:
        self.file, self.expected = file, expected

    @cached_property
    def encoding(self) -> str | None:
        return None

    @abstractmethod
    def pieces(self, cells: int) -> Iterator[pd.DataFrame]:
        """Each of at most about so many cells."""


class Text(Format):
    @cached_property
    def encoding(self) -> str:
        return self.expected.encoding or encoding_of(self.file)

    def _text(self) -> IO[str]:
        return open_text(self.file, self.encoding)


class Separated(Text):
    def pieces(self, cells: int) -> Iterator[pd.DataFrame]:
        with self._text() as text:
            dialect = Dialect.of(text, self.expected)
        self.plain_decimal = "." if dialect.separator == "," else None
        with self._text() as text:
            yield from dialect.pieces(text, cells * _CELL)


class Workbook(Format):
    place = "row"
    plain_decimal = None

    def pieces(self, cells: int) -> Iterator[pd.DataFrame]:
        size = _rows(cells, self._sheet.shape[1])
        for start in range(0, len(self._sheet), size):
            yield self._sheet.iloc[start : start + size]

    @cached_property
    def _sheet(self) -> pd.DataFrame:
        sheets = pd.read_excel(
            self.file, None, header=None, dtype=object, na_filter=False, engine="calamine"
        )
        heads = {
            name: each.head(HEAD).map(str).to_numpy().tolist() for name, each in sheets.items()
        }
        name = self.expected.file_format.get("sheet") or choose_sheet(heads, self.expected)
        if name not in sheets:
            raise unknown("sheet", name, sheets)
        header = require_names(find_header(heads[name], self.expected))
        rows = sheets[name].iloc[header.line + 1 :].set_axis(header.names(self.expected), axis=1)
        return rows.set_axis(rows.index + 1)


class JsonLines(Text):
    def pieces(self, cells: int) -> Iterator[pd.DataFrame]:
        with self._text() as text:
            records = ((at, _record(line, at)) for at, line in enumerate(text, 1) if line.strip())
            for first in records:
                piece = dict([first, *islice(records, _rows(cells // _OBJECT, len(first[1])) - 1)])
                frame = pd.DataFrame(list(piece.values()), list(piece), dtype=object)
                yield _renamed(frame, self.expected)


class Parquet(Format):
    is_typed = True

    def pieces(self, cells: int) -> Iterator[pd.DataFrame]:
        with pq.ParquetFile(self.file, pre_buffer=False, buffer_size=2**20) as source:
            stored = (source.schema_arrow.pandas_metadata or {}).get("index_columns") or [{}]
            done = 0
            for batch in source.iter_batches(_rows(cells, len(source.schema_arrow))):
                piece = batch.to_pandas()
                if isinstance(index := stored[0], dict):  # A range is kept for the whole file only.
                    start, step = index.get("start", 0), index.get("step", 1)
                    piece.index = start + step * pd.RangeIndex(done, done + len(piece))
                    piece.index.name = index.get("name")
                done += len(piece)
                yield _renamed(piece, self.expected)


_BY_SUFFIX: dict[str, type[Format]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), Workbook),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), JsonLines),
    **dict.fromkeys((".parquet", ".pq"), Parquet),
}


def format_of(file: Path, expected: Expected) -> Format:
    suffix = Path(file.name.lower().removesuffix(".gz")).suffix
    return _BY_SUFFIX.get(suffix, Separated)(file, expected)


def _rows(cells: int, width: int) -> int:
    return max(1, cells // max(width, _NARROWEST))


def _record(line: str, place: int) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        record, why = None, f" ({error.msg}, at character {error.colno})"
    else:
        why = ""
    if not isinstance(record, dict):
        raise MeaError(f"Line {place} is not a JSON object{why}. Write one, in braces, a line.")
    return record


def _renamed(piece: pd.DataFrame, expected: Expected) -> pd.DataFrame:
    if not all(isinstance(name, str) for name in piece):
        return piece
    return piece.set_axis(Header(0, list(piece), 0).names(expected), axis=1)
