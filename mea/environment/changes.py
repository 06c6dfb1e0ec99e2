"""Items that name a change, as many that alter the decision as that leave it."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from mea.errors import MeaError
from mea.explainers.what_if import altered, named_parts
from mea.inputs.case import Baseline, Case
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.tabular.case import Row, plain_value
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.request import Change, Request

CENTRE = (0.25, 0.25, 0.75, 0.75)
AREAS = {
    CENTRE: "the centre",
    (0.0, 0.0, 0.5, 0.5): "the top left",
    (0.5, 0.0, 1.0, 0.5): "the top right",
    (0.0, 0.5, 0.5, 1.0): "the bottom left",
    (0.5, 0.5, 1.0, 1.0): "the bottom right",
}

_MOST_TRIED, _MOST_TRIED_IF_EXPENSIVE = 60, 12  # parts of one input


def balanced(dataset: Dataset, kind: str, rows: Positions, count: int) -> list[Request]:
    """They alternate, so that any even number of the first is balanced too."""
    found: dict[bool, list[Request]] = {True: [], False: []}
    for row in rows.tolist():
        if len(found[False]) >= count / 2:
            break
        # Rows are asked in turn, or the ones that keep their decision would all be the sure ones.
        wanted = len(found[True]) == len(found[False])
        with suppress(MeaError):  # an unreadable input, or a value that no change may set
            case = dataset.case(row, Budget(dataset.limits))
            for request in _likely(case, kind, wanted):
                if case.target.is_changed(outcome(case, request)) == wanted:
                    found[wanted].append(request)
                break
    return list(chain.from_iterable(zip(found[True], found[False], strict=False)))


def outcome(case: Case, request: Request) -> Floats:
    """The model's outputs after the change, or under the paper's mask."""
    if request.operations == ["change_effect"]:
        return altered(case, request).before
    return case.run(case.masks([named_parts(case, request)]), case.baselines.check[:1])[0][0, 0]


def _likely(case: Case, kind: str, flips: bool) -> Iterator[Request]:
    """Requests in a seeded order. Masking their parts has the result that is wanted."""
    random = np.random.default_rng(case.position)
    edits = _EDITS[case.input_kind](case, random)
    places = edits.places()
    most = _MOST_TRIED_IF_EXPENSIVE if case.classifier.is_expensive else _MOST_TRIED
    order = random.permutation(len(places))[:most]
    assert case.row_id is not None
    requests = [Request(operations=[kind], row_ids=[case.row_id], **places[at]) for at in order]
    if not requests:
        return
    masks = case.masks(named_parts(case, request) for request in requests)
    baseline = case.baselines.search[0] if kind == "mask_effect" else edits.baseline()
    fits = case.target.is_changed(case.run(masks, [baseline])[0]) == flips
    for at, draw in np.argwhere(fits & (masks @ case.changes[baseline.draws].T)).tolist():
        if kind == "mask_effect":
            yield requests[at]
        elif changed := edits.with_value(requests[at], baseline.draws[draw]):
            yield changed


@dataclass
class _Edits(ABC):
    """How a request names a part of one kind of input, and a new value for it."""

    case: Case
    random: np.random.Generator

    @abstractmethod
    def places(self) -> list[dict[str, Any]]:
        """For each thing that can be named, the fields of a `Request` that name it."""

    def baseline(self) -> Baseline:
        """The mask that is most like such a change."""
        return self.case.baselines.search[0]

    def with_value(self, request: Request, draw: int) -> Request | None:
        return request


class _Areas(_Edits):
    def places(self) -> list[dict[str, Any]]:
        return [{"box": box} for box in AREAS]


class _Words(_Edits):
    def places(self) -> list[dict[str, Any]]:
        return [{"words": [word]} for word in dict.fromkeys(self.case.keys) if str(word).isalpha()]

    def with_value(self, request: Request, draw: int) -> Request:
        """A word from other texts."""
        dataset = self.case.dataset
        texts = dataset.inputs(self.random.integers(len(dataset.frame), size=4))
        words = {word.lower() for row in texts for word in row[-1].split() if word.isalpha()}
        word = self.random.choice(sorted(words - {*request.words}) or ["thing"])
        return request.model_copy(update={"replacement": str(word)})


class _Columns(_Edits):
    case: Row

    def places(self) -> list[dict[str, Any]]:
        return [{"features": [part.feature]} for part in self.case.parts]

    def baseline(self) -> Baseline:
        return self.case.baselines.search[-1]

    def with_value(self, request: Request, draw: int) -> Request | None:
        """The value of the real row that was drawn, if a request can express it."""
        donor = self.case.background.donors.iloc[[draw - 1]]
        group = self.case.table.groups[self.case.named(request)[0]]
        name = max(group.columns, key=lambda each: group.one_hot and donor[each].iloc[0])
        value = plain_value(donor[name].iloc[0])
        if not isinstance(value, int | float | str) or (group.one_hot and not value):
            return None
        change = Change(feature=str(name), action="set", value=value)
        return request.model_copy(update={"features": [], "changes": [change]})


_EDITS: dict[str, type[_Edits]] = {"table": _Columns, "text": _Words, "image": _Areas}
