"""Questions that fit the loaded model, to start from."""

import numpy as np

from mea.models.budget import Budget
from mea.models.dataset import Dataset

_LOOKED_AT = 16


def starters(dataset: Dataset) -> list[str]:
    classifier = dataset.classifier
    positions = np.arange(min(_LOOKED_AT, len(dataset.frame), classifier.batch_size))
    outputs = dataset.predict(positions, Budget(dataset.limits))
    decisions = classifier.rule.decide(outputs)
    # The rarer decision is usually the one that people ask about.
    first = int(np.bincount(decisions)[decisions].argmin())
    second = int((decisions != decisions[first]).argmax())
    row, other = dataset.ids.values[first], dataset.ids.values[second]
    rival = classifier.describe(outputs[second])["rival"]
    return [
        f"Why was row {row} classed as {classifier.names[decisions[first]]}?",
        f"Why was row {other} not classed as {rival}?",
        f"What mattered least for row {row}?",
        f"What does the model predict for row {other}?",
    ]
