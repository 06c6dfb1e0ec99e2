"""Whether two requests ask the same thing."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from mea.agent import Agent
from mea.errors import MeaError
from mea.explainers.groups.selection import select
from mea.inputs.dataset import Dataset
from mea.models.budget import Budget
from mea.parser.state import State
from mea.progress import Progress
from mea.request import LOW, SCORE, Condition, Request

# Each pair gives the same answer to the same other fields.
_TWINS = {"change_effect": "predict", "distinctive": "most_responsible"}
_OF_A_CLASS = ("score", "ranking")
_AS_GIVEN = (
    *("new_case", "by", "bands", "top", "box", "cut_off", "costs", "significance", "directions"),
    *("reader", "length", "statistic", "goal", "check", "place", "source"),
)


@dataclass(frozen=True)
class Judged:
    question: str
    is_served: bool
    verdict: Literal["right", "offered", "asked back", "misread"]
    """With "offered", it asked back and one of its choices was right."""
    found: Request
    seconds: float


def judge(
    agent: Agent,
    question: str,
    state: State,
    is_right: Callable[[Request], bool],
    is_served: bool = True,
) -> Judged:
    start = time.perf_counter()
    understood = agent.parser.understand(question, state, Progress())
    seconds, found = time.perf_counter() - start, understood.request
    verdict: Any
    if not found.unclear:
        verdict = "right" if is_right(found) else "misread"
    elif not is_served:
        verdict = "right"
    else:
        is_offered = any(is_right(choice.request) for choice in understood.choices)
        verdict = "offered" if is_offered else "asked back"
    return Judged(question, is_served, verdict, found, seconds)


def same(one: Request, other: Request, dataset: Dataset) -> bool:
    """Conditions are the same if they pick the same rows."""
    try:
        return essence(one, dataset) == essence(other, dataset)
    except MeaError:
        return False


def essence(request: Request, dataset: Dataset) -> dict[str, Any]:
    names, operations = dataset.classifier.names, {_TWINS.get(n, n) for n in request.operations}
    is_binary = len(names) == 2
    found = {name: getattr(request, name) or None for name in _AS_GIVEN}
    found |= {
        "operations": operations,
        "rows": {str(row).casefold() for row in request.row_ids},
        "groups": {
            picked(request.filters, dataset),
            (request.versus and picked(request.versus, dataset)) or None,
        },
        "share": request.share
        and picked([*request.share], dataset) & picked(request.filters, dataset),
        "changes": {(c.feature, c.action, c.value, c.percent) for c in request.changes},
        "bounds": {(each.feature, each.op, each.value) for each in request.bounds},
        "features": {*request.features},
        "frozen": {*request.frozen},
        "texts": [_bare(text) for text in request.texts],
        "words": {*map(_bare, request.words)},
        "replacement": _bare(request.replacement or ""),
        "metric": request.metric or "accuracy",
        "order": request.order or "highest",
        "against": None if is_binary else request.against,
    }
    if dataset.is_regression and "ranking" in operations:
        # With no column named, it ranks by the prediction, and the low end is the reverse order.
        found["features"] = found["features"] or {SCORE}
        found["order"] = "lowest" if request.assumed == LOW else found["order"]
    elif operations & {*_OF_A_CLASS}:
        is_positive = is_binary and "score" in operations
        usual = names[dataset.classifier.rule.positive] if is_positive else None
        found["class"] = request.assumed or request.against or usual
        if is_binary and "ranking" in operations and found["class"] == names[0]:
            # The likeliest of one class are the least likely of the other.
            found |= {
                "class": names[1],
                "order": "lowest" if found["order"] == "highest" else "highest",
            }
    if request.side and is_binary and request.towards:
        found["side"] = (request.side == "for") == (request.towards == names[0])
    elif request.towards or request.side == "against":
        found["side"] = request.side, request.towards
    return found


def picked(conditions: Sequence[Condition], dataset: Dataset) -> frozenset[int]:
    return frozenset(select(dataset, conditions, [], Budget(dataset.limits), "").positions.tolist())


def _bare(text: str) -> str:
    return text.casefold().strip(" \"'“”‘’.!?")
