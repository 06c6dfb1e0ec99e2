"""The short list that a language model chooses parts from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

from mea.agents.prompts import quoted, shuffled
from mea.backbones.protocol import Schema, choices
from mea.inputs.case import Case, Parts
from mea.models.decision import Floats

_MOST_PICKS = 8  # each costs a small model half a second


@dataclass(frozen=True)
class Options:
    case: Case
    named: dict[str, Parts]
    picks: int
    """How many of them make a full claim."""

    def lines(self, remark: Callable[[Parts], str], values: bool = True) -> str:
        """One line an option: its name, its value if it has one, and the remark."""
        lines = []
        for name, parts in self.named.items():
            value = self.case.parts[parts[0]].value if values and len(parts) == 1 else None
            shown = "" if value is None else f" = {quoted(value, 30)}"
            lines.append(f"{quoted(name)}{shown} {remark(parts)}".strip())
        return "\n".join(lines)

    def schema(self, least: int = 1, most: int = _MOST_PICKS) -> Schema:
        most = min(most, self.picks)
        return choices(list(self.named), most, min(least, most))

    def claim(self, picked: Sequence[str]) -> Parts:
        parts = dict.fromkeys(chain.from_iterable(self.named[name] for name in picked))
        return tuple(parts)[: self.case.claims.most]


def shortlist(case: Case, preferences: Sequence[Floats]) -> Options:
    """What the preferences put first, shuffled. A part that the first one bars is not offered."""
    options, picks = case.claims.shortlist(preferences, _MOST_PICKS)
    named: dict[str, Parts] = {}
    for name, parts in shuffled(options, case.position):
        named[f"{name} #{len(named) + 1}" if name in named else name] = parts
    return Options(case, named, picks)
