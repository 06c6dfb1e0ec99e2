"""An answer as a line of each format. docs/batch.md describes the columns."""

import csv
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from markdown_it import MarkdownIt
from python_calamine import CalamineWorkbook

from mea.errors import MeaError
from mea.private import open_private
from mea.request import LOW
from mea.results import Answer, Finding, Outcome, Part, Record
from mea.words import inert, listing, phrase, shorten

Columns = Mapping[str, pa.DataType]

VERSION = 1
_REASONS = range(1, 5)
_ROW_GROUP = 1000
MOST_SHEET_ROWS, _MOST_IN_A_CELL = 2**20 - 1, 32_767  # Excel's limits, less the header
_WIDE = {"reasons": 30, "changes": 40, "text": 100, "notes": 60}  # characters
_TEXT, _NUMBER = pa.string(), pa.float64()
_COLUMNS = {
    **{"row_id": _TEXT, "kind": _TEXT, "decision": _TEXT, "output": _NUMBER, "unit": _TEXT},
    **{"verdict": _TEXT, "before": _NUMBER, "after": _NUMBER, "after_second": _NUMBER},
    **{f"reason_{n}{end}": _TEXT for n in _REASONS for end in ("", "_value")},
    **{"reasons": _TEXT, "changes": _TEXT, "text": _TEXT, "error": _TEXT, "version": pa.int64()},
}
_OF_VALUES = {
    **{"row_id": _TEXT, "kind": _TEXT, "prediction": _NUMBER, "units": _TEXT, "reference": _NUMBER},
    **{"verdict": _TEXT, "before": _NUMBER, "after": _NUMBER, "after_second": _NUMBER},
    **{
        f"reason_{n}{end}": kind
        for n in _REASONS
        for end, kind in (("", _TEXT), ("_value", _TEXT), ("_effect", _NUMBER))
    },
    **{"reasons": _TEXT, "goal": _TEXT, "changes": _TEXT, "nearest": _TEXT, "text": _TEXT},
    **{"error": _TEXT, "version": pa.int64()},
}
_MARKDOWN = MarkdownIt("js-default")


@dataclass(frozen=True)
class Decision:
    """What a line says that the model did."""

    row_id: str
    name: str | None = None
    """A regressor has none, and its prediction is `output`."""
    output: float | None = None
    has_failed: bool = False


def columns_of(kind: str, is_regression: bool = False) -> Columns:
    if is_regression:
        return _OF_VALUES
    return {**_COLUMNS, "notes": _TEXT} if kind == "letter" else _COLUMNS


def json_lines(answers: Sequence[Answer], columns: Columns, is_first: bool) -> bytes:
    lines = (f'{{"version":{VERSION},{each.model_dump_json()[1:]}\n' for each in answers)
    return "".join(lines).encode()


def csv_lines(answers: Sequence[Answer], columns: Columns, is_first: bool) -> bytes:
    """The header has a byte-order mark, without which Excel misreads UTF-8."""
    writer = csv.DictWriter(text := io.StringIO(), columns)
    if is_first:
        writer.writeheader()
    for record in map(_flat, answers):
        writer.writerow({name: inert(value) for name, value in record.items()})
    return text.getvalue().encode("utf-8-sig" if is_first else "utf-8")


def to_parquet(lines: Path, columns: Columns, file: Path) -> None:
    """From JSON Lines. Each row also holds its whole answer."""
    schema = pa.schema({**columns, "answer": _TEXT})
    with (
        lines.open("rb") as source,
        open_private(file, "wb") as sink,
        pq.ParquetWriter(sink, schema) as writer,
    ):
        while answers := [Answer(**json.loads(line)) for line in islice(source, _ROW_GROUP)]:
            rows = [_flat(each) | {"answer": each.model_dump_json()} for each in answers]
            writer.write_table(pa.Table.from_pylist(rows, schema))


