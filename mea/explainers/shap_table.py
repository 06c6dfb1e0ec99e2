"""SHAP values for every column of one row, in the model's own output, towards the decided class.

A regressor's are positive where they raise the prediction.
"""

import math
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from mea.explainers.trees import final_estimator, preprocessed
from mea.inputs.case import Baseline, Case
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import Row
from mea.models.decision import Floats
from mea.models.value_target import ValueTarget
from mea.request import Value
from mea.results import Principal
from mea.story import ShapMethod

_BACKGROUND = 100  # real rows
_USUAL_CALLS = 31_000  # enough to try every subset of eight columns
_BLOCKS = 5  # shares of the background, each with its own orders of the columns
_TOLERANCE = 1e-5  # trees round their inputs to float32
_MOST_NODES = 2**15  # shap numbers a tree's nodes with 16 bits, and crashes past that
_MOST_CELLS = 10**7


@dataclass(frozen=True)
class ShapTable:
    values: Floats
    """One for each of the row's parts. With `baseline`, they add up to its output."""
    baseline: float
    method: ShapMethod
    order: list[int]
    """The parts, largest absolute value first."""
    rows: list[dict[str, Value]]
    """Feature, shap_value, value and average, in that order."""


def shap_table(row: Row, reasons: Principal | None = None) -> ShapTable:
    """Interventional SHAP values against the row's own seeded background.

    With principal `reasons` that were found against that background, it takes the rows that checked
    them. Where it brings more of them to the head of the table, they are credited first and the
    other columns share what is left: asymmetric Shapley values (Frye et al., 2020), which also add
    up to the output.
    """
    parts, calls = len(row.parts), row.affordable // 2  # the rest is for the check
    total = len(row.background.donors)
    donors = min(reasons.rows if reasons else _BACKGROUND, total)
    size = int(np.clip(calls // (2 * parts), 1, donors))
    row.rough |= size < donors
    draws = range(1, total + 1)[-size:] if reasons else range(1, size + 1)
    baseline = float(_outputs(row, np.ones((1, parts), bool), draws)[0])
    calls = min(calls, _USUAL_CALLS)
    method: ShapMethod = "TreeSHAP"
    if (values := _from_trees(row, draws, baseline)) is None:
        method = "exact" if size << parts <= calls else "sampled"
        values = _shares(_Game(row, [*range(parts)], []), draws, calls)
    names = [part.feature for part in row.parts]
    first = [names.index(part.feature) for part in reasons.parts] if reasons else []
    if (leading := _leading(first, side_of(row) * values)) < len(first):
        credited, rest = values.copy(), [part for part in range(parts) if part not in first]
        credited[first] = _exact(_Game(row, first, []), draws)
        credited[rest] = _shares(_Game(row, rest, first), draws, min(calls, row.affordable // 2))
        if _leading(first, side_of(row) * credited) > leading:
            method, values = "asymmetric", credited
    values[np.abs(values) < 1e-12 * max(1, abs(baseline))] = 0  # rounding has no direction
    order = _largest_first(values)
    rows = [_describe(row, part, float(values[part])) for part in order]
    return ShapTable(values, baseline, method, order, rows)


def side_of(case: Case) -> int:
    """The sign of the SHAP values that support the answer."""
    return case.target.sign if isinstance(case.target, ValueTarget) else 1


def _largest_first(values: Floats) -> list[int]:
    return np.argsort(-np.abs(values), kind="stable").tolist()


def _leading(first: list[int], values: Floats) -> int:
    """How many of `first` head the parts that support the decision, in that order."""
    supporting = [part for part in _largest_first(values) if values[part] > 0]
    return sum(supporting[:size] == first[:size] for size in range(1, len(first) + 1))


@dataclass(frozen=True)
class _Game:
    """The output as some parts are replaced, while others have been already and the rest stay."""

    row: Row
    players: list[int]
    replaced: list[int]

    def __call__(self, masks: np.ndarray, draws: range) -> Floats:
        whole = np.zeros((len(masks), len(self.row.parts)), bool)
        whole[:, self.players], whole[:, self.replaced] = masks, True
        return _outputs(self.row, whole, draws)


def _outputs(row: Row, masks: np.ndarray, draws: range) -> Floats:
    baselines = [Baseline("second", draws)]
    batches = np.array_split(masks, math.ceil(masks.size / _MOST_CELLS))
    return np.concatenate([row.target.value(row.run(b, baselines)[0]).mean(1) for b in batches])


def _shares(game: _Game, draws: range, calls: int) -> Floats:
    is_affordable = len(draws) << len(game.players) <= calls or not game.players
    return _exact(game, draws) if is_affordable else _sampled(game, draws, calls)


def _exact(game: _Game, draws: range) -> Floats:
    parts = len(game.players)
    sets = np.arange(2**parts)
    kept = (sets[:, None] >> np.arange(parts) & 1).astype(bool)
    outputs = game(~kept, draws)
    weights = np.array([1 / (parts * math.comb(parts - 1, size)) for size in range(parts)])
    values = np.zeros(parts)
    for part in range(parts):
        without = sets[~kept[:, part]]
        values[part] = weights[kept[without].sum(1)] @ (
            outputs[without | 1 << part] - outputs[without]
        )
    return values


def _sampled(game: _Game, draws: range, calls: int) -> Floats:
    """Columns are restored in random orders and their reverses. Each order adds up exactly."""
    parts, random = len(game.players), np.random.default_rng(0)
    pairs = max(1, calls // (2 * parts * len(draws)))
    values = np.zeros(parts)
    each = math.ceil(len(draws) / _BLOCKS)
    for block in (draws[start : start + each] for start in range(0, len(draws), each)):
        turns = np.array([random.permutation(parts) for _ in range(pairs)])
        turns = np.concatenate([turns, parts - 1 - turns])
        masks = turns[:, None, :] >= np.arange(parts + 1)[:, None]
        outputs = game(masks.reshape(-1, parts), block).reshape(len(turns), -1)
        values += np.take_along_axis(np.diff(outputs), turns, 1).mean(0) * len(block) / len(draws)
    return values


def _from_trees(row: Row, draws: range, baseline: float) -> Floats | None:
    """TreeSHAP, if the model ends in trees and the result reproduces its outputs."""
    trees = final_estimator(row.classifier)
    is_of_trees = {*type(trees).__module__.split(".")} & {"tree", "ensemble", "xgboost", "lightgbm"}
    output = {"probability": "probability", "value": "raw"}.get(row.classifier.rule.unit)
    if not output or not is_of_trees:
        return None
    import shap

    try:
        with warnings.catch_warnings(action="ignore"):
            own, background, owners = _as_trees_see(row, draws)
            masker = shap.maskers.Independent(background, max_samples=len(background))
            explainer = shap.TreeExplainer(
                trees, masker, model_output=output, feature_perturbation="interventional"
            )
            if explainer.model.values.shape[1] >= _MOST_NODES:
                return None
            _round_down(explainer.model.thresholds)
            values = np.asarray(explainer.shap_values(own, check_additivity=False))[0]
    except Exception:  # shap raises plain Exceptions for the many models that it cannot read
        return None
    if output == "probability":
        decided = row.target.of_classes().decided
        # Boosted trees give the second class alone.
        values = values[:, decided] if values.ndim == 2 else values if decided else -values
    values = owners @ values
    missed = abs(baseline + values.sum() - row.target.value(row.before))
    return (
        values
        if missed < _TOLERANCE * (row.classifier.rule.spread if output == "raw" else 1)
        else None
    )


def _round_down(thresholds: Floats) -> None:
    """shap rounds its copy to the nearest float32, which can send a row down the wrong branch."""
    nearest = thresholds.astype(np.float32)
    thresholds[:] = np.where(nearest > thresholds, np.nextafter(nearest, -np.inf), nearest)


def _as_trees_see(row: Row, draws: range) -> tuple[Floats, Floats, np.ndarray]:
    """The row and the background after preprocessing, and which part made each of their columns."""

    def transformed(masks: np.ndarray) -> Floats:
        inputs = row.render(np.repeat(masks, len(draws), 0), np.tile(draws, len(masks)))
        return preprocessed(row.classifier, inputs).reshape(len(masks), len(draws), -1)

    parts = len(row.parts)
    own, background = transformed(np.array([[False] * parts, [True] * parts]))
    if parts * background.size > _MOST_CELLS:
        raise ValueError("too wide to trace")
    singles = transformed(row.singles)
    owners = ~((singles == own) | (np.isnan(singles) & np.isnan(own))).all(1)
    if (owners.sum(0) > 1).any():
        raise ValueError("the preprocessing mixes columns")
    return own[:1], background, owners


def _describe(row: Row, part: int, shap_value: float) -> dict[str, Value]:
    """The average of a quantity is its mean, and that of a category its commonest, as text."""
    group, shown = row.table.groups[part], row.parts[part]
    column = row.row[group.columns[0]]
    value: Value = shown.value
    average: Value = shown.typical if group.one_hot or len(group.columns) == 1 else None
    if len(group.columns) == 1:
        cell = column.tolist()[0]
        value = None if pd.isna(cell) is True else cell if _fits_json(cell) else value
        if is_quantity(column) and column.name not in row.table.schema.encoded:
            average = _mean(row, column.name)
        elif column.dtype.kind in "mM":
            average = None
        elif isinstance(cell, bool):
            average = "yes" if shown.typical == "True" else "no"
    return {"feature": group.name, "shap_value": shap_value, "value": value, "average": average}


def _mean(row: Row, name: Any) -> float | None:
    rows = row.background.donors if row.background.others_only else row.table.known
    cells = rows[name].to_numpy(float, na_value=np.nan)
    return float(cells[np.isfinite(cells)].mean()) if np.isfinite(cells).any() else None


def _fits_json(cell: object) -> bool:
    return isinstance(cell, int | str) or (isinstance(cell, float) and math.isfinite(cell))
