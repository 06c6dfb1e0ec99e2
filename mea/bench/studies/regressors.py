"""A regressor's reasons against signed SHAP, and whether its changes reach their goals.

The agent has half of each table. Every claim is scored with the values of the other half.
"""

import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_diabetes
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from mea.agent import Agent
from mea.bench.studies.measuring import summary
from mea.bench.studies.reasons import Peer
from mea.environment.suite.tables import table
from mea.inputs.tabular.dataset import Table
from mea.request import Goal
from mea.results import Part, Record

T = TypeVar("T")

ITEMS = 15
_BACKGROUNDS = 25, 100  # rows, for SHAP
_MODELS: dict[str, Callable[[], Any]] = {
    "forest": lambda: RandomForestRegressor(min_samples_leaf=3, random_state=0),
    "boosted": lambda: HistGradientBoostingRegressor(random_state=0),
    "linear": Ridge,
}


def run(folder: Path, items: int) -> str:
    return summary(_records(folder, items))


def _tables(folder: Path) -> Iterator[tuple[str, pd.DataFrame, str]]:
    diabetes = load_diabetes(as_frame=True, scaled=False).frame
    yield "Diabetes", diabetes.sample(frac=1, random_state=0, ignore_index=True), "target"
    credit, label = table(folder, "German Credit")
    yield "Credit amount", credit.drop(columns=label), "credit_amount"


def _records(folder: Path, items: int) -> Iterator[Record]:
    np.random.seed(0)
    for name, frame, target in _tables(folder):
        own, fresh = frame[::2].reset_index(drop=True), frame[1::2].drop(columns=target)
        words = list(fresh.select_dtypes(exclude="number"))
        for kind, build in _MODELS.items():
            encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
            prepare = make_column_transformer((encoder, words), remainder=StandardScaler())
            model = make_pipeline(prepare, build()).fit(fresh, frame[target][1::2])
            agent = Agent(model, own, target=target, llm="none")
            quantity, values = agent.dataset.quantity, model.predict(own.drop(columns=target))
            # Nearer than this, the two halves may disagree on which side of typical a row is.
            rows = np.flatnonzero(np.abs(values - quantity.typical) > quantity.spread / 4)
            for row in rows[:items].tolist():
                record = _reasons(agent, model, row, fresh, kind == "linear")
                yield {"pair": f"{name}, {kind}"} | record | _changes(agent, model, row)


class _ValuePeer(Peer):
    """Its output is the prediction, signed so that the gap to the typical one is positive."""

    sign = 1.0

    def explained(self, rows: pd.DataFrame) -> np.ndarray:
        return self.sign * self.model.predict(rows)

    def closed(self, hidden: np.ndarray) -> float:
        """The share of the gap, from 0 to 1."""
        masks = np.array([np.zeros_like(hidden), hidden, np.ones_like(hidden)])
        own, masked, typical = self.output(masks, self.fresh)
        return float(np.clip((own - masked) / (own - typical), 0, 1))


def _reasons(agent: Agent, model: Any, row: int, fresh: pd.DataFrame, is_linear: bool) -> Record:
    data = agent.dataset
    assert isinstance(data, Table)
    answer, seconds = _cpu(agent.explain, "most_responsible", [row])
    found, peer = answer.findings[0], _ValuePeer(data, model, row)
    assert found.principal and found.value is not None
    peer.sign, peer.fresh = np.sign(found.value - data.quantity.typical), fresh

    def mask(parts: list[Part]) -> np.ndarray:
        return peer.row.columns.isin([part.feature for part in parts])

    def strongest(weights: np.ndarray, most: int) -> np.ndarray:
        return (np.argsort(np.argsort(-weights)) < most) & (weights > 0)

    claim, principal = mask(found.parts), mask(found.principal.parts)
    quarter = int(np.ceil(len(claim) / 4))
    record: Record = {"MEA seconds": seconds, "principal reasons": principal.sum()}
    record |= {"MEA claim": peer.closed(claim), "MEA principal": peer.closed(principal)}
    for size in _BACKGROUNDS:
        weights, seconds = _cpu(peer.shap, data.features.iloc[data.shuffled[:size]])
        record[f"SHAP/{size} seconds"] = seconds
        for name, most in (("claim", quarter), ("principal", principal.sum())):
            share = peer.closed(strongest(weights, most))
            record[f"SHAP/{size} {name}"] = share
            record[f"lead over SHAP/{size} {name}"] = record[f"MEA {name}"] - share
    if is_linear:  # Its effects add up, so leaving one out gives the true ones.
        true = peer.left_out(data.features)
        for name, named in (("claim", claim), ("principal", principal)):
            record[f"known {name}"] = (named == strongest(true, named.sum())).all()
            record[f"known {name}, by effect"] = (
                true[named].sum() / np.sort(true)[-named.sum() :].sum()
            )
    return record


def _changes(agent: Agent, model: Any, row: int) -> Record:
    """The goal is a standard deviation of the predictions away, towards the typical one."""
    data = agent.dataset
    assert isinstance(data, Table)
    own, quantity = data.features.iloc[[row]], data.quantity
    way = -1 if (value := model.predict(own)[0]) > quantity.typical else 1
    goal = quantity.tidy(value + way * quantity.spread)
    answer, seconds = _cpu(agent.explain, "flip", [row], goal=Goal(to=goal))
    options = answer.findings[0].options
    reached = [way * (model.predict(own.assign(**each))[0] - goal) >= 0 for each in options]
    return {
        "a change is found": bool(options),
        "changes offered": len(options),
        "all reach the goal": all(reached),
        "change seconds": seconds,
    }


def _cpu(call: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    start = time.process_time()
    return call(*arguments, **options), time.process_time() - start