def to_workbook(lines: Path, columns: Columns, file: Path) -> None:
    """From JSON Lines. Text is stored as text, so none becomes a formula, a number or a date."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell, WriteOnlyCell
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter

    with lines.open("rb") as source:
        if sum(1 for _ in source) > MOST_SHEET_ROWS:
            raise too_many_for_a_sheet()
    book = Workbook(write_only=True)
    sheet, wrapped = book.create_sheet("MEA"), Alignment(vertical="top", wrap_text=True)
    sheet.freeze_panes = "B2"
    for number, name in enumerate(columns, 1):
        sheet.column_dimensions[get_column_letter(number)].width = _WIDE.get(name, 16)

    def cell(value: object) -> Cell:
        if isinstance(value, str):
            value = shorten(ILLEGAL_CHARACTERS_RE.sub(" ", value), _MOST_IN_A_CELL)
        made = WriteOnlyCell(sheet, value)
        made.alignment = wrapped
        if isinstance(value, str):
            made.data_type, made.quotePrefix = "s", True  # It stays text when it is edited.
        return made

    sheet.append([*columns])
    with lines.open("rb") as source, open_private(file, "wb") as sink:
        for line in source:
            record = _flat(Answer.model_validate_json(line))
            sheet.append([cell(record.get(name)) for name in columns])
        book.save(sink)


def too_many_for_a_sheet() -> MeaError:
    return MeaError(
        f"A sheet holds {MOST_SHEET_ROWS:,} rows, and there are more. Choose fewer with --where, "
        "or give an --out that ends in .csv or .parquet."
    )


def decisions_in(file: Path) -> Iterator[Decision]:
    """Of a file in any of the formats. From a CSV, names come as `inert` left them."""
    for record in _records(file):
        given = record.get("prediction", record.get("output"))
        output = None if given is None or given == "" else float(given)
        name, has_failed = record.get("decision") or None, bool(record.get("error"))
        yield Decision(record["row_id"], name, output, has_failed)


def _records(file: Path) -> Iterator[Record]:
    if file.suffix.lower() == ".parquet":
        with pq.ParquetFile(file) as table:
            read = {"row_id", "decision", "output", "prediction", "error"}
            for batch in table.iter_batches(columns=[*read & {*table.schema_arrow.names}]):
                yield from batch.to_pylist()
    elif file.suffix.lower() == ".xlsx":
        with CalamineWorkbook.from_path(file) as book:
            names, *rows = book.get_sheet_by_index(0).to_python()
        yield from (dict(zip(map(str, names), row, strict=True)) for row in rows)
    elif file.suffix.lower() == ".csv":
        csv.field_size_limit(2**31 - 1)
        with file.open(encoding="utf-8-sig", newline="") as text:
            yield from csv.DictReader(text)
    else:
        with file.open("rb") as lines:
            yield from (_decided(Answer.model_validate_json(line)) for line in lines)


def _decided(answer: Answer) -> Record:
    request = answer.request
    record = {"row_id": str(request.row_ids[0]), "kind": request.operations[0], "version": VERSION}
    if answer.error:
        return record | {"error": answer.error}
    finding = answer.findings[0]
    if finding.quantity:
        own = {"prediction": finding.value, "reference": finding.reference}
        return record | own | {"units": finding.quantity.units}
    output = finding.outputs.get(finding.predicted or "")
    return record | {"decision": finding.predicted, "output": output, "unit": finding.unit}


def _flat(answer: Answer) -> Record:
    if answer.error:
        return _decided(answer)
    finding = answer.findings[0]
    record = {**_decided(answer), **_reasons(finding), "changes": _changes(finding)}
    if finding.quantity and finding.goal:
        nearest = finding.nearest and _edits(finding.nearest)
        record |= {"goal": finding.quantity.span(finding.goal), "nearest": nearest}
    if finding.letter:
        return record | {"text": finding.letter, "notes": " ".join(finding.notes) or None}
    return record | {"text": finding.story.text if finding.story else _plain(answer.text)}


def _reasons(finding: Finding) -> Record:
    """The principal reasons, where there are such. A claim that failed its check gives none."""
    claim = finding.principal if finding.letter else finding.principal or finding
    if claim is None or not (check := claim.check):
        return {}
    record = check.model_dump(include={"verdict", "before", "after", "after_second"})
    parts = [] if check.verdict == "not found" else claim.parts
    for number, part in zip(_REASONS, parts, strict=False):
        value = part.value or (", ".join(map(str, part.box)) if part.box else None)
        record |= {f"reason_{number}": _name(part), f"reason_{number}_value": value}
        if finding.quantity and claim is finding.principal and part.effect is not None:
            # A claim's effects count towards the side that it explains.
            is_down = finding.principal and finding.principal.side == LOW
            record[f"reason_{number}_effect"] = -part.effect if is_down else part.effect
    return record | {"reasons": "; ".join(map(_name, parts)) or None}


def _changes(finding: Finding) -> str | None:
    options = map(_edits, finding.outcomes)
    unusual = finding.details.get("unusual") or [[] for _ in finding.outcomes]
    marked = (
        f"{option} (unusual: next to no real case combines {listing(pair)} in this way)"
        if pair
        else option
        for option, pair in zip(options, unusual, strict=True)
    )
    return "; or ".join(marked) or None


def _edits(outcome: Outcome) -> str:
    text = " and ".join(
        f"{_name(edit.part)}: {'removed' if edit.to is None else edit.to}" for edit in outcome.edits
    )
    return text if outcome.value is None else f"{text} (gives {outcome.predicted})"


def _name(part: Part) -> str:
    return phrase(part.text) if part.text else part.label


def _plain(markdown: str) -> str:
    blocks = (token.children for token in _MARKDOWN.parse(markdown) if token.children)
    return "\n".join("".join(piece.content for piece in block) for block in blocks)
