"""Questions that fit the loaded model, to start from."""

import numpy as np

from mea.models.dataset import Dataset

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
    if dataset.has_truth:
        questions += ["What misled the model on one of its mistakes?"]
    if dataset.concepts is not None:
        questions += [f"Which concept does the model rely on for row {row}?"]
    return questions
