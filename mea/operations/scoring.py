"""Measuring how well the model does, for `score` and for one metric of `fairness`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import ConfigDict, Field

from mea.errors import MeaError, some
from mea.explainers.groups import cut_offs
from mea.explainers.groups.columns import computed
from mea.explainers.groups.performance import (
    MOST_CLASSES,
    fitting,
    gap_between,
    measure,
    observed,
    paired,
    subject_class,
    summed_up_by,
)
from mea.explainers.groups.selection import Rows, select, subject_of
from mea.metrics import estimates
from mea.metrics.classification import OF_NO_CLASS, Predictions
from mea.metrics.estimates import Estimate, Gap
from mea.metrics.regression import Values
from mea.operations import residuals
from mea.operations.job import Job
from mea.rendering import uncertainty, values
from mea.rendering.uncertainty import (
    shown,
)
from mea.request import CORRECT, ERROR, OUTCOME, RESIDUAL, Bracket, leaves
from mea.results import Line, Result

_CURVE_POINTS = 200
_FEWEST_OTHERS = 100
USUAL = ("accuracy", "precision", "recall", "f1", "auc")
_OF_VALUES = ("mae", "rmse", "r2", "residuals")
_ALSO = {
    "value": ("mse", "mape"),
    "probability": ("balanced_accuracy", "gini", "ks", "brier", "log_loss"),
    "score": ("balanced_accuracy", "gini", "ks"),
    "label": ("balanced_accuracy",),
}
_RATES = ("specificity", "false_positive_rate", "false_negative_rate", "error_rate")
# For each curve, its name and its axes.
CURVES = {
    "roc_curve": ("ROC curve", "False positive rate", "Recall"),
    "precision_recall_curve": ("precision-recall curve", "Recall", "Precision"),
}


class Scores(Line):
    """The usual metrics of such a model, and the one that was asked for, each under its name."""

    model_config = ConfigDict(extra="allow")

    rows: int
    accuracy: float | None = None
    precision: float | None = None
    recall: float | None = None
    f1: float | None = None
    auc: float | None = None


class Cell(Line):
    """Of a confusion matrix."""

    truth: str
    predicted: str
    rows: int


class Baseline(Line):
    """Always deciding the commonest true class."""

    class_: str
    accuracy: Estimate
    lead: Gap | None
    """Of the model over it."""


class Elsewhere(Line):
    """The same figure for the rows that the question's conditions leave out."""

    figure: Estimate
    gap: Gap | None
    is_sample: bool


class Score(Result):
    """`rival` is the class that the figures are of. Without one, they are means over all."""

    in_figures = ("partial",)

    lines: list[Cell | Scores]
    partial: bool = False
    """There are too many classes for every cell to be given."""
    curves: dict[str, tuple[list[float], list[float]]] = Field(default_factory=dict)
    estimates: list[dict[str, Estimate | None]] = Field(default_factory=list)
    """For each group, by metric."""
    gap: Gap | None = None
    baseline: Baseline | None = None
    cut_off: tuple[str, float] | None = None
    """One that was tried in place of the agent's, with the class that is decided from it up."""
    spread: residuals.Residuals | None = None
    """For a regressor and one group."""
    elsewhere: Elsewhere | None = None
    missed: dict[str, Estimate] = Field(default_factory=dict)
    """By true class, the share of its rows that get another."""

    def estimate(self, line: Scores, key: str) -> Estimate | None:
        return self.estimates[self.scores.index(line)][key] if self.estimates else None

    @property
    def key(self) -> str:
        return summed_up_by(self.metric, bool(self.quantity))

    @property
    def usual(self) -> tuple[str, ...]:
        return _OF_VALUES if self.quantity else USUAL

    def shown(self, key: str) -> uncertainty.Show:
        return shown(key, self.quantity)

    def heading(self, key: str) -> str:
        return values.metric_heading(self, key)

    @property
    def scores(self) -> list[Scores]:
        return [line for line in self.lines if isinstance(line, Scores)]

    @property
    def cells(self) -> list[Cell]:
        return [line for line in self.lines if isinstance(line, Cell)]


def run(job: Job) -> Score:
    groups = job.labelled()
    result = job.labelled_result(Score, groups, **scored(job, groups))
    result.elsewhere, result.missed = _elsewhere(job, groups[0], result), _missed(job, groups)
    return result


def _elsewhere(job: Job, rows: Rows, result: Score) -> Elsewhere | None:
    request, dataset, own = job.request, job.dataset, result.estimates[0][result.key]
    is_plain_group = request.filters and not (job.compares or request.row_ids or request.changes)
    if not own or not is_plain_group or result.metric in ("all", "confusion"):
        return None
    chosen_by = {computed(dataset, subject_of(dataset, each)) for each in leaves(request.filters)}
    if chosen_by & {CORRECT, ERROR, RESIDUAL}:  # The gap would be there by construction.
        return None
    others = Bracket(filters=request.filters, negated=True)
    if not (rest := select(dataset, [others], [], rows.budget, "").labelled()).size:
        return None
    positive = subject_class(dataset, job.named_class())
    tried = rest
    if dataset.classifier.is_expensive:  # An aside must not cost much more than the answer.
        tried = replace(rest, positions=rest.positions[: max(len(rows.sample), _FEWEST_OTHERS)])
    try:
        figure = measure(_observed(tried, request.cut_off), result.key, positive)
    except MeaError:  # such as a damaged picture, which nobody asked about
        return None
    gap, is_sample = estimates.gap([own, figure]), len(tried.sample) < rest.size
    return Elsewhere(figure=figure, gap=gap, is_sample=is_sample) if figure else None


