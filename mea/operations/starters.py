"""Questions that fit the loaded model, to start from."""

import numpy as np

from mea.inputs.dataset import Dataset
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.dataset import Table
from mea.request import RowId
from mea.words import cell

_STARTERS = 4


def starters(dataset: Dataset) -> list[str]:
    return examples(dataset)[:_STARTERS]


def examples(dataset: Dataset) -> list[str]:
    classifier = dataset.classifier
    positions = dataset.tried
    decisions = classifier.sample_decisions[np.argsort(positions)]
    # The rarer decision is usually the one that people ask about.
    first = int(np.bincount(decisions)[decisions].argmin())
    second = int((decisions != decisions[first]).argmax())
    row, other = (dataset.ids.values[np.sort(positions)[at]] for at in (first, second))
    name = classifier.names[decisions[first]]
    questions = [
        f"Why was row {row} classed as {name}?",
        f"What would change the decision for row {row}?",
        f"What mattered least for row {row}?",
        f"What does the model predict for row {other}?",
    ]
    if row != other:
        questions += [
            f"Why was row {other} not classed as {name}?",
            f"Compare rows {row} and {other}",
        ]
    questions += [f"Tell me the story of row {row}"]
    if isinstance(dataset, Table):
        questions[2:2] = ["Which columns matter most?"]
        questions += _with_a_number(dataset, row)
    if dataset.has_truth:
        questions[3:3] = ["How accurate is the model?"]
        questions += [
            "Where does the model go wrong?",
            "What misleads the model across its mistakes?",
        ]
    questions += ["Describe the data"]
    if dataset.concepts is not None:
        questions += [f"Which concept does the model rely on for row {row}?"]
    return questions


def _with_a_number(table: Table, row: RowId) -> list[str]:
    names = (group.columns[0] for group in table.groups if len(group.columns) == 1)
    for name in names:
        if is_quantity(values := table.features[name]) and values.nunique() > 2:
            middle = cell(values.quantile(0.5, interpolation="lower"))
            return [
                f"What would the model predict for row {row} if {name} were {middle}?",
                f"What does it predict for rows with {name} over {middle}?",
                f"How does the prediction vary with {name}?",
            ]
    return []
