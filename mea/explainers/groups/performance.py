"""What the model makes of a group, and how near the truth that is."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups.selection import Rows
from mea.inputs.dataset import Dataset
from mea.metrics import classification, estimates, regression
from mea.metrics.classification import OF_NO_CLASS, Predictions
from mea.metrics.estimates import Estimate, Gap
from mea.metrics.regression import Values
from mea.request import Metric, ValueMetric

MOST_CLASSES = 10
_ROUNDING = 1e-6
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


def summed_up_by(metric: str | None, is_regression: bool = False) -> str:
    """The one figure that leads an answer about a metric, a curve or a matrix."""
    if not metric or metric == "all":
        return "mae" if is_regression else "accuracy"
    return _SUMMARIES.get(metric, metric)


def main_metrics(is_regression: bool) -> tuple[str, ...]:
    """Those that lead an answer about every metric."""
    if is_regression:
        return "mae", "rmse", "mape", "r2"
    return "accuracy", "precision", "recall", "f1", "auc", "gini", "ks"


def fitting(dataset: Dataset, metric: Metric | None) -> Metric | None:
    """The metric, if it is one for such a model. A regressor's "accuracy" is none in particular."""
    if metric in (None, "all") or (metric in get_args(ValueMetric)) == dataset.is_regression:
        return metric
    if not dataset.is_regression:
        raise MeaError(
            "That is a measure of a regressor, and this model decides among classes. Ask for its "
            "accuracy, precision, recall, F1 or AUC, or how well it does."
        )
    if metric not in OF_NO_CLASS:
        raise MeaError(
            "That is a measure of a classifier, and this model predicts a number. Ask for its MAE, "
            "RMSE, MSE, MAPE, R² or residuals, or how well it does."
        )
    return None


def subject_class(dataset: Dataset, named: int | None) -> int | None:
    """The class that figures are of. With several and none named, they are means over all."""
    is_binary = len(dataset.classifier.names) == 2
    return dataset.classifier.rule.positive if named is None and is_binary else named


def predictions(rows: Rows) -> Predictions:
    """For the sample of rows that all have a label."""
    return Predictions(rows.truth, rows.decisions, rows.outputs, rows.dataset.classifier.rule.unit)


def observed(rows: Rows) -> Predictions | Values:
    """The same for either kind of model."""
    if rows.dataset.is_regression:
        return Values(rows.true_values, rows.predicted)
    return predictions(rows)


def measure(found: Predictions | Values, metric: str, positive: int | None) -> Estimate | None:
    if isinstance(found, Values):
        return regression.measure(found, metric)
    return classification.measure(found, metric, positive)


def paired(
    first: Predictions | Values, second: Predictions | Values, metric: str, positive: int | None
) -> Gap | None:
    """The first's metric less the second's, on the same rows."""
    if isinstance(first, Values) and isinstance(second, Values):
        return regression.paired(first, second, metric)
    assert isinstance(first, Predictions) and isinstance(second, Predictions)
    return classification.paired(first, second, metric, positive)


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
    """Where in the sample the mistakes are: the surest first or, for a regressor, the largest."""
    if rows.dataset.is_regression:
        errors = np.abs(rows.residuals)
        wrong = np.flatnonzero(errors > _ROUNDING * rows.dataset.quantity.spread)
        return wrong[np.argsort(-errors[wrong], kind="stable")]
    wrong = np.flatnonzero(rows.truth != rows.decisions)
    return wrong[np.argsort(rows.outputs[wrong, rows.truth[wrong]], kind="stable")]


def sureness(rows: Rows) -> np.ndarray:
    """How far each row of the sample is from another decision."""
    rule = rows.dataset.classifier.rule
    if rule.threshold is not None:
        return np.abs(rows.outputs[:, rule.positive] - rule.threshold)
    return np.diff(np.sort(rows.outputs)[:, -2:])[:, 0]
