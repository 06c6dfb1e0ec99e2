"""The fields of a request that one message states outright."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from mea.parser import goals, numbers, quantities, statements
from mea.parser.asking import Contradictory, Unclear
from mea.parser.labels import STATEMENTS, Parse, Span
from mea.parser.state import State, stacked
from mea.parser.vocabulary import Column, Vocabulary
from mea.request import OUTCOME, SCORE, Change, Condition, Goal, RowId, leaves

_MOST_BANDS = 20
_OFFERED_ROWS = 3
_CLASS_FIELDS = {"was": "assumed", "not": "against", "for": "towards"}


def details(parse: Parse, vocabulary: Vocabulary, state: State) -> dict[str, Any]:
    """Only those that it gives a value. A `for` span's class is put in "towards"."""
    found: dict[str, Any] = {
        name: value
        for name, value in parse.options.items()
        if name not in ("about", "edit", "extra")
    }
    spans = (_of_the_same_words(_in_the_same_year(s, state), state) for s in _rewritten(parse))
    parse = replace(parse, spans=tuple(spans))
    if vocabulary.predicted and (aims := [s for s in parse.spans if _is_aim(s, vocabulary)]):
        found |= goals.goal(aims, statements.column_of(aims[0], vocabulary))
        parse = replace(parse, spans=tuple(span for span in parse.spans if span not in aims))
    found |= _groups(parse, vocabulary) | _changes(parse, vocabulary) | _limits(parse, vocabulary)
    found["directions"] = _directions(parse, vocabulary)
    found["row_ids"] = _rows(parse, vocabulary, state)
    for role, name in (("col", "features"), ("keep", "frozen")):
        columns = (statements.column_of(span, vocabulary).name for span in parse.having(role))
        found[name] = list(dict.fromkeys(columns))
    for role, name in (("text", "texts"), ("word", "words")):
        found[name] = [span.text for span in parse.having(role)]
    if (
        parse.operations[0] == "change_effect"
        and len(found["words"]) > 1
        and not parse.having("into")
    ):
        raise Contradictory("Which word should be replaced, and by which? Put both in quotes.")
    for mention in parse.having(*_CLASS_FIELDS):
        if not mention.link and any(span.link for span in parse.having(mention.role)):
            continue  # One mention may come in pieces, as in "bring row 3 down".
        named, negated = statements.class_of(mention, vocabulary)
        name = _CLASS_FIELDS[mention.role]
        found["against" if negated and name == "assumed" else name] = named.decision
    found["replacement"] = (span := _one(parse, "into")) and span.text
    found["term"] = " and ".join(span.text for span in parse.having("term"))
    if span := _one(parse, "top"):
        found["top"] = int(_number(span)) or None
    if span := _one(parse, "cutoff"):
        found["cut_off"] = _share(span)
    if span := _one(parse, "aim"):
        found["goal"] = Goal(to=_share(span))
    if parse.having("fp", "fn"):
        costs = (_one(parse, role) for role in ("fp", "fn"))
        found["costs"] = tuple(_number(span) if span else 1 for span in costs)
    if areas := parse.having("area"):  # "The upper left, that corner" is one area.
        found["box"] = _box(replace(areas[0], text=" ".join(span.text for span in areas)))
    found |= _split(parse, vocabulary, state)
    found["significance"] = parse.options.get("extra") == "sure"
    return {name: value for name, value in found.items() if value}


def _rewritten(parse: Parse) -> Sequence[Span]:
    """New words for a table's column of text, with no old ones named, are all that it is to say."""
    new, sets = parse.having("into"), parse.having("set")
    cells = [s for s in sets if s.link and s.link.column and s.link.column.kind == "text"]
    if len(new) != 1 or len(cells) != 1 or parse.having("word") or "place" in parse.options:
        return parse.spans
    whole = replace(cells[0], relation="=", literal=new[0].text)
    return [whole if span in cells else span for span in parse.spans if span not in new]


def _of_the_same_words(span: Span, state: State) -> Span:
    """In "and those without it?", "it" is what the last request looked for."""
    is_pronoun = span.literal.casefold() in ("it", "that", "them")
    if not is_pronoun or not state.last or re.search("[\"'“‘]", span.text):
        return span
    sought = (c.value for c in leaves(state.last.filters) if c.op in ("has", "lacks"))
    return replace(span, literal=str(next(sought, next(iter(state.last.words), ""))))


def _in_the_same_year(span: Span, state: State) -> Span:
    """ "And February?" goes on from the dates of the last request."""
    column = span.link and span.link.column
    if not column or column.kind != "date" or not state.last or re.search(r"\d{4}", span.text):
        return span
    starts = (c for c in leaves(state.last.filters) if c.feature == column.name and c.op == ">=")
    year = next((str(each.value)[:4] for each in starts), "")
    return replace(span, text=numbers.in_year(span.text, int(year))) if year.isdecimal() else span


