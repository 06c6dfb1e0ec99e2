"""The cells of each format, in pieces, before their meaning is known.

A piece is indexed by where its rows stand in the file, counted from 1 as an editor shows them.
"""

import csv
import gzip
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

import duckdb
import pandas as pd
import pyarrow.parquet as pq

from mea.errors import MeaError, unknown
from mea.io.tables.expected import Expected, settled_by
from mea.io.tables.layout import HEAD, Header, choose_sheet, find_header, require_names
from mea.words import count

_NARROWEST = 20  # A table of few columns may hold long texts.
_SNIFF = "SELECT Delimiter FROM sniff_csv(?, ignore_errors = true)"


class Format(ABC):
    is_typed = False
    """Whether it records each column's type, so that nothing is left to work out."""
    place = "line"
    plain_decimal: str | None = "."
    """What "1.234" is taken to hold where nothing else in the file tells."""

    def __init__(self, file: Path, expected: Expected) -> None:
        self.file, self.expected = file, expected

    @abstractmethod
    def pieces(self, cells: int) -> Iterator[pd.DataFrame]:
        """Each of at most about so many cells."""

    def _text(self) -> IO[str]:
        opener: Any = gzip.open if self.file.suffix.lower() == ".gz" else open
        return opener(self.file, "rt", encoding=self.expected.encoding)


class Separated(Format):
    def pieces(self, cells: int) -> Iterator[pd.DataFrame]:
        header = self._header(is_spaced=False)
        is_spaced = {cell[:1] for cell in header.cells[1:]} == {" "}
        header = self._header(is_spaced) if is_spaced else header
        names = header.names(self.expected)
        named = max(at for at, cell in enumerate(header.cells, 1) if cell.strip())
        body = islice(self._lines(is_spaced), header.line + 1, None)
        while piece := dict(islice(body, _rows(cells, len(names)))):
            for place, values in piece.items():
                if len(values) != len(names):
                    piece[place] = _fitted(values, place, named, len(names))
            frame = pd.DataFrame(list(piece.values()), list(piece), names, dtype="str")
            yield frame.mask(frame == "")

    def _header(self, is_spaced: bool) -> Header:
        head = [values for _, values in islice(self._lines(is_spaced), HEAD)]
        return require_names(find_header(head, self.expected))

    def _lines(self, is_spaced: bool) -> Iterator[tuple[int, list[str]]]:
        """Not pandas' parser, which fills out a line that was cut short and says nothing."""
        csv.field_size_limit(2**31 - 1)
        separator, place = self._separator, 1
        with self._text() as text:
            lines = csv.reader(text, delimiter=separator, skipinitialspace=is_spaced, strict=True)
            try:
                for values in lines:
                    yield place, values
                    place = lines.line_num + 1
            except csv.Error:
                raise MeaError(
                    f"Line {place} has a quote that does not close at the end of its value. Put "
                    "quotes round the whole value, and write each one inside it twice."
                ) from None

    @cached_property
    def _separator(self) -> str:
        with self._text() as text:
            head = "".join(islice(text, HEAD))
        if "\0" in head[:4]:
            raise UnicodeError
        separator = self.expected.file_format.get("separator") or _sniff(head)
        self.plain_decimal = "." if separator == "," else None
        return separator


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


class JsonLines(Format):
    def pieces(self, cells: int) -> Iterator[pd.DataFrame]:
        with self._text() as text:
            records = ((at, _record(line, at)) for at, line in enumerate(text, 1) if line.strip())
            for first in records:
                piece = dict([first, *islice(records, _rows(cells, len(first[1])) - 1)])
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


def _sniff(head: str) -> str:
    with TemporaryDirectory() as folder, duckdb.connect() as engine:  # It takes only a path.
        (file := Path(folder, "head.csv")).write_text(head, "utf-8")
        return engine.execute(_SNIFF, [str(file)]).fetchall()[0][0]


def _fitted(values: list[str], place: int, named: int, width: int) -> list[str]:
    """A line may be empty, or differ from the header by empty cells past the `named` ones."""
    is_short = len(values) < named and "".join(values).strip()
    if is_short or "".join(values[width:]).strip():
        advice = (
            "Complete it, or remove it if it is a note"
            if is_short
            else "Put quotes round any value that holds the separator"
        )
        raise MeaError(
            f"Line {place} has {count(len(values), 'value')}, and the header has {named}. "
            f"{advice}. If the separator was mistaken, name it, as in "
            f"{settled_by('separator', ';')}."
        )
    return (values + [""] * width)[:width]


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
