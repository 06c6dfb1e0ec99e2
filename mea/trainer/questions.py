"""A run's questions. They are kept in its folder, since finding them can take minutes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mea.bench.items import Item, Split, build_items, usable_kinds
from mea.bench.paraphrases import paraphrases
from mea.inputs.dataset import Dataset
from mea.request import Request

Found = dict[str, Any]
"""A dataset's requests of one kind, and what was asked for."""


@dataclass(frozen=True)
class Question:
    name: str
    """The dataset's."""
    dataset: Dataset
    item: Item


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
        Question(each["pair"], datasets[each["pair"]], Item(request, paraphrases(request)))
        for each in found
        for request in map(Request.model_validate, each["requests"])
    ]
