"""The rows that are most like an input, be it a row of the data or a new one."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal
from weakref import WeakKeyDictionary

import numpy as np
import pandas as pd
from PIL.Image import Image

from mea.errors import MeaError
from mea.explainers.groups.columns import is_date
from mea.inputs.case import Case
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.image.case import Picture
from mea.inputs.image.dataset import Images, thumbnail
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import Row, plain_value
from mea.inputs.tabular.groups import Group
from mea.inputs.text.case import Text
from mea.inputs.text.similarity import words_apart
from mea.models.budget import Budget
from mea.models.decision import Floats

Basis = Literal["columns", "words", "network", "pixels"]

# Beyond these a person would wait too long, so a random sample is searched.
_MOST_ROWS, _MOST_TEXTS, _MOST_CHARACTERS, _MOST_PICTURES = 200_000, 20_000, 10**7, 1000
_MOST_DIFFERENCES = 3

_VECTORS: WeakKeyDictionary[Dataset, dict[int, Floats]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Neighbours:
    """The nearest come first."""

    basis: Basis
    positions: Positions
    distances: Floats
    """From 0, for the same input, to 1."""
    compared: int
    """How many of the candidates were looked at."""
    differences: list[str] = field(default_factory=list)
    """For each row of a table, its values where it differs most."""
    ties: int = 0
    """How many rows of a table were left out that are as near as the last one."""


def nearest(
    dataset: Dataset, case: Case, candidates: Positions, top: int, parts: Sequence[int] = ()
) -> Neighbours:
    """`candidates` are in a random order. A row is compared on `parts`, or else on all."""
    if isinstance(case, Row):
        return _rows(case, candidates[:_MOST_ROWS], top, parts)
    if isinstance(case, Text):
        return _texts(case, candidates[:_MOST_TEXTS], top)
    assert isinstance(case, Picture) and isinstance(dataset, Images)
    return _pictures(dataset, case, candidates[: min(_MOST_PICTURES, dataset.most_rows)], top)


def _rows(case: Row, candidates: Positions, top: int, parts: Sequence[int]) -> Neighbours:
    table = case.table
    groups = [table.groups[part] for part in parts] or table.groups
    others = table.inputs(candidates)
    apart = np.column_stack([_apart(case, others, group) for group in groups])
    distances = apart.mean(1)
    order = np.argsort(distances, kind="stable")[:top]
    ties = int((distances <= distances[order[-1]] + 1e-12).sum()) - len(order)

    def shown(rows: pd.DataFrame, at: int, group: Group) -> str:
        return group.show([plain_value(rows[name].iloc[at]) for name in group.columns])

    def differences(at: int) -> str:
        most = np.argsort(-apart[at], kind="stable")[:_MOST_DIFFERENCES]
        return "; ".join(
            f"{group.name} {shown(others, at, group)} (against {shown(case.row, 0, group)})"
            for group in (groups[part] for part in most if apart[at, part] > 1e-9)
        )

    told = [differences(at) or "nothing" for at in order]
    return Neighbours("columns", candidates[order], distances[order], len(candidates), told, ties)


def _apart(case: Row, others: pd.DataFrame, group: Group) -> Floats:
    """For an amount, the share of all rows that lie between the two values; otherwise 0 or 1."""
    table, name = case.table, group.columns[0]
    both = {each: pd.concat([case.row[each], others[each]]) for each in group.columns}
    known = table.known[name]
    if len(both) == 1 and name in table.text_columns:
        return words_apart(both[name].fillna("").astype(str).tolist())
    is_amount = (is_quantity(known) or is_date(known)) and name not in table.schema.encoded
    if len(both) > 1 or not is_amount or known.nunique() <= 2:
        codes = group.encode(both)
        return (codes[1:] != codes[0]).astype(float)
    levels, counts = np.unique(_numbers(known.dropna()), return_counts=True)
    ranks = np.interp(_numbers(both[name]), levels, (counts.cumsum() - counts / 2) / counts.sum())
    is_missing = both[name].isna().to_numpy()
    ranks[is_missing] = -1  # Two missing values are alike, and unlike any other.
    return np.abs(ranks[1:] - ranks[0]).clip(0, 1)


def _numbers(column: pd.Series) -> Floats:
    if is_date(column):
        column = (column - pd.Timestamp(0, tz=column.dt.tz)).dt.total_seconds()
    return column.to_numpy(float, na_value=np.nan)


def _texts(case: Text, candidates: Positions, top: int) -> Neighbours:
    texts = [" ".join(row) for row in case.dataset.inputs(candidates)]
    compared = max(1, int((np.cumsum([*map(len, texts)]) <= _MOST_CHARACTERS).sum()))
    distances = words_apart([" ".join(case.texts), *texts[:compared]])
    order = np.argsort(distances, kind="stable")[:top]
    order = order[distances[order] < 1]  # With no word in common, none is nearer than another.
    return Neighbours("words", candidates[order], distances[order], compared)


def _pictures(dataset: Images, case: Picture, candidates: Positions, top: int) -> Neighbours:
    basis, encode = _encoder(dataset, case)
    kept, size = _VECTORS.setdefault(dataset, {}), dataset.classifier.batch_size
    new = [position for position in candidates.tolist() if position not in kept]
    for start in range(0, len(new), size):
        photos = {}
        for position in new[start : start + size]:
            with suppress(MeaError):  # A damaged file is like nothing.
                photos[position] = dataset.photo(position)
        if photos:
            kept.update(zip(photos, encode([*photos.values()]), strict=True))
    opened = candidates[np.isin(candidates, list(kept))]
    (own,) = encode([case.image])
    vectors = np.reshape([kept[position] for position in opened], (len(opened), len(own)))
    if basis == "network":
        lengths = np.linalg.norm(vectors, axis=1) * np.linalg.norm(own)
        distances = (1 - vectors @ own / np.maximum(lengths, 1e-12)).clip(0, 2) / 2
    else:
        distances = np.abs(vectors - own).mean(1)
    order = np.argsort(distances, kind="stable")[:top]
    return Neighbours(basis, opened[order], distances[order], len(opened))


def _encoder(dataset: Images, case: Picture) -> tuple[Basis, Callable[[list[Image]], Floats]]:
    """The network's last hidden layer or, where there is none to read, a thumbnail."""
    # Vectors are kept, and so are paid for apart: no answer depends on the last.
    budget = Budget(dataset.limits, case.budget.progress)

    def thumbnails(photos: list[Image]) -> Floats:
        budget.progress.checkpoint()
        return np.array([thumbnail(photo) for photo in photos])

    if not (network := dataset.classifier.adapter.network):
        return "pixels", thumbnails
    try:
        network.last_hidden(dataset.for_model([case.image]))
    except MeaError:
        return "pixels", thumbnails

    def hidden(photos: list[Image]) -> Floats:
        with budget.spending(len(photos)):
            return network.last_hidden(dataset.for_model(photos))

    return "network", hidden
