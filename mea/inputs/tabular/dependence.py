"""Which values of a table's columns go together, learnt from its rows and not from the model."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import permutations

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtri

from mea.inputs.tabular.groups import Group
from mea.inputs.tabular.value_grid import ValueGrid, as_numbers
from mea.models.decision import Floats

Bins = NDArray[np.intp]

BINS = 64
"""Also the bin of a value that is not judged: a missing one, or a rarer category."""
HOLE = -1000.0
"""The affinity of two bins that do not occur together."""

_EXPECTED = 12  # rows; by chance, none of so many turns up six times in a million
_STRAYS = 0.005  # of the rows expected, which may be there all the same, as typing errors are
_MOST_PARTNERS = 40
_CLUSTER = 6  # numbers; more than a counterfactual may change
_MOST_NUMBERS = 100  # among which formulas are looked for
_EXACT = 0.05  # what a formula may leave unexplained, in standard deviations
_ROUNDING = 0.02  # the same for a grid's round numbers


@dataclass(frozen=True)
class Formula:
    """A weighted sum of some parts, or of their logarithms, that stays within bounds."""

    weights: dict[int, float]
    """The part that comes last in the table is first, as it is likeliest to be the derived one."""
    in_logs: bool
    low: float
    high: float
    usual: float
    """What a sum that is out of bounds is brought back to."""

    def term(self, part: int, numbers: Floats) -> Floats:
        return self.weights[part] * (_logs(numbers) if self.in_logs else numbers)


class Dependence:
    """Holes between pairs of parts, such as a female husband, and formulas among several.

    These mark what is impossible. But where many numbers measure one thing, correlation alone
    leaves holes between every two of them, and a value in one of those is only unusual.
    """

    def __init__(
        self,
        rows: pd.DataFrame,
        groups: Sequence[Group],
        grid: Callable[[int], ValueGrid],
        texts: Collection[str],
    ) -> None:
        self._bins = np.full((len(groups), len(rows)), BINS)
        self._edges: dict[int, Floats] = {}
        self._numbers: dict[int, Floats] = {}
        self.holes, self.ties = cache(self._holes), cache(self._ties)
        self._pairs: dict[tuple[int, int], Floats | None] = {}
        for part, group in enumerate(groups):
            if group.columns[0] in texts:
                continue
            if grid(part).numbers is None:
                self._bins[part] = _capped(grid(part).positions(group, rows))
            else:
                numbers = self._numbers[part] = as_numbers(rows[group.columns[0]])
                self._edges[part] = _edges(numbers[np.isfinite(numbers)])
                self._bins[part] = self.bins(part, numbers)

    def bins(self, part: int, values: np.ndarray) -> Bins:
        """Of numbers or, for categories, of positions in the part's grid."""
        if part not in self._edges:
            return _capped(values)
        bins = (np.searchsorted(self._edges[part], values, side="right") - 1).clip(0)
        return np.where(np.isfinite(values), bins, BINS)

    def _holes(self, part: int) -> dict[int, Floats]:
        """For each part that it has holes with, their affinity, as its bins by the other's."""
        found = {other: self._pair(part, other) for other in self._partners(part)}
        return {other: each for other, each in found.items() if each is not None}

    def _ties(self, part: int) -> dict[int, Floats]:
        """The same, with only the holes that are taken to be impossible."""
        ties = {}
        for other, affinity in self.holes(part).items():
            if not self.in_cluster(part, other):
                ties[other] = affinity
            elif (walls := self._walls(part, other) & (affinity == HOLE)).any():
                ties[other] = np.where(walls, HOLE, 0)
        return ties

    def _walls(self, one: int, other: int) -> np.ndarray:
        if one > other:
            return self._walls(other, one).T
        return np.pad(_beyond_correlation(self._seen(one, other)[:BINS, :BINS]), (0, 1))

    def is_number(self, part: int) -> bool:
        return part in self._numbers

    def in_cluster(self, one: int, other: int) -> bool:
        """Whether both are numbers, and have holes with several more of the same numbers."""
        if not (self.is_number(one) and self.is_number(other)):
            return False
        shared = self.holes(one).keys() & self.holes(other).keys() & self._numbers.keys()
        return len(shared) + 2 >= _CLUSTER

    @cached_property
    def formulas(self) -> list[Formula]:
        """Sums and differences, such as a total; then products and ratios; then orders."""
        numbers = dict(list(self._numbers.items())[:_MOST_NUMBERS])
        found: dict[frozenset[int], Formula] = {}
        for formula in (*_formulas(numbers, in_logs=False), *_formulas(numbers, in_logs=True)):
            found.setdefault(frozenset(formula.weights), formula)
        return [*found.values(), *_orders(numbers)]

    def _partners(self, part: int) -> list[int]:
        others = np.arange(len(self._bins))
        if len(others) > _MOST_PARTNERS:
            others = np.argsort(-np.abs(self._standard @ self._standard[part]))[:_MOST_PARTNERS]
        return [other for other in others.tolist() if other != part]

    @cached_property
    def _standard(self) -> Floats:
        bins = self._bins[:, :1000]
        return (bins - bins.mean(1, keepdims=True)) / (bins.std(1, keepdims=True) + 1e-9)

    def _pair(self, one: int, other: int) -> Floats | None:
        if one > other:
            return None if (pair := self._pair(other, one)) is None else pair.T
        if (one, other) not in self._pairs:
            seen = self._seen(one, other)
            self._pairs[one, other] = _affinity(seen, one in self._edges, other in self._edges)
        return self._pairs[one, other]

    def _seen(self, one: int, other: int) -> np.ndarray:
        """How many rows have each pair of bins."""
        cells = self._bins[one] * (BINS + 1) + self._bins[other]
        return np.bincount(cells, minlength=(BINS + 1) ** 2).reshape(BINS + 1, -1)


