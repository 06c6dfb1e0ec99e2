"""A table on disk, read whole or in pieces with the same result."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mea.errors import MeaError, cause, some
from mea.io.tables.chunk import Chunk
from mea.io.tables.column import Column
from mea.io.tables.expected import Expected, settled_by
from mea.io.tables.formats import format_of
from mea.io.tables.spellings import DASHES, PAIRS
from mea.io.text import WINDOWS, is_garbled
from mea.words import shorten

T = TypeVar("T")

_PIECE = 2_000_000  # cells at a time
_NAME_IT = f"Save it as UTF-8, or name its encoding, as in {settled_by('encoding', 'cp1250')}."


class TableFile:
    """What a cell means can depend on any other, so the file is gone through once beforehand."""

    def __init__(self, file: Path, expected: Expected) -> None:
        self.file, self.expected = file, expected
        self._columns: dict[str, Column] = {}
        self._format = format_of(file, expected)

    def whole(self) -> pd.DataFrame:
        with self._explaining():
            cells = list(self._seen())
            chunks = list(self._read(cells))
            for chunk in chunks:
                if chunk.faults:
                    raise MeaError(chunk.faults[min(chunk.faults)])
            return pd.concat(chunk.frame for chunk in chunks)

    def scan(self, most_bytes: int) -> tuple[int, Chunk]:
        """How many rows it has, and a seeded sample of about `most_bytes`. Call it before `chunks`.

        Each row draws a number, and the sample is the rows with the lowest.
        """
        random, rows, most, bar = np.random.default_rng(0), 0, 0, 1.0
        kept, draws, places = [], np.empty(0), np.empty(0, np.intp)
        with self._explaining():
            for cells in self._seen():
                most = most or max(1, int(most_bytes / self._bytes_a_row(cells)))
                drawn = random.random(len(cells))
                low = np.flatnonzero(drawn < bar)
                kept.append(cells.iloc[low])
                draws, places = np.append(draws, drawn[low]), np.append(places, rows + low)
                rows += len(cells)
                if len(draws) > most:
                    bar = np.partition(draws, most)[most]
                if len(draws) > 2 * most:
                    stay = draws < bar
                    kept, draws, places = [pd.concat(kept)[stay]], draws[stay], places[stay]
            sample = self._values(pd.concat(kept)[draws < bar], places[draws < bar])
            if len(sample) == rows:
                self._refuse_totals(sample, cells, _sums(sample))
            elif self._stands_out(cells.tail(1), sample[sample.places < rows - 1]):
                deque(self._read(self._cells()), 0)  # to refuse a row of totals before any work
            return rows, sample

    def chunks(self) -> Iterator[Chunk]:
        with self._explaining():
            yield from _ahead(self._read(self._cells()))

    def _cells(self) -> Iterator[pd.DataFrame]:
        for cells in self._format.pieces(_PIECE):
            if not self._format.is_typed and len(empty := _empty_rows(cells)):
                cells = cells.drop(index=empty)
            if len(cells):
                yield cells

    def _seen(self) -> Iterator[pd.DataFrame]:
        """The cells. Once they have all gone by, it is known how to read them."""
        cells, columns = None, self._columns
        for cells in _ahead(self._cells()):
            if not self._format.is_typed:
                for name, column in cells.items():
                    if name not in columns:
                        columns[name] = Column(name, self.expected)
                    columns[name].see(column)
            yield cells
        if cells is None:
            raise MeaError("It is empty. It needs a header and at least one row.")
        if not self._format.is_typed:
            self._refuse_a_footer(cells.iloc[-1])
        self._columns = {
            name: column
            for name, column in columns.items()
            if column.use.name or not (column.is_blank and name.startswith("Unnamed: "))
        }
        self._refuse_garbled_names()
        self._settle()

    def _bytes_a_row(self, cells: pd.DataFrame) -> float:
        """Once it is read, when a number or a date takes eight and a truth value one."""
        sizes = cells.memory_usage(index=False, deep=True) / len(cells)
        for name, column in self._columns.items():
            if column.candidates:
                sizes[name] = 1 if column.candidates == ["flag"] else 8
        return float(sizes.sum())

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

    def _read(self, pieces: Iterable[pd.DataFrame]) -> Iterator[Chunk]:
        done, sums = 0, pd.Series(dtype=float)
        for cells in pieces:
            chunk = self._values(cells, done + np.arange(len(cells)))
            sums = sums.add(_sums(chunk), fill_value=0)
            done += len(cells)
            yield chunk
        self._refuse_totals(chunk, cells, sums)

    def _values(self, cells: pd.DataFrame, places: NDArray[np.intp]) -> Chunk:
        if self._format.is_typed:
            return Chunk(cells, places)
        values, faults = {}, {}
        for name, written in cells.reindex(columns=list(self._columns)).items():
            column = self._columns[name]
            values[name], unread = column.read(written if name in cells else written.astype(object))
            if self._is_guessed and len(garbled := column.garbled(values[name])):
                raise _misread(self._at(garbled.index[0], column, garbled.iloc[0]))
            if column.use.is_read:
                wanted = "number" if column.use.is_number else "date"
                for line, cell in unread.items():
                    faults[int(places[cells.index.get_loc(line)])] = (
                        f"{self._at(line, column, cell)}, which is not a {wanted}. Correct it, or "
                        "leave it empty."
                    )
        return Chunk(pd.DataFrame(values).set_axis(places), places, faults)

    @property
    def _is_guessed(self) -> bool:
        """Any bytes pass for cp1252, so only what the model knows can show that it is wrong."""
        return self._format.encoding == WINDOWS and not self.expected.encoding

    def _refuse_garbled_names(self) -> None:
        absent = [str(name) for name in self.expected.uses if name not in self._columns]
        for name, column in self._columns.items():
            if self._is_guessed and not column.use.name and is_garbled(name, absent):
                raise _misread(f"It has a column {name!r}")

    def _stands_out(self, last: pd.DataFrame, sample: Chunk) -> bool:
        """Whether a row has a number far beyond the sample's, as a total of many rows would."""
        numbers = self._values(last, np.arange(1)).frame.select_dtypes("number").astype(float)
        largest = sample.frame.select_dtypes("number").astype(float).abs().max()
        return bool(numbers.iloc[0].abs().gt(3 * largest).any())

    def _refuse_totals(self, last: Chunk, cells: pd.DataFrame, sums: pd.Series) -> None:
        rows = last.places[-1] + 1
        if not self._format.is_typed and _is_total(last.frame.iloc[-1], cells.iloc[-1], sums, rows):
            raise MeaError("Its last row holds the totals of the others. Remove it.")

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
                f"{self.file} is not text in {self._format.encoding}. {_NAME_IT}"
            ) from None
        except Exception as error:
            raise MeaError(
                f"{self.file} could not be read ({cause(error)}). It should be CSV, TSV, Excel, "
                "Parquet or JSON Lines, with a name that ends accordingly."
            ) from error


def _ahead(items: Iterator[T]) -> Iterator[T]:
    """Make the next in a thread while this one is used, which Arrow's work allows."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def _misread(found: str) -> MeaError:
    return MeaError(
        f"{found}, which the model does not know. The file was read as {WINDOWS}, and seems to be "
        f"in another encoding. {_NAME_IT}"
    )


def _sums(chunk: Chunk) -> pd.Series:
    return chunk.frame.select_dtypes("number").astype(float).sum()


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
