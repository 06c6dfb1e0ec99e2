"""Checking that the rows which a run keeps are those that the present model would write."""

import math
from collections.abc import Iterable, Iterator

from mea.batch.records import Decision
from mea.batch.source import scored
from mea.inputs.dataset import Dataset
from mea.io.tables import Chunk
from mea.words import inert

_TOLERANCE = 1e-3  # Outputs vary in their last digits with the size of a batch.


def first_difference(
    kept: Iterable[Decision], chosen: Iterable[Chunk], dataset: Dataset
) -> str | None:
    """How the rows that were kept differ from those that are chosen now, if they do.

    A kept row that failed holds no decision, so it cannot be wrong.
    """
    tolerance = max(_TOLERANCE, 2 * dataset.classifier.noise)
    present = _decisions(chosen, dataset)
    new = next(present, None)
    for old in kept:
        if new is None or inert(new.row_id) != inert(old.row_id):
            if old.has_failed:
                continue
            return f"it holds row {old.row_id} where it would now hold {_named(new)}"
        if old.name is not None and (change := _change(old, new, tolerance)):
            return f"row {old.row_id} {change}"
        new = next(present, None)
    return None if new is None else f"it lacks row {new.row_id}"


def _decisions(chunks: Iterable[Chunk], dataset: Dataset) -> Iterator[Decision]:
    classifier = dataset.classifier
    for chunk in chunks:
        tried, outputs = scored(dataset, chunk)
        results = zip(classifier.rule.decide(outputs).tolist(), outputs.tolist(), strict=True)
        for row, is_sound in zip(dataset.ids_of(chunk.frame).values, tried.are_sound, strict=True):
            if is_sound:
                decided, by_class = next(results)
                yield Decision(str(row), classifier.names[decided], by_class[decided])
            else:
                yield Decision(str(row), has_failed=True)


def _change(old: Decision, new: Decision, tolerance: float) -> str | None:
    if new.name is None or new.output is None:
        return f"was {old.name}, and now the model fails on it"
    if inert(old.name) != inert(new.name):
        return f"was {old.name}, and is now {new.name}"
    if old.output is None or math.isclose(
        old.output, new.output, rel_tol=_TOLERANCE, abs_tol=tolerance
    ):
        return None
    return f"had an output of {old.output:.4g}, and now has {new.output:.4g}"


def _named(decision: Decision | None) -> str:
    return "no more" if decision is None else f"row {decision.row_id}"