def _is_aim(span: Span, vocabulary: Vocabulary) -> bool:
    return span.role == "limit" and statements.column_of(span, vocabulary).name in (SCORE, OUTCOME)


def _one(parse: Parse, role: str) -> Span | None:
    spans = parse.having(role)
    if len({span.text for span in spans}) > 1:
        raise Contradictory(
            f"I can take “{spans[0].text}” or “{spans[1].text}”, but one at a time."
        )
    return spans[0] if spans else None


def _number(span: Span) -> float:
    found = numbers.amounts(span.text)
    if len(found) != 1 or found[0].value < 0:
        raise Contradictory(f"Which number do you mean by “{span.text}”?")
    return found[0].value


def _share(span: Span) -> float:
    found = [each.value for each in numbers.amounts(span.text)]
    if len(found) == 2 and found[0] < found[1] and re.search(r" (?:in|out of) ", span.text):
        return found[0] / found[1]
    value = _number(span)
    return value / 100 if "%" in span.text or 1 < value <= 100 else value


def _groups(parse: Parse, vocabulary: Vocabulary) -> dict[str, list[Condition]]:
    def picked(role: str) -> list[Condition]:
        # An "or" or an "except" goes with the statement that follows it.
        spans, waiting = [], []
        for span in parse.having(*STATEMENTS, "or", "except"):
            waiting.append(span)
            if span.role == "vs" and waiting[0].role == "or" and span is parse.having("vs")[0]:
                raise Contradictory("Are those two groups to compare, or to count together?")
            if span.role in STATEMENTS:
                spans += waiting if span.role == role else []
                waiting = []
        return statements.conditions(spans, vocabulary)

    if (left_out := parse.having("except")) and not parse.having(*STATEMENTS):
        raise Contradictory(f"Which rows are to be left out, after “{left_out[0].text}”?")
    shared, first = picked("both"), picked("where")
    try:
        second = picked("vs")
    except Unclear as unclear:  # "Under 12 words versus the longer ones" may mean all the others.
        if len(spans := parse.having("vs")) > 1 or not first:
            raise
        instead = {"rest": Span("rest", spans[0].text)} | unclear.instead
        raise type(unclear)(str(unclear), spans[0], instead) from None
    if parse.having("rest") and first:
        second = [statements.complement(first)]
    return {
        "filters": statements.both(first, shared),
        "versus": statements.both(second, shared) if second else [],
        "share": picked("of"),
    }


def _is_direction(span: Span, vocabulary: Vocabulary) -> bool:
    is_loose = span.relation in ("up", "down", "+=", "-=") and not numbers.amounts(span.text)
    if not is_loose or numbers.ratio(span.text) is not None:
        return False
    column = statements.column_of(span, vocabulary)
    return column.kind != "flag" and not quantities.is_one_step(span, column)


def _changes(parse: Parse, vocabulary: Vocabulary) -> dict[str, list[Change]]:
    changes: list[Change] = []
    for span in parse.having("set"):
        if not _is_direction(span, vocabulary):
            new = statements.changes(span, vocabulary)
            if any(old.feature == new[0].feature and old != new[0] for old in changes):
                raise Contradictory(
                    f"That gives {new[0].feature} two values. Give one, or ask how the prediction "
                    "varies with it."
                )
            changes = stacked(changes, new)
    return {"changes": changes}


def _directions(parse: Parse, vocabulary: Vocabulary) -> dict[str, str]:
    return {
        statements.column_of(span, vocabulary).name: (
            "increase" if span.relation in ("up", "+=") else "decrease"
        )
        for span in parse.having("set", "limit")
        if _is_direction(span, vocabulary)
    }


def _limits(parse: Parse, vocabulary: Vocabulary) -> dict[str, Any]:
    spans = [span for span in parse.having("limit") if not _is_direction(span, vocabulary)]
    return {"bounds": [f for s in spans for f in leaves(statements.conditions([s], vocabulary))]}


def _rows(parse: Parse, vocabulary: Vocabulary, state: State) -> list[RowId]:
    rows: list[RowId] = []
    for span in parse.having("row", "name", "nth"):
        if span.role == "nth":
            rows += _listed(span, state.listed)
        elif (row := vocabulary.find_row(span.text)) is not None:
            rows.append(row)
        elif span.role == "row":
            rows += _numbered(span, vocabulary)
        else:
            rows.append(_search(span, vocabulary))
    return list(dict.fromkeys(rows))


