"""A short rule that a row meets, and under which other rows get its decision.

A beam search adds one condition at a time. Where few real rows meet a rule, they are joined by
made-up ones that do, since a search among a few rows would fit their accidents.
"""

import heapq
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mea.explainers.sufficient.evidence import TARGET, bound
from mea.inputs.case import Case
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.tabular.case import Row
from mea.inputs.tabular.categories import typed
from mea.inputs.tabular.dataset import Table
from mea.inputs.tabular.groups import Group
from mea.inputs.tabular.masker import Masker
from mea.inputs.tabular.value_grid import as_numbers, value_grid
from mea.models.budget import BudgetSpent
from mea.models.decision import Floats
from mea.request import Filter

Bools = NDArray[np.bool_]
Rule = tuple[int, ...]
"""Positions among the conditions."""

MOST_CONDITIONS = 5
_MOST_ROWS = 12_000
_MOST_PARTS = 30
_CUTS = np.linspace(0, 1, 33)
_RULED_OUT = 8  # of a column's other categories, the commonest
_ENOUGH, _MADE_UP = 300, 500  # rows
_Z = -2.0  # a wide margin, as the best of many rules is chosen
_BEAM = 3


def split(row: Row) -> tuple[Positions, Positions]:
    """Real rows for the search, and as many others for the test. The row itself is in neither."""
    table = row.table
    positions = table.shuffled[: min(_MOST_ROWS, table.most_rows)]
    searched, held_out = positions[::2], positions[1::2]
    return searched[searched != row.position], held_out[held_out != row.position]


def keeps(case: Case, positions: Positions) -> Bools:
    """Whether each of these real rows gets the case's decision."""
    return ~case.target.is_changed(cast(Dataset, case.dataset).outputs(positions, case.budget))


@dataclass(frozen=True)
class _Condition:
    part: int
    filter: Filter
    holds: Bools
    """For each real row."""

    @property
    def slot(self) -> tuple[Any, ...]:
        """A rule has no use for two conditions with the same."""
        each = self.filter
        return each.feature, each.op, each.value if each.op == "!=" else None


@dataclass(frozen=True)
class _Extensions:
    """For each condition, the rule with that added."""

    assured: Floats
    """A lower bound on its precision; minus infinity where it may not be added."""
    gain: Floats
    """Real rows that keep the decision, less those that do not at the price set by the target."""


