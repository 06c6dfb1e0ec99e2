"""The autonomous tasks: the language model studies the input itself, without the tools."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mea.agents.inquiry import Inquiry
from mea.agents.options import Options, shortlist
from mea.agents.prompts import quoted
from mea.backbones.protocol import form, prose
from mea.models.case import Case, Parts

_MOST_NOTED = 4
_THOUGHT_CHARACTERS = 160


@dataclass(frozen=True)
class Observation:
    task: str
    parts: Parts = ()
    thought: str = ""
    """Unchecked prose. The Actor reads it; a person never does."""


@dataclass(frozen=True)
class Task:
    name: str
    purpose: str
    """What the Proposer is told."""
    run: Callable[[Inquiry], Observation]


def unusual_first(case: Case) -> Parts:
    return tuple(np.argsort(-case.standing_out(), kind="stable").tolist())


def _grounding(inquiry: Inquiry) -> Observation:
    options, lines = _as_they_are(inquiry.case)
    reply = inquiry.ask("grounding.txt", form(parts=options.schema(most=_MOST_NOTED)), parts=lines)
    return Observation("grounding", options.claim(reply["parts"]))


def _reasoning(inquiry: Inquiry) -> Observation:
    _, lines = _as_they_are(inquiry.case)
    reply = inquiry.ask("reasoning.txt", form(thought=prose(_THOUGHT_CHARACTERS)), parts=lines)
    return Observation("reasoning", thought=reply["thought"])


def _comparison(inquiry: Inquiry) -> Observation:
    case, other = inquiry.case, inquiry.case.neighbour()
    if not other:
        return Observation("comparison")
    options = shortlist(case, [tuple(part for part in unusual_first(case) if part in other)])
    lines = options.lines(
        lambda parts: f"(the other: {quoted(other.get(parts[0], 'the same'), 30)})"
    )
    reply = inquiry.ask("comparison.txt", form(parts=options.schema(most=_MOST_NOTED)), parts=lines)
    return Observation("comparison", options.claim(reply["parts"]))


def _as_they_are(case: Case) -> tuple[Options, str]:
    def typical(parts: Parts) -> str:
        value = case.parts[parts[0]].typical
        return "" if value is None else f"(typical: {quoted(value, 30)})"

    options = shortlist(case, [unusual_first(case)])
    return options, options.lines(typical)


TASKS = {
    task.name: task
    for task in (
        Task("grounding", "look for what is unusual in the input", _grounding),
        Task("comparison", "compare with a similar input that got another decision", _comparison),
        Task("reasoning", "think from general knowledge; slow", _reasoning),
    )
}
