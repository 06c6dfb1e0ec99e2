"""What every request must pass before it is answered, whichever parser made it."""

from mea.errors import MeaError, unknown
from mea.explainers.groups.columns import label_of
from mea.inputs.dataset import Dataset
from mea.operations.answering import refuse
from mea.parser.vocabulary import Vocabulary
from mea.request import Filter, Request, leaves


def validate(request: Request, dataset: Dataset, vocabulary: Vocabulary) -> None:
    """Raises `MeaError` for a field that is not taken, or a name that the data does not have."""
    refuse(request, dataset)
    for row in request.row_ids:
        dataset.ids.position(row)
    conditions = [*leaves([*request.filters, *request.versus, *request.share]), *request.bounds]
    columns = [*request.features, *request.frozen, *request.directions, request.by]
    columns += [each.feature for each in conditions] + [each.feature for each in request.changes]
    for name in filter(None, columns):
        if name.startswith("@"):
            label_of(dataset, name)  # Among many classes, a score must say which it is of.
        elif not (vocabulary.column(name) or name in dataset.frame):
            raise unknown("column", name, [column.name for column in vocabulary.columns])
    for condition in conditions:
        _check_value(condition, vocabulary)
    classes = [name for each in vocabulary.classes for name in (each.decision, each.outcome)]
    for name in filter(None, (request.assumed, request.against, request.towards)):
        if name not in classes:
            raise unknown("class", name, classes)
    for text in request.texts:
        dataset.limits.enforce("text_characters", len(text), "The text has {} characters")


def _check_value(condition: Filter, vocabulary: Vocabulary) -> None:
    column, value = vocabulary.column(condition.feature or ""), condition.value
    if column is None or value is None or condition.op in ("has", "lacks"):
        return
    if column.kind == "number" and isinstance(value, str):
        raise MeaError(f"{column.name} holds numbers, and {value!r} is not one.")
    if column.kind == "category" and isinstance(value, str) and condition.op not in ("==", "!="):
        raise MeaError(f"The values of {column.name} have no order. Name those that you mean.")
