"""How the model treats groups of people: gaps in its rates, direct use and proxies."""

import math
from collections.abc import Callable, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from pydantic import BaseModel
from scipy import special

from mea.explainers.groups import association
from mea.explainers.groups.association import FEWEST, RELIES, Auc, aucs
from mea.explainers.groups.columns import differs
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.background import typical_row
from mea.inputs.tabular.dataset import Table
from mea.inputs.tabular.groups import Group
from mea.metrics import intervals
from mea.metrics.estimates import Estimate
from mea.metrics.intervals import LEVEL, Interval
from mea.metrics.rate import Rate

FEWEST_ROWS = 20
"""A rate among fewer is listed, and left out of every comparison."""

_MOST_SWAPS = 12_000
_CANDIDATES, _MOST_PROXIES = 8, 4
_WORTH_ADDING = 0.02  # to the AUC


class Gap(NamedTuple):
    """Between two groups' rates. It allows for being one of `pairs` that were compared."""

    low_name: str
    low: Rate
    high_name: str
    high: Rate
    pairs: int

    @property
    def size(self) -> float:
        return self.high.share - self.low.share

    @property
    def interval(self) -> Interval:
        counts = self.high.events, self.high.rows, self.low.events, self.low.rows
        return intervals.difference(*counts, LEVEL / self.pairs)

    @property
    def ratio(self) -> float | None:
        return self.low.share / self.high.share if self.high.events else None

    @property
    def ratio_interval(self) -> Interval:
        """Donner and Zou's, from the two rates' own intervals."""
        low, high = self.low.share, self.high.share
        (a, b), (c, d) = (rate.interval(LEVEL / self.pairs) for rate in (self.low, self.high))
        if not low:
            return 0.0, b / c
        down = math.hypot(math.log(low / a), math.log(d / high))
        up = math.hypot(math.log(b / low), math.log(high / c))
        return low / high * math.exp(-down), low / high * math.exp(up)

    @property
    def p_value(self) -> float:
        counts = [self.low.events, self.high.events], [self.low.rows, self.high.rows]
        return min(1.0, self.pairs * intervals.rates_p_value(*counts))


class Mean(BaseModel):
    """What stands for a rate with a regressor."""

    value: float
    error: float
    """Its standard error."""
    rows: int

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        rows = len(values)
        error = values.std(ddof=1) / math.sqrt(rows) if rows > 1 else 0
        return cls(value=values.mean() if rows else 0, error=error, rows=rows)

    @property
    def estimate(self) -> Estimate | None:
        if not self.rows:
            return None
        reach = special.stdtrit(max(self.rows - 1, 1), 1 - LEVEL / 2) * self.error
        low, high = self.value - reach, self.value + reach
        return Estimate(value=self.value, low=low, high=high, rows=self.rows)


class MeanGap(NamedTuple):
    """As `Gap`, between two groups' means, by Welch's test."""

    low_name: str
    low: Mean
    high_name: str
    high: Mean
    pairs: int

    @property
    def size(self) -> float:
        return self.high.value - self.low.value

    @property
    def interval(self) -> Interval:
        reach = special.stdtrit(self._freedom, 1 - LEVEL / self.pairs / 2) * self._error
        return self.size - reach, self.size + reach

    @property
    def p_value(self) -> float:
        if not self._error:
            return float(not self.size)
        return min(1.0, self.pairs * 2 * special.stdtr(self._freedom, -self.size / self._error))

    @property
    def _error(self) -> float:
        return math.hypot(self.low.error, self.high.error)

    @property
    def _freedom(self) -> float:
        parts = sum(each.error**4 / (each.rows - 1) for each in (self.low, self.high))
        return self._error**4 / parts if parts else 1


class Proxy(BaseModel):
    """Columns that the model relies on, from which membership of `group` can be told."""

    columns: list[str]
    group: str
    auc: Auc
    relied: Rate


G = TypeVar("G", Gap, MeanGap)


def gaps(rates: dict[str, Rate]) -> list[Gap]:
    """Between each two groups that are large enough, the widest first."""
    return _between_each_two(Gap, rates, lambda rate: rate.share)


def mean_gaps(means: dict[str, Mean]) -> list[MeanGap]:
    return _between_each_two(MeanGap, means, lambda mean: mean.value)


def _between_each_two(
    kind: Callable[..., G], figures: Mapping[str, Any], value: Callable[[Any], float]
) -> list[G]:
    large = [(name, each) for name, each in figures.items() if each.rows >= FEWEST_ROWS]
    pairs = list(combinations(sorted(large, key=lambda each: value(each[1])), 2))
    return sorted((kind(*low, *high, len(pairs)) for low, high in pairs), key=lambda gap: -gap.size)


def swapped(table: Table, groups: Sequence[Rows], parts: Sequence[Group]) -> tuple[Rate, float]:
    """The decisions that change when `parts` take the typical values of some other group.

    Also how far the output moves at the most, as a mean over the rows.
    """
    columns = [column for part in parts for column in part.columns]
    typical = [typical_row(rows.inputs[columns], parts, table.schema.encoded) for rows in groups]
    in_all = sum(len(rows.sample) for rows in groups) * (len(groups) - 1)
    share, changed, sizes = min(1, min(_MOST_SWAPS, table.most_rows) / in_all), [], []
    for at, rows in enumerate(groups):
        own = rows.inputs.head(math.ceil(share * len(rows.sample)))
        before, moved, size = rows.outputs[: len(own)], np.zeros(len(own), bool), np.zeros(len(own))
        for values in (*typical[:at], *typical[at + 1 :]):
            other = own.copy()
            for name in columns:
                other[name] = values[name].array[np.zeros(len(own), dtype=int)]
            after = table.run(other, rows.budget)
            moved |= differs(table, before, after)
            size = np.maximum(size, np.abs(after - before).max(1))
        changed.append(moved)
        sizes.append(size)
    return Rate.of(np.concatenate(changed)), float(np.concatenate(sizes).mean())


def strongest_proxy(
    table: Table, everyone: Rows, groups: Sequence[Rows], parts: Sequence[Group]
) -> Proxy | None:
    """Chosen among `parts` on half of the rows, and scored by naive Bayes on the other half.

    None where the rows are too few. It has no columns where the model relies on no candidate.
    """
    codes = association.binned(table, everyone.sample, parts)
    half, tried = len(codes) // 2, []
    for rows in groups:
        members = np.isin(everyone.sample[: len(codes)], rows.positions)
        sides = (members[:half], ~members[:half], members[half:], ~members[half:])
        if min(side.sum() for side in sides) >= FEWEST:
            odds = association.held_out_odds(codes, members)
            tried.append((aucs(members[:half], odds[:half]), rows.name, members, odds))
    if not tried:
        return None
    alone, name, members, odds = max(tried, key=lambda each: each[0].max())
    chosen, best = list[int](), 0.5
    for at in np.argsort(-alone, kind="stable")[:_CANDIDATES].tolist():
        together = float(aucs(members[:half], odds[:half, [*chosen, at]].sum(1)))
        helps = together >= best + _WORTH_ADDING and len(chosen) < _MOST_PROXIES
        if helps and association.reliance(everyone, [parts[at]], _CANDIDATES).share >= RELIES:
            chosen, best = [*chosen, at], together
    return Proxy(
        columns=[parts[at].name for at in chosen],
        group=name,
        auc=Auc.of(members[half:], odds[half:, chosen].sum(1)),
        relied=association.reliance(everyone, [parts[at] for at in chosen], _CANDIDATES),
    )
