"""A run's questions, and which of them each step asks."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

import numpy as np

from mea.environment.items import GUESSED, Item, Split, build_items, usable_kinds
from mea.inputs.dataset import Dataset
from mea.request import Request
from mea.results import InputKind
from mea.trainer.settings import Settings

_FAR = 10**6
_GUESS_TURNS = 3  # in the warm-up, where a guess teaches one choice and a claim a dozen

Found = dict[str, Any]
"""A dataset's requests of one kind, and what was asked for. Kept, since finding them is slow."""


@dataclass(frozen=True)
class Question:
    name: str
    """The dataset's."""
    dataset: Dataset
    item: Item


Stream = list[list[Question]]
"""The questions about one kind of input: a list for each turn that a kind of question takes."""


def find(
    datasets: Mapping[str, Dataset],
    kinds: Sequence[str],
    count: int,
    split: Split,
    seed: int = 0,
    known: Sequence[Found] = (),
) -> list[Found]:
    """Up to `count` of each of those kinds that a dataset allows."""

    def one(name: str, kind: str) -> Found:
        asked = {"pair": name, "kind": kind, "count": count, "split": split, "seed": seed}
        for each in known:
            if asked.items() <= each.items():
                return each
        items = build_items(datasets[name], [kind], count, split, seed)
        requests = [item.request.model_dump(mode="json", exclude_defaults=True) for item in items]
        return asked | {"requests": requests}

    usable = {name: usable_kinds(dataset) for name, dataset in datasets.items()}
    return [one(name, kind) for name in datasets for kind in kinds if kind in usable[name]]


def questions_in(found: Sequence[Found], datasets: Mapping[str, Dataset]) -> list[Question]:
    return [
        Question(each["pair"], datasets[each["pair"]], Item(request))
        for each in found
        for request in map(Request.model_validate, each["requests"])
    ]


class Schedule:
    """Each kind of input has a stream of questions, in which the kinds of question take turns.

    A batch follows from its step's number alone, so resuming needs no state.
    """

    def __init__(self, questions: Sequence[Question], settings: Settings) -> None:
        self._settings = settings
        in_epochs = math.ceil(settings.epochs * len(questions) / settings.questions)
        self.steps = in_epochs if settings.steps is None else settings.steps
        """Of GRPO."""
        strata: dict[str, dict[str, list[Question]]] = {name: {} for name in get_args(InputKind)}
        for each in questions:
            strata[each.dataset.input_kind].setdefault(each.item.kind, []).append(each)
        self._streams = [list(by_kind.values()) for by_kind in strata.values() if by_kind]
        self._warm_up_streams = [
            [kind for kind in stream for _ in range(_turns(kind))] for stream in self._streams
        ]

    def batch(self, step: int) -> list[Question]:
        """Steps count from 0."""
        size, streams = self._settings.questions, len(self._streams)
        slots = range(step * size, (step + 1) * size)
        if self._settings.schedule == "hybrid":
            return [self._nth(self._streams, slot % streams, slot // streams) for slot in slots]
        return [self._nth(self._streams, step * streams // self.steps, slot) for slot in slots]

    def warm_up_batch(self, step: int) -> list[Question]:
        """Always mixed. Far along the streams, so that GRPO does not begin with the same ones."""
        size, streams = self._settings.warm_up_questions, len(self._streams)
        slots = range(step * size, (step + 1) * size)
        return [
            self._nth(self._warm_up_streams, slot % streams, _FAR + slot // streams)
            for slot in slots
        ]

    def _nth(self, streams: Sequence[Stream], stream: int, position: int) -> Question:
        strata = streams[stream]
        lap, turn = divmod(position, len(strata))
        kind = self._order(len(strata), 0, stream, lap)[turn]
        epoch, index = divmod(lap, len(strata[kind]))
        return strata[kind][self._order(len(strata[kind]), 1 + kind, stream, epoch)[index]]

    def _order(self, size: int, *key: int) -> list[int]:
        return np.random.default_rng([self._settings.seed, *key]).permutation(size).tolist()


def _turns(of_a_kind: Sequence[Question]) -> int:
    return _GUESS_TURNS if of_a_kind[0].item.kind in GUESSED else 1
