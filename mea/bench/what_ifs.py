"""Items that name a change, as many that alter the decision as that leave it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

import numpy as np

from mea.bench.paraphrases import AREAS
from mea.errors import MeaError
from mea.explainers.what_if import altered, named_parts
from mea.inputs.case import Case
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.tabular.case import Row, plain_value
from mea.inputs.text.case import Text
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.request import Change, Request

_MOST_TRIED = 60, 12  # parts of one input, with a cheap model and with a dear one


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
                if (case.rule.decide(outcome(case, request)) != case.decided) == wanted:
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
    places = _places(case)
    order = random.permutation(len(places))[: _MOST_TRIED[case.classifier.is_expensive]]
    assert case.row_id is not None
    requests = [Request(operations=[kind], row_ids=[case.row_id], **places[at]) for at in order]
    if not requests:
        return
    masks = case.masks(named_parts(case, request) for request in requests)
    sets_a_value = kind == "change_effect" and isinstance(case, Row)
    fill = case.baselines.search[-1 if sets_a_value else 0]
    fits = (case.rule.decide(case.run(masks, [fill])[0]) != case.decided) == flips
    for at, draw in np.argwhere(fits & (masks @ case.changes[fill.draws].T)).tolist():
        request = requests[at]
        if kind == "change_effect" and isinstance(case, Row):
            donor = case.background.donors.iloc[[fill.draws[draw] - 1]]
            group = case.table.groups[int(masks[at].argmax())]
            name = max(group.columns, key=lambda each: group.one_hot and donor[each].iloc[0])
            value = plain_value(donor[name].iloc[0])
            if not isinstance(value, int | float | str) or (group.one_hot and not value):
                continue
            change = Change(feature=str(name), action="set", value=value)
            request = request.model_copy(update={"features": [], "changes": [change]})
        elif kind == "change_effect" and isinstance(case, Text):
            texts = case.dataset.inputs(random.integers(len(case.dataset.frame), size=4))
            words = {word.lower() for row in texts for word in row[-1].split() if word.isalpha()}
            request.replacement = str(random.choice(sorted(words - {*request.words}) or ["thing"]))
        yield request


def _places(case: Case) -> list[dict]:
    if isinstance(case, Row):
        return [{"features": [part.feature]} for part in case.parts]
    if isinstance(case, Text):
        return [{"words": [word]} for word in dict.fromkeys(case.keys) if str(word).isalpha()]
    return [{"box": box} for box in AREAS]