def _affinity(seen: np.ndarray, *ordered: bool) -> Floats | None:
    """The log of how much commoner each pair of bins is than by chance. None without holes."""
    expected = np.outer(seen.sum(1), seen.sum(0)) / seen.sum()
    known = seen[:BINS, :BINS], expected[:BINS, :BINS]
    holes = _empty_corners(*known, ordered)
    if not any(ordered):
        holes |= _never_met(*known) | _never_met(known[0].T, known[1].T).T
    if not holes.any():
        return None
    affinity = np.log((seen + 0.5) / (expected + 0.5)).astype(np.float32)
    affinity[:BINS, :BINS][holes] = HOLE
    return affinity


def _empty_corners(seen: np.ndarray, expected: Floats, ordered: Sequence[bool]) -> np.ndarray:
    """Cells in a corner, such as "under 25, with 10 years or more", that chance would fill."""
    axes = [axis for axis in (0, 1) if ordered[axis]]
    holes = np.zeros(seen.shape, dtype=bool)
    downs, acrosses = ((1, -1) if is_ordered else (1,) for is_ordered in ordered)
    for down in downs:
        for across in acrosses:
            there, due = seen[::down, ::across], expected[::down, ::across]
            for axis in axes:
                there, due = there.cumsum(axis), due.cumsum(axis)
            is_empty = (due >= _EXPECTED) & (there <= _STRAYS * due)
            for axis in axes:
                is_empty = np.flip(np.logical_or.accumulate(np.flip(is_empty, axis), axis), axis)
            holes |= is_empty[::down, ::across]
    return holes


def _beyond_correlation(seen: np.ndarray) -> np.ndarray:
    """Empty corners that two numbers so correlated would still fill, under a Gaussian copula."""
    shares = seen / seen.sum()
    rows, columns = shares.sum(1), shares.sum(0)
    x, y = (ndtri((each.cumsum() - each / 2).clip(1e-6, 1 - 1e-6)) for each in (rows, columns))
    correlation = np.clip(x @ shares @ y / np.sqrt((rows @ x**2) * (columns @ y**2)), -0.99, 0.99)
    density = columns * np.exp(-((y - correlation * x[:, None]) ** 2) / (2 - 2 * correlation**2))
    density = density * np.exp(y**2 / 2) + 1e-300
    expected = seen.sum(1, keepdims=True) * density / density.sum(1, keepdims=True)
    return _empty_corners(seen, expected, (True, True))


