"""What would change the decision across a group: the shortest flips of a few rows, by column."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import mode

import numpy as np

from mea.explainers.counterfactuals import Constraints, RowCounterfactuals
from mea.explainers.counterfactuals.personal import is_personal
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import Row
from mea.results import Line
from mea.words import number


class CommonFlip(Line):
    column: str
    class_: str
    rows: int
    usual_change: str


def common_flips(
    cases: Sequence[Row], constraints: Constraints, goal: str | None = None
) -> tuple[list[CommonFlip], int, int]:
    """Also how many of the rows could be flipped, and how many more only unrealistically.

    `goal` stands for the class in each line, where every row has a goal of its own.
    """
    changes: dict[tuple[bool, str, str], list[float | str]] = defaultdict(list)
    flipped = unrealistic = 0
    for case in cases:
        search = RowCounterfactuals(case, constraints, quick=True)
        found = search.realise(tuple(range(len(case.parts))))
        if not search.score(found):
            continue
        if found.at_odds:
            unrealistic += 1
            continue
        flipped += 1
        for edit in found.edits:
            name = str(edit.part.feature)
            new, own = found.option.get(name), case.row.get(name)
            moves = own is not None and is_quantity(own) and own.notna().all()
            change = new - own.iloc[0] if moves else str(edit.to)
            towards = goal or case.target.rival_name
            changes[is_personal(edit.part), edit.part.label, towards].append(change)
    ranked = sorted(changes.items(), key=lambda each: (each[0][0], -len(each[1])))
    lines = [
        CommonFlip(column=label, class_=name, rows=len(each), usual_change=_usual(each))
        for (_, label, name), each in ranked
    ]
    return lines, flipped, unrealistic


def _usual(changes: list[float | str]) -> str:
    amounts = np.array([change for change in changes if not isinstance(change, str)], dtype=float)
    if len(amounts) < len(changes) / 2:
        return f"to {mode(change for change in changes if isinstance(change, str))}"
    ways = {"up": amounts[amounts > 0], "down": -amounts[amounts < 0]}
    return ", or ".join(f"{way} by {number(np.median(by))}" for way, by in ways.items() if len(by))
