"""Rows of the data, as they are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups.columns import column_names
from mea.explainers.groups.listing import RowLine, with_values
from mea.inputs.tabular.case import Row
from mea.operations.definition import ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import figures
from mea.rendering.groups import about, row_table
from mea.request import Choice, Request, leaves
from mea.results import Result
from mea.words import escape, listing

_MOST_COLUMNS = 7
_LONGEST_CELL = 120  # characters; anything longer is a text, and is quoted


class Shown(Result):
    lines: list[RowLine]


class Values(Shown):
    typed: Sequence[tuple[str, str, bool]] = ()
    """For a typed case, which has no row: each column, its value, and whether that was given."""


def run(job: Job) -> Values:
    if job.request.new_case:
        return _typed(job)
    request, rows, notes = job.request, job.group(), []
    if not (names := request.features):
        asked = [each.feature for each in leaves(request.filters) if each.feature]
        asked += [change.feature for change in request.changes]
        # A picture is shown as itself, and not by its file.
        files = job.dataset.input_columns if job.dataset.input_kind == "image" else []
        columns = [name for name in column_names(job.dataset) if name not in files]
        every = list(dict.fromkeys([*asked, *columns]))
        names = every[: 10 * _MOST_COLUMNS if rows.size == 1 else _MOST_COLUMNS]
        if len(names) < len(every):
            notes.append(f"Only the first {len(names)} columns are shown.")
    positions = rows.positions[: request.top]
    if not request.row_ids:
        positions = np.sort(rows.positions)[: job.listed()]
    lines = with_values(replace(rows, positions=positions).having(names), names)
    return job.result(Values, [rows], lines=lines, notes=notes)


def _typed(job: Job) -> Values:
    if not isinstance(case := next(job.originals()), Row):
        raise MeaError(f"Your {job.dataset.noun} has no values to show. Ask for its prediction.")
    table = job.table
    given = {table.part_named(change.feature) for change in job.request.changes}
    parts = [*map(table.part_named, job.request.features)] or range(len(table.groups))
    typed = [(table.groups[at].name, str(case.parts[at].value), at in given) for at in parts]
    return Values(kind="show", lines=[], typed=typed)


def _word_values(result: Values, request: Request) -> list[str]:
    if not result.typed:
        return word(result, request)
    cells = [
        (f"**{escape(name)}**", escape(value), "Given" if is_given else "Assumed")
        for name, value, is_given in result.typed
    ]
    lead = "Here is the case that you typed."
    if not all(is_given for _, _, is_given in result.typed):
        lead += " What you did not give is assumed to be typical of the data."
    return [lead, figures.table(["Column", "Value", "Source"], cells)]


def word(result: Shown, request: Request) -> list[str]:
    shown, first = len(result.lines), result.lines[0]
    if shown > 1:
        some = f"{shown} of " if shown < (result.rows or 0) else ""
        return [f"Here are {some}{about(result)}.", row_table(result, result.lines)]
    row = escape(f"row {first.row}")
    if result.row_id is None:
        row += f" ({'one of ' if result.rows != 1 else ''}{about(result)})"
    cells = [(f"**{escape(name)}**", escape(value)) for name, value in first.cells.items()]
    quotes = [f"> {name}: {value}" for name, value in cells if _is_a_text(result, value)]
    cells = [(name, value) for name, value in cells if not _is_a_text(result, value)]
    if 0 < len(cells) <= 3:
        return [f"For {row}, {listing([f'{name} is {value}' for name, value in cells])}.", *quotes]
    table = figures.table(["Column", "Value"], cells) if cells else ""
    return [f"Here is {row}.", table, *quotes]


def _is_a_text(result: Shown, value: str) -> bool:
    """A short one would run into the sentence."""
    return len(value) > _LONGEST_CELL or (result.input_kind == "text" and value.count(" ") > 2)


def about_the_first(
    lines: list[RowLine], request: Request, operation: str, label: str
) -> list[Choice]:
    """An offer about the first row of a list, under the same what-if."""
    return [
        Choice(
            label=label.format(row=line.row),
            request=Request(operations=[operation], row_ids=[line.row], changes=request.changes),
        )
        for line in lines[:1]
    ]


def about_patterns(request: Request, noun: str) -> Choice:
    """An offer about the mistakes among the same rows, under the same what-if."""
    same = request.model_dump(include={"filters", "changes"})
    patterns = Request(operations=["mistake_patterns"], **same)
    return Choice(label=f"What patterns are there in the {noun}?", request=patterns)


def follow_ups(result: Shown, request: Request) -> list[Choice]:
    lines = result.lines if result.row_id is None else []
    label = f"Why did row {{row}} get its {'prediction' if result.quantity else 'decision'}?"
    return about_the_first(lines, request, "most_responsible", label)


OPERATION = Operation(
    name="show",
    meaning="the data",
    read_as=lambda request, parts: parts and f"the value of {parts}",
    examples=[
        Example("Show row {row}"),
        Example("What is the {column} of row {row}?"),
        Example("Show {number} rows with {condition}"),
        Example("Let me see a few rows"),
        Example("What do we know about row {row}?"),
        Example("List the {column} and {other_column} of rows with {condition}"),
    ],
    methods=[
        Method(
            about="group",
            takes=ROWS | {"features", "top", "changes", "new_case"},
            result=Values,
            run=run,
            word=_word_values,
            follow_ups=follow_ups,
        )
    ],
    prominence=10,
    lists=True,
)