def _never_met(seen: np.ndarray, expected: Floats) -> np.ndarray:
    """The categories that one is never seen with, if together they are too many for chance."""
    missed, by_chance = (expected * (seen == 0)).sum(1), (expected * np.exp(-expected)).sum(1)
    return (seen == 0) & (expected > 0) & (missed >= _EXPECTED + 3 * by_chance)[:, None]


def _formulas(numbers: dict[int, Floats], in_logs: bool) -> Iterator[Formula]:
    """Each column in turn is fitted on the earlier ones that no formula gives."""
    columns = {part: _logs(each) if in_logs else each for part, each in numbers.items()}
    parts = [part for part, each in columns.items() if np.isfinite(each).mean() > 0.7]
    if len(parts) < 2:
        return
    data = np.column_stack([columns[part] for part in parts])
    data = data[np.isfinite(data).all(1)]
    if len(data) < 5 * len(parts) + 20:  # With few rows, anything fits.
        return
    spread = data.std(0)
    standard = (data - data.mean(0)) / np.where(spread > 0, spread, 1)
    correlation = standard.T @ standard / len(data)

    def fit(at: int, on: list[int]) -> tuple[Floats, bool]:
        weights = np.linalg.lstsq(correlation[np.ix_(on, on)], correlation[on, at])[0]
        # Enough related columns come near to anything, so a long formula must be more exact.
        most = _EXACT if len(on) <= 2 else _EXACT / 5
        return weights, 1 - weights @ correlation[on, at] < most**2

    basis: list[int] = []
    for at in np.flatnonzero(np.ptp(data, axis=0) > 0).tolist():
        used = [each for each, w in zip(basis, fit(at, basis)[0], strict=True) if abs(w) > _EXACT]
        weights, is_exact = fit(at, used)
        if not is_exact:
            basis.append(at)
            continue
        members = [at, *used]
        weights = np.append(1, -weights) / spread[members]
        low, high = np.quantile(data[:, members] @ weights, [0.01, 0.99])
        by_part = dict(zip((parts[each] for each in members), weights.tolist(), strict=True))
        yield Formula(by_part, in_logs, low - _ROUNDING, high + _ROUNDING, (low + high) / 2)


def _orders(numbers: dict[int, Floats]) -> Iterator[Formula]:
    """Pairs in which one never exceeds the other, as years employed and age, though it could."""
    for lower, upper in permutations(numbers, 2):
        gaps = numbers[upper] - numbers[lower]
        if (gaps < 0).any() or not (known := np.isfinite(gaps)).any():
            continue
        by_chance = np.searchsorted(np.sort(numbers[upper][known]), numbers[lower][known]).mean()
        if by_chance >= _EXPECTED:
            yield Formula({lower: -1, upper: 1}, False, 0, np.inf, np.quantile(gaps[known], 0.05))


def _logs(numbers: Floats) -> Floats:
    return np.log(np.where(numbers > 0, numbers, np.nan))


def _edges(numbers: Floats) -> Floats:
    """Where each bin starts. Half follow the distinct values, for a column that is mostly 0."""
    if len(distinct := np.unique(numbers)) <= BINS:
        return distinct
    shares = np.arange(BINS // 2) / (BINS // 2)
    by_rows = np.quantile(numbers, shares, method="lower")
    return np.union1d(by_rows, np.quantile(distinct, shares + 1 / BINS, method="lower"))


def _capped(positions: np.ndarray) -> Bins:
    return np.where((positions < 0) | (positions > BINS), BINS, positions).astype(np.intp)
