"""How well the model does, by any metric and for any class."""

from collections import Counter
from collections.abc import Callable

import numpy as np
from pydantic import ConfigDict, Field

from mea.errors import MeaError, some
from mea.explainers.groups.performance import MOST_CLASSES, measure
from mea.explainers.groups.selection import Rows
from mea.operations.definition import CLASS, GROUPS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, figures
from mea.rendering.figures import class_name
from mea.rendering.groups import by_group, tabulate, tried, wrong_on
from mea.request import Request
from mea.results import Line, Result
from mea.words import capital, cell, count, escape, percent, sentences

_FEW = 30  # rows, below which a rate says little
_CURVE_POINTS = 200
_ALWAYS = ("accuracy", "precision", "recall", "f1", "auc")
_OF_NO_CLASS = ("accuracy", "error_rate")
# The metrics that are not shown as a percentage.
_DECIMALS = {
    "f1": "F1",
    "auc": "AUC",
    "gini": "Gini coefficient",
    "ks": "KS statistic",
    "brier": "Brier score",
    "log_loss": "log loss",
    "average_precision": "average precision",
}
# For each curve: its name, the figure that sums it up, and its axes.
_CURVES = {
    "roc_curve": ("ROC curve", "auc", "False positive rate", "Recall"),
    "precision_recall_curve": (
        "precision-recall curve",
        "average_precision",
        "Recall",
        "Precision",
    ),
}


class Scores(Line):
    """It also has the metric that was asked for, under that metric's name."""

    model_config = ConfigDict(extra="allow")

    rows: int
    accuracy: float
    precision: float | None
    recall: float | None
    f1: float | None
    auc: float | None


class Cell(Line):
    """Of a confusion matrix."""

    truth: str
    predicted: str
    rows: int


class Score(Result):
    """`rival` is the class that the figures are of. Without one, they are means over all."""

    in_figures = ("partial",)

    lines: list[Scores | Cell]
    partial: bool = False
    """There are too many classes for every cell to be given."""
    curves: dict[str, tuple[list[float], list[float]]] = Field(default_factory=dict)

    @property
    def key(self) -> str:
        return _key(self.metric)

    @property
    def scores(self) -> list[Scores]:
        return [line for line in self.lines if isinstance(line, Scores)]

    @property
    def cells(self) -> list[Cell]:
        return [line for line in self.lines if isinstance(line, Cell)]


def _key(metric: str | None) -> str:
    """The figure that leads an answer."""
    return _CURVES[metric][1] if metric in _CURVES else metric or "accuracy"


def run(job: Job) -> Score:
    groups, names, metric = job.labelled(), job.dataset.classifier.names, job.request.metric
    positive = job.named_class()
    if positive is None and len(names) == 2:
        positive = job.dataset.classifier.rule.positive

    def measured(rows: Rows) -> list[Scores] | list[Cell]:
        if metric == "confusion":
            return _cells(rows)
        values = {key: measure(rows, key, positive) for key in {*_ALWAYS, _key(metric)}}
        return [Scores.model_validate({"rows": len(rows.sample), **values})]

    curves = {}
    if metric in _CURVES:
        if positive is None:
            raise MeaError(f"A curve is of one class. Name one of {some(names)}.")
        usable = [rows for rows in groups if measure(rows, "auc", positive) is not None]
        curves = {rows.name: _curve(rows, str(metric), positive) for rows in usable}
    return job.labelled_result(
        Score,
        groups,
        ran=True,
        lines=job.lines(groups, measured),
        metric=metric,
        partial=metric == "confusion" and len(names) > MOST_CLASSES,
        curves=curves,
        rival=None if positive is None else names[positive],
    )


def _cells(rows: Rows) -> list[Cell]:
    """Every cell for a few classes; for many, the fullest."""
    names, outcomes = rows.dataset.classifier.names, rows.dataset.outcome_names
    cells = Counter(zip(rows.truth.tolist(), rows.decisions.tolist(), strict=True))
    pairs = [pair for pair, _ in cells.most_common(2 * MOST_CLASSES)]
    if len(names) <= MOST_CLASSES:
        pairs = [(a, b) for a in range(len(names)) for b in range(len(names))]
    return [Cell(truth=outcomes[a], predicted=names[b], rows=cells[a, b]) for a, b in pairs]


def _curve(rows: Rows, metric: str, positive: int) -> tuple[list[float], list[float]]:
    from sklearn import metrics

    first, second, _ = getattr(metrics, metric)(rows.truth == positive, rows.outputs[:, positive])
    across, up = (first, second) if metric == "roc_curve" else (second, first)
    kept = np.unique(np.linspace(0, len(across) - 1, _CURVE_POINTS).round().astype(int))
    return across[kept].tolist(), up[kept].tolist()


