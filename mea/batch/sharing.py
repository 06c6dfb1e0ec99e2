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

from mea.batch.bisecting import bisect_failures
from mea.inputs.dataset import Dataset
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.models.model import Model

T = TypeVar("T")

_MOST_CELLS = 1_000_000  # in one call; a pipeline's dummies may be ten times as many


@dataclass
class _Call:
    inputs: Any
    budget: Budget


def together(dataset: Dataset, tasks: Sequence[Callable[[Dataset], T]]) -> list[T]:
    """The tasks' results, which are those that each would have alone."""
    classifier, hub = dataset.classifier, getcurrent()

    def pause(inputs: Any, budget: Budget) -> Floats:
        with budget.spending(len(inputs)):
            pass  # The wait for other rows is no part of this one's time.
        if isinstance(outputs := hub.switch(_Call(inputs, budget)), Exception):
            raise outputs
        return outputs

    pausing, runners = dataset.with_predictor(pause), [greenlet(task) for task in tasks]
    states = [runner.switch(pausing) for runner in runners]
    while waiting := [at for at, runner in enumerate(runners) if not runner.dead]:
        groups = _mergeable([states[at] for at in waiting])
        outputs = [each for calls in groups for each in _serve(classifier, calls)]
        for at, each in zip(waiting, outputs, strict=True):
            states[at] = runners[at].switch(each)
    return states


def _serve(classifier: Model, calls: Sequence[_Call]) -> list[Floats | Exception]:
    def attempt(span: slice) -> list[Floats]:
        some = calls[span]
        batches, start = [call.inputs for call in some], time.perf_counter()
        is_frame = isinstance(batches[0], pd.DataFrame)
        merged = pd.concat(batches, ignore_index=True) if is_frame else np.concatenate(batches)
        outputs = classifier.run(merged)
        for call in some:
            call.budget.seconds += (time.perf_counter() - start) * len(call.inputs) / len(merged)
        return np.split(outputs, np.cumsum([*map(len, batches)])[:-1])

    served: list[Floats | Exception] = []
    for _, result in bisect_failures(attempt, len(calls), len(calls)):
        served += [result] if isinstance(result, Exception) else result
    return served


def _mergeable(calls: Sequence[_Call]) -> Iterator[list[_Call]]:
    """Runs of calls whose inputs would keep their types if they were joined."""

    def types(call: _Call) -> list[Any]:
        inputs = call.inputs
        return [*inputs.dtypes] if isinstance(inputs, pd.DataFrame) else [inputs.dtype]

    some: list[_Call] = []
    cells, shared = 0, types(calls[0])
    for call in calls:
        own = types(call)
        if some and (cells + call.inputs.size > _MOST_CELLS or own != shared):
            yield some
            some, cells, shared = [], 0, own
        some.append(call)
        cells += call.inputs.size
    yield some