def _listed(span: Span, listed: Sequence[RowId]) -> Sequence[RowId]:
    """ "The second one", "the middle one" or "the first two"."""
    one, words = pick(span, listed, "list of rows"), span.text.casefold().split()
    if "middle" in words:
        return [listed[len(listed) // 2]]
    counts = [int(each.value) for each in numbers.amounts(span.text) if each.kind == "number"]
    if counts and counts[0] > 1 and {"first", "top", "last", "bottom"} & {*words}:
        return listed[: counts[0]] if {"first", "top"} & {*words} else listed[-counts[0] :]
    return [one]


def _numbered(span: Span, vocabulary: Vocabulary) -> list[RowId]:
    """ "Twelve", "3 to 5" or "(3, 5)". An unknown id is left for the validation to explain."""
    found = [int(each.value) for each in numbers.amounts(span.text) if each.value % 1 == 0]
    if len(found) == 2 and re.fullmatch(r"\d+ ?(?:-|–|to|through) ?\d+", span.text):
        return list(range(found[0], min(found[1], found[0] + 100) + 1))
    if re.fullmatch(r"\(\d+(?:, \d+)+\)", span.text) and None not in map(
        vocabulary.find_row, map(str, found)
    ):
        return [*found]
    is_spelt = len(found) == 1 and not re.search(r"\d", span.text)
    if found and (is_spelt or re.fullmatch(r"\W*\d+(?:st|nd|rd|th)?\W*", span.text)):
        return [found[0]]
    matches = vocabulary.search_rows(span.text)
    return matches if len(matches) == 1 else [span.text]


def _search(span: Span, vocabulary: Vocabulary) -> RowId:
    rows = vocabulary.search_rows(span.text)
    if len(rows) == 1:
        return rows[0]
    if not rows:
        raise Unclear(
            f"I found no row for “{span.text}”. Name one by its id, as in "
            f"'row {vocabulary.example_row}'."
        )
    instead = {str(row): replace(span, role="row", text=str(row)) for row in rows[:_OFFERED_ROWS]}
    raise Unclear(f"“{span.text}” fits {len(rows):,} rows. Which one do you mean?", span, instead)


def pick(span: Span, among: Any, what: str) -> Any:
    at = numbers.place(span.text)
    if not among:
        raise Contradictory(f"There is no {what} to pick “{span.text}” from.")
    if not -len(among) <= at < len(among):
        raise Unclear(f"The last {what} has only {len(among)}.")
    return among[at]


def _split(parse: Parse, vocabulary: Vocabulary, state: State) -> dict[str, Any]:
    columns = [statements.column_of(span, vocabulary) for span in parse.having("by")]
    if len({column.name for column in columns}) > 1:
        raise Unclear("I can split the rows by one column at a time.")
    found: dict[str, Any] = {"by": columns[0].name} if columns else {}
    last = state.last and state.last.by and vocabulary.column(state.last.by)
    column = columns[0] if columns else last or Column("", "number", high=1)
    if span := _one(parse, "bands"):
        found["bands"] = numbers.quantiles(span.text) or (
            int(_number(span)) if numbers.amounts(span.text) else None
        )
    if edges := [each for span in parse.having("edges") for each in numbers.amounts(span.text)]:
        found["bands"] = sorted({float(quantities.in_unit_of(column, each)) for each in edges})
    if span := _one(parse, "width"):
        is_decade = "decade" in span.text.lower()
        amounts = numbers.amounts(span.text) or ([numbers.Amount(10)] if is_decade else [])
        width = quantities.in_unit_of(column, amounts[0]) if amounts else 0
        if width <= 0 or not 0 < (column.high - column.low) / width <= _MOST_BANDS:
            raise Unclear(
                f"I cannot cut {column.name or 'it'} by “{span.text}”. Give a number of bands."
            )
        steps = range(int(column.low // width) + 1, int(-(-column.high // width)))
        found["bands"] = [round(step * width, 9) for step in steps]
    return found


def _box(span: Span) -> tuple[float, float, float, float]:
    text = span.text.lower()
    size = 1 / 3 if "third" in text else 0.25 if re.search("quarter|edge|strip", text) else 0.5

    def side(first: str, last: str) -> tuple[float, float] | None:
        if re.search(first, text):
            return 0, size
        return (1 - size, 1) if re.search(last, text) else None

    across, down = side("left", "right"), side("top|upper", "bottom|lower")
    if across and down:  # A corner is a quarter of the picture.
        across, down = ((0, 0.5) if low == 0 else (0.5, 1) for low, _ in (across, down))
    if re.search("left.*right|right.*left|top.*bottom|bottom.*top", text):
        raise Unclear("I can hide one area of a picture at a time.")
    middle = (0.25, 0.75) if re.search("cent|middle", text) else None
    if not (across or down or middle):
        instead = {p: replace(span, text=p) for p in ("centre", "top half", "bottom half")}
        raise Unclear(
            f"I cannot tell where “{span.text}” is. Name a part by its place.", span, instead
        )
    (left, right), (top, bottom) = (each or middle or (0, 1) for each in (across, down))
    return left, top, right, bottom
