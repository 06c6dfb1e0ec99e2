"""Questions about a group of rows, or about all of them."""

from mea.operations.groups.drivers import flip, importance, interactions, reasons, sweep
from mea.operations.groups.figures import (
    count,
    describe,
    labels,
    mistake_patterns,
    mistakes,
    predict,
    ranking,
    score,
    show,
    statistic,
)

__all__ = [
    "count",
    "describe",
    "flip",
    "importance",
    "interactions",
    "labels",
    "mistake_patterns",
    "mistakes",
    "predict",
    "ranking",
    "reasons",
    "score",
    "show",
    "statistic",
    "sweep",
]
