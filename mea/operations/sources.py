"""Answering on the reference data, or with the challenger. No operation knows of either."""

from mea.errors import MeaError
from mea.explainers.groups.selection import subject_of
from mea.explainers.groups.shifts import stored_as
from mea.inputs.dataset import Dataset
from mea.models.schema import plain_name
from mea.operations.registry import OPERATIONS
from mea.request import OUTCOME, Choice, Request, leaves
from mea.words import count, listing

PHRASES = {"reference": "on the reference data", "challenger": "with the challenger as the model"}


def stand_in(request: Request, dataset: Dataset) -> Dataset:
    """The dataset that the request is answered from."""
    if request.source == "challenger":
        if not dataset.has_challenger:
            raise MeaError("There is no challenger to ask about. Pass another model as challenger.")
        return dataset.challenger.dataset
    if request.source == "reference":
        if not dataset.has_reference:
            raise MeaError("There is no reference data to ask about. Pass it as reference.")
        if request.row_ids or request.texts or request.new_case:
            raise MeaError("The reference data answers for groups of rows only. Name no one case.")
        if lacking := _lacking(request, dataset):
            raise MeaError(f"That needs {listing(lacking)}, which the reference data lacks.")
        return dataset.reference.alone
    return dataset


def notes(request: Request, dataset: Dataset) -> list[str]:
    if request.source == "reference" and (left := dataset.reference.left_out):
        return [f"This leaves out {count(left, 'row')} that the model cannot take."]
    return []


def kept(offers: list[Choice], request: Request, dataset: Dataset) -> list[Choice]:
    """The offers that can be answered from the same source, each of them saying so."""
    if not request.source:
        return offers

    def can_keep(asked: Request) -> bool:
        kind = dataset.input_kind, dataset.is_regression
        methods = [OPERATIONS[name].method(asked, *kind) for name in asked.operations]
        return all(method and "source" in method.takes for method in methods)

    return [
        Choice(
            label=f"{each.label.removesuffix('?')}, {PHRASES[request.source]}?",
            request=each.request.model_copy(update={"source": request.source}),
        )
        for each in offers
        if can_keep(each.request)
    ]


def _lacking(request: Request, dataset: Dataset) -> list[str]:
    conditions = leaves([*request.filters, *request.versus, *request.share])
    named = [*request.features, request.by, *(subject_of(dataset, each) for each in conditions)]
    if any("labels" in OPERATIONS[name].needs for name in request.operations):
        named.append(OUTCOME)
    if "fairness" in request.operations and not (request.by or request.features or request.filters):
        named += dataset.protected
    needed = {plain_name(each) for name in named if name for each in stored_as(dataset, name)}
    return [str(name) for name in dataset.reference.absent if plain_name(name) in needed]
