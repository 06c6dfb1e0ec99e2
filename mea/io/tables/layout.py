"""Finding the line of column names, and with it the sheet."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import pandas as pd

from mea.errors import MeaError, some
from mea.io.tables.expected import Expected, settled_by

Lines = Sequence[Sequence[str]]
"""The first lines of a table, cut into cells."""

HEAD = 100  # lines among which the names are looked for


@dataclass(frozen=True)
class Header:
    line: int
    """Counted from 0."""
    cells: list[str]
    known: int
    """How many of them are names that were expected."""

    def names(self, expected: Expected) -> list[str]:
        """Blank and repeated names are told apart as pandas does it, for models fitted so."""
        seen: Counter[str] = Counter()
        names = []
        for position, cell in enumerate(self.cells):
            use = expected.use(cell)
            name = use.name or cell.strip() or f"Unnamed: {position}"
            if name != cell and name in self.cells and use.name:
                name = cell  # Another column has the very name, so this one is only like it.
            names.append(f"{name}.{seen[name]}" if seen[name] else name)
            if seen[name] and use.name and not expected.use(names[-1]).name:
                raise MeaError(f"Several columns are called {name!r}. Give each its own name.")
            seen[name] += 1
        return names


def find_header(lines: Lines, expected: Expected) -> Header:
    """The line with most of the expected names or, failing any, the first that is no title."""
    filled = [sum(bool(cell.strip()) for cell in line) for line in lines]
    known = [len({expected.use(cell).name for cell in line} - {None}) for line in lines]
    if any(known):
        at = max(range(len(lines)), key=lambda at: (known[at], filled[at]))
        return Header(at, list(lines[at]), known[at])
    widest = max(filled, default=0)
    for at, line in enumerate(lines):
        after_an_index = filled[at] == widest - 1 > 0 and not line[0].strip()
        if filled[at] > widest / 2 or after_an_index:
            return Header(at, list(line), 0)
    return Header(0, [], 0)


def require_names(header: Header) -> Header:
    if not header.cells:
        raise MeaError("It is empty. It needs a header and at least one row.")
    numbers = pd.to_numeric(pd.Series(header.cells), errors="coerce").dropna().tolist()
    are_rising = all(a < b for a, b in pairwise(numbers))  # as positions or wavelengths are
    if not header.known and 2 * len(numbers) > len(header.cells) and not are_rising:
        raise MeaError(
            f"Line {header.line + 1} holds values ({some(header.cells, 3)}). Put the columns' "
            "names above them."
        )
    return header


def choose_sheet(sheets: Mapping[str, Lines], expected: Expected) -> str:
    """The only one with the expected names, or else the only one that is more than notes."""

    def merit(name: str) -> tuple[int, int]:
        header = find_header(sheets[name], expected)
        return header.known, min(sum(map(bool, header.cells)), 2)

    best = max(map(merit, sheets))
    names = [name for name in sheets if merit(name) == best]
    if len(names) > 1 and any(best):
        raise MeaError(
            f"The table could be on any of the sheets {some(names)}. Name one with "
            f"{settled_by('sheet', names[0])}."
        )
    return names[0]
