"""The short list that a language model chooses parts from."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from mea.agents.prompts import quoted, shuffled
from mea.backbones.protocol import Schema, choices
from mea.inputs.case import Case, Parts, best_first
from mea.inputs.image.case import Picture
from mea.inputs.image.grid import distinct
from mea.models.decision import Floats
from mea.words import shorten

_MOST_PICKS = 8  # each costs a small model half a second
_MOST_BOXES = 7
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


def shortlist(case: Case, preferences: Sequence[Floats]) -> Options:
    """What the preferences put first, shuffled. A part that the first one bars is not offered."""
    if isinstance(case, Picture):
        return _boxes(case, preferences)
    ranks = zip(*map(best_first, preferences), strict=True)
    merged = dict.fromkeys(chain.from_iterable(ranks))
    order = tuple(part for part in merged if preferences[0][part] > -np.inf) or tuple(merged)
    # Where a claim may name many parts, they come in bundles.
    size = math.ceil(case.most_parts / _MOST_PICKS)
    picks = math.ceil(case.most_parts / size)
    starts = range(0, min(len(order), size * (picks + _SPARE)), size)
    named: dict[str, Parts] = {}
    for bundle in shuffled((order[start : start + size] for start in starts), case.position):
        name = shorten(" ".join(case.parts[bundle[0]].label.split()), 40)
        _add(named, name + (f" and {len(bundle) - 1} more" if len(bundle) > 1 else ""), bundle)
    return Options(case, named, min(picks, len(named)))


def _boxes(case: Picture, preferences: Sequence[Floats]) -> Options:
    ranks = zip(*(distinct(case.grid.ranked(each), 2) for each in preferences), strict=False)
    boxes = distinct([*chain.from_iterable(ranks), *case.regions()], _MOST_BOXES, 0.6)
    named: dict[str, Parts] = {}
    if case.most_parts > case.grid.quarter:  # as in the paper, which has no budget
        strongest = best_first(preferences[0])[: len(case.parts) // 8]
        named["all that stands out"] = case.grid.cells(case.grid.around(strongest))
        named["the whole picture"] = tuple(range(len(case.parts)))
    for box in shuffled(boxes, case.position):
        _add(named, case.grid.place(box).split(" of ")[0], case.grid.cells(box))
    return Options(case, named, 1)


def _add(named: dict[str, Parts], name: str, parts: Parts) -> None:
    named[f"{name} #{len(named) + 1}" if name in named else name] = parts
