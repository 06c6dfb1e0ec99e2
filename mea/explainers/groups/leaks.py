"""Columns that give the label away, and columns that only number the rows."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype
from pydantic import BaseModel

from mea.explainers.groups import association
from mea.explainers.groups.association import FEWEST, Auc, aucs
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.dataset import Table
from mea.inputs.tabular.groups import Group
from mea.metrics import regression
from mea.metrics.estimates import Estimate
from mea.metrics.rate import Rate
from mea.metrics.regression import Values

_MOST_CLASSES, _MOST_IDS = 10, 10
_FEW_VALUES = 4
# The best honest column of the Wisconsin breast cancer data reaches an AUC of 0.975.
_PERFECT, _TELLING, _TELLING_FLAG = 0.995, 0.96, 0.87
_WHERE_OTHERS_FAIL = 0.85
# For a regressor, as R² on the ranks of the true values.
_PERFECT_R2, _TELLING_R2, _OTHERS_R2, _BEYOND_OTHERS = 0.97, 0.88, 0.25, 0.6
_BINS_FOR_VALUES, FEWEST_VALUES = 10, 40  # With fewer, even a copy of the target would fall short.
_EXPECTED_REPEATS = 10  # With so many due by chance, a column that has none was made unique.
_ID = re.compile(r"(?:^|[\W_])(?i:id)$|[a-z]I[dD]$")

_Told = tuple[Sequence[Any], Callable[[int], bool]]
"""Each column's figure, and whether the one at a position is too good to be true."""


class Teller(BaseModel):
    """How well one column alone tells the true label."""

    column: str
    auc: Auc | None = None
    r2: Estimate | None = None
    """In its place for a regressor, on the ranks of the true values."""
    is_too_good: bool
    relied: Rate

    @property
    def value(self) -> float:
        return self.auc.value if self.auc else self.r2.value if self.r2 else 0

    def at_least(self, level: float) -> float:
        return self.auc.interval(level)[0] if self.auc else self.r2.low if self.r2 else 0

    def __str__(self) -> str:
        if not (r2 := self.r2):
            return str(self.auc)
        return f"{r2.value:.2f} ({r2.low:.2f} to {r2.high:.2f})".replace("-", "−")


class Identifier(BaseModel):
    column: str
    relied: Rate


def tellers(table: Table, rows: Rows, parts: Sequence[Group], most: int) -> list[Teller]:
    """The strongest of `parts`, or none if the rows that have a label are too few."""
    labelled = rows.labelled()
    if not labelled.size:
        return []
    bins = _BINS_FOR_VALUES if table.is_regression else 2
    codes = association.binned(table, labelled.positions, table.groups, bins)
    positions = labelled.positions[: len(codes)]
    # Bins find a relation of any shape, but their noise understates one that only rises or falls.
    order = association.ranked(table, positions, table.groups)
    if table.is_regression:
        found = _of_values(codes, order, table.true_values[positions])
    else:
        found = _of_classes(codes, order, table.truth[positions])
    if found is None:
        return []
    figures, is_too_good = found
    ranked = np.argsort([-each.value for each in figures], kind="stable")
    ranked = ranked[[table.groups[at] in parts for at in ranked]]
    shown = [at for place, at in enumerate(ranked[:50]) if place < most or is_too_good(at)]
    return [
        Teller(
            column=table.groups[at].name,
            is_too_good=is_too_good(at),
            relied=association.reliance(rows, [table.groups[at]], len(shown)),
            **{"r2" if table.is_regression else "auc": figures[at]},
        )
        for at in shown
    ]


def _of_values(codes: np.ndarray, order: np.ndarray, truth: np.ndarray) -> _Told | None:
    """Ranks, so that neither a long tail nor a curved relation hides a leak."""
    if len(truth) < FEWEST_VALUES or not np.ptp(truth):
        return None
    ranks = pd.Series(truth).rank(pct=True).to_numpy()
    means = association.held_out_means(codes, ranks)
    lines = ranks.mean() + order * (ranks @ order) / np.maximum((order**2).sum(0), 1)
    of_lines, of_means = (((each.T - ranks) ** 2).sum(1) for each in (lines, means))
    means = np.where(of_lines < of_means, lines, means)
    alone = [r2 for own in means.T if (r2 := regression.measure(Values(ranks, own), "r2"))]

    def is_too_good(at: int) -> bool:
        """A leak knows what the other columns know, and also what they miss."""
        if (own := alone[at].value) >= _PERFECT_R2 or own < _TELLING_R2:
            return own >= _PERFECT_R2
        others = np.c_[np.ones(len(ranks)), np.delete(means, at, axis=1)]
        missed = (ranks - others @ np.linalg.lstsq(others, ranks)[0]).var() / ranks.var()
        return bool(1 - missed >= _OTHERS_R2 and 1 - own <= (1 - _BEYOND_OTHERS) * missed)

    return alone, is_too_good


def _of_classes(codes: np.ndarray, order: np.ndarray, truth: np.ndarray) -> _Told | None:
    """With several classes the AUC is the mean of each against the rest."""
    counts = pd.Series(truth).value_counts().head(_MOST_CLASSES)
    counts = counts[counts >= FEWEST]
    if len(counts) < 2:
        return None
    if len(counts) == 2:  # What tells one class tells the other.
        counts = counts.head(1)
    classes = [truth == at for at in counts.index]
    odds = [association.held_out_odds(codes, events) for events in classes]
    in_order = 0.5 + np.abs(np.array([aucs(events, order) for events in classes]) - 0.5)
    alone = np.maximum([*map(aucs, classes, odds)], in_order).mean(0)

    def is_too_good(at: int) -> bool:
        if alone[at] >= (_TELLING_FLAG if len({*codes[:, at]}) <= _FEW_VALUES else _PERFECT):
            return True
        beyond = (_where_others_fail(*each, at) for each in zip(classes, odds, strict=True))
        return bool(alone[at] >= _TELLING and np.mean([*beyond]) >= _WHERE_OTHERS_FAIL)

    return [Auc(value=value, rarer=counts.min()) for value in alone], is_too_good


def _where_others_fail(events: np.ndarray, odds: np.ndarray, at: int) -> float:
    """A column's AUC, with each row weighted by how far the other columns miss its label.

    An honest measurement is fooled by the same hard cases as the others are. A leak is not.
    """
    from sklearn.linear_model import LogisticRegression
    from sklearn.metrics import roc_auc_score

    others = odds * (np.arange(odds.shape[1]) != at)
    chances = LogisticRegression(max_iter=1000).fit(others, events).predict_proba(others)[:, 1]
    return float(roc_auc_score(events, odds[:, at], sample_weight=(events - chances) ** 2))


def identifiers(table: Table, rows: Rows, parts: Sequence[Group]) -> list[Identifier]:
    single = [p for p in parts if len(p.columns) == 1 and p.columns[0] not in table.text_columns]
    found = [part for part in single if _is_id(table.known[part.columns[0]])][:_MOST_IDS]
    return [
        Identifier(column=part.name, relied=association.reliance(rows, [part], len(found)))
        for part in found
    ]


def _is_id(column: pd.Series) -> bool:
    known = column.dropna()
    if len(known) < 2 * FEWEST or known.nunique() < len(known) / 2:
        return False
    if _ID.search(str(column.name)):
        return True
    if not known.is_unique:
        return False
    if not is_quantity(known):
        return is_string_dtype(known.astype(object))
    middle = known.quantile(0.75) - known.quantile(0.25)
    repeats = (len(known) / 2) ** 2 / (2 * middle)
    return bool((known % 1 == 0).all() and repeats > _EXPECTED_REPEATS)