class RuleSearch:
    def __init__(self, row: Row, positions: Positions) -> None:
        self.row, self.table = row, cast(Table, row.table)
        self.rows, self.kept = self.table.inputs(positions), keeps(row, positions)
        self.masker = Masker([self.rows], self.table.groups)
        # Where nearly all rows get this decision, a rule must still rule out most of the rest.
        self.target = max(TARGET, 1 - (1 - self.kept.mean()) / 4)
        self.fewest = int(np.clip(self.kept.sum() // 8, 1, 40))
        """Real rows that a rule must cover, or it could not be tested."""
        by_part = (list(self._conditions(part)) for part in range(len(row.parts)))
        telling = heapq.nlargest(_MOST_PARTS, by_part, key=self._telling)
        self.conditions = [condition for each in telling for condition in each]
        self.holds = np.array([each.holds for each in self.conditions])
        self._extended: dict[frozenset[int], _Extensions] = {}
        self._best: tuple[float, Rule] = (-np.inf, ())

    def run(self, most: int = MOST_CONDITIONS) -> list[Filter]:
        """The shortest rule that reaches the target or, failing that, the nearest. Maybe none."""
        if self.conditions and not self.kept.all():
            with suppress(BudgetSpent), self.row.budget.up_to(1):
                if rule := self._grown(most):
                    self._best = np.inf, rule
                    self._best = np.inf, self._widened(rule)
        return [self.conditions[at].filter for at in self._best[1]]

    def _grown(self, most: int) -> Rule | None:
        beam: list[Rule] = [()]
        for _ in range(most):
            extensions = [self._extensions(rule) for rule in beam]
            assured = np.array([each.assured for each in extensions])

            def best(merit: Floats, beam: list[Rule] = beam) -> Rule:
                at, condition = np.unravel_index(merit.argmax(), merit.shape)
                return (*beam[at], int(condition))

            if np.isneginf(assured).all():
                break
            if (reaches := assured >= self.target).any():
                return best(np.where(reaches, [each.gain for each in extensions], -np.inf))
            if assured.max() > self._best[0] + 0.005:  # A longer rule must be worth its length.
                self._best = assured.max(), best(assured)
            # From the surest step to the one that keeps most rows, which leaves room for more.
            support = np.array([self._support(rule) for rule in beam]) + 1e-9
            rise = assured - self.kept.mean()
            merits = (rise * support ** (power / (2 * _BEAM)) for power in range(_BEAM))
            beam = list({frozenset(rule): rule for rule in map(best, merits)}.values())
        return None

    def _widened(self, rule: Rule) -> Rule:
        """Each condition in turn gives way to the best one beside the others, or to none."""
        for condition in rule:
            rest = tuple(each for each in rule if each != condition)
            if rest and self._extensions(rest[:-1]).assured[rest[-1]] >= self.target:
                rule = rest
                continue
            extensions = self._extensions(rest)
            if (reaches := extensions.assured >= self.target).any():
                better = int(np.where(reaches, extensions.gain, -np.inf).argmax())
                rule = tuple(better if each == condition else each for each in rule)
        return rule

    def _support(self, rule: Rule) -> Floats:
        return self.holds[:, self.holds[list(rule)].all(0) & self.kept].sum(1)

    def _extensions(self, rule: Rule) -> _Extensions:
        if (key := frozenset(rule)) in self._extended:
            return self._extended[key]
        meets = self.holds[list(rule)].all(0)
        kept, tested = self._support(rule), self.holds[:, meets].sum(1)
        assured = bound(kept, tested, _Z)
        gain = kept - (tested - kept) / (1 - self.target)
        if rule and meets.sum() < _ENOUGH:
            holds, keep = self._made_up(rule)
            pooled = bound(kept + holds[:, keep].sum(1), tested + holds.sum(1), _Z)
            # Made-up rows can vouch for a rule only as far as the real ones agree.
            assured = np.maximum(assured, np.minimum(pooled, kept / np.maximum(tested, 1)))
        slots = {self.conditions[at].slot for at in rule}
        is_open = np.array([each.slot not in slots for each in self.conditions])
        assured[~is_open | (kept < self.fewest)] = -np.inf
        self._extended[key] = _Extensions(assured, gain)
        return self._extended[key]

    def _made_up(self, rule: Rule) -> tuple[Bools, Bools]:
        """Real rows, with the parts that fail the rule taken from rows that meet it.

        Returns conditions by rows, and whether each row keeps the decision.
        """
        random = np.random.default_rng(rule)
        count = int(np.clip(self.row.affordable // 40, 1, _MADE_UP))
        own = random.integers(len(self.rows), size=count)
        donors = random.choice(np.flatnonzero(self.holds[list(rule)].all(0)), count)
        masks = np.zeros((count, len(self.row.parts)), dtype=bool)
        for at in rule:
            masks[:, self.conditions[at].part] |= ~self.holds[at, own]
        outputs = self.table.run(self.masker.mixed(masks, own, donors), self.row.budget)
        is_taken = masks[:, [each.part for each in self.conditions]].T
        holds = np.where(is_taken, self.holds[:, donors], self.holds[:, own])
        return holds, ~self.row.target.is_changed(outputs)

    def _telling(self, conditions: list[_Condition]) -> float:
        centred = self.kept - self.kept.mean()
        return max((centred[each.holds].sum() for each in conditions), default=-np.inf)

    def _conditions(self, part: int) -> Iterator[_Condition]:
        """Those that the row meets, and that some real row does not."""
        group = self.table.groups[part]
        for name in group.columns:
            if name in self.table.text_columns:
                continue
            for op, value, holds in self._comparisons(name, is_dummy=group.one_hot):
                if not holds.all():
                    each = Filter(on="feature", feature=str(name), op=op, value=typed(value))
                    yield _Condition(part, each, holds)

    def _comparisons(self, name: Any, is_dummy: bool) -> Iterator[tuple[Any, Any, Bools]]:
        column, own = self.rows[name], self.row.row[name]
        if own.hasnans:
            yield "==", None, column.isna().to_numpy()
            return
        grid = value_grid(self.rows, Group(str(name), (name,)), self.table.is_coded(name))
        values = grid.values[name]
        if is_dummy or grid.numbers is None or len(values) <= 2:
            yield "==", own.iloc[0], _equal(column, own.iloc[0])
            others = values[~_equal(values, own.iloc[0])] if len(values) > 2 else values[:0]
            for other in others.head(_RULED_OUT).array:
                yield "!=", other, column.notna().to_numpy() & ~_equal(column, other)
            return
        numbers, (number,) = as_numbers(column), as_numbers(own)
        known = numbers[np.isfinite(numbers)]
        marks = [*np.quantile(known, _CUTS), *np.quantile(np.unique(known), _CUTS), number]
        cuts = np.searchsorted(grid.numbers, marks)
        for at in np.unique(np.append(cuts, cuts[-1] - 1).clip(0, len(values) - 1)):
            if number >= (cut := grid.numbers[at]):
                yield ">=", values.iloc[at], numbers >= cut
            if number <= cut:
                yield "<=", values.iloc[at], numbers <= cut


def _equal(column: pd.Series, value: Any) -> Bools:
    return (column == value).fillna(False).to_numpy(bool)
