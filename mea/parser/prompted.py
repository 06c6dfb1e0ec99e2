"""The parser for when a capable language model is named: it fills in a request under a schema."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from mea import request as computed
from mea.agents.prompts import prompt, quoted
from mea.backbones.protocol import Backbone, BackboneFailed, Prompt, Schema, form
from mea.errors import unknown
from mea.operations import OPERATIONS
from mea.parser import statements
from mea.parser.asking import CANNOT, UNSURE, Reading
from mea.parser.fitting import fitted
from mea.parser.state import State
from mea.parser.vocabulary import Column, Vocabulary
from mea.progress import Progress
from mea.request import Change, Check, Condition, Direction, Filter, Metric, Request, Statistic
from mea.words import number

_MOST_COLUMNS, _MOST_LEVELS, _MOST_CLASSES = 150, 30, 50
_OF_A_REGRESSOR = (
    'none, since the model predicts a number. Where a class is called for, "high" and "low" name '
    'its two ends. "@score" is the prediction, "@outcome" the true value, "@residual" the true '
    'value less the prediction, and "@error" the size of that. It predicts:\n'
)
_TEXT = {"type": "string"}
_NUMBER = {"type": "number"}
_OPTIONAL = {"anyOf": [_NUMBER, {"type": "null"}]}
_VALUE = {"anyOf": [_TEXT, _NUMBER, {"type": "boolean"}, {"type": "null"}]}


def _one_of(*options: str) -> Schema:
    return {"type": "string", "enum": list(options)}


def _list(items: Schema) -> Schema:
    return {"type": "array", "items": items}


_CONDITION = form(
    column=_TEXT, op=_one_of(*get_args(Filter.model_fields["op"].annotation)), value=_VALUE
)
_CONDITIONS = _list(form(all=_list(_CONDITION), negated={"type": "boolean"}))
_CHANGE = form(
    column=_TEXT,
    action=_one_of("set", "increase", "decrease"),
    value=_VALUE,
    percent={"type": "boolean"},
)
# For each field of a request, its schema and what the language model is told of it.
DETAILS: dict[str, tuple[Schema, str]] = {
    "row_ids": (
        _list(_TEXT),
        "the rows named, by id; or by a person's name, a file name or a telling word of a text",
    ),
    "filters": (_CONDITIONS, "conditions that pick the group"),
    "versus": (_CONDITIONS, "all the conditions of a second group to compare with"),
    "share": (_CONDITIONS, "the rows whose share or rate among `filters` is asked for"),
    "changes": (_list(_CHANGE), "what-if edits, or the facts of a new case"),
    "source": (
        _one_of("reference", "challenger"),
        "only if it asks about the reference (training) data alone, or the challenger model alone",
    ),
    "new_case": ({"type": "boolean"}, "the case is typed in, or is the uploaded picture"),
    "texts": (_list(_TEXT), "a pasted text, exactly as given; two for a model of pairs"),
    "by": (_TEXT, "a column that splits the rows"),
    "bands": (
        {"anyOf": [{"type": "integer"}, _list(_NUMBER)]},
        "how many equal bands of `by`, or where to cut it",
    ),
    "features": (_list(_TEXT), "the columns asked about; for a flip, the only ones to change"),
    "words": (_list(_TEXT), "words to hide, replace or ask about"),
    "replacement": (_TEXT, "what those words become"),
    "place": (_one_of("before", "after"), "adds `replacement` beside `words`, or the whole text"),
    "box": (_list(_NUMBER), "an area of a picture: left, top, right, bottom, from 0 to 1"),
    "assumed": (
        _TEXT,
        "the class that the case is said to have, or that a probability, metric or ranking is of",
    ),
    "against": (_TEXT, "the class that it did not get, or that is wanted"),
    "side": (
        _one_of("for", "against"),
        "asks what counts for or against `towards`; without that, the decision",
    ),
    "towards": (_TEXT, "the class for `side`"),
    "frozen": (_list(_TEXT), "columns that a flip may not change"),
    "bounds": (_list(_CONDITION), "limits on a flip's new values"),
    "directions": (
        _list(form(column=_TEXT, direction=_one_of(*get_args(Direction)))),
        "the only way that a column may move",
    ),
    "goal": (
        form(
            **dict.fromkeys(("at_least", "at_most", "to", "by"), _OPTIONAL),
            percent={"type": "boolean"},
        ),
        "where a flip is to bring the prediction, or where `sufficient` is to keep it. `to` is a "
        "value to reach, and `by` a signed distance to move, or one to stay within",
    ),
    "top": ({"type": "integer"}, "how many to list, if a number is given"),
    "order": (_one_of("highest", "lowest"), "which end to list"),
    "metric": (_one_of(*get_args(Metric)), "if one is named"),
    "check": (_one_of(*get_args(Check)), "if only that part of a wider check is asked for"),
    "statistic": (_one_of(*get_args(Statistic)), "if one is named"),
    "term": (_TEXT, "what to define"),
    "cut_off": (_NUMBER, "a threshold to try"),
    "costs": (_list(_NUMBER), "of a false positive, then of a false negative"),
    "significance": (
        {"type": "boolean"},
        "asks how certain the figures are, or if a gap is chance",
    ),
    "reader": (_one_of("customer", "analyst"), "whom a story is for"),
    "length": (_one_of("short", "long"), "of a story"),
}


class PromptedParser:
    def __init__(self, backbone: Backbone, vocabulary: Vocabulary, seconds: float) -> None:
        self.backbone, self.vocabulary, self.seconds = backbone, vocabulary, seconds

    def read(self, question: str, state: State, progress: Progress) -> Reading:
        """Raises `BackboneFailed` if the reply cannot be used."""
        reply = self.backbone.reply(self.prompt(question, state), self.seconds, progress)
        if reply["doubt"] == "cannot" or not reply["operations"]:
            return Reading(Request(unclear=CANNOT))
        said = {name: value for each in reply["details"] for name, value in each.items()}
        try:
            fields = {name: self._field(name, value) for name, value in said.items()}
            request = fitted(fields | {"operations": reply["operations"]}, self.vocabulary)
        except ValidationError:
            raise BackboneFailed("its reading of the question was not a valid request") from None
        _require_quoted(request, question, state)
        return (
            Reading(Request(unclear=UNSURE), [request])
            if reply["doubt"] == "unsure"
            else Reading(request)
        )

    def prompt(self, question: str, state: State) -> Prompt:
        vocabulary = self.vocabulary
        fields = [name for name in DETAILS if name != "goal" or vocabulary.predicted]
        taken = {
            name: [field for field in fields if field in vocabulary.fields_of(name)]
            for name, operation in OPERATIONS.items()
            if vocabulary.kind in operation.inputs
        }
        used = [name for name in DETAILS if any(name in fields for fields in taken.values())]
        schema = form(
            operations=_list(_one_of(*taken)) | {"maxItems": 3},
            details=_list({"anyOf": [form(**{name: DETAILS[name][0]}) for name in used]})
            | {"maxItems": 12},
            doubt=_one_of("none", "unsure", "cannot"),
        )
        mentioned = sorted(
            vocabulary.columns, key=lambda c: c.name.casefold() not in question.casefold()
        )
        shown = mentioned[:_MOST_COLUMNS] if len(mentioned) > _MOST_COLUMNS else vocabulary.columns
        texts = [
            Column(name, "text", "the text that the model reads")
            for name in vocabulary.text_columns
        ]
        return prompt(
            Path(__file__).with_name("prompt.txt"),
            schema,
            operations="\n".join(
                f"- {n}: {OPERATIONS[n].meaning} ({', '.join(f)})" for n, f in taken.items()
            ),
            details="\n".join(f"- {name}: {DETAILS[name][1]}" for name in used),
            input=vocabulary.input,
            classes=self._classes(question),
            target=quoted(vocabulary.target, 200) if vocabulary.target else "none",
            row=quoted(vocabulary.example_row),
            columns="\n".join(map(_described, [*texts, *shown])),
            state="\n".join(_told(state)),
            question=json.dumps(question, ensure_ascii=False),
        )

    def _classes(self, question: str) -> str:
        vocabulary, told = self.vocabulary, []
        if vocabulary.predicted:
            return _OF_A_REGRESSOR + _described(vocabulary.predicted)
        for at, each in enumerate(vocabulary.classes):
            remarks = (
                [f"as a true outcome: {quoted(each.outcome)}"]
                if each.outcome != each.decision
                else []
            )
            if at == vocabulary.favourable:
                remarks.append("favourable")
            if at == vocabulary.positive and len(vocabulary.classes) == 2:
                remarks.append("positive")
            if at < _MOST_CLASSES or each.decision.casefold() in question.casefold():
                told.append(quoted(each.decision) + (f" ({'; '.join(remarks)})" if remarks else ""))
        return ", ".join(told) + (", and more" if len(told) < len(vocabulary.classes) else "")

    def _field(self, name: str, value: Any) -> Any:
        """A detail of the reply, as a request holds it."""
        if name in ("filters", "versus", "share"):
            groups = [
                ([self._filter(each) for each in group["all"]], group["negated"]) for group in value
            ]
            return statements.either(
                [
                    [statements.complement(held)] if negated else held
                    for held, negated in groups
                    if held
                ]
            )
        if name == "bounds":
            return [self._filter(each) for each in value]
        if name == "changes":
            return [self._change(each) for each in value]
        if name == "directions":
            return {each["column"]: each["direction"] for each in value}
        if name == "row_ids":
            return [self._row(text) for text in value]
        return value

    def _row(self, text: str) -> Any:
        if (row := self.vocabulary.find_row(text)) is not None:
            return row
        matches = [] if text.isdecimal() else self.vocabulary.search_rows(text)
        return matches[0] if len(matches) == 1 else text

    def _filter(self, said: dict[str, Any]) -> Condition:
        name, op, value = said["column"], said["op"], said["value"]
        is_class = name in (computed.DECISION, computed.OUTCOME) and not self.vocabulary.predicted
        if is_class and value is not None:
            classes = self.vocabulary.classes
            labels = {c.outcome: c.label for c in classes} | {c.decision: c.label for c in classes}
            if str(value) not in labels:
                raise unknown("class", value, labels)
            on: Any = "prediction" if name == computed.DECISION else "label"
            return Filter(on=on, op=op, value=labels[str(value)])
        feature, value = self._level(name, value) if op in ("==", "!=") else (name, value)
        return Filter(on="feature", feature=feature, op=op, value=value)

    def _change(self, said: dict[str, Any]) -> Change:
        feature, value = self._level(said["column"], said["value"])
        return Change(feature=feature, action=said["action"], value=value, percent=said["percent"])

    def _level(self, name: str, value: Any) -> tuple[str, Any]:
        """The column and the value that stand for a category in the data."""
        column = self.vocabulary.column(name)
        levels = column.levels if column and column.name == name else ()
        if column and column.kind == "flag" and value in (0, 1):
            return name, levels[0 if value else 1].value
        found = [level for level in levels if level.label == str(value)]
        return (found[0].feature, found[0].value) if found else (name, value)


def _described(column: Column) -> str:
    holds = {"date": "dates", "text": "free text", "flag": "true or false"}.get(column.kind)
    if column.levels and not holds:
        holds = ", ".join(quoted(level.label) for level in column.levels[:_MOST_LEVELS])
        holds += ", and more" if len(column.levels) > _MOST_LEVELS else ""
    about = f" ({quoted(column.description, 160)})" if column.description else ""
    holds = holds or f"{number(column.low)} to {number(column.high)}"
    return f"- {quoted(column.name, 200)}{about}: {holds}"


def _told(state: State) -> Iterator[str]:
    def shown(request: Request) -> str:
        return request.model_dump_json(exclude_defaults=True)

    if state.last:
        yield f"Last request: {shown(state.last)}"
    if state.pending:
        yield f"Then asked, but not answered: {shown(state.pending)}"
    if state.case:
        yield f"Case in focus: {shown(state.case)}"
    if state.own and state.own != state.case:
        yield f"Last case typed, pasted or uploaded: {shown(state.own)}"
    if state.group:
        yield f"Last group: {shown(Request(filters=[*state.group]))}"
    if state.listed:
        yield f"Rows of the last list, in order: {json.dumps([*state.listed], ensure_ascii=False)}"
    yield from (f"Option {n}: {shown(each)}" for n, each in enumerate(state.options, 1))
    yield from (f"Offered, choice {n}: {shown(c.request)}" for n, c in enumerate(state.choices, 1))


def _require_quoted(request: Request, question: str, state: State) -> None:
    """An answer repeats these, so they must be the person's words and not the language model's."""
    earlier = [
        state.last,
        state.case,
        state.own,
        *state.options,
        *(c.request for c in state.choices),
    ]
    known = [text for each in earlier if each for text in _free_text(each)]
    source = _bare(" ".join([question, *known]))
    if not all(_bare(text) in source for text in _free_text(request)):
        raise BackboneFailed("its reading quoted words that are not in the question")


def _free_text(request: Request) -> list[str]:
    return [*request.texts, *request.words, request.replacement or ""]


def _bare(text: str) -> str:
    return re.sub(r"\W+", "", text.casefold())
