"""Q1 against signed SHAP and leave-one-out, each on typical and on real values."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mea.agent import Agent
from mea.bench.studies.measuring import summary
from mea.bench.studies.models import tabular_pairs
from mea.environment.measuring import timed
from mea.inputs.tabular.background import typical_row
from mea.inputs.tabular.case import MOST_DONORS
from mea.inputs.tabular.dataset import Table
from mea.results import Record

ITEMS = 20
_SHAP_SAMPLES, _SHAP_BACKGROUND, _FRESH_ROWS = 500, 25, 200


def run(folder: Path, items: int) -> str:
    return summary(_records(folder, items))


def _records(folder: Path, items: int) -> Iterator[Record]:
    np.random.seed(0)
    for pair, arguments in tabular_pairs(folder):
        agent = Agent(**arguments, llm="none")
        assert isinstance(agent.dataset, Table)
        for row in range(items):
            answer, seconds = timed(agent.explain, "most_responsible", [row])
            peer = Peer(agent.dataset, arguments["model"], row)
            named = peer.row.columns.isin([part.feature for part in answer.findings[0].parts])
            record: Record = {"pair": pair, "MEA seconds": seconds}
            record["MEA both"], record["MEA real"] = peer.scores(named)
            for mask, baselines in (("typical", peer.typical), ("real", peer.background)):
                for tool, attribute in (("SHAP", peer.shap), ("leave-one-out", peer.left_out)):
                    weights, seconds = timed(attribute, baselines)
                    places = np.argsort(np.argsort(-weights))
                    both, real = peer.scores((places < np.ceil(len(weights) / 4)) & (weights > 0))
                    record |= {f"{tool}/{mask} both": both, f"{tool}/{mask} real": real}
                    record |= {f"SHAP/{mask} seconds": seconds} if tool == "SHAP" else {}
            yield record


class Peer:
    """Masks, SHAP and leave-one-out on one row, written apart from the product's own."""

    def __init__(self, table: Table, model: Any, position: int) -> None:
        self.model, self.row = model, table.features.iloc[[position]]
        self.typical = typical_row(table.features, table.groups, table.schema.encoded)
        self.background = table.features.iloc[table.shuffled[:_SHAP_BACKGROUND]]
        self.fresh = table.features.iloc[table.shuffled[MOST_DONORS:][:_FRESH_ROWS]]

    def output(self, hidden: np.ndarray, baselines: pd.DataFrame) -> np.ndarray:
        masks = np.repeat(hidden, len(baselines), axis=0)
        columns = {
            name: np.where(
                masks[:, at], np.tile(baselines[name].to_numpy(), len(hidden)), own.iloc[0]
            )
            for at, (name, own) in enumerate(self.row.items())
        }
        return self.explained(pd.DataFrame(columns)).reshape(len(hidden), -1).mean(1)

    def explained(self, rows: pd.DataFrame) -> np.ndarray:
        return self.model.predict_proba(rows)[:, self.decided]

    @cached_property
    def decided(self) -> int:
        return int(self.model.predict_proba(self.row).argmax())

    def shap(self, baselines: pd.DataFrame) -> np.ndarray:
        import shap

        present = np.ones(self.row.shape[1])
        explainer = shap.KernelExplainer(
            lambda kept: self.output(kept == 0, baselines), 0 * present[None]
        )
        return explainer.shap_values(present, nsamples=_SHAP_SAMPLES, l1_reg=False, silent=True)

    def left_out(self, baselines: pd.DataFrame) -> np.ndarray:
        outputs = self.output(np.eye(self.row.shape[1] + 1, self.row.shape[1], -1, bool), baselines)
        return outputs[0] - outputs[1:]

    def scores(self, hidden: np.ndarray) -> tuple[float, float]:
        """Over both masks, and on real values alone."""
        masks = np.array([np.zeros_like(hidden), hidden])
        paper, real = (
            max(0, -np.diff(self.output(masks, f))[0]) for f in (self.typical, self.fresh)
        )
        return (paper + real) / 2, real