def _missed(job: Job, groups: Sequence[Rows]) -> dict[str, Estimate]:
    """For a question that leaves open which class the model does worst on."""
    request, dataset = job.request, job.dataset
    is_asked = request.metric == "all" and not job.compares
    if request.by and request.by in (OUTCOME, dataset.target) and not request.versus:
        is_asked = request.metric in (None, "all", "recall", "false_negative_rate", *OF_NO_CLASS)
    if not is_asked or dataset.is_regression:
        return {}
    wrong: dict[int, list[bool]] = {}
    for found in (_observed(rows, request.cut_off) for rows in groups):
        assert isinstance(found, Predictions)
        for truth, decided in zip(found.truth.tolist(), found.decisions.tolist(), strict=True):
            wrong.setdefault(truth, []).append(truth != decided)
    return {dataset.outcome_names[at]: estimates.share(np.array(wrong[at])) for at in sorted(wrong)}


def scored(job: Job, groups: Sequence[Rows]) -> dict[str, Any]:
    """What `Job.result` needs for a `Score` of these groups, whose rows all have a label."""
    dataset, classifier = job.dataset, job.dataset.classifier
    metric = fitting(dataset, job.request.metric)
    names, rule, cut_off = classifier.names, classifier.rule, job.request.cut_off
    positive = subject_class(dataset, job.named_class())
    found = [_observed(rows, cut_off) for rows in groups]
    key = summed_up_by(metric, dataset.is_regression)
    keys = [*(_OF_VALUES if dataset.is_regression else USUAL), key]
    if metric == "all" or not (metric or job.compares):
        keys += _ALSO[rule.unit]
    if metric == "all" and not dataset.is_regression:
        keys += _RATES
    measured = [{name: measure(each, name, positive) for name in keys} for each in found]
    lines: list[Scores | Cell] = []
    for rows, each, own in zip(groups, found, measured, strict=True):
        lines += _lines(job, rows, each, own, key)
    alone = None if job.compares else found[0]
    curves = {}
    if metric in CURVES:
        if positive is None:
            raise MeaError(f"A curve is of one class. Name one of {some(names)}.")
        for rows, each, own in zip(groups, found, measured, strict=True):
            if own["auc"] and isinstance(each, Predictions):
                curves[rows.name] = _curve(each, str(metric), positive)
    return {
        "ran": True,
        "notes": residuals.selection_notes(job),
        "lines": lines,
        "metric": metric,
        "partial": metric == "confusion" and len(names) > MOST_CLASSES,
        "curves": curves,
        "rival": None if positive is None else names[positive],
        "estimates": measured,
        "gap": gap_between(groups, [own[key] for own in measured]),
        "baseline": _baseline(alone, names) if isinstance(alone, Predictions) else None,
        "spread": residuals.Residuals.of(alone, key) if isinstance(alone, Values) else None,
        "cut_off": None if cut_off is None else (names[rule.positive], cut_off),
    }


def _observed(rows: Rows, cut_off: float | None) -> Predictions | Values:
    found, classifier = observed(rows), rows.dataset.classifier
    if cut_off is None:
        return found
    if isinstance(found, Values):
        raise MeaError("This model predicts a number, so it has no cut-off to move.")
    moved = cut_offs.rule_at(classifier, cut_off, classifier.rule.positive)
    return replace(found, decisions=moved.decide(found.outputs))


def _lines(
    job: Job,
    rows: Rows,
    found: Predictions | Values,
    measured: dict[str, Estimate | None],
    key: str,
) -> list[Scores] | list[Cell]:
    if job.request.metric == "confusion" and isinstance(found, Predictions):
        return job.lines([rows], lambda _: _cells(job, found))
    keys = [*(_OF_VALUES if isinstance(found, Values) else USUAL), key]
    keys += measured if job.request.metric == "all" else []
    own = {name: each.value if (each := measured[name]) else None for name in keys}
    return job.lines([rows], lambda _: [Scores.model_validate({"rows": len(rows.sample)} | own)])


def _baseline(found: Predictions, names: list[str]) -> Baseline:
    commonest = int(np.bincount(found.truth).argmax())
    always = replace(found, decisions=np.full_like(found.decisions, commonest))
    return Baseline(
        class_=names[commonest],
        accuracy=estimates.share(found.truth == commonest),
        lead=paired(found, always, "accuracy", None),
    )


def _cells(job: Job, found: Predictions) -> list[Cell]:
    """Every cell for a few classes; for many, the fullest."""
    names, outcomes = job.dataset.classifier.names, job.dataset.outcome_names
    cells = Counter(zip(found.truth.tolist(), found.decisions.tolist(), strict=True))
    pairs = [pair for pair, _ in cells.most_common(2 * MOST_CLASSES)]
    if len(names) <= MOST_CLASSES:
        pairs = [(a, b) for a in range(len(names)) for b in range(len(names))]
    return [Cell(truth=outcomes[a], predicted=names[b], rows=cells[a, b]) for a, b in pairs]


def _curve(found: Predictions, metric: str, positive: int) -> tuple[list[float], list[float]]:
    from sklearn import metrics

    first, second, _ = getattr(metrics, metric)(found.truth == positive, found.outputs[:, positive])
    across, up = (first, second) if metric == "roc_curve" else (second, first)
    kept = np.unique(np.linspace(0, len(across) - 1, _CURVE_POINTS).round().astype(int))
    return across[kept].tolist(), up[kept].tolist()
