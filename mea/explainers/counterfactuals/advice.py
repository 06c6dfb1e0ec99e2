"""Changes that can be put to a person as advice, which is less than all that would work."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from mea.explainers.counterfactuals.base import Counterfactual
from mea.explainers.counterfactuals.constraints import Constraints
from mea.explainers.counterfactuals.personal import is_a_lack, is_personal, is_unaskable
from mea.explainers.counterfactuals.rows import RowCounterfactuals
from mea.explainers.reasons import naming_of
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import Row
from mea.inputs.tabular.dataset import Table
from mea.request import Direction
from mea.results import Edit, Part

_TREND_ROWS = 60
_ENDS = 0.1, 0.9  # the quantiles between which a number's trend is read
_REMEDIES: dict[str | None, Direction] = {"high": "decrease", "low": "increase"}


def remedies(table: Table, row: Row, reasons: Sequence[Part]) -> Constraints | None:
    """Only the reasons may change, each the way that mends it. None if none of them can."""
    held = row.frozen | table.is_protected
    free = {
        name: part
        for part in reasons
        if not held[table.part_named(name := str(part.feature))]
        and not is_personal(part)
        and name not in table.text_columns  # It could only become what someone else wrote.
    }
    ways = {name: _REMEDIES[p.direction] for name, p in free.items() if p.direction in _REMEDIES}
    return Constraints(only=list(free), directions=ways) if free else None


class Advice(RowCounterfactuals):
    """Passes over a change that is absurd to ask, unusual, or against the model's own trend."""

    def __init__(self, case: Row, constraints: Constraints) -> None:
        super().__init__(case, constraints)
        self.left_out: dict[str, None] = {}
        """Why changes that work were passed over."""
        table, count = self.moves.table, max(1, min(_TREND_ROWS, case.affordable // 20))
        self._rows = table.inputs(table.shuffled[:count])
        self._progress: dict[str, float] = {}

    def score(self, one: Counterfactual) -> float:
        score = super().score(one)
        if score and not one.at_odds and (flaw := self._flaw(one)):
            self.left_out[flaw] = None
            return 0.0
        return score

    def _flaw(self, one: Counterfactual) -> str | None:
        for part, edit in zip(one.parts, one.edits, strict=True):
            if flaw := self._absurdity(part, edit, one.option):
                return flaw
        if pair := self.unusual(one.option):
            first, second = (self.case.parts[part].label for part in pair)
            return f"next to no real case combines {first} and {second} in that way"
        for part in one.parts:
            if self._is_against_trend(part, one.option):
                label = self.case.parts[part].label
                return f"on the whole, the model counts that change of {label} against a case"
        return None

    def _absurdity(self, part: int, edit: Edit, option: Mapping[str, Any]) -> str | None:
        """Judged by names, so the owner's own word on a column overrules it."""
        table, label = self.moves.table, edit.part.label
        column = table.groups[part].columns[0]
        if part in table.allowed or column in table.directions or column in table.ranges:
            return None
        setting = "allowed" if self.moves.choices(part).offsets is None else "directions"
        if is_unaskable(edit.part):
            return f"nobody can be asked to change {label}, unless you list it in {setting}"
        name = naming_of(self.moves.row, part).codes.get(option.get(str(column), ""), str(edit.to))
        if is_a_lack(name):
            return f"it would advise “{name}” for {label}, which takes listing that in allowed"
        return None

    def _is_against_trend(self, part: int, option: Mapping[str, Any]) -> bool:
        """A number's trend is over its whole range, since a model has dips along the way."""
        names = self.moves.table.groups[part].columns
        own = {name: self.case.row[name].iloc[0] for name in names}
        new = {name: option.get(str(name), own[name]) for name in names}
        name, data = names[0], self.moves.table.known[names[0]]
        if self.moves.choices(part).offsets is not None and is_quantity(data):
            low, high = ({name: data.quantile(end, interpolation="nearest")} for end in _ENDS)
            own, new = (low, high) if new[name] > own[name] else (high, low)
        return self._mean_progress(new) < self._mean_progress(own)

    def _mean_progress(self, values: Mapping[Any, Any]) -> float:
        """Towards the goal, over real rows that are all given these values."""
        if (key := repr(values)) not in self._progress:
            rows = self._rows.copy()
            for name, value in values.items():
                dtype = self.case.masker.frame[name].dtype
                rows[name] = pd.Series([value] * len(rows), rows.index).astype(dtype)
            outputs = self.moves.table.run(rows, self.case.budget)
            self._progress[key] = float(self.case.target.progress(outputs).mean())
        return self._progress[key]
