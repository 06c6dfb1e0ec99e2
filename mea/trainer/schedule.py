"""Which questions each step asks. It follows from the step's number, so resuming needs no state."""

import math
from collections.abc import Sequence
from typing import get_args

import numpy as np

from mea.results import InputKind
from mea.trainer.questions import Question
from mea.trainer.settings import Settings


class Schedule:
    """Each kind of input has a stream of questions, in which the kinds of question take turns."""

    def __init__(self, questions: Sequence[Question], settings: Settings) -> None:
        self._settings = settings
        self.steps = settings.steps or math.ceil(
            settings.epochs * len(questions) / settings.questions
        )
        strata: dict[str, dict[str, list[Question]]] = {name: {} for name in get_args(InputKind)}
        for each in questions:
            strata[each.dataset.input_kind].setdefault(each.item.kind, []).append(each)
        self._streams = [list(by_kind.values()) for by_kind in strata.values() if by_kind]

    def batch(self, step: int) -> list[Question]:
        """Steps count from 0."""
        size, streams = self._settings.questions, len(self._streams)
        slots = range(step * size, (step + 1) * size)
        if self._settings.schedule == "hybrid":
            return [self._nth(slot % streams, slot // streams) for slot in slots]
        return [self._nth(step * streams // self.steps, slot) for slot in slots]

    def _nth(self, stream: int, position: int) -> Question:
        strata = self._streams[stream]
        lap, turn = divmod(position, len(strata))
        kind = self._order(len(strata), 0, stream, lap)[turn]
        epoch, index = divmod(lap, len(strata[kind]))
        return strata[kind][self._order(len(strata[kind]), 1 + kind, stream, epoch)[index]]

    def _order(self, size: int, *key: int) -> list[int]:
        return np.random.default_rng([self._settings.seed, *key]).permutation(size).tolist()
