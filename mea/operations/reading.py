"""A request as one plain line, so that a person can see how their question was read."""

from typing import Any

from mea.explainers.groups.columns import label_of
from mea.inputs.dataset import Dataset
from mea.operations import sources
from mea.operations.definition import Method, Operation, given_fields
from mea.operations.registry import OPERATIONS
from mea.rendering import goals
from mea.rendering.conditions import changes, conditions
from mea.rendering.uncertainty import metric_name
from mea.request import Request
from mea.words import capital, exact, first_few, listing, shorten

__all__ = ["conditions", "in_focus", "read_out"]

_READERS = {"customer": "for the customer", "analyst": "for an analyst"}
_CHECKS = {
    "case": "upper and lower case",
    "missing": "missing values",
    "constant": "constant columns",
    "labels": "suspect labels",
}


def read_out(request: Request, dataset: Dataset) -> str:
    """It also labels the choices when asking back, so every field that is set shows in it."""
    asked = _operations(request, dataset)
    parts = [asked or "no question that I can answer", _for_rows(request, dataset)]
    parts.append(sources.PHRASES.get(request.source or "", ""))
    for field, words in _options(request, dataset).items():
        without = request.model_copy(update={field: Request.model_fields[field].default})
        if _operations(without, dataset) == asked:  # The operation's own words do not tell it.
            parts.append(words)
    if request.share:
        parts.append(f"counting those where {conditions(request.share, dataset)}")
    if request.by:
        parts.append(f"by {label_of(dataset, request.by)}{_bands(request)}")
    if request.changes:
        parts.append(f"{'where' if request.new_case else 'if'} {changes(request.changes, dataset)}")
    if request.bounds:
        parts.append(f"so that {conditions(request.bounds, dataset)}")
    for name, way in request.directions.items():
        parts.append(f"with {name} only going {'up' if way == 'increase' else 'down'}")
    if request.top:
        parts.append(f"listing {request.top}")
    return capital(_line(parts))


def in_focus(request: Request, dataset: Dataset) -> str | None:
    """What follow-ups are about: a case or a group, and what has been supposed of it."""
    parts = [_rows(request, dataset)]
    if request.changes:
        lead = "where" if request.new_case else "supposing that"
        parts = [parts[0] or "all rows", f"{lead} {changes(request.changes, dataset)}"]
    if not parts[0]:
        return None
    if request.place:
        parts.append(f"with {_added(request, 'added ')}")
    elif pieces := listing(_pieces(request)):
        is_removed = request.replacement is None
        parts.append(f"with {pieces} {'removed' if is_removed else 'changed'}{_into(request)}")
    return f"In focus: {_line(parts)}"


def _line(parts: list[str]) -> str:
    return " ".join(", ".join(filter(None, parts)).split())


def _options(request: Request, dataset: Dataset) -> dict[str, str]:
    """Words for each field that is set, of those that an operation may word for itself."""
    costs = request.costs or (0, 0)
    has_premise = any(method.has_premise for method in _methods(request, dataset))
    words = {
        "features": f"about {listing([label_of(dataset, name) for name in request.features])}",
        "term": f"about “{shorten(request.term or '', 40)}”",
        "metric": f"measured by {metric_name(str(request.metric))}",
        "check": f"looking only at {_CHECKS.get(request.check or '', request.check)}",
        "statistic": f"giving the {request.statistic}",
        "assumed": f"{'taken to be' if has_premise else 'for the class'} {request.assumed}",
        "against": f"asking about {request.against} instead",
        "side": f"what counts {request.side} the decision",
        "order": f"{request.order} first",
        "frozen": f"without changing {listing(request.frozen, 'or')}",
        "cut_off": f"at a cut-off of {exact(request.cut_off)}",
        "costs": (
            f"where a false positive costs {exact(costs[0])} and a false negative {exact(costs[1])}"
        ),
        "significance": "with how sure that is",
        "reader": _READERS.get(request.reader or "", ""),
        "goal": f"to bring it {goals.to_reach(request.goal, None)}",
        "length": str(request.length),
    }
    if dataset.is_regression:
        words |= _of_values(request)
    elif request.towards and request.side:
        words["side"] = f"what counts {request.side} {request.towards}"
    else:
        words["towards"] = f"what counts towards {request.towards}"
    return {name: text for name, text in words.items() if name in given_fields(request)}


