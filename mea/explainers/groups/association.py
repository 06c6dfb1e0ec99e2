"""What a table's columns give away about its rows, and whether the model relies on them."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from pydantic import BaseModel

from mea.explainers.groups.columns import differs, is_date
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.dataset import Table
from mea.inputs.tabular.groups import Group
from mea.metrics.intervals import LEVEL, Interval, proportion
from mea.metrics.rate import Rate

FEWEST = 10
"""Rows on each side, below which an AUC says nothing."""
RELIES = 0.02
"""The model relies on columns if shuffling them changes this share of its decisions."""

_MOST_ROWS, _MOST_CELLS = 6000, 1_000_000
_MOST_BINS, _ROWS_A_BIN = 64, 15
_FOLDS = 5
_SHUFFLED = 1000


class Auc(BaseModel):
    value: float
    rarer: int
    """The rows on the smaller side."""

    @classmethod
    def of(cls, events: np.ndarray, scores: np.ndarray) -> Self:
        rarer = min(events.sum(), (~events).sum())
        return cls(value=float(aucs(events, scores)) if rarer else 0.5, rarer=rarer)

    def interval(self, level: float = LEVEL) -> Interval:
        """An AUC varies no more than a rate among `rarer` rows (Birnbaum and Klose's bound)."""
        low, high = proportion(round(self.value * self.rarer), self.rarer, level)
        return min(low, self.value), max(high, self.value)

    def __str__(self) -> str:
        low, high = self.interval()
        return f"{self.value:.2f} ({low:.2f} to {high:.2f})"


def aucs(events: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Of each column of `scores` at once, by Mann and Whitney's statistic."""
    from scipy.stats import rankdata

    some = events.sum()
    return (rankdata(scores, axis=0)[events].mean(0) - (some + 1) / 2) / (len(events) - some)


def binned(
    table: Table, positions: np.ndarray, groups: Sequence[Group], fewest: int = 2
) -> np.ndarray:
    """The first of these rows by `groups`: codes of categories, or of a number's quantiles."""
    rows = table.inputs(positions[: min(_MOST_ROWS, _MOST_CELLS // len(groups))])
    bins, codes = int(np.clip(len(rows) // _ROWS_A_BIN, fewest, _MOST_BINS)), []
    for group in groups:
        column = rows[group.columns[0]]
        if _is_ordered(table, group, column) and column.nunique() > bins:
            ranks = column.rank(method="average", pct=True).to_numpy(float, na_value=0)
            codes.append(np.ceil(ranks * bins).astype(int))
        else:
            codes.append(group.encode(rows))
    return np.column_stack(codes)


def ranked(table: Table, positions: np.ndarray, groups: Sequence[Group]) -> np.ndarray:
    """These rows by `groups`: ranks round a mean of 0, which is also what has no order or value."""
    rows, ranks = table.inputs(positions), np.zeros((len(positions), len(groups)))
    for at, group in enumerate(groups):
        if _is_ordered(table, group, column := rows[group.columns[0]]):
            ranks[:, at] = (column.rank() - (column.count() + 1) / 2).to_numpy(float, na_value=0)
    return ranks


def _is_ordered(table: Table, group: Group, column: pd.Series) -> bool:
    is_plain = len(group.columns) == 1 and not table.is_coded(group.name)
    return is_plain and (is_quantity(column) or is_date(column))


def held_out_odds(codes: np.ndarray, events: np.ndarray) -> np.ndarray:
    """For each cell, the log-odds of the event among the other folds' rows with the same code."""
    folds = np.argsort(np.argsort(events, kind="stable")) % _FOLDS  # stratified
    odds, prior = np.zeros(codes.shape), events.mean()
    for at, column in enumerate(codes.T):
        counts = np.zeros((_FOLDS, column.max() + 1, 2))
        np.add.at(counts, (folds, column, events.astype(int)), 1)
        others = (counts.sum(0) - counts)[folds, column] + [1 - prior, prior]
        odds[:, at] = np.log(others[:, 1] / others[:, 0])
    return odds


def held_out_means(codes: np.ndarray, values: np.ndarray) -> np.ndarray:
    """For each cell, the mean value among the other folds' rows with the same code, if any."""
    folds, means = np.arange(len(values)) % _FOLDS, np.zeros(codes.shape)
    for at, column in enumerate(codes.T):
        totals = np.zeros((_FOLDS, column.max() + 1, 2))
        np.add.at(totals, (folds, column), np.c_[values, np.ones(len(values))])
        sums, counts = (totals.sum(0) - totals)[folds, column].T
        means[:, at] = np.where(counts, sums / np.maximum(counts, 1), values.mean())
    return means


def reliance(rows: Rows, groups: Sequence[Group], calls: int) -> Rate:
    """The decisions that change when these columns take another row's values.

    `calls` is how often this will be asked for one answer.
    """
    table = rows.dataset
    size = max(2, min(_SHUFFLED, table.most_rows // calls))
    shuffled: pd.DataFrame = rows.inputs.head(size).copy()
    for name in (column for group in groups for column in group.columns):
        shuffled[name] = shuffled[name].array[np.roll(np.arange(len(shuffled)), 1)]
    return Rate.of(differs(table, rows.outputs[:size], table.run(shuffled, rows.budget)))
