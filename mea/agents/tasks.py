"""The autonomous tasks: the language model studies the input itself, without the tools."""

from collections.abc import Callable
from dataclasses import dataclass

from mea.agents.inquiry import Inquiry
from mea.agents.options import Options, shortlist
from mea.agents.prompts import quoted
from mea.backbones.protocol import form, prose
from mea.inputs.case import Parts

_MOST_NOTED = 4
_TEXT_CHARACTERS = 600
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


def _grounding(inquiry: Inquiry) -> Observation:
    options, lines = _as_they_are(inquiry)
    reply = inquiry.ask("grounding.txt", form(parts=options.schema(most=_MOST_NOTED)), parts=lines)
    return Observation("grounding", options.claim(reply["parts"]))


def _reasoning(inquiry: Inquiry) -> Observation:
    _, lines = _as_they_are(inquiry)
    reply = inquiry.ask("reasoning.txt", form(thought=prose(_THOUGHT_CHARACTERS)), parts=lines)
    return Observation("reasoning", thought=reply["thought"])


def _comparison(inquiry: Inquiry) -> Observation:
    case, other = inquiry.case, inquiry.case.neighbour()
    if not other:
        return Observation("comparison")
    options = shortlist(case, [inquiry.unusual + case.masks([tuple(other)])[0]])

    def remark(parts: Parts) -> str:
        differing = [other[part] for part in parts if part in other]
        most_differ = 2 * len(differing) >= len(parts)
        return f"(in the other: {quoted(differing[0] if most_differ else 'the same', 30)})"

    schema = form(parts=options.schema(most=_MOST_NOTED))
    reply = inquiry.ask("comparison.txt", schema, parts=options.lines(remark))
    return Observation("comparison", options.claim(reply["parts"]))


def _as_they_are(inquiry: Inquiry) -> tuple[Options, str]:
    def typical(parts: Parts) -> str:
        value = case.parts[parts[0]].typical
        return "" if value is None else f"(typical: {quoted(value, 30)})"

    case = inquiry.case
    options = shortlist(case, [inquiry.unusual])
    text = f"Text: {quoted(case.preview.text, _TEXT_CHARACTERS)}\n" if case.preview.text else ""
    return options, text + options.lines(typical)


TASKS = {
    task.name: task
    for task in (
        Task("grounding", "look for what is unusual in the input", _grounding),
        Task("comparison", "compare with a similar input that got another {decision}", _comparison),
        Task("reasoning", "think from general knowledge; slow", _reasoning),
    )
}
