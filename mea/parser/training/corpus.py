"""Reading the marked-up questions that questions/README.md describes."""

import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mea.errors import MeaError
from mea.parser import numbers
from mea.parser.context import Context
from mea.parser.labels import (
    CLASS_ROLES,
    COLUMN_ROLES,
    OPTIONS,
    ROLES,
    STATEMENTS,
    Link,
    Parse,
    Span,
    with_names,
)
from mea.parser.vocabulary import ENDS, Class, Column, Level, Vocabulary, with_codes
from mea.request import RowId

_SPAN = re.compile(r"\[([^\[\]]+)\]\(((?:[^()]|\([^()]*\))*)\)")
_STATEMENT = re.compile(r"(?:(=|!=|<=|>=|<|>|\+=|-=|in|out|has|lacks) (.+)|(up|down|several))?")
_SIDES = {"positive": "positive", "negative": "negative", "over": "positive", "under": "negative"}
_OPTION_OF = {f"+{value}": name for name in ("about", "edit", "extra") for value in OPTIONS[name]}


@dataclass(frozen=True)
class Line:
    """One message. `pieces` are its filler and its spans, in order."""

    operations: tuple[str, ...]
    options: dict[str, str]
    pieces: tuple[str | Span, ...]
    context: Context = field(default_factory=Context)

    @property
    def text(self) -> str:
        return "".join(piece if isinstance(piece, str) else piece.text for piece in self.pieces)

    @property
    def spans(self) -> list[Span]:
        return [piece for piece in self.pieces if isinstance(piece, Span)]

    def parse(self) -> Parse:
        """What the encoder should make of it."""
        spans, joined = self.spans, []
        for name, at in with_names([s.role for s in spans], [s.relation == "name" for s in spans]):
            span = spans[at]
            if name is not None:
                link = spans[name].link if span.link and span.link.level is None else span.link
                span = replace(span, text=f"{spans[name].text} {span.text}", link=link)
            joined.append(span)
        return Parse(self.operations, self.options, tuple(joined))


@dataclass(frozen=True)
class Ids:
    """A made-up table's rows: a range of numbers, or anything shaped like a few examples."""

    examples: Sequence[str]

    def __call__(self, text: str) -> RowId | None:
        if re.fullmatch(r"\d+\.\.\d+", self.examples[0]):
            low, high = map(int, self.examples[0].split(".."))
            return int(text) if text.isdecimal() and low <= int(text) <= high else None
        return text if _shape(text) in map(_shape, self.examples) else None


@dataclass
class Model:
    """A made-up model, and conversations about it."""

    batch: str
    vocabulary: Vocabulary
    conversations: list[list[Line]] = field(default_factory=list)

    phrases: list[Span] = field(default_factory=list)
    """Ways to speak of its columns and classes, outside any message."""

    @property
    def lines(self) -> list[Line]:
        return [line for conversation in self.conversations for line in conversation]


def read_model(file: Path) -> Model:
    rows = file.read_text("utf-8").splitlines()
    header = [row for row in rows if row.strip() and " :: " not in row]
    model = Model(file.name.split("-")[0], read_header(header), [[]])
    for number, row in enumerate(rows, 1):
        if " :: " in row:
            try:
                line = read_line(row, model.vocabulary)
            except (ValueError, StopIteration) as error:
                raise MeaError(f"{file}, line {number}, is not well marked. {error}") from None
            if line.operations == ("phrases",):
                model.phrases += line.spans
            else:
                model.conversations[-1].append(line)
        elif model.conversations[-1]:
            model.conversations.append([])
    return model


def read_line(row: str, vocabulary: Vocabulary) -> Line:
    head, text = row.split(" :: ", 1)
    operations, *flags = head.split()
    options = {}
    for flag in flags:
        name, value = (_OPTION_OF[flag], flag[1:]) if flag in _OPTION_OF else flag.split("=")
        if value not in OPTIONS.get(name, ()):
            raise ValueError(f"There is no flag {flag}.")
        options[name] = value
    parts = _SPAN.split(text.strip().replace("\\n", "\n"))
    pieces: list[str | Span] = [parts[0]]
    for words, label, filler in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        pieces += [_span(words, label, vocabulary), filler]
    return Line(tuple(operations.split(",")), options, tuple(pieces))


