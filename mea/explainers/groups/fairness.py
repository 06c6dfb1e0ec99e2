"""How the model treats groups of people: gaps in its rates, direct use and proxies."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from mea.explainers.groups import association
from mea.explainers.groups.association import FEWEST, RELIES, Auc, aucs
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.background import typical_row
from mea.inputs.tabular.dataset import Table
from mea.inputs.tabular.groups import Group
from mea.metrics import intervals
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


class Proxy(BaseModel):
    """Columns that the model relies on, from which membership of `group` can be told."""

    columns: list[str]
    group: str
    auc: Auc
    relied: Rate


def gaps(rates: dict[str, Rate]) -> list[Gap]:
    """Between each two groups that are large enough, the widest first."""
    large = [(name, rate) for name, rate in rates.items() if rate.rows >= FEWEST_ROWS]
    pairs = list(combinations(sorted(large, key=lambda each: each[1].share), 2))
    return sorted((Gap(*low, *high, len(pairs)) for low, high in pairs), key=lambda gap: -gap.size)


def swapped(table: Table, groups: Sequence[Rows], parts: Sequence[Group]) -> Rate:
    """The decisions that change when `parts` take the typical values of some other group."""
    columns = [column for part in parts for column in part.columns]
    typical = [typical_row(rows.inputs[columns], parts, table.schema.encoded) for rows in groups]
    in_all = sum(len(rows.sample) for rows in groups) * (len(groups) - 1)
    share, changed = min(1, min(_MOST_SWAPS, table.most_rows) / in_all), []
    for at, rows in enumerate(groups):
        own = rows.inputs.head(math.ceil(share * len(rows.sample)))
        moved = np.zeros(len(own), dtype=bool)
        for values in (*typical[:at], *typical[at + 1 :]):
            other = own.copy()
            for name in columns:
                other[name] = values[name].array[np.zeros(len(own), dtype=int)]
            after = table.classifier.rule.decide(table.run(other, rows.budget))
            moved |= after != rows.decisions[: len(own)]
        changed.append(moved)
    return Rate.of(np.concatenate(changed))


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
