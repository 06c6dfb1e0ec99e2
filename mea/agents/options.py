"""The short list that a language model chooses parts from."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from mea.agents.prompts import quoted
from mea.backbones.protocol import Schema, choices
from mea.models.case import Case, Parts
from mea.words import shorten

_MOST_PICKS = 8  # each costs a small model half a second
_SPARE = 4  # options beyond those that can be picked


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
        return tuple(parts)[: self.case.most_parts]


def shortlist(case: Case, rankings: Sequence[Parts]) -> Options:
    """The parts that the rankings put first. Where a claim may name many, they come in bundles."""
    merged = [part for rank in zip_longest(*rankings) for part in rank if part is not None]
    order = tuple(dict.fromkeys([*merged, *range(len(case.parts))]))
    size = math.ceil(case.most_parts / _MOST_PICKS)
    picks = math.ceil(case.most_parts / size)
    bundles = [order[start : start + size] for start in range(0, len(order), size)]
    named: dict[str, Parts] = {}
    for bundle in bundles[: picks + _SPARE]:
        name = shorten(" ".join(case.parts[bundle[0]].label.split()), 40)
        name += f" and {len(bundle) - 1} more" if len(bundle) > 1 else ""
        named[f"{name} #{len(named) + 1}" if name in named else name] = bundle
    return Options(case, named, picks)
