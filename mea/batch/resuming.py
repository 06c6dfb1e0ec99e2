"""Checking that the rows which a run keeps are those that the present model would write."""

import math
from collections.abc import Iterable, Iterator

from mea.batch.records import Decision
from mea.batch.source import scored
from mea.inputs.dataset import Dataset
from mea.io.tables import Chunk
from mea.models.decision import Floats
from mea.words import inert

_TOLERANCE = 1e-3  # Outputs vary in their last digits with the size of a batch.


def first_difference(
    kept: Iterable[Decision], chosen: Iterable[Chunk], dataset: Dataset
) -> str | None:
    """How the rows that were kept differ from those that are chosen now, if they do.

    A kept row that failed holds no decision, so it cannot be wrong.
    """
    scale = dataset.quantity.spread if dataset.is_regression else 1
    tolerance = max(_TOLERANCE * scale, 2 * dataset.classifier.noise)
    present = _decisions(chosen, dataset)
    new = next(present, None)
    for old in kept:
        if new is None or inert(new.row_id) != inert(old.row_id):
            if old.has_failed:
                continue
            return f"it holds row {old.row_id} where it would now hold {_named(new)}"
        if (old.name, old.output) != (None, None) and (change := _change(old, new, tolerance)):
            return f"row {old.row_id} {change}"
        new = next(present, None)
    return None if new is None else f"it lacks row {new.row_id}"


def _decisions(chunks: Iterable[Chunk], dataset: Dataset) -> Iterator[Decision]:
    for chunk in chunks:
        tried, outputs = scored(dataset, chunk)
        results = _results(dataset, outputs)
        for row, is_sound in zip(dataset.ids_of(chunk.frame).values, tried.are_sound, strict=True):
            if is_sound:
                yield Decision(str(row), *next(results))
            else:
                yield Decision(str(row), has_failed=True)


def _results(dataset: Dataset, outputs: Floats) -> Iterator[tuple[str | None, float]]:
    if dataset.is_regression:
        return ((None, value) for value in outputs[:, 0].tolist())
    pairs = zip(dataset.classifier.rule.decide(outputs).tolist(), outputs.tolist(), strict=True)
    return ((dataset.classifier.names[decided], by_class[decided]) for decided, by_class in pairs)


def _change(old: Decision, new: Decision, tolerance: float) -> str | None:
    if new.output is None:
        return f"was {old.name or old.output}, and now the model fails on it"
    if inert(old.name) != inert(new.name):
        return f"was {old.name}, and is now {new.name}"
    relative = _TOLERANCE if old.name else 0  # A regressor's `tolerance` is to its scale already.
    if old.output is None or math.isclose(
        old.output, new.output, rel_tol=relative, abs_tol=tolerance
    ):
        return None
    digits = 4 if old.name else 7
    return f"had an output of {old.output:.{digits}g}, and now has {new.output:.{digits}g}"


def _named(decision: Decision | None) -> str:
    return "no more" if decision is None else f"row {decision.row_id}"
