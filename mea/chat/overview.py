"""What the first screen says of the model and its data. All of it is plain text."""

from typing import Any

import numpy as np

from mea.explainers.groups.columns import column_names
from mea.explainers.groups.selection import select
from mea.inputs.dataset import Dataset
from mea.models import summary
from mea.models.budget import Budget
from mea.operations import OPERATIONS
from mea.operations.describe import described
from mea.request import Filter, Request
from mea.words import capital, class_label, count, first_few, listing, number, percent

_MOST_CLASSES, _MOST_COLUMNS = 12, 300


def overview(dataset: Dataset) -> dict[str, Any]:
    rows = select(dataset, [], [], Budget(dataset.limits), "")
    names = column_names(dataset)[:_MOST_COLUMNS] if dataset.groups else []
    return {
        "kind": dataset.input_kind,
        "noun": dataset.noun,
        "texts": len(dataset.input_columns),
        "about": dataset.about,
        "facts": {
            "The model": _model(dataset),
            f"What it {'predicts' if dataset.is_regression else 'decides'}": _decides(dataset),
            "The data": _data(dataset),
        },
        "columns": [described(rows, name) for name in names],
        "views": [
            {"label": label, "request": request.model_dump(exclude_defaults=True)}
            for label, request in _views(dataset).items()
        ],
    }


def _model(dataset: Dataset) -> str:
    reads = "a pair of texts" if len(dataset.input_columns) == 2 else f"a {dataset.noun}"
    if dataset.groups:
        reads = f"{count(len(dataset.groups), 'column')} of each row"
    return f"{capital(summary.kind_of(dataset.classifier.adapter))}. It reads {reads}."


def _decides(dataset: Dataset) -> str:
    if dataset.is_regression:
        quantity = dataset.quantity
        return (
            f"{capital(quantity.label)}. On average it predicts {quantity.show(quantity.typical)}."
        )
    names = [*map(class_label, dataset.classifier.names)]
    if len(names) > _MOST_CLASSES:
        return f"One of {len(names):,} classes, such as {listing(_seen(dataset)[:3], 'or')}."
    classes = f"{capital(listing(names, 'or'))}."
    if (rule := dataset.classifier.rule).threshold is None or rule.unit == "label":
        return classes
    cut_off = (number if rule.unit == "score" else percent)(rule.threshold)
    return f"{classes} It decides {names[rule.positive]} once its {rule.unit} reaches {cut_off}."


def _data(dataset: Dataset) -> str:
    text = count(len(dataset.frame), dataset.noun)
    if dataset.groups:
        names = [name for name in column_names(dataset) if name != dataset.target]
        text += f" of {listing(first_few(names, 3))}"
    if dataset.has_truth:
        text += f", with the true {'value' if dataset.is_regression else 'outcome'}"
    return f"{text}."


def _views(dataset: Dataset) -> dict[str, Request]:
    views = {f"All {dataset.noun}s": Request(operations=["show"])}
    names = [] if dataset.is_regression else dataset.classifier.names
    for name in names if len(names) <= _MOST_CLASSES else _seen(dataset)[:_MOST_CLASSES]:
        decided = Filter(on="prediction", op="==", value=name)
        views[f"Decision: {name}"] = Request(operations=["show"], filters=[decided])
    if OPERATIONS["mistakes"].suits(dataset):
        label = "Largest errors" if dataset.is_regression else "Mistakes"
        views[label] = Request(operations=["mistakes"])
    return views


def _seen(dataset: Dataset) -> list[str]:
    """The classes that the model gave when it was first tried, the commonest first."""
    decided, times = np.unique(dataset.classifier.sample_decisions, return_counts=True)
    return [dataset.classifier.names[at] for at in decided[np.argsort(-times, kind="stable")]]
