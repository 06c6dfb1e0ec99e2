"""A request as one plain line, so that a person can see how their question was read."""

from mea import words
from mea.models.classes import find_class
from mea.request import Change, Filter, Request
from mea.router.columns import Column
from mea.router.vocabulary import Vocabulary

OPERATIONS = {
    "most_responsible": "why the model decided so",
    "least_responsible": "what mattered least",
    "distinctive": "why this class and not another",
    "contrast": "what sets the rows apart",
    "mask_effect": "whether hiding a part changes the decision",
    "flip": "what would change the decision",
    "change_effect": "the decision after an edit",
    "misleading": "what misled the model",
    "shared_mistake": "what misleads the model across its mistakes",
    "similar_but_different": "a right and a wrong row that look alike",
    "concept": "the concept behind the decision",
    "narrative": "the story of the decision",
    "help": "what can be asked",
    "importance": "the most important columns",
    "predict": "the prediction",
    "sweep": "how the prediction varies with a column",
    "mistakes": "examples of mistakes",
    "mistake_patterns": "patterns in the mistakes",
    "interactions": "how columns interact",
    "labels": "the true labels",
    "count": "the number of rows",
    "score": "how well the model does",
    "show": "the data",
    "ranking": "the rows at one end of a ranking",
    "statistic": "a summary of a column",
    "describe": "an overview of the data",
    "previous": "the last question again",
}
_WITH_PARTS = {
    "mask_effect": "whether hiding {} changes the decision",
    "change_effect": "the decision after changing {}",
    "importance": "the importance of {}",
    "sweep": "how the prediction varies with {}",
    "interactions": "the interactions of {}",
    "show": "the value of {}",
    "statistic": "a summary of {}",
    "describe": "the meaning of {}",
}
_METRICS = {"f1": "F1", "auc": "AUC", "confusion": "the confusion matrix"}
_OPS = {"==": "", "!=": "not ", ">": "over ", "<": "under ", ">=": "at least ", "<=": "at most "}
_DATE_OPS = _OPS | {">": "after ", "<": "before ", ">=": "on or after ", "<=": "on or before "}
_FINDS_ITS_OWN = {"help", "describe", "misleading", "shared_mistake", "similar_but_different"}


def read_out(request: Request, vocabulary: Vocabulary) -> str:
    asked = words.listing([_operation(name, request) for name in request.operations])
    if vocabulary.dataset.input_kind == "text":
        asked = asked.replace(OPERATIONS["importance"], "the most important words")
    parts = [asked or "no question that I can answer", _rows(request, vocabulary)]
    if request.by:
        parts.append(f"by {request.by}")
    if request.changes:
        changes = words.listing([_change(change, vocabulary) for change in request.changes])
        parts.append(f"{'where' if request.new_case else 'if'} {changes}")
    if "narrative" in request.operations:
        reader = {"customer": "for the customer", "analyst": "for an analyst", None: ""}
        parts += [reader[request.reader], request.length or ""]
    if request.top:
        parts.append(f"listing {request.top}")
    line = " ".join(", ".join(filter(None, parts)).split())
    return line[0].upper() + line[1:]


def _operation(name: str, request: Request) -> str:
    quoted = [f"“{words.shorten(word, 40)}”" for word in request.words]
    parts = words.listing(
        [*request.features, *quoted, *([_area(request.box)] if request.box else [])]
    )
    if name == "change_effect" and request.replacement is not None:
        parts += f" to “{words.shorten(request.replacement, 40)}”"
    if name == "ranking":
        is_low, watched = request.order == "lowest", request.against or request.assumed
        if parts:
            return f"the {'lowest' if is_low else 'highest'} values of {parts}"
        what = f"likely to be {watched}" if watched else "clear decisions"
        return f"the {'least' if is_low else 'most'} {what}"
    if parts and name in _WITH_PARTS:
        return _WITH_PARTS[name].format(parts)
    if name == "score" and request.metric:
        return _METRICS.get(request.metric, request.metric)
    if name == "distinctive" and request.against:
        return f"why the decision is not {request.against}"
    if name == "flip" and request.against:
        return f"what would change the decision to {request.against}"
    return OPERATIONS.get(name, name)


