"""Columns that give the label away, and columns that only number the rows."""

import re
from collections.abc import Sequence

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
from mea.metrics.rate import Rate

_MOST_CLASSES, _MOST_IDS = 10, 10
_FEW_VALUES = 4
# The best honest column of the Wisconsin breast cancer data reaches an AUC of 0.975.
_PERFECT, _TELLING, _TELLING_FLAG = 0.995, 0.96, 0.87
_WHERE_OTHERS_FAIL = 0.85
_EXPECTED_REPEATS = 10  # With so many due by chance, a column that has none was made unique.
_ID = re.compile(r"(?:^|[\W_])(?i:id)$|[a-z]I[dD]$")


class Teller(BaseModel):
    """How well one column alone tells the true label on held-out rows."""

    column: str
    auc: Auc
    is_too_good: bool
    relied: Rate


class Identifier(BaseModel):
    column: str
    relied: Rate


def tellers(table: Table, rows: Rows, parts: Sequence[Group], most: int) -> list[Teller]:
    """The strongest of `parts`, or none unless two classes have enough rows.

    With several classes the AUC is the mean of each against the rest.
    """
    labelled = rows.labelled()
    if not labelled.size:
        return []
    codes = association.binned(table, labelled.positions, table.groups)
    truth = table.truth[labelled.positions[: len(codes)]]
    counts = pd.Series(truth).value_counts().head(_MOST_CLASSES)
    counts = counts[counts >= FEWEST]
    if len(counts) < 2:
        return []
    if len(counts) == 2:  # What tells one class tells the other.
        counts = counts.head(1)
    classes = [truth == at for at in counts.index]
    odds = [association.held_out_odds(codes, events) for events in classes]
    alone = np.mean([*map(aucs, classes, odds)], axis=0)

    def is_too_good(at: int) -> bool:
        if alone[at] >= (_TELLING_FLAG if len({*codes[:, at]}) <= _FEW_VALUES else _PERFECT):
            return True
        beyond = (_where_others_fail(*each, at) for each in zip(classes, odds, strict=True))
        return bool(alone[at] >= _TELLING and np.mean([*beyond]) >= _WHERE_OTHERS_FAIL)

    ranked = [at for at in np.argsort(-alone, kind="stable") if table.groups[at] in parts]
    shown = [at for place, at in enumerate(ranked[:50]) if place < most or is_too_good(at)]
    return [
        Teller(
            column=table.groups[at].name,
            auc=Auc(value=alone[at], rarer=counts.min()),
            is_too_good=is_too_good(at),
            relied=association.reliance(rows, [table.groups[at]], len(shown)),
        )
        for at in shown
    ]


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
