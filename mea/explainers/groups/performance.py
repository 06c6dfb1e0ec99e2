"""What the model decides for a group, and how often it is right."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mea.explainers.groups.selection import Rows
from mea.inputs.dataset import Dataset
from mea.metrics import estimates
from mea.metrics.classification import Predictions
from mea.metrics.estimates import Estimate, Gap

MOST_CLASSES = 10
_SUMMARIES = {
    "confusion": "accuracy",
    "roc_curve": "auc",
    "precision_recall_curve": "average_precision",
}


def leading(classes: np.ndarray, total: int, first: int | None, most: int | None) -> list[int]:
    """The classes worth listing: `first`, then the commonest. Every group gets the same ones."""
    counts = np.bincount(classes, minlength=total)
    order = [at for at in np.argsort(-counts, kind="stable").tolist() if counts[at] or total <= 3]
    listed = order if first is None else list(dict.fromkeys([first, *order]))
    return listed[: most or MOST_CLASSES]


def summed_up_by(metric: str | None) -> str:
    """The one figure that leads an answer about a metric, a curve or a matrix."""
    return _SUMMARIES.get(metric, metric) if metric else "accuracy"


def subject_class(dataset: Dataset, named: int | None) -> int | None:
    """The class that figures are of. With several and none named, they are means over all."""
    is_binary = len(dataset.classifier.names) == 2
    return dataset.classifier.rule.positive if named is None and is_binary else named


def predictions(rows: Rows) -> Predictions:
    """For the sample of rows that all have a label."""
    return Predictions(rows.truth, rows.decisions, rows.outputs, rows.dataset.classifier.rule.unit)


def together(groups: Sequence[Rows]) -> Rows:
    """The groups' samples as one group, with each row once."""
    if len(groups) == 1:
        return groups[0]
    positions = np.unique(np.concatenate([rows.sample for rows in groups]))
    return replace(groups[0], positions=np.random.default_rng(0).permutation(positions))


def overlap(groups: Sequence[Rows]) -> bool:
    positions = np.concatenate([rows.positions for rows in groups])
    return len(np.unique(positions)) < len(positions)


def gap_between(groups: Sequence[Rows], figures: Sequence[Estimate | None]) -> Gap | None:
    """Given one figure for each group."""
    return Gap() if overlap(groups) else estimates.gap(figures)


def surest_mistakes(rows: Rows) -> np.ndarray:
    """Where in the sample the mistakes are, the surest first."""
    wrong = np.flatnonzero(rows.truth != rows.decisions)
    return wrong[np.argsort(rows.outputs[wrong, rows.truth[wrong]], kind="stable")]


def sureness(rows: Rows) -> np.ndarray:
    """How far each row of the sample is from another decision."""
    rule = rows.dataset.classifier.rule
    if rule.threshold is not None:
        return np.abs(rows.outputs[:, rule.positive] - rule.threshold)
    return np.diff(np.sort(rows.outputs)[:, -2:])[:, 0]