def _area(box: tuple[float, float, float, float]) -> str:
    left, top, right, bottom = box
    down = "top" if top == 0 and bottom < 1 else "bottom" if top > 0 and bottom == 1 else ""
    across = "left" if left == 0 and right < 1 else "right" if left > 0 and right == 1 else ""
    place = f"{down} {across}".strip() or "centre"
    return f"the {place} ({(right - left) * (bottom - top):.0%} of the picture)"


def _rows(request: Request, vocabulary: Vocabulary) -> str:
    named = []
    if ids := [words.shorten(str(row), 40) for row in request.row_ids]:
        shown = ids if len(ids) <= 8 else [*ids[:6], f"{len(ids) - 6} more"]
        named.append(f"row{'s' * (len(ids) > 1)} {words.listing(shown)}")
    named += [f"the text “{words.shorten(text.strip(), 40)}”" for text in request.texts]
    if request.new_case:
        named.append("your picture" if vocabulary.dataset.input_kind == "image" else "a new case")
    rows = words.listing(named)
    if request.filters:
        rows = f"{rows or 'rows'} where {conditions(request.filters, vocabulary)}"
    if request.versus:
        rows = f"{rows or 'all rows'}, against rows where {conditions(request.versus, vocabulary)}"
    if not rows and set(request.operations) <= _FINDS_ITS_OWN:
        return ""
    return f"for {rows or 'all rows'}"


def conditions(filters: list[Filter], vocabulary: Vocabulary) -> str:
    """With brackets wherever the order of "and" and "or" matters."""
    text = _condition(filters[0], vocabulary)
    for at, each in enumerate(filters[1:], 1):
        if at > 1 and each.join != filters[at - 1].join:
            text = f"({text})"
        before, more = filters[at - 1], _condition(each, vocabulary)
        alike = (before.feature, before.op, each.op) == (each.feature, "==", "==")
        if alike and each.join == "or" and not text.endswith(")"):  # "city is York or Hull"
            more = more.removeprefix(f"{each.feature} is ")
        text += f" {each.join} {more}"
    return text


def _condition(each: Filter, vocabulary: Vocabulary) -> str:
    if each.on != "feature":
        classifier = vocabulary.dataset.classifier
        position = find_class(each.value, classifier.classes)
        name = each.value if position is None else classifier.names[position]
        subject = "true label" if each.on == "label" else each.on
        return f"the {subject} is {_OPS.get(each.op, '')}{name}"
    column = vocabulary.by_feature.get(str(each.feature))
    if each.value is None:
        return f"{each.feature} is {'not recorded' if each.op == '==' else 'recorded'}"
    if each.op in ("has", "lacks"):
        return f"{each.feature} {each.op} “{each.value}”"
    if each.op in ("==", "!="):
        return _is(str(each.feature), each.value, each.op == "!=", column)
    ops = _DATE_OPS if column and column.kind == "date" else _OPS
    return f"{each.feature} is {ops[each.op]}{_exactly(each.value)}"


def _change(change: Change, vocabulary: Vocabulary) -> str:
    if change.action == "set":
        return _is(change.feature, change.value, False, vocabulary.by_feature.get(change.feature))
    way = "up" if change.action == "increase" else "down"
    return f"{change.feature} goes {way} by {_exactly(change.value)}{'%' * change.percent}"


def _is(feature: str, value: object, negated: bool, column: Column | None) -> str:
    label = _exactly(value)
    for at, level in enumerate(column.levels if column else ()):
        assert column is not None
        if column.one_hot and level.feature == feature:
            feature, label, negated = column.name, level.label, negated ^ (not value)
            break
        if not column.one_hot and level.value == value:
            coded = column.name.casefold() in ("sex", "gender")
            label = ("yes", "no")[at] if column.kind == "flag" and not coded else level.label
    return f"{feature} is {'not ' * negated}{label}"


def _exactly(value: object) -> str:
    """A number is not rounded here: the line must show the very value that was used."""
    return f"{value:,.15g}" if isinstance(value, float) and value % 1 else words.cell(value)
