"""Cutting CSV and its kin into cells."""

import csv
import io
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from typing import IO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from mea.errors import MeaError
from mea.io.tables.expected import Expected, settled_by
from mea.io.tables.layout import HEAD, find_header, require_names
from mea.words import count

_SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Dialect:
    separator: str
    is_spaced: bool
    """A space follows each separator, and is no part of the value."""
    names: list[str]
    named: int
    """How many cells of the header there are, up to its last name."""
    above: int
    """How many lines come before the first row."""

    @classmethod
    def of(cls, text: IO[str], expected: Expected) -> "Dialect":
        csv.field_size_limit(2**31 - 1)
        head = list(islice(text, HEAD))
        separator = expected.file_format.get("separator") or max(
            _SEPARATORS, key=lambda each: _merit(list(csv.reader(head, delimiter=each)), expected)
        )
        plain = find_header(list(csv.reader(head, delimiter=separator)), expected)
        is_spaced = {cell[:1] for cell in plain.cells[1:]} == {" "}
        records = list(islice(_records(chain(head, text), separator, is_spaced, 0), HEAD))
        header = require_names(find_header([values for _, _, values in records], expected))
        named = max(at for at, cell in enumerate(header.cells, 1) if cell.strip())
        return cls(separator, is_spaced, header.names(expected), named, records[header.line][1])

    def pieces(self, text: IO[str], characters: int) -> Iterator[pd.DataFrame]:
        """Arrow reads a block in which each line is one whole row, as nearly all are.

        It counts no lines and lets a stray quote swallow rows, so `csv` reads any other block.
        """
        done = sum(1 for _ in islice(text, self.above))
        while block := text.read(characters) + text.readline():
            if (cells := self._regular(block)) is not None:
                yield cells.set_axis(pd.RangeIndex(done + 1, done + 1 + len(cells)))
                done += len(cells)
            else:
                cells, done = self._irregular(block, text, done)
                yield cells

    def _regular(self, block: str) -> pd.DataFrame | None:
        if self.is_spaced:
            return None
        mark = f"\\x{{{ord(self.separator):x}}}"
        cell = f'(?:"(?:[^"\n]|"")*"|[^"\n{mark}]*)'
        content = block.encode()
        if '"' in block:
            whole = pa.array([content], pa.large_binary())
            if not pc.match_substring_regex(whole, f"^{cell}(?:[\n{mark}]{cell})*$")[0].as_py():
                return None
        with suppress(ValueError):  # A line has another number of cells.
            return arrow_csv.read_csv(
                pa.BufferReader(content),
                arrow_csv.ReadOptions(column_names=self.names, use_threads=False),
                arrow_csv.ParseOptions(delimiter=self.separator, ignore_empty_lines=False),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(self.names, pa.large_string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            ).to_pandas()
        return None

    def _irregular(self, block: str, rest: IO[str], done: int) -> tuple[pd.DataFrame, int]:
        """The cells, and the last line that was read. A quoted value may run on into `rest`."""
        lines, rows = io.StringIO(block).readlines(), {}
        for first, last, values in _records(
            chain(lines, rest), self.separator, self.is_spaced, done
        ):
            rows[first] = values if len(values) == len(self.names) else self._fitted(values, first)
            if last >= done + len(lines):
                break
        cells = pd.DataFrame(list(rows.values()), list(rows), self.names, dtype="str")
        return cells.mask(cells == ""), last

    def _fitted(self, values: list[str], line: int) -> list[str]:
        """A line may be empty, or differ from the header by empty cells past the named ones."""
        width = len(self.names)
        is_short = len(values) < self.named and "".join(values).strip()
        if is_short or "".join(values[width:]).strip():
            advice = (
                "Complete it, or remove it if it is a note"
                if is_short
                else "Put quotes round any value that holds the separator"
            )
            raise MeaError(
                f"Line {line} has {count(len(values), 'value')}, and the header has {self.named}. "
                f"{advice}. If the separator was mistaken, name it, as in "
                f"{settled_by('separator', ';')}."
            )
        return (values + [""] * width)[:width]


def _merit(lines: list[list[str]], expected: Expected) -> tuple[int, bool, int, int]:
    """Of a separator: the model's names that it brings out, then how evenly it splits lines."""
    header, widths = find_header(lines, expected), [len(line) for line in lines if line]
    width, split = len(header.cells), sum(each > 1 for each in widths)
    splits = width > 1 and split > 1 and 2 * split >= len(widths)
    return header.known, splits, widths.count(width), width


def _records(
    lines: Iterable[str], separator: str, is_spaced: bool, done: int
) -> Iterator[tuple[int, int, list[str]]]:
    """The first line, the last line and the values of each. `done` lines came before."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=is_spaced, strict=True)
    first = done + 1
    try:
        for values in reader:
            yield first, done + reader.line_num, values
            first = done + reader.line_num + 1
    except csv.Error:
        raise MeaError(
            f"Line {first} has a quote that does not close at the end of its value. Put "
            "quotes round the whole value, and write each one inside it twice."
        ) from None
