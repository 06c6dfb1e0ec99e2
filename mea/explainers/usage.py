"""Whether a model really leaves a column alone.

A column can do nothing for one row and still decide it: another rule may fail as well, or only a
rare value may count. So it is also tried at more values, and in other rows.
"""

from dataclasses import dataclass

import numpy as np

from mea.inputs.case import Case, Parts, Variations

_CLIFF = 0.5  # a change this large in one row is a rule at work, however few rows meet it
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Usage:
    label: str
    values_tried: int
    flips: float
    """The share of those values, all from the data, that change this row's decision."""
    rows_tried: int
    elsewhere: float
    """The mean change in other rows' outputs when the column changes there, from 0 to 1."""
    is_used_elsewhere: bool
    is_unused: bool
    """No output moved at all, here or elsewhere."""

    @property
    def matters(self) -> bool:
        return self.flips > 0 or self.is_used_elsewhere


def usage(case: Case, parts: Parts) -> list[Usage]:
    """One for each part; or none, where parts cannot be carried to other inputs."""
    return [_judged(case, part, found) for part, found in case.variations(parts).items()]


def _judged(case: Case, part: int, found: Variations) -> Usage:
    target = case.target
    swings = [np.abs(target.bounded(after) - target.bounded(was)) for was, after in found.elsewhere]
    mean, largest = max(each.mean() for each in swings), max(each.max() for each in swings)
    here = np.abs(target.fall(found.here)).max(initial=0)
    return Usage(
        label=case.parts[part].label,
        values_tried=len(found.here),
        flips=float(target.is_changed(found.here).sum() / max(len(found.here), 1)),
        rows_tried=max(map(len, swings)),
        elsewhere=float(mean),
        is_used_elsewhere=bool(target.is_large(mean) or largest >= _CLIFF),
        is_unused=bool(max(here, largest) <= _ROUNDING),
    )
