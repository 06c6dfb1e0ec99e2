"""Two other ways to flip a row's decision. What they find is scored as our own flips are."""

import contextlib
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import compress
from types import SimpleNamespace

import numpy as np
import pandas as pd

from mea.agents.pipeline import ExplanationPipeline
from mea.errors import MeaError
from mea.explainers.counterfactuals import RowCounterfactuals
from mea.explainers.counterfactuals.base import Counterfactual
from mea.explainers.counterfactuals.moves import CATEGORY_SIZE, OWN, Choices, Moves, State
from mea.explainers.search.base import Search
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import Row
from mea.inputs.tabular.value_grid import as_numbers
from mea.results import Edit, Finding

_IN_A_LAYER, _LAYERS = 300, 20
_DICE_ROWS = 2000


@dataclass(frozen=True)
class _Peer(ExplanationPipeline):
    method: Callable[[RowCounterfactuals], Counterfactual] = field(kw_only=True)

    def find(self, search: Search) -> Finding:
        assert isinstance(search, RowCounterfactuals)
        return search.case.finding("flip", **dict(search.claim([self.method(search)])))


def growing_spheres() -> ExplanationPipeline:
    """Laugel et al. (2017): sample ever wider shells round the row, then undo what can be undone.

    Distance is in shares of a column's range. A category changes once it is moved far enough.
    """

    def method(search: RowCounterfactuals) -> Counterfactual:
        random, moves = np.random.default_rng(0), search.moves
        free = [
            part for part in np.flatnonzero(moves.free).tolist() if len(moves.choices(part).allowed)
        ]
        for radius in np.geomspace(0.02, len(free) ** 0.5, _LAYERS):
            steps = random.normal(size=(_IN_A_LAYER, len(free)))
            steps *= radius / np.linalg.norm(steps, axis=1, keepdims=True)
            values = [
                _nearest(moves.choices(part), step, random)
                for part, step in zip(free, steps.T, strict=True)
            ]
            states = [
                tuple((part, value) for part, value in zip(free, row, strict=True) if value != OWN)
                for row in np.transpose(values).tolist()
            ]
            if flipped := list(compress(states, moves.reached(states))):
                return moves.counterfactual(_sparse(moves, min(flipped, key=moves.cost)))
        return moves.counterfactual(())

    return _Peer(None, improve=False, method=method)


def _nearest(choices: Choices, steps: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The allowed value nearest to each step, or the row's own."""
    allowed = choices.allowed
    if choices.offsets is None:
        return np.where(abs(steps) > CATEGORY_SIZE, random.choice(allowed, len(steps)), OWN)
    offsets = np.append(choices.offsets[allowed], 0)
    return np.append(allowed, OWN)[abs(offsets - steps[:, None]).argmin(1)]


def _sparse(moves: Moves, state: State) -> State:
    for change in sorted(state, key=lambda change: moves.size(*change)):
        fewer = tuple(each for each in state if each != change)
        if moves.reached([fewer])[0]:
            state = fewer
    return state


def dice() -> ExplanationPipeline:
    """DiCE's random method, asked for three options, of which the best is scored."""

    def method(search: RowCounterfactuals) -> Counterfactual:
        found = [_as_counterfactual(search.case, row) for row in dice_rows(search.case)]
        return max(found, key=search.score, default=None) or search.moves.counterfactual(())

    return _Peer(None, improve=False, method=method)


def dice_rows(case: Row) -> list[pd.DataFrame]:
    try:
        import dice_ml
        from raiutils.exceptions import UserConfigValidationException
    except ImportError:
        raise MeaError("DiCE is not installed. Install MEA with its extra: '.[bench]'.") from None
    table = case.table
    rows = pd.concat([case.row, table.inputs(table.shuffled[:_DICE_ROWS])], ignore_index=True)
    # DiCE is shown each set of dummies as the one category that it is.
    dummies = {group.name: list(group.columns) for group in table.groups if group.one_hot}
    shown = rows.drop(columns=[name for names in dummies.values() for name in names])
    shown = shown.assign(**{name: rows[each].idxmax(axis=1) for name, each in dummies.items()})
    numbers = [name for name in shown if is_quantity(shown[name])]
    shown = shown.astype({name: object for name in shown if name not in numbers})

    def restored(frame: pd.DataFrame) -> pd.DataFrame:
        on = {c: frame[name] == c for name, each in dummies.items() for c in each}
        whole = pd.concat([frame, pd.DataFrame(on, index=frame.index)], axis=1)
        return whole[rows.columns].astype(rows.dtypes)

    model = SimpleNamespace(predict_proba=lambda frame: table.run(restored(frame), case.budget))
    data = shown.assign(_outcome=np.arange(len(shown)) % len(case.before))
    explainer = dice_ml.Dice(
        dice_ml.Data(dataframe=data, continuous_features=numbers, outcome_name="_outcome"),
        dice_ml.Model(model=model, backend="sklearn"),
    )
    free = [name for name in shown if name not in table.frozen]
    rival = case.target.of_classes().rival
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
        try:
            with contextlib.redirect_stderr(io.StringIO()):  # its progress bar
                found = explainer.generate_counterfactuals(
                    shown.head(1), 3, desired_class=rival, features_to_vary=free, random_seed=0
                )
        except UserConfigValidationException:  # its way of finding none
            return []
    others = restored(found.cf_examples_list[0].final_cfs_df_sparse.reset_index(drop=True))
    return [others.iloc[[at]] for at in range(len(others))]


def _as_counterfactual(case: Row, new: pd.DataFrame) -> Counterfactual:
    both, table, sizes = pd.concat([case.row, new], ignore_index=True), case.table, {}
    for part, group in enumerate(table.groups):
        if len({*group.encode(both)}) > 1:
            value_grid, sizes[part] = table.value_grid(part), CATEGORY_SIZE
            if value_grid.numbers is not None:
                sizes[part] = min(1, np.ptp(as_numbers(both[group.columns[0]])) / value_grid.span)
    edits = [Edit(part=case.parts[part]) for part in sizes]
    allowed = not case.frozen[list(sizes)].any()
    return Counterfactual(
        tuple(sizes), edits, {}, list(sizes.values()), table.run(new, case.budget)[0], allowed
    )
