"""Short rules for where a model goes wrong: found on half of the rows, and tested on the rest."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mea.explainers.groups.columns import column_names, has_order
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import plain_value
from mea.inputs.text.spans import bare
from mea.results import Line
from mea.words import cell, number

_MOST_ROWS = 20_000
_MOST_COLUMNS = 200
_MOST_LEVELS, _MOST_WORDS = 10, 300
_BEAM, _RULES = 6, 3
_FEWEST = 8  # rows that a rule must cover where it is found
_SIGNIFICANCE = 0.05
_WORTH_A_SECOND = 1.15  # how much better a rule of two conditions must be

Covered = NDArray[np.bool_]


@dataclass(frozen=True)
class _Condition:
    text: str
    covers: Covered


class Pattern(Line):
    rule: str
    rows: int
    wrong: float
    wrong_elsewhere: float


def patterns(rows: Rows) -> list[Pattern]:
    """Only rules that hold on the held-out half, with that half's figures.

    Each is tested on the rows that those before it leave, or an overlap would pass for a rule.
    """
    from scipy.stats import fisher_exact

    wrong = (rows.truth != rows.decisions)[:_MOST_ROWS]
    held = np.arange(len(wrong)) % 2 == 1
    found = []
    for rule in _rules(_conditions(rows), wrong, ~held):
        covered = np.logical_and.reduce([condition.covers for condition in rule])
        inside, outside = wrong[held & covered], wrong[held & ~covered]
        counts = [[side.sum(), (~side).sum()] for side in (inside, outside)]
        if fisher_exact(counts, "greater").pvalue < _SIGNIFICANCE / _RULES:
            text = " and ".join(condition.text for condition in rule)
            found.append(
                Pattern(
                    rule=text, rows=len(inside), wrong=inside.mean(), wrong_elsewhere=outside.mean()
                )
            )
            held = held & ~covered
    return found


def _rules(conditions: list[_Condition], wrong: Covered, usable: Covered) -> list[list[_Condition]]:
    """The best rule of one or two conditions, then the best among the rows that it leaves."""
    rules: list[list[_Condition]] = []
    covers = np.array([condition.covers for condition in conditions])
    while conditions and len(rules) < _RULES and (wrong & usable).any():
        single = _excess(covers[:, usable], wrong[usable])
        best, rule = single.max(), [int(single.argmax())]
        for first in np.argsort(-single, kind="stable")[:_BEAM].tolist():
            paired = _excess(covers[:, usable] & covers[first, usable], wrong[usable])
            if paired.max() > max(best, _WORTH_A_SECOND * single.max()):
                best, rule = paired.max(), [first, int(paired.argmax())]
        if best <= 0:
            break
        rules.append([conditions[at] for at in rule])
        usable = usable & ~covers[rule].all(0)
    return rules


def _excess(covers: Covered, wrong: Covered) -> np.ndarray:
    """For each condition, how far its mistakes exceed the rest's, in proportion to a z-score."""
    sizes = covers.sum(1)
    excess = covers[:, wrong].sum(1) - sizes * wrong.mean()
    spread = np.sqrt(np.maximum(sizes * (1 - sizes / len(wrong)), 1))
    return np.where(sizes >= _FEWEST, excess / spread, 0)


def _conditions(rows: Rows) -> list[_Condition]:
    dataset = rows.dataset
    conditions: list[_Condition] = []
    for name in column_names(dataset)[:_MOST_COLUMNS]:
        values = rows.column(name).iloc[: min(len(rows.sample), _MOST_ROWS)]
        if name in dataset.text_columns:
            conditions += _words(name, values)
        elif name in dataset.input_columns:
            continue  # A picture's path says nothing of it.
        elif name == dataset.target and not dataset.input_columns:
            continue  # True, but nobody can tell it of a new row.
        elif is_quantity(values) and values.nunique() > 2 and has_order(dataset, name):
            conditions += _cuts(name, values)
        else:
            codes, levels = pd.factorize(values, use_na_sentinel=False)
            for code in np.argsort(-np.bincount(codes), kind="stable")[:_MOST_LEVELS]:
                text = f"{name} is {cell(plain_value(levels[code]))}"
                conditions.append(_Condition(text, codes == code))
    return conditions


def _cuts(name: str, values: pd.Series) -> list[_Condition]:
    numbers = values.to_numpy(float, na_value=np.nan)
    deciles = np.nanquantile(numbers, np.linspace(0.1, 0.9, 9), method="lower")
    conditions = [_Condition(f"{name} is not recorded", np.isnan(numbers))]
    for cut in dict.fromkeys(map(number, deciles)):  # as shown, so that the rule is the one tested
        exact = float(cut.replace(",", ""))
        conditions.append(_Condition(f"{name} is at most {cut}", numbers <= exact))
        conditions.append(_Condition(f"{name} is over {cut}", numbers > exact))
    return conditions


def _words(name: str, texts: pd.Series) -> list[_Condition]:
    bags = [dict.fromkeys(map(bare, str(text).split())) for text in texts]
    commonest = pd.Series([word for bag in bags for word in bag]).value_counts().index[:_MOST_WORDS]
    lengths = _cuts("the number of words", texts.astype(str).str.split().str.len())
    return lengths + [
        _Condition(f"the {name} has “{word}”", np.array([word in bag for bag in bags]))
        for word in commonest
    ]
