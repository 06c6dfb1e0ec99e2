"""A request as one plain line, so that a person can see how their question was read."""

from mea.explainers.groups.columns import label_of
from mea.inputs.dataset import Dataset
from mea.operations.registry import OPERATIONS
from mea.rendering.conditions import changes, conditions
from mea.request import Request
from mea.words import capital, exact, first_few, listing, shorten

__all__ = ["conditions", "read_out"]

_READERS = {"customer": "for the customer", "analyst": "for an analyst"}


def read_out(request: Request, dataset: Dataset) -> str:
    asked = listing([_operation(name, request, dataset) for name in request.operations])
    parts = [asked or "no question that I can answer", _rows(request, dataset)]
    if request.share:
        parts.append(f"counting those where {conditions(request.share, dataset)}")
    if request.by:
        parts.append(f"by {label_of(dataset, request.by)}{_bands(request)}")
    if request.changes:
        parts.append(f"{'where' if request.new_case else 'if'} {changes(request.changes, dataset)}")
    if request.frozen:
        parts.append(f"without changing {listing(request.frozen, 'or')}")
    if request.bounds:
        parts.append(f"so that {conditions(request.bounds, dataset)}")
    for name, way in request.directions.items():
        parts.append(f"with {name} only going {'up' if way == 'increase' else 'down'}")
    if request.cut_off is not None:
        parts.append(f"at a cut-off of {exact(request.cut_off)}")
    parts += [_READERS.get(request.reader or "", ""), request.length or ""]
    if request.top:
        parts.append(f"listing {request.top}")
    return capital(" ".join(", ".join(filter(None, parts)).split()))


def _operation(name: str, request: Request, dataset: Dataset) -> str:
    if name not in OPERATIONS:
        return name
    operation = OPERATIONS[name]
    columns = [label_of(dataset, feature) for feature in request.features]
    pieces = [f"“{shorten(word, 40)}”" for word in request.words]
    if request.box:
        pieces.append(_area(request.box))
    named = listing(columns + pieces)
    if request.replacement is not None:
        named += f" to “{shorten(request.replacement, 40)}”"
    meaning = operation.read_as(request, named) or operation.meaning
    if pieces and pieces[0] not in meaning:
        meaning += f", after {'removing' if request.replacement is None else 'changing'} {named}"
    return meaning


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
    if request.filters:
        rows = f"{rows or 'rows'} where {conditions(request.filters, dataset)}"
    if request.versus:
        rows = f"{rows or 'all rows'}, against rows where {conditions(request.versus, dataset)}"
    operations = [OPERATIONS[name] for name in request.operations if name in OPERATIONS]
    if not rows and all(operation.finds_its_rows for operation in operations):
        return ""
    return f"for {rows or 'all rows'}"
