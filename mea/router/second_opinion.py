"""Asking a language model for the `Request`, and believing only what can be verified."""

import json
import re
from collections.abc import Sequence
from importlib.resources import files
from typing import Any, get_args

from mea import words
from mea.backbones.protocol import Backbone, BackboneFailed, Prompt, Schema, choices, form, prose
from mea.progress import Progress
from mea.request import Change, Filter, Metric, Request, RowId, Value
from mea.router.columns import Column
from mea.router.numbers import DATE, read_date
from mea.router.parser import Trouble
from mea.router.quantities import Op
from mea.router.reading import OPERATIONS
from mea.router.replies import lacking
from mea.router.tokens import tokenize
from mea.router.values import among
from mea.router.vocabulary import Vocabulary

_MOST_COLUMNS = 60
_MOST_LEVELS = 45
_UNASKED = ("previous", "change_effect", "ranking")  # The form has no fields for these.
_ASKABLE = {name: text for name, text in OPERATIONS.items() if name not in _UNASKED}
_SYSTEM = (
    files(__package__)
    .joinpath("prompt.txt")
    .read_text("utf-8")
    .format(operations="\n".join(f"- {name}: {text}" for name, text in _ASKABLE.items()))
)


def ask(
    backbone: Backbone,
    question: str,
    earlier: Sequence[Request],
    vocabulary: Vocabulary,
    progress: Progress,
) -> Request | None:
    """None where the backbone cannot read the question either."""
    dataset, tokens = vocabulary.dataset, tokenize(question)
    near = {name.meaning.column for t in tokens for name in vocabulary.names.get(t.key, ())[:20]}
    columns = sorted(vocabulary.columns, key=lambda column: column not in near)[:_MOST_COLUMNS]
    data = {
        "columns": [_about(column) for column in columns],
        "classes": dataset.classifier.names[:_MOST_LEVELS],
        "earlier": [turn.model_dump(exclude_defaults=True) for turn in earlier[-2:]],
        "question": question,
    }
    prompt = Prompt(_SYSTEM, json.dumps(data), _schema([column.name for column in columns]))
    reply = backbone.reply(prompt, dataset.limits.llm_seconds, progress)
    if not reply["understood"]:
        return None
    request = Request(
        operations=list(dict.fromkeys(reply["operations"])),
        row_ids=[_row(row, vocabulary) for row in reply["row_ids"]],
        filters=[_filter(each, vocabulary) for each in reply["filters"]],
        changes=[_change(each, vocabulary) for each in reply["changes"]],
        features=list(dict.fromkeys(reply["features"])),
        metric=None if reply["metric"] == "none" else reply["metric"],
        top=reply["top"] or None,
    )
    _check_numbers(request, question, earlier, vocabulary)
    return None if any(lacking(request, tokens, vocabulary)) else request


def improves(theirs: Request, ours: Request, trouble: Trouble) -> bool:
    """Whether `theirs` keeps all that the rules read, and uses any words that they left over."""

    def parts(request: Request) -> set[object]:
        filters = [(each.on, each.feature, each.op, each.value) for each in request.filters]
        changes = [(each.feature, each.action, each.value) for each in request.changes]
        return {*request.row_ids, *filters, *changes}

    if ours.versus or ours.by or ours.new_case or not parts(ours) <= parts(theirs):
        return False
    more = parts(theirs) > parts(ours) or set(theirs.features) > set(ours.features)
    return more or trouble == "operation"


def _about(column: Column) -> dict[str, object]:
    about = {
        "name": column.name,
        "holds": column.kind,
        "means": words.shorten(column.description, 120),
    }
    return about | {"categories": [level.label for level in column.levels[:_MOST_LEVELS]]}