def _of_values(request: Request) -> dict[str, str]:
    return {
        "towards": f"towards a {request.towards} value",
        "assumed": f"taken to be {request.assumed}",
        "against": f"asking about a {request.against} value instead",
        "side": "what counts against that" if request.side == "against" else "",
    }


def _known(request: Request) -> list[Operation]:
    return [OPERATIONS[name] for name in request.operations if name in OPERATIONS]


def _methods(request: Request, dataset: Dataset) -> list[Method[Any]]:
    methods = (each.method(request, dataset.input_kind) for each in _known(request))
    return [method for method in methods if method]


def _operations(request: Request, dataset: Dataset) -> str:
    return listing([_operation(name, request, dataset) for name in request.operations])


def _operation(name: str, request: Request, dataset: Dataset) -> str:
    if name not in OPERATIONS:
        return name
    operation, pieces = OPERATIONS[name], _pieces(request)
    columns = [label_of(dataset, feature) for feature in request.features]
    named = _added(request) if request.place else listing(columns + pieces) + _into(request)
    own = dataset.is_regression and operation.read_as_for_values(request, named)
    meaning = own or operation.read_as(request, named) or operation.meaning
    if request.place and named not in meaning:
        meaning += f", after adding {named}"
    elif pieces and pieces[0] not in meaning:
        meaning += f", after {'removing' if request.replacement is None else 'changing'} {named}"
    return meaning


def _pieces(request: Request) -> list[str]:
    pieces = [f"“{shorten(word, 40)}”" for word in request.words]
    return [*pieces, _area(request.box)] if request.box else pieces


def _into(request: Request) -> str:
    return "" if request.replacement is None else f" to “{shorten(request.replacement, 40)}”"


def _added(request: Request, verb: str = "") -> str:
    end = "at the start" if request.place == "before" else "at the end"
    where = f"{request.place} {listing(_pieces(request))}" if request.words else end
    return f"“{shorten(request.replacement or '', 40)}” {verb}{where}"


def _area(box: tuple[float, float, float, float]) -> str:
    left, top, right, bottom = box
    down = "top" if top == 0 and bottom < 1 else "bottom" if top > 0 and bottom == 1 else ""
    across = "left" if left == 0 and right < 1 else "right" if left > 0 and right == 1 else ""
    place = f"{down} {across}".strip() or "centre"
    return f"the {place} ({(right - left) * (bottom - top):.0%} of the picture)"


def _bands(request: Request) -> str:
    if isinstance(request.bands, int):
        return f" in {request.bands} bands"
    return f" cut at {listing([*map(exact, request.bands)])}" if request.bands else ""


def _rows(request: Request, dataset: Dataset) -> str:
    named = []
    if ids := [shorten(str(row), 40) for row in request.row_ids]:
        named.append(f"{'rows' if len(ids) > 1 else 'row'} {listing(first_few(ids, 8))}")
    named += [f"the text “{shorten(text.strip(), 40)}”" for text in request.texts]
    if request.new_case:
        named.append(f"your {dataset.noun}" if dataset.takes_uploads else "a new case")
    rows = listing(named)
    if rows and request.filters and any(method.searches for method in _methods(request, dataset)):
        rows = f"{rows}, among rows where {conditions(request.filters, dataset)}"
    elif request.filters:
        rows = f"{rows or 'rows'} where {conditions(request.filters, dataset)}"
    if request.versus:
        rows = f"{rows or 'all rows'}, against rows where {conditions(request.versus, dataset)}"
    return rows


def _for_rows(request: Request, dataset: Dataset) -> str:
    rows = _rows(request, dataset)
    if not rows and all(operation.finds_its_rows for operation in _known(request)):
        return ""
    return f"for {rows or 'all rows'}"
