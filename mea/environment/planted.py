"""Whether an answer finds a shortcut that was put there on purpose."""

from contextlib import suppress
from itertools import product

import numpy as np

from mea.environment.items import Item
from mea.errors import MeaError
from mea.explainers.kinds import KINDS
from mea.explainers.what_if import named_parts
from mea.inputs.case import Case, Parts
from mea.inputs.dataset import Dataset
from mea.inputs.text.spans import bare
from mea.models.budget import Budget
from mea.request import Request
from mea.results import Part

ASKED = ("most_responsible", "least_responsible")


def driven_case(dataset: Dataset, shortcut: Request, item: Item) -> Case | None:
    """The item's input, if hiding the shortcut lowers its decision more than hiding anything else.

    The comparison is exhaustive, over both masks, and owes nothing to the search.
    """
    position = dataset.ids.position(item.request.row_ids[0])
    if item.kind in ASKED and ("marked" not in dataset.frame or dataset.frame.marked[position]):
        case = dataset.case(position, Budget(dataset.limits))
        with suppress(MeaError):  # This text lacks the word.
            masks = case.masks([named_parts(case, shortcut), *_rivals(case, shortcut)])
            falls = KINDS["most_responsible"].merit(case, masks, case.baselines.check)
            if falls.argmax() == 0 and case.target.is_real(falls[0]):
                return case
    return None


def is_named(case: Case, shortcut: Request, parts: list[Part]) -> bool:
    """A box names it by covering half of it or more."""
    if shortcut.box is None:
        words = {bare(word) for part in parts for word in (part.text or "").split()}
        return bool({*shortcut.words} & words or {*shortcut.features} & {p.feature for p in parts})
    assert case.preview.image is not None
    mark = np.reshape(shortcut.box, (2, 2)) * case.preview.image.size
    boxes = (np.reshape(part.box, (2, 2)) for part in parts if part.box)
    shared = ((np.minimum(box[1], mark[1]) - np.maximum(box[0], mark[0])).clip(0) for box in boxes)
    return any(sides.prod() >= (mark[1] - mark[0]).prod() / 2 for sides in shared)


def _rivals(case: Case, shortcut: Request) -> list[Parts]:
    """Each part alone or, against a box, each sixteenth of the picture."""
    if shortcut.box is None:
        return [(part,) for part in range(len(case.parts))]
    corners = product(np.arange(4) / 4, repeat=2)
    return [case.named(Request(box=(x, y, x + 0.25, y + 0.25))) for x, y in corners]
