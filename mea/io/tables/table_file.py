"""A table on disk, read whole or in pieces with the same result."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from mea.errors import MeaError, cause, some
from mea.io.tables.column import Column
from mea.io.tables.expected import Expected, settled_by
from mea.io.tables.formats import format_of
from mea.io.tables.spellings import DASHES, PAIRS
from mea.words import shorten

_PIECE, _WHOLE = 100_000, 2_000_000  # cells at a time


@dataclass(frozen=True)
class Piece:
    rows: pd.DataFrame
    faults: dict[int, str]
    """By position in `rows`, why a cell of that row could not be read. It is left missing."""


class TableFile:
    """What a cell means can depend on any other, so the file is gone through once beforehand."""

    def __init__(self, file: Path, expected: Expected) -> None:
        self.file, self.expected, self._format = file, expected, format_of(file, expected)
        self._columns: dict[str, Column] = {}

    def whole(self) -> pd.DataFrame:
        with self._explaining():
            cells = list(self._cells(_WHOLE))
            self._look_over(cells)
            pieces = list(self._read(cells))
            for piece in pieces:
                if piece.faults:
                    raise MeaError(piece.faults[min(piece.faults)])
            return pd.concat(piece.rows for piece in pieces)

    def count(self) -> int:
        """How many rows it has. Call this before `pieces`."""
        with self._explaining():
            return self._look_over(self._cells(_PIECE))

    def pieces(self) -> Iterator[Piece]:
        with self._explaining():
            yield from self._read(self._cells(_PIECE))

    def _cells(self, size: int) -> Iterator[pd.DataFrame]:
        for cells in self._format.pieces(size):
            if not self._format.is_typed:
                cells = cells.drop(index=_empty_rows(cells))
            if len(cells):
                yield cells

    def _look_over(self, pieces: Iterable[pd.DataFrame]) -> int:
        rows, columns = 0, {}
        for cells in pieces:
            rows += len(cells)
            for name, column in () if self._format.is_typed else cells.items():
                if name not in columns:
                    columns[name] = Column(name, self.expected)
                columns[name].see(column)
        if not rows:
            raise MeaError("It is empty. It needs a header and at least one row.")
        if not self._format.is_typed:
            self._refuse_a_footer(cells.iloc[-1])
        self._columns = {
            name: column
            for name, column in columns.items()
            if column.use.name or not (column.is_blank and name.startswith("Unnamed: "))
        }
        self._settle()
        return rows

    def _settle(self) -> None:
        """A column that could be read in two ways is read as the file's other columns are."""
        usual: dict[str, str | None] = {}
        for setting, pair in PAIRS.items():
            fitting = [{*pair} & {*column.candidates} for column in self._columns.values()]
            shown = {name for names in fitting if len(names) == 1 for name in names}
            usual[setting] = min(shown) if len(shown) == 1 else None
        for column in self._columns.values():
            place, text = column.two_ways.get("decimal", (0, ""))
            plain = self._format.plain_decimal if "." in text else None
            if key := column.settle(usual | {"decimal": usual["decimal"] or plain}):
                place, text = column.two_ways[key]
                doubt = (
                    "which could be a fraction or thousands. Say which mark starts the decimals"
                    if key == "decimal"
                    else "whose day could be its month. Say which comes first"
                )
                raise MeaError(
                    f"{self._at(place, column, text)}, {doubt} ({some(PAIRS[key])}), as in "
                    f"{settled_by(key, PAIRS[key][key == 'decimal'])}."
                )

    def _read(self, pieces: Iterable[pd.DataFrame]) -> Iterator[Piece]:
        done, sums = 0, pd.Series(dtype=float)
        for cells in pieces:
            piece = Piece(cells, {}) if self._format.is_typed else self._values(cells, done)
            sums = sums.add(piece.rows.select_dtypes("number").astype(float).sum(), fill_value=0)
            done += len(cells)
            yield piece
        if not self._format.is_typed and _is_total(piece.rows.iloc[-1], cells.iloc[-1], sums, done):
            raise MeaError("Its last row holds the totals of the others. Remove it.")

    def _values(self, cells: pd.DataFrame, done: int) -> Piece:
        values, faults = {}, {}
        for name, written in cells.reindex(columns=list(self._columns)).items():
            column = self._columns[name]
            values[name], unread = column.read(written if name in cells else written.astype(object))
            for place, cell in unread.items() if column.use.is_read else ():
                wanted = "number" if column.use.is_number else "date"
                faults[cells.index.get_loc(place)] = (
                    f"{self._at(place, column, cell)}, which is not a {wanted}. Correct it, or "
                    "leave it empty."
                )
        return Piece(pd.DataFrame(values).set_axis(range(done, done + len(cells))), faults)

    def _refuse_a_footer(self, last: pd.Series) -> None:
        first, *others = last.fillna("").astype(str).str.strip()
        if len(others) > 1 and not any(others) and not any(map(str.isdigit, first[-1:])):
            raise MeaError(
                f"Its last {self._format.place}, {last.name}, holds only {shorten(first, 40)!r}. "
                "Remove any note below the table."
            )

    def _at(self, place: int, column: Column, cell: object) -> str:
        where = f"{self._format.place.capitalize()} {place}"
        return f"{where} has {shorten(str(cell), 40)!r} in {column.name!r}"

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except MeaError as error:
            raise MeaError(f"{self.file}: {error}") from None
        except UnicodeError:
            raise MeaError(
                f"{self.file} is not text in {self.expected.file_format.get('encoding', 'UTF-8')}. "
                f"Save it as UTF-8, or name its encoding, as in {settled_by('encoding', 'cp1252')}"
                ". Excel saves a Western CSV in cp1252, and Unicode text in utf-16."
            ) from None
        except Exception as error:
            raise MeaError(
                f"{self.file} could not be read ({cause(error)}). It should be CSV, TSV, Excel, "
                "Parquet or JSON Lines, with a name that ends accordingly."
            ) from error


def _empty_rows(cells: pd.DataFrame) -> pd.Index:
    """Or ruled through with dashes."""
    empty = cells.index
    for name in cells:
        texts = cells[name].loc[empty].astype("str").fillna("").str.strip()
        if (empty := empty[texts.isin({"", *DASHES})]).empty:
            break
    return empty


def _is_total(last: pd.Series, written: pd.Series, sums: pd.Series, rows: int) -> bool:
    """`sums` include the last row's own numbers."""
    numbers = last[sums.index].dropna().astype(float)
    matches = (np.isclose(2 * numbers, sums[numbers.index]) & (numbers.abs() > 1)).sum()
    says_so = (
        written.astype("str").str.strip().str.fullmatch("(grand )?(totals?|sum):?", case=False)
    )
    return bool(matches and (says_so.any() or (rows > 10 and 2 * matches >= len(numbers))))
