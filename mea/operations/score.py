"""How well the model does, by any metric and for any class."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from pydantic import ConfigDict, Field

from mea.errors import MeaError, some
from mea.explainers.groups import cut_offs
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
from mea.explainers.groups.selection import Rows
from mea.metrics import estimates
from mea.metrics.classification import OF_NO_CLASS, Predictions
from mea.metrics.estimates import Estimate, Gap
from mea.metrics.intervals import LEVEL
from mea.metrics.regression import Values
from mea.operations import residuals
from mea.operations.definition import CLASS, GROUPS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, figures, uncertainty, values
from mea.rendering.figures import class_name
from mea.rendering.groups import about, by_group, tabulate, tried, wrong_on
from mea.rendering.uncertainty import (
    DECIMALS,
    IN_UNITS,
    interval,
    metric_name,
    shown,
    stated,
    with_span,
)
from mea.request import Request
from mea.results import Line, Result
from mea.words import capital, cell, count, escape, exact, percent, sentences

_FEW = 30  # rows, below which a rate says little
_CURVE_POINTS = 200
_ALWAYS = ("accuracy", "precision", "recall", "f1", "auc")
_OF_VALUES = ("mae", "rmse", "r2", "residuals")
_ALSO = {
    "value": ("mse", "mape"),
    "probability": ("balanced_accuracy", "gini", "ks", "brier", "log_loss"),
    "score": ("balanced_accuracy", "gini", "ks"),
    "label": ("balanced_accuracy",),
}
_UNDEFINED = {"mape": "a true value of 0", "r2": "true values that are all the same"}
# For each curve, its name and its axes.
_CURVES = {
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

    def estimate(self, line: Scores, key: str) -> Estimate | None:
        return self.estimates[self.scores.index(line)][key] if self.estimates else None

    @property
    def key(self) -> str:
        return summed_up_by(self.metric, bool(self.quantity))

    @property
    def usual(self) -> tuple[str, ...]:
        return _OF_VALUES if self.quantity else _ALWAYS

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
    dataset, classifier = job.dataset, job.dataset.classifier
    metric, groups = fitting(dataset, job.request.metric), job.labelled()
    names, rule, cut_off = classifier.names, classifier.rule, job.request.cut_off
    positive = subject_class(dataset, job.named_class())
    found = [_observed(rows, cut_off) for rows in groups]
    key = summed_up_by(metric, dataset.is_regression)
    keys = [*(_OF_VALUES if dataset.is_regression else _ALWAYS), key]
    keys += [] if metric or job.compares else _ALSO[rule.unit]
    measured = [{name: measure(each, name, positive) for name in keys} for each in found]
    lines: list[Scores | Cell] = []
    for rows, each, own in zip(groups, found, measured, strict=True):
        lines += _lines(job, rows, each, own, key)
    alone = None if job.compares else found[0]
    curves = {}
    if metric in _CURVES:
        if positive is None:
            raise MeaError(f"A curve is of one class. Name one of {some(names)}.")
        for rows, each, own in zip(groups, found, measured, strict=True):
            if own["auc"] and isinstance(each, Predictions):
                curves[rows.name] = _curve(each, str(metric), positive)
    return job.labelled_result(
        Score,
        groups,
        ran=True,
        notes=residuals.selection_notes(job),
        lines=lines,
        metric=metric,
        partial=metric == "confusion" and len(names) > MOST_CLASSES,
        curves=curves,
        rival=None if positive is None else names[positive],
        estimates=measured,
        gap=gap_between(groups, [own[key] for own in measured]),
        baseline=_baseline(alone, names) if isinstance(alone, Predictions) else None,
        spread=residuals.Residuals.of(alone, key) if isinstance(alone, Values) else None,
        cut_off=None if cut_off is None else (names[rule.positive], cut_off),
    )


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
    keys = [*(_OF_VALUES if isinstance(found, Values) else _ALWAYS), key]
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


def word(result: Score, request: Request) -> list[str]:
    words = _word_confusion if result.metric == "confusion" else _word_scores
    paragraphs = words(result, request)
    if result.cut_off:
        name, cut_off = result.cut_off
        lead = f"This is with {class_name(name)} decided from a cut-off of **{exact(cut_off)}** up."
        paragraphs[0] = sentences(lead, paragraphs[0])
    if result.quantity and request.metric in OF_NO_CLASS:
        asked = metric_name(str(request.metric))
        lead = f"The model predicts a number, so {asked} as such does not apply."
        paragraphs[0] = sentences(lead, paragraphs[0])
    if not request.significance or (result.quantity and result.rows == 1):
        return paragraphs
    what, show = f"the {metric_name(result.key)}", result.shown(result.key)
    if request.by or request.versus:
        sure = uncertainty.chance(result.gap, what, show)
    else:
        sure = uncertainty.how_sure(result.estimates[0][result.key], what, show)
    return [sure, *paragraphs, uncertainty.ASSUMPTION]


def _word_scores(result: Score, request: Request) -> list[str]:
    key, lines = result.key, result.scores
    if result.rows == 1 and key in OF_NO_CLASS:
        return [wrong_on(result, int(not lines[0].accuracy))]
    if result.rows == 1 and result.spread:
        predicted, residual = result.spread.points[0]
        return [values.off_by(result, about(result), predicted, predicted + residual)]
    of = f"for {class_name(result.rival)}" if result.rival else "averaged over the classes"
    name, show = metric_name(key), result.shown(key)
    if not result.quantity and key not in (*OF_NO_CLASS, "balanced_accuracy", "log_loss"):
        name += f" {of}"
    elif key not in OF_NO_CLASS and (request.assumed or request.against):
        name += f" {of} against the rest"

    def told(line: Scores) -> str:
        if (value := getattr(line, key)) is None:
            is_bare = key in DECIMALS and key != "f1" and result.unit == "label"
            why = "a model that gives only decisions" if is_bare else "want of a class to count"
            return f"the {name} is undefined for {_UNDEFINED.get(key, why)}"
        text = f"the {name} is **{stated(key, value, result.quantity)}**"
        text += interval(result.estimate(line, key), show)
        if key == "accuracy" and line.group is None and value < 1:
            text += f", so {percent(1 - value)} of the decisions are wrong"
        return text

    def size(line: Scores) -> int:
        return each.rows if (each := result.estimate(line, key)) else line.rows

    lead = by_group(result, request, lines, told, lambda line: getattr(line, key), size)
    if key in OF_NO_CLASS and (request.assumed or request.against) and len(lines) == 1:
        lead = sentences(lead, *_of_the_class(result, lines[0]))
    if key in OF_NO_CLASS and result.baseline:
        lead = sentences(lead, _word_baseline(result.baseline))
    if result.spread:
        lead = sentences(lead, *_of_the_values(result, result.spread))
    if result.gap and not request.significance:
        lead = sentences(lead, uncertainty.chance(result.gap, f"the {name}", show))
    smallest = min(map(size, lines))
    few = f"With only {count(smallest, 'row')} to count, such figures are very uncertain."
    return [
        lead,
        _table(result),
        sentences(
            values.RESIDUAL_IS if result.quantity else f"Precision, recall, F1 and AUC are {of}.",
            few if smallest < _FEW else None,
            "These figures flatter the model if it was trained on these rows.",
        ),
    ]


def _of_the_values(result: Score, spread: residuals.Residuals) -> list[str | None]:
    own = result.estimates[0]
    if result.key == "residuals":
        return [residuals.word_lean(own["residuals"]), residuals.word_spread(result, spread)]
    told = [residuals.word_baseline(result, spread, result.key)]
    if not result.metric and (rmse := own["rmse"]) and (r2 := own["r2"]):
        told.append(
            f"The model's RMSE is {stated('rmse', rmse.value, result.quantity)}, and its R² is "
            f"{stated('r2', r2.value)}."
        )
    return told


def _table(result: Score) -> str:
    lines, shown = result.scores, result.shown
    if result.baseline or result.spread:
        rows = [
            [
                escape(result.heading(key)),
                shown(key)(each.value),
                uncertainty.span(each, shown(key)),
            ]
            for key, each in result.estimates[0].items()
            if each
        ]
        return figures.table(["Metric", "Value", "95% interval"], rows)

    def column(key: str) -> Callable[[Scores], str | None]:
        def get(line: Scores) -> str | None:
            if (value := getattr(line, key)) is None:
                return None
            return with_span(result.estimate(line, key), shown(key)) or shown(key)(value)

        return get

    columns = {result.heading(key): column(key) for key in [result.key, *result.usual]}
    return tabulate(lines, {"Rows": lambda line: line.rows, **columns})


def _word_baseline(baseline: Baseline) -> str:
    lead = baseline.lead
    text = f"Always deciding {class_name(baseline.class_)} would be right for "
    text += percent(baseline.accuracy.value)
    if not lead or not lead.difference or lead.p_value is None or lead.p_value >= LEVEL:
        return f"{text}, and these rows do not show that the model does better."
    return f"{text}{'' if lead.difference.value > 0 else ', which is more than the model gets'}."


def _of_the_class(result: Score, line: Scores) -> list[str]:
    """Accuracy belongs to no class, so a question that names one gets what does."""
    name, told = class_name(result.rival), []
    if line.recall is not None:
        told.append(f"Of the rows that should be {name}, it gets **{percent(line.recall)}** right.")
    if line.precision is not None:
        told.append(f"Of those that it classes as {name}, **{percent(line.precision)}** are right.")
    return told


def _word_confusion(result: Score, request: Request) -> list[str]:
    lead = f"How the model classes {tried(result)}, by their true label"
    if result.partial:
        columns = {
            "True label": lambda line: line.truth,
            "Predicted": lambda line: line.predicted,
            "Rows": lambda line: line.rows,
        }
        lead += ". With so many classes, only the fullest cells are given:"
        return [lead, tabulate(result.cells, columns)]
    paragraphs = [f"{lead}:"]
    for group in dict.fromkeys(line.group for line in result.cells):
        own = [line for line in result.cells if line.group == group]
        outcomes = list(dict.fromkeys(line.truth for line in own))
        names = [line.predicted for line in own[: len(outcomes)]]
        matrix = np.reshape([line.rows for line in own], (len(names), len(names)))
        totals = matrix.sum(1)
        right = [with_span(estimates.rate(matrix[at, at], n)) or "–" for at, n in enumerate(totals)]
        lines = [
            [escape(outcome), *(f"{n:,}" for n in matrix[at]), right[at]]
            for at, outcome in enumerate(outcomes)
        ]
        header = [escape(group or "True label"), *(f"Predicted {escape(n)}" for n in names)]
        paragraphs.append(figures.table([*header, "Right"], lines))
        if len(names) == 2 and totals.all():
            yes = names.index(str(result.rival))
            false_yes, false_no = (
                f"**{percent(matrix[at, 1 - at] / totals[at])}**"
                + interval(estimates.rate(matrix[at, 1 - at], totals[at]))
                for at in (1 - yes, yes)
            )
            paragraphs.append(
                f"With {class_name(result.rival)} as the positive class, the false positive rate "
                f"is {false_yes} and the false negative rate is {false_no}."
            )
    return paragraphs


def chart(result: Score) -> "charts.Figure | None":
    if result.metric == "confusion":
        cells = [(charts.named(c.group, c.truth, c.predicted), c.rows) for c in result.cells]
        truths = [each.truth for each in result.cells]
        return charts.compared(
            "True label, and then the decision", "Rows", cells, cell, 1, (), truths
        )
    if result.curves:
        title, across, up = _CURVES[str(result.metric)]
        figure = charts.curves(f"{capital(title)} for {result.rival}", across, up, result.curves)
        return charts.diagonal(figure, "Chance") if result.metric == "roc_curve" else figure
    if result.baseline:
        return _overview(result, result.baseline) if result.rows != 1 else None
    if result.spread:
        return values.residuals_chart(result, result.spread.points) if result.rows != 1 else None
    key, name = result.key, capital(metric_name(result.key))
    bars = [(str(line.group), getattr(line, key)) for line in result.scores]
    axis, factor = (result.heading(key), 1) if key in DECIMALS | IN_UNITS else ("Percent", 100)
    spans = [own[key] for own in result.estimates]
    return charts.compared(f"{name} by group", axis, bars, result.shown(key), factor, spans)


def _overview(result: Score, baseline: Baseline) -> "charts.Figure | None":
    """The metrics that run from 0 to 1, beside the accuracy of the majority baseline."""
    own = result.estimates[0]
    keys = dict.fromkeys([*_ALWAYS, result.key if result.key != "log_loss" else "accuracy"])
    drawn = {capital(metric_name(key)): own[key] for key in keys}
    drawn[f"Accuracy of always deciding {baseline.class_}"] = baseline.accuracy
    bars = [(name, each.value if each else None) for name, each in drawn.items()]
    title = "How well the model does" + (f" for {result.rival}" if result.rival else "")
    return charts.compared(title, "From 0 to 1", bars, uncertainty.decimal, 1, [*drawn.values()])


def read_as(request: Request, parts: str) -> str:
    metric, named = request.metric, request.against or request.assumed
    what = metric_name(metric) if metric else "how well the model does"
    if metric in _CURVES or metric == "confusion":
        what = f"the {_CURVES[metric][0] if metric in _CURVES else 'confusion matrix'}"
    return f"{what} for the class {named}" if named else what


def read_as_for_values(request: Request, parts: str) -> str | None:
    if request.metric in OF_NO_CLASS:
        return "how near the truth its predictions are"
    return "the residuals" if request.metric == "residuals" else None


OPERATION = Operation(
    name="score",
    meaning="how well the model does",
    read_as=read_as,
    read_as_for_values=read_as_for_values,
    needs=["labels"],
    examples=[
        Example("How accurate is the model?", metric="accuracy"),
        Example("How well does the model do for rows with {condition}?"),
        Example("What is the recall for {class}?", metric="recall"),
        Example("Precision by {by}", needs=["classes"], metric="precision"),
        Example(
            "What is the false positive rate by {by}?",
            needs=["classes"],
            metric="false_positive_rate",
        ),
        Example("Show the confusion matrix", needs=["classes"], metric="confusion"),
        Example("How good is the model?"),
        Example("What is the Gini coefficient?", needs=["classes"], metric="gini"),
        Example("Show the ROC curve for {class}", metric="roc_curve"),
        Example(
            "Is the gap in accuracy by {by} significant?", metric="accuracy", significance=True
        ),
        Example("What is the RMSE?", needs=["values"], metric="rmse"),
        Example("Mean absolute error by {by}", needs=["values"], metric="mae"),
        Example("What is the R² for rows with {condition}?", needs=["values"], metric="r2"),
        Example("What is the mean percentage error?", needs=["values"], metric="mape"),
        Example("What is the mean squared error?", needs=["values"], metric="mse"),
        Example("Plot the residuals", needs=["values"], metric="residuals"),
    ],
    methods=[
        Method(
            about="group",
            takes=GROUPS | CLASS | {"changes", "metric", "cut_off", "significance"},
            result=Score,
            run=run,
            word=word,
            chart=chart,
            offer="How accurate is the model {subject}?",
        )
    ],
    prominence=70,
)
