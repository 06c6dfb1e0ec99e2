"""Short rules for where something happens more often, such as a model's mistakes.

Every row is used, and a weighted Bonferroni correction allows for the rules that could have been
tried. To hold out half of the rows instead would cost far more power.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri, rel_entr

from mea.explainers.groups.columns import column_names, has_order, is_date, label_of
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.case import plain_value
from mea.inputs.text.spans import bare
from mea.metrics.calibration import quantile_bins
from mea.metrics.intervals import LEVEL
from mea.metrics.rate import Rate
from mea.request import Filter
from mea.results import Line
from mea.words import MISSING, cell, number

MOST_ROWS, MOST_COLUMNS = 20_000, 200
_MOST_LEVELS, _MOST_WORDS = 30, 300
_BEAM, _RULES = 6, 3
_FEWEST = 8  # rows that a rule must cover
_FOR_PAIRS = 0.2  # the share of the test's level that is spent on rules of two conditions
_WORTH_A_SECOND = 1.3  # how much more evidence such a rule must have
_POWER = 0.8
_ROWS_A_BIN = 50

Covered = NDArray[np.bool_]


@dataclass(frozen=True)
class Condition:
    column: str
    text: str
    opposite: str
    covers: Covered
    filter: Filter | None = None
    """The same, for a `Request`."""


class Pattern(Line):
    rule: str
    rows: int
    wrong: float
    wrong_elsewhere: float

    @property
    def rate(self) -> Rate:
        return Rate(events=round(self.wrong * self.rows), rows=self.rows)


@dataclass(frozen=True)
class Segment:
    conditions: Sequence[Condition]
    inside: Covered
    outside: Covered
    """Neither holds the rows of an earlier segment, or an overlap would pass for a pattern."""
    p_value: float
    """Corrected for the search."""

    @property
    def rule(self) -> str:
        return " and ".join(condition.text for condition in self.conditions)

    def line(self, events: Covered) -> Pattern:
        inside, outside = events[self.inside], events[self.outside]
        return Pattern(
            rule=self.rule, rows=len(inside), wrong=inside.mean(), wrong_elsewhere=outside.mean()
        )


class _Tried(NamedTuple):
    evidence: float
    weight: float
    rule: list[int]

    @property
    def merit(self) -> float:
        """About the logarithm of the corrected p-value, negated. That itself would underflow."""
        return self.evidence + math.log(self.weight)


def patterns(rows: Rows, marked: Covered) -> list[Pattern]:
    """Where the marked rows of the sample gather. `wrong` is then the share that is marked."""
    conditions, events = conditions_on(rows, describing_columns(rows)), marked[:MOST_ROWS]
    return [segment.line(events) for segment in segments(conditions, events)]


def segments(
    conditions: Sequence[Condition],
    events: Covered,
    expected: np.ndarray | None = None,
    among: Covered | None = None,
) -> list[Segment]:
    """The clearest rule of one or two conditions, then the clearest among the rows that it leaves.

    `expected` is each row's chance of the event. By default it is the same for all, and
    the search is `among` all of the rows.
    """
    conditions = [each for each in conditions if _FEWEST <= each.covers.sum() < len(events)]
    if not conditions:
        return []
    covers = np.array([condition.covers for condition in conditions])
    columns, weights = np.array([each.column for each in conditions]), _weights(conditions)
    left, found = np.ones(len(events), dtype=bool) if among is None else among, list[Segment]()
    while len(found) < _RULES and events[left].any():
        rate = events[left].mean()
        chances = np.full(left.sum(), rate) if expected is None else expected[left]
        chances = chances * rate / chances.mean()
        best = _best(covers[:, left], columns, weights, events[left], chances)
        p_value = float(ndtr(-math.sqrt(2 * best.evidence)) / best.weight)
        if p_value >= LEVEL:
            break
        covered = covers[best.rule].all(0)
        rule = [conditions[at] for at in best.rule]
        found.append(Segment(rule, left & covered, left & ~covered, p_value))
        left = left & ~covered
    return found


def detectable(conditions: Sequence[Condition], events: Covered) -> float | None:
    """The rate that a third of the rows would need for `segments` to find it four times in five."""
    weight = np.median(_weights(conditions)) * (1 - _FOR_PAIRS)
    needed = (ndtri(_POWER) - ndtri(LEVEL * weight)) ** 2 / 2
    rows, rate, rates = len(events), events.mean(), np.linspace(0, 1, 101)
    total = rows * (rates + 2 * rate) / 3
    evidence = _evidence(np.array(rows / 3), rates * rows / 3, total / 3, rows, total)
    return float(rates[evidence >= needed][0]) if (evidence >= needed).any() else None


def expected_mistakes(rows: Rows) -> np.ndarray:
    """For each row, how often the model is wrong on rows about which it is as sure."""
    from sklearn.isotonic import IsotonicRegression

    wrong, decisions = (rows.truth != rows.decisions).astype(float), rows.decisions
    sureness, expected = rows.outputs[np.arange(len(wrong)), decisions], np.zeros(len(wrong))
    sides = decisions if rows.outputs.shape[1] == 2 else np.zeros_like(decisions)
    for side in np.unique(sides):  # Under a custom cut-off, the two decisions fail unequally.
        own = sides == side
        fit = IsotonicRegression(increasing=False, out_of_bounds="clip")  # It merges near ties.
        expected[own] = fit.fit_transform(sureness[own], wrong[own])
    return expected


def expected_by_prediction(predicted: np.ndarray, marks: np.ndarray) -> np.ndarray:
    """For each of a regressor's rows, the mean of `marks` among those with a like prediction."""
    bins = quantile_bins(predicted, int(np.clip(len(marks) // _ROWS_A_BIN, 1, 10)))
    return (np.bincount(bins, marks) / np.bincount(bins))[bins]


def _weights(conditions: Sequence[Condition]) -> np.ndarray:
    """They sum to 1. Columns share alike, and within one the even splits get the most."""
    shares = pd.Series([condition.covers.mean() for condition in conditions])
    balance, columns = shares * (1 - shares) + 1e-6, np.array([c.column for c in conditions])
    return (balance / balance.groupby(columns).transform("sum")).to_numpy() / len(set(columns))


def _best(
    covers: Covered, columns: np.ndarray, weights: np.ndarray, events: Covered, chances: np.ndarray
) -> _Tried:
    def evidence(within: Covered) -> np.ndarray:
        own = covers[:, within]
        expected = np.einsum("ij,j->i", own, chances[within])
        counts = own.sum(1), own[:, events[within]].sum(1)
        return _evidence(*counts, expected, len(events), events.sum())

    alone = evidence(np.ones(len(events), dtype=bool))
    leading = np.argsort(-alone - np.log(weights), kind="stable")[:_BEAM].tolist()
    tried = [_Tried(alone[leading[0]], weights[leading[0]] * (1 - _FOR_PAIRS), leading[:1])]
    for first in leading:
        paired = np.where(columns == columns[first], 0, evidence(covers[first]))
        second = int((paired + np.log(weights)).argmax())
        if paired[second] > _WORTH_A_SECOND * tried[0].evidence:
            weight = 2 * weights[first] * weights[second] * _FOR_PAIRS
            tried.append(_Tried(paired[second], weight, [first, second]))
    return max(tried, key=lambda each: each.merit)


def _evidence(
    sizes: np.ndarray, seen: np.ndarray, expected: np.ndarray, rows: int, total: Any
) -> np.ndarray:
    """The log-likelihood ratio of the G-test, or 0 where no more is seen than was expected."""
    inside = [(seen, expected), (sizes - seen, sizes - expected)]
    rest = rows - sizes - total
    outside = [(total - seen, total - expected), (rest + seen, rest + expected)]
    ratio = sum(rel_entr(a.clip(0), b.clip(1e-9)) for a, b in (*inside, *outside))
    return np.where((seen > expected) & (sizes >= _FEWEST), np.maximum(ratio, 0), 0)


def conditions_on(rows: Rows, names: Sequence[str], cuts: int = 9) -> list[Condition]:
    """What a rule may say of these columns, for the first `MOST_ROWS` of the sample."""
    dataset, conditions = rows.dataset, list[Condition]()
    for name in names[:MOST_COLUMNS]:
        values = rows.column(name).iloc[: min(len(rows.sample), MOST_ROWS)]
        if name in dataset.text_columns:
            conditions += _words(name, values)
        elif values.nunique() > 2 and has_order(dataset, name):
            conditions += _cuts(name, values, cuts, label_of(dataset, name))
        else:
            conditions += _levels(name, values)
    return [each for each in conditions if 0 < each.covers.sum() < len(each.covers)]


def describing_columns(rows: Rows) -> list[str]:
    """Those that can be told of a new row. A picture's path says nothing of it."""
    dataset = rows.dataset
    paths = {*dataset.input_columns} - {*dataset.text_columns}
    return [name for name in column_names(dataset) if name not in {str(dataset.target), *paths}]


def _where(name: str, op: Any, value: Any) -> Filter | None:
    if value is not None and not isinstance(value, str | int | float):
        return None
    return Filter(on="feature", feature=name, op=op, value=value)


def _levels(name: str, values: pd.Series) -> Iterator[Condition]:
    codes, levels = pd.factorize(values, use_na_sentinel=False)
    for code in np.argsort(-np.bincount(codes), kind="stable")[:_MOST_LEVELS]:
        value = plain_value(levels[code])
        opposite = "recorded" if value is None else f"not {cell(value)}"
        texts = f"{name} is {cell(value)}", f"{name} is {opposite}"
        yield Condition(name, *texts, codes == code, _where(name, "==", value))


def _cuts(name: str, values: pd.Series, cuts: int, label: str) -> Iterator[Condition]:
    """Each cut is rounded as it is shown, so that the rule is the one tested."""
    missing = values.isna().to_numpy()
    texts = f"{label} is {MISSING}", f"{label} is recorded"
    yield Condition(name, *texts, missing, _where(name, "==", None))
    known = values.dropna() if is_date(values) else values.dropna().astype(float)
    quantiles = known.quantile(np.arange(1, cuts + 1) / (cuts + 1), interpolation="lower")
    sides = ("on or before", "after") if is_date(values) else ("at most", "over")
    or_missing = f" or {MISSING}" if missing.any() else ""
    for shown in dict.fromkeys(map(cell if is_date(values) else number, quantiles)):
        cut = shown if is_date(values) else float(shown.replace(",", ""))
        low, high = (f"{label} is {side} {shown}" for side in sides)
        is_low = (values <= cut).fillna(False).to_numpy(bool)
        yield Condition(name, low, high + or_missing, is_low, _where(name, "<=", cut))
        yield Condition(name, high, low + or_missing, ~is_low & ~missing, _where(name, ">", cut))


def _words(name: str, texts: pd.Series) -> Iterator[Condition]:
    split = [text.split() for text in texts.fillna("").astype(str)]
    length = f"the number of words in {name}"
    for each in _cuts(length, pd.Series(map(len, split)), 9, length):
        yield Condition(each.column, each.text, each.opposite, each.covers)
    bags = [dict.fromkeys(map(bare, dict.fromkeys(words))) for words in split]
    for word in pd.Series([w for bag in bags for w in bag]).value_counts().index[:_MOST_WORDS]:
        has, lacks = (f"the {name} {verb} “{word}”" for verb in ("has", "lacks"))
        covers = np.array([word in bag for bag in bags])
        yield Condition(name, has, lacks, covers, _where(name, "has", word))
