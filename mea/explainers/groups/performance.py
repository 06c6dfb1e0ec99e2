"""What the model decides for a group, and how often it is right."""

from collections.abc import Callable

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups.selection import Rows
from mea.models.decision import Floats

MOST_CLASSES = 10

Flags = np.ndarray


def leading(classes: np.ndarray, total: int, first: int | None, most: int | None) -> list[int]:
    """The classes worth listing: `first`, then the commonest. Every group gets the same ones."""
    counts = np.bincount(classes, minlength=total)
    order = [at for at in np.argsort(-counts, kind="stable").tolist() if counts[at] or total <= 3]
    listed = order if first is None else list(dict.fromkeys([first, *order]))
    return listed[: most or MOST_CLASSES]


def measure(rows: Rows, metric: str, positive: int | None) -> float | None:
    """A metric of `positive` against the other classes or, without one, its mean over them.

    None where the rows cannot give it, as with recall among rows that lack the class.
    """
    truth, decisions, unit = rows.truth, rows.decisions, rows.dataset.classifier.rule.unit
    if metric in ("accuracy", "error_rate"):
        return float(((truth == decisions) == (metric == "accuracy")).mean())
    if metric in ("brier", "log_loss") and unit != "probability":
        raise MeaError("That needs probabilities, which this model does not give.")
    if metric == "log_loss" and positive is None:
        return float(-np.log(rows.outputs[np.arange(len(truth)), truth].clip(1e-15)).mean())
    if metric == "balanced_accuracy" and positive is None:
        metric = "recall"
    classes = np.unique(truth).tolist() if positive is None else [positive]
    if metric in _OF_DECISIONS:
        if metric in ("precision", "f1") and len(np.unique(truth)) == 1:
            return None  # Among cats alone, whatever is called a cat is one.
        values = [_OF_DECISIONS[metric](truth == at, decisions == at) for at in classes]
    else:
        usable = [at for at in classes if unit != "label"]
        if metric not in ("brier", "log_loss"):
            usable = [at for at in usable if 0 < (truth == at).sum() < len(truth)]
        values = [_of_outputs(metric, truth == at, rows.outputs[:, at]) for at in usable]
    known = [value for value in values if not np.isnan(value)]
    return float(np.mean(known)) if known else None


def _rate(events: Flags, among: Flags) -> float:
    return float(events[among].mean()) if among.any() else np.nan


def _f1(real: Flags, called: Flags) -> float:
    both = real.sum() + called.sum()
    return 2 * (real & called).sum() / both if both else np.nan


_OF_DECISIONS: dict[str, Callable[[Flags, Flags], float]] = {
    "precision": lambda real, called: _rate(real, called),
    "recall": lambda real, called: _rate(called, real),
    "specificity": lambda real, called: _rate(~called, ~real),
    "false_positive_rate": lambda real, called: _rate(called, ~real),
    "false_negative_rate": lambda real, called: _rate(~called, real),
    "balanced_accuracy": lambda real, called: (_rate(called, real) + _rate(~called, ~real)) / 2,
    "f1": _f1,
}


def _of_outputs(metric: str, real: Flags, outputs: Floats) -> float:
    from sklearn import metrics

    if metric == "brier":
        return float(((outputs - real) ** 2).mean())
    if metric == "log_loss":
        return metrics.log_loss(real, outputs, labels=[False, True])
    if metric == "average_precision":
        return metrics.average_precision_score(real, outputs)
    if metric == "ks":
        false, true, _ = metrics.roc_curve(real, outputs)
        return float(np.abs(true - false).max())
    area = metrics.roc_auc_score(real, outputs)
    return 2 * area - 1 if metric == "gini" else area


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