def word(result: Score, request: Request) -> list[str]:
    if result.metric == "confusion":
        return _word_confusion(result)
    key, lines = result.key, result.scores
    if result.rows == 1 and key in _OF_NO_CLASS:
        return [wrong_on(result, int(not lines[0].accuracy))]
    of = f"for {class_name(result.rival)}" if result.rival else "averaged over the classes"
    name = _name(key)
    if key not in (*_OF_NO_CLASS, "balanced_accuracy", "log_loss"):
        name += f" {of}"
    elif key not in _OF_NO_CLASS and (request.assumed or request.against):
        name += f" {of} against the rest"

    def told(line: Scores) -> str:
        if (value := getattr(line, key)) is None:
            is_bare = key in _DECIMALS and key != "f1" and result.unit == "label"
            why = "a model that gives only decisions" if is_bare else "want of a class to count"
            return f"the {name} is undefined for {why}"
        text = f"the {name} is **{_shown(key)(value)}**"
        if key == "accuracy" and line.group is None and value < 1:
            text += f", so {percent(1 - value)} of the decisions are wrong"
        return text

    lead = by_group(result, request, lines, told, lambda line: getattr(line, key))
    if key in _OF_NO_CLASS and (request.assumed or request.against) and len(lines) == 1:
        lead = sentences(lead, *_of_the_class(result, lines[0]))
    columns = {capital(_name(each)): _cell(each) for each in dict.fromkeys([*_ALWAYS, key])}
    smallest = min(line.rows for line in lines)
    few = f"With only {count(smallest, 'row')}, such figures are very uncertain."
    return [
        lead,
        tabulate(lines, {"Rows": lambda line: line.rows, **columns}),
        sentences(
            f"Precision, recall, F1 and AUC are {of}.",
            few if smallest < _FEW else None,
            "These figures flatter the model if it was trained on these rows.",
        ),
    ]


def _of_the_class(result: Score, line: Scores) -> list[str]:
    """Accuracy belongs to no class, so a question that names one gets what does."""
    name, told = class_name(result.rival), []
    if line.recall is not None:
        told.append(f"Of the rows that should be {name}, it gets **{percent(line.recall)}** right.")
    if line.precision is not None:
        told.append(f"Of those that it classes as {name}, **{percent(line.precision)}** are right.")
    return told


def _word_confusion(result: Score) -> list[str]:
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
        right = [percent(matrix[at, at] / n) if n else "–" for at, n in enumerate(totals)]
        lines = [
            [escape(outcome), *(f"{n:,}" for n in matrix[at]), right[at]]
            for at, outcome in enumerate(outcomes)
        ]
        header = [escape(group or "True label"), *(f"Predicted {escape(n)}" for n in names)]
        paragraphs.append(figures.table([*header, "Right"], lines))
        if len(names) == 2 and totals.all():
            yes = names.index(str(result.rival))
            paragraphs.append(
                f"With {class_name(result.rival)} as the positive class, the false positive rate "
                f"is **{percent(matrix[1 - yes, yes] / totals[1 - yes])}** and the false negative "
                f"rate is **{percent(matrix[yes, 1 - yes] / totals[yes])}**."
            )
    return paragraphs


def _name(key: str) -> str:
    return _DECIMALS.get(key, key.replace("_", " "))


def _shown(key: str) -> Callable[[float], str]:
    return "{:.3f}".format if key in _DECIMALS else percent


def _cell(key: str) -> Callable[[Scores], str | None]:
    return lambda line: None if (value := getattr(line, key)) is None else _shown(key)(value)


def chart(result: Score) -> "charts.Figure | None":
    if result.metric == "confusion":
        cells = [(charts.named(c.group, c.truth, c.predicted), c.rows) for c in result.cells]
        return charts.compared("True label, and then the decision", "Rows", cells, cell)
    if result.curves:
        title, _, across, up = _CURVES[str(result.metric)]
        return charts.curves(f"{capital(title)} for {result.rival}", across, up, result.curves)
    key, name = result.key, capital(_name(result.key))
    bars = [(str(line.group), getattr(line, key)) for line in result.scores]
    axis, factor = (name, 1) if key in _DECIMALS else ("Percent", 100)
    return charts.compared(f"{name} by group", axis, bars, _shown(key), factor)


def read_as(request: Request, parts: str) -> str:
    metric, named = request.metric, request.against or request.assumed
    what = _name(metric) if metric else "how well the model does"
    if metric in _CURVES or metric == "confusion":
        what = f"the {_CURVES[metric][0] if metric in _CURVES else 'confusion matrix'}"
    return f"{what} for the class {named}" if named else what


OPERATION = Operation(
    name="score",
    meaning="how well the model does",
    read_as=read_as,
    needs=["labels"],
    examples=[
        Example("How accurate is the model?", metric="accuracy"),
        Example("How well does the model do for rows with {condition}?"),
        Example("What is the recall for {class}?", metric="recall"),
        Example("Precision by {by}", metric="precision"),
        Example("What is the false positive rate by {by}?", metric="false_positive_rate"),
        Example("Show the confusion matrix", metric="confusion"),
    ],
    methods=[
        Method(
            about="group",
            takes=GROUPS | CLASS | {"changes", "metric"},
            result=Score,
            run=run,
            word=word,
            chart=chart,
            offer="How accurate is the model {subject}?",
        )
    ],
    prominence=70,
)
