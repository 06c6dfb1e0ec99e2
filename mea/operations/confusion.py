"""A confusion matrix, in words and as a chart."""

import numpy as np

from mea.metrics import estimates
from mea.operations.scoring import Score
from mea.rendering import charts, figures
from mea.rendering.figures import class_name
from mea.rendering.groups import tabulate, tried
from mea.rendering.uncertainty import (
    interval,
    with_span,
)
from mea.request import Request
from mea.words import cell, escape, percent


def word(result: Score, request: Request) -> list[str]:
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
    cells = [(charts.named(c.group, c.truth, c.predicted), c.rows) for c in result.cells]
    truths = [each.truth for each in result.cells]
    return charts.compared("True label, and then the decision", "Rows", cells, cell, 1, (), truths)
