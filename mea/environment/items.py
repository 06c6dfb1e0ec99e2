"""Seeded questions of every kind about any model, for the benchmark and the trainer."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Literal

import numpy as np

from mea.environment.changes import balanced
from mea.errors import MeaError, unknown
from mea.explainers.choosing_rows import alike_mistakes, counterpart
from mea.inputs.dataset import Dataset, Positions
from mea.models.budget import Budget
from mea.request import Request
from mea.words import listing

Split = Literal["train", "test"]

KINDS = (
    "most_responsible",
    "least_responsible",
    "distinctive",
    "contrast",
    "mask_effect",
    "flip",
    "change_effect",
    "misleading",
    "shared_mistake",
    "similar_but_different",
    "concept",
)
"""In the paper's order, Q1 to Q11."""
UNTRAINED = ("misleading", "shared_mistake", "concept")
GUESSED = ("mask_effect", "change_effect")

OF_VALUES = ("most_responsible", "least_responsible", "contrast", "flip", "misleading")
"""Those for a regressor. The others are about a second class, or about being right or wrong."""

_ABOUT_MISTAKES = ("misleading", "shared_mistake", "similar_but_different")
_FEWEST_ROWS = 4
_LOOKED_AT, _LOOKED_AT_IF_EXPENSIVE = 40, 12  # rows for each item wanted


@dataclass(frozen=True)
class Item:
    request: Request

    @property
    def kind(self) -> str:
        return self.request.operations[0]

    @property
    def id(self) -> str:
        return f"{self.kind} {' '.join(map(str, self.request.row_ids))}"


def usable_kinds(dataset: Dataset) -> list[str]:
    lacking = [] if dataset.has_truth else [*_ABOUT_MISTAKES]
    if dataset.concepts is None or not dataset.classifier.adapter.network:
        lacking.append("concept")
    return [kind for kind in (OF_VALUES if dataset.is_regression else KINDS) if kind not in lacking]


def build_items(
    dataset: Dataset, kinds: Sequence[str], count: int, split: Split = "test", seed: int = 0
) -> list[Item]:
    """Up to `count` of each kind, rounded up to an even number for those that are guessed.

    There are fewer where mistakes, or changes that alter the decision, are rare.
    """
    if len(dataset.frame) < _FEWEST_ROWS:
        raise MeaError(f"The data has {len(dataset.frame)} rows, and needs {_FEWEST_ROWS} or more.")
    for kind in kinds:
        if kind not in KINDS:
            raise unknown("kind of question", kind, KINDS)
        if dataset.is_regression and kind not in OF_VALUES:
            raise MeaError(
                f"{kind} is not scored for a regressor. These are: {listing(OF_VALUES)}."
            )
        if kind not in usable_kinds(dataset):
            needs = "a network, and concepts" if kind == "concept" else "true labels, in target"
            raise MeaError(f"{kind} needs {needs}.")
    most = max(
        64, count * (_LOOKED_AT_IF_EXPENSIVE if dataset.classifier.is_expensive else _LOOKED_AT)
    )
    rows = np.random.default_rng(seed).permutation(rows_of(dataset, split))[:most]
    return [Item(request) for kind in kinds for request in _requests(dataset, kind, rows, count)]


def rows_of(dataset: Dataset, split: Split) -> Positions:
    """The same for every seed, so that no run tests on what another trained on."""
    # From the far end, since masks take their real rows from the start.
    test, train = np.array_split(dataset.shuffled[::-1], 2)
    return test if split == "test" else train


def _requests(dataset: Dataset, kind: str, rows: Positions, count: int) -> Iterator[Request]:
    if kind in GUESSED:
        return iter(balanced(dataset, kind, rows, count))
    if dataset.is_regression and kind == "most_responsible":  # There must be a gap to close.
        rows = _apart(dataset, rows, np.full(len(rows), dataset.quantity.typical))
    found = (
        Request(operations=[kind], row_ids=[dataset.ids.values[at] for at in positions])
        for positions in _ROWS.get(kind, _each)(dataset, rows)
    )
    return islice(found, count)


def _each(dataset: Dataset, rows: Positions) -> Iterator[list[int]]:
    return ([row] for row in rows.tolist())


def _apart(dataset: Dataset, rows: Positions, references: np.ndarray) -> Positions:
    """The rows whose prediction is clearly not its reference."""
    predicted = dataset.outputs(rows, Budget(dataset.limits))[:, 0]
    return rows[np.array([*map(dataset.quantity.are_apart, predicted, references)], dtype=bool)]


def _wrong(dataset: Dataset, rows: Positions) -> Iterator[list[int]]:
    if dataset.is_regression:
        return _each(dataset, _apart(dataset, rows, dataset.true_values[rows]))
    decisions = dataset.classifier.rule.decide(dataset.outputs(rows, Budget(dataset.limits)))
    truth = dataset.truth[rows]
    return _each(dataset, rows[(truth >= 0) & (truth != decisions)])


def _unlike(dataset: Dataset, rows: Positions) -> Iterator[list[int]]:
    return _paired(dataset, rows, _each(dataset, rows), by_truth=False)


def _right_and_wrong(dataset: Dataset, rows: Positions) -> Iterator[list[int]]:
    return _paired(dataset, rows, _wrong(dataset, rows), by_truth=True)


def _paired(
    dataset: Dataset, rows: Positions, leads: Iterator[list[int]], by_truth: bool
) -> Iterator[list[int]]:
    for (lead,) in leads:
        with suppress(MeaError):  # it has no counterpart
            yield [lead, counterpart(dataset, Budget(dataset.limits), lead, by_truth, rows)]


def _wrong_alike(dataset: Dataset, rows: Positions) -> Iterator[list[int]]:
    wrong, seen = [row for (row,) in _wrong(dataset, rows)], set()
    if len(wrong) < 2:
        return
    for lead in wrong:
        alike = alike_mistakes(dataset, Budget(dataset.limits), wrong, lead)
        if frozenset(alike) not in seen:
            seen.add(frozenset(alike))
            yield alike


_ROWS: dict[str, Callable[[Dataset, Positions], Iterator[list[int]]]] = {
    "contrast": _unlike,
    "misleading": _wrong,
    "shared_mistake": _wrong_alike,
    "similar_but_different": _right_and_wrong,
}