def _schema(columns: list[str]) -> Schema:
    def one_of(*options: str) -> Schema:
        return {"type": "string", "enum": list(options)}

    def several(item: Schema, most: int) -> Schema:
        return {"type": "array", "items": item, "maxItems": most}

    condition = form(
        on=one_of("feature", "label", "prediction"),
        feature=one_of(*columns, ""),
        op=one_of(*get_args(Op)),
        value=prose(60),
        join=one_of("and", "or"),
    )
    change = form(
        feature=one_of(*columns),
        action=one_of("set", "increase", "decrease"),
        value=prose(60),
        percent={"type": "boolean"},
    )
    return form(
        understood={"type": "boolean"},
        operations=choices(list(_ASKABLE), most=3),
        row_ids=several(prose(40), 8),
        filters=several(condition, 6),
        changes=several(change, 6),
        features=several(one_of(*columns), 4),
        metric=one_of("none", *get_args(Metric)),
        top={"type": "integer", "minimum": 0, "maximum": 1000},
    )


def _row(typed: str, vocabulary: Vocabulary) -> RowId:
    ids = vocabulary.dataset.ids
    try:
        return ids.values[ids.position(typed)]
    except ValueError:
        raise BackboneFailed("it named a row that is not in the data") from None


def _filter(reply: dict[str, Any], vocabulary: Vocabulary) -> Filter:
    equality = reply["op"] in ("==", "!=")
    if reply["on"] != "feature":
        classifier = vocabulary.dataset.classifier
        if reply["value"] not in classifier.names or not equality:
            raise BackboneFailed("it named a class that the model does not have")
        label = classifier.classes[classifier.names.index(reply["value"])]
        return Filter.model_validate(
            reply | {"feature": None, "value": getattr(label, "item", lambda: label)()}
        )
    if (column := vocabulary.by_feature.get(reply["feature"])) is None:
        raise BackboneFailed("it gave a condition without a column")
    if column.kind in ("number", "date"):
        return Filter.model_validate(reply | {"value": _amount(reply["value"], column)})
    if not equality:
        raise BackboneFailed("it compared categories by size")
    found = _category(reply["value"], column, reply["op"] == "!=")
    return found.model_copy(update={"join": reply["join"]})


def _change(reply: dict[str, Any], vocabulary: Vocabulary) -> Change:
    column, sets = vocabulary.by_feature[reply["feature"]], reply["action"] == "set"
    if (column.kind != "number" and not sets) or (sets and reply["percent"]):
        raise BackboneFailed("it gave a change that does not suit the column")
    if column.kind in ("number", "date"):
        return Change.model_validate(reply | {"value": _amount(reply["value"], column)})
    found = _category(reply["value"], column, False)
    return Change(feature=str(found.feature), action="set", value=found.value)


def _category(text: str, column: Column, negated: bool) -> Filter:
    for level in column.levels:
        if text == level.label:
            return among(column, [level], negated)[0][0]
    raise BackboneFailed("it named a category that is not in the data")


def _amount(text: str, column: Column) -> Value:
    if column.kind == "date" and re.fullmatch(DATE, text) and (period := read_date(text)):
        return period.start.isoformat()
    if column.kind == "number" and re.fullmatch(r"-?[0-9]{1,18}(\.[0-9]+)?", text):
        return float(text) if "." in text else int(text)
    if coded := [level.value for level in column.levels if level.label == text]:
        return coded[0]
    raise BackboneFailed("it gave a value that does not suit the column")


def _check_numbers(
    request: Request, question: str, earlier: Sequence[Request], vocabulary: Vocabulary
) -> None:
    """No number or row may be made up, and none that was typed may be dropped."""

    def numbers(each: Request) -> set[Value]:
        parts: list[Filter | Change] = [*each.filters, *each.changes]
        columns = [(vocabulary.by_feature.get(str(part.feature)), part.value) for part in parts]
        plain = [v for c, v in columns if c and c.kind == "number" and not c.levels]
        return {*plain, *each.row_ids, each.top} - {None, 0}

    typed = {token.value for token in tokenize(question).tagged("number", "ordinal")}
    known = typed.union(*map(numbers, earlier[-2:]))
    known |= {
        row for row in request.row_ids if isinstance(row, str) and row.lower() in question.lower()
    }
    if numbers(request) - known:
        raise BackboneFailed("it used a number or a row that the question does not give")
    used = [*request.row_ids, request.top, *(f.value for f in request.filters)]
    used += [change.value for change in request.changes]
    if typed - {t.value for each in used for t in tokenize(str(each))} - {0, 1}:
        raise BackboneFailed("it left out a number that the question gives")
