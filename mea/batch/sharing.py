"""Answering about several rows side by side, so that one call of the model serves them all.

Each row takes the product's own path, in a greenlet that pauses where it would call the model.
Threads would not do: one that paused inside a `cached_property` would hold its lock for all.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from greenlet import getcurrent, greenlet

from mea.batch.sifting import sift
from mea.inputs.dataset import Dataset
from mea.models.budget import Budget
from mea.models.classifier import Classifier
from mea.models.decision import Floats

T = TypeVar("T")

_MOST_CELLS = 1_000_000  # in one call; a pipeline's dummies may be ten times as many


@dataclass
class _Call:
    inputs: Any
    budget: Budget


def together(dataset: Dataset, tasks: Sequence[Callable[[], T]]) -> list[T]:
    """The tasks' results, which are those that each would have alone."""
    classifier, hub = dataset.classifier, getcurrent()
    dataset.survey(Budget(dataset.limits))  # or each row that needs it would make it at once

    def pause(inputs: Any, budget: Budget) -> Floats:
        with budget.spending(len(inputs)):
            pass  # The wait for other rows is no part of this one's time.
        if isinstance(outputs := hub.switch(_Call(inputs, budget)), Exception):
            raise outputs
        return outputs

    runners = [greenlet(task) for task in tasks]
    classifier.predict = pause  # type: ignore[method-assign]
    try:
        states = [runner.switch() for runner in runners]
        while waiting := [at for at, runner in enumerate(runners) if not runner.dead]:
            outputs = _serve(classifier, [states[at] for at in waiting])
            for at, each in zip(waiting, outputs, strict=True):
                states[at] = runners[at].switch(each)
        return states
    finally:
        del classifier.predict


def _serve(classifier: Classifier, calls: Sequence[_Call]) -> list[Floats | Exception]:
    def attempt(some: Sequence[_Call]) -> list[Floats]:
        batches, start = [call.inputs for call in some], time.perf_counter()
        is_frame = isinstance(batches[0], pd.DataFrame)
        merged = pd.concat(batches, ignore_index=True) if is_frame else np.concatenate(batches)
        outputs = classifier.run(merged)
        for call in some:
            call.budget.seconds += (time.perf_counter() - start) * len(call.inputs) / len(merged)
        return np.split(outputs, np.cumsum([*map(len, batches)])[:-1])

    return [
        outputs
        for some in _mergeable(calls)
        for outputs in sift(lambda at, some=some: attempt(some[at]), len(some), len(some))  # type: ignore[misc]
    ]


def _mergeable(calls: Sequence[_Call]) -> Iterator[list[_Call]]:
    """Runs of calls whose inputs would keep their types if they were joined."""

    def types(call: _Call) -> list[Any]:
        inputs = call.inputs
        return [*inputs.dtypes] if isinstance(inputs, pd.DataFrame) else [inputs.dtype]

    some: list[_Call] = []
    for call in calls:
        cells = sum(each.inputs.size for each in (*some, call))
        if some and (cells > _MOST_CELLS or types(call) != types(some[0])):
            yield some
            some = []
        some.append(call)
    yield some