def _span(text: str, label: str, vocabulary: Vocabulary) -> Span:
    role, _, rest = label.partition(" ")
    if role not in ROLES:
        raise ValueError(f"There is no role {role}.")
    span = Span(role, text)
    if rest == "?" or role not in (*STATEMENTS, *COLUMN_ROLES, *CLASS_ROLES):
        return span
    if role in CLASS_ROLES:
        return replace(span, link=Link(cls=_class(rest, vocabulary)))
    scores = [f"@score:{name}" for c in vocabulary.classes for name in (c.decision, c.outcome)]
    names = [*(column.name for column in vocabulary.columns), *scores, *rest.split()[:1]]
    name = max((each for each in names if f"{rest} ".startswith(f"{each} ")), key=len)
    match = _STATEMENT.fullmatch(rest[len(name) + 1 :])
    if match is None:
        raise ValueError(f"({label}) is not a column, a comparison and a value.")
    relation, value = match[1] or match[3] or "name", match[2] or ""
    if value == "?":
        relation = "missing" if relation == "=" else "recorded"
    at = text.casefold().find(value.casefold())
    span = replace(span, relation=relation)
    quoted = replace(span, literal=text[at : at + len(value)] if at >= 0 else "")
    if name.startswith("@"):
        return _computed(quoted if name == "@text" else span, name, value, vocabulary)
    if (column := vocabulary.column(name)) is None:
        raise ValueError(f"There is no column {name}.")
    return _of_column(quoted if column.kind == "text" else span, column, value)


def _computed(span: Span, name: str, value: str, vocabulary: Vocabulary) -> Span:
    if name.startswith("@score:"):
        return replace(span, subject="class score", link=Link(cls=_class(name[7:], vocabulary)))
    if side := _SIDES.get(value if name == "@error" else name[1:]):
        return replace(span, subject=f"false {side}")
    if name in ("@decision", "@outcome") and value not in ("", "?") and not vocabulary.predicted:
        link = Link(cls=_class(value, vocabulary), negated=span.relation == "!=")
        return replace(span, subject=name[1:], link=link, relation=_polarity(span))
    if name == "@correct":
        is_wrong = (value == "0") != (span.relation == "!=")
        return replace(span, subject="wrong" if is_wrong else "right")
    if name == "@error":
        return replace(span, subject="wrong")
    return replace(span, subject=name[1:])


def _of_column(span: Span, column: Column, value: str) -> Span:
    if span.relation in ("=", "!=") and column.kind in ("flag", "category"):
        levels = [each for each in column.levels if value in (each.label, str(each.value))]
        if not levels:
            raise ValueError(f"{column.name} has no value {value}.")
        link = Link(column, levels[0], negated=span.relation == "!=")
        return replace(span, link=link, relation=_polarity(span))
    is_amount = column.kind == "number" and span.relation not in ("+=", "-=")
    if is_amount and value in ("0", "1") and not numbers.amounts(span.text):
        is_none = (span.relation, value) in (("=", "0"), ("<", "1"), ("<=", "0"))
        span = replace(span, relation="none" if is_none else "some")
    return replace(span, link=Link(column))


def _polarity(span: Span) -> str:
    """As the words have it. The linker settles which class or category that makes it."""
    return "!=" if numbers.NEGATION.search(span.text) else "="


def _class(name: str, vocabulary: Vocabulary) -> Class:
    found = [each for each in vocabulary.classes if name == each.decision]
    found += [each for each in vocabulary.classes if name == each.outcome]
    if not found:
        raise ValueError(f"There is no class {name}.")
    return found[0]


def read_header(header: Sequence[str]) -> Vocabulary:
    entries: dict[str, list[list[str]]] = {}
    for row in header:
        key, _, rest = row.partition(" ")
        entries.setdefault(key, []).append([part.strip() for part in rest.split("|")])
    kind: Any = entries["input"][0][0]
    classes, favourable = [], None
    for at, (decision, *rest_) in enumerate(entries.get("class", [])):
        outcome = next((name for name in rest_ if name not in ("", "favourable")), decision)
        classes.append(Class(at, decision, outcome))
        favourable = at if "favourable" in rest_ else favourable
    target = entries.get("target", [[]])[0]
    return Vocabulary(
        kind,
        [_column(*fields) for fields in entries.get("column", [])],
        classes or ENDS,
        find_row=Ids([each.strip() for each in entries.get("ids", [["0..999"]])[0][0].split(";")]),
        search_rows=lambda name: [name.casefold()],
        favourable=favourable,
        target=": ".join(target[:2]),
        text_columns={"text": ["text"], "pair": ["first", "second"]}.get(kind, []),
        predicted=None if classes else _column(*target),
    )


def _column(name: str, description: str, values: str) -> Column:
    if match := re.fullmatch(r"(-?[\d.]*\d)\.\.(-?[\d.]+)", values):
        low, high = float(match[1]), float(match[2])
        return Column(name, "number", description, low=low, high=high)
    if values in ("date", "text"):
        return Column(name, "date" if values == "date" else "text", description)
    if values == "flag":
        levels = [Level(name, 1, "1"), Level(name, 0, "0")]
        return with_codes(Column(name, "flag", description, levels))
    levels = [Level(name, each.strip(), each.strip()) for each in values.split(";")]
    return with_codes(Column(name, "category", description, levels))


def _shape(text: str) -> str:
    return re.sub(r"\d+", "0", text.casefold())


if __name__ == "__main__":
    for path in sys.argv[1:]:
        print(path, len(read_model(Path(path)).lines), "messages")
