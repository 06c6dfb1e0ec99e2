"""Benchmarks on tables. Each yields one record a row asked about."""

import resource
import tracemalloc
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mea.agents.agent import Agent
from mea.bench.studies.models import tabular, tabular_pairs
from mea.bench.studies.timing import timed
from mea.models.background import typical_row
from mea.models.row import MOST_DONORS
from mea.models.table import Table
from mea.results import Record

_SHAP_SAMPLES, _SHAP_BACKGROUND, _FRESH_ROWS = 500, 25, 200
_FROZEN = ["age", "race", "sex", "native_country"]
_GROUP_QUESTIONS = (
    "How accurate is the model for men over 40?",
    "What does the model predict if hours per week went up by 10?",
    "Which columns matter most?",
    "Which columns interact?",
    "Why are women under 30 classed as they are?",
    "What would change the decision for women under 30?",
    "How does the prediction vary with age?",
    "What patterns are there in the mistakes?",
)


class _Peer:
    """Masks, SHAP and leave-one-out on one row, written apart from the product's own."""

    def __init__(self, table: Table, model: Any, position: int) -> None:
        self.model, self.row = model, table.features.iloc[[position]]
        self.decided = int(model.predict_proba(self.row).argmax())
        self.typical = typical_row(table.features, table.groups, table.schema.encoded)
        self.background = table.features.iloc[table.shuffled[:_SHAP_BACKGROUND]]
        self.fresh = table.features.iloc[table.shuffled[MOST_DONORS:][:_FRESH_ROWS]]

    def output(self, hidden: np.ndarray, fills: pd.DataFrame) -> np.ndarray:
        masks = np.repeat(hidden, len(fills), axis=0)
        columns = {
            name: np.where(masks[:, at], np.tile(fills[name].to_numpy(), len(hidden)), own.iloc[0])
            for at, (name, own) in enumerate(self.row.items())
        }
        outputs = self.model.predict_proba(pd.DataFrame(columns))[:, self.decided]
        return outputs.reshape(len(hidden), -1).mean(1)

    def shap(self, fills: pd.DataFrame) -> np.ndarray:
        import shap

        present = np.ones(self.row.shape[1])
        explainer = shap.KernelExplainer(
            lambda kept: self.output(kept == 0, fills), 0 * present[None]
        )
        return explainer.shap_values(present, nsamples=_SHAP_SAMPLES, l1_reg=False, silent=True)

    def left_out(self, fills: pd.DataFrame) -> np.ndarray:
        outputs = self.output(np.eye(self.row.shape[1] + 1, self.row.shape[1], -1, bool), fills)
        return outputs[0] - outputs[1:]

    def scores(self, hidden: np.ndarray) -> tuple[float, float]:
        """Over both masks, and on real values alone."""
        masks = np.array([np.zeros_like(hidden), hidden])
        paper, real = (
            max(0, -np.diff(self.output(masks, f))[0]) for f in (self.typical, self.fresh)
        )
        return (paper + real) / 2, real


def reasons(folder: Path, items: int) -> Iterator[Record]:
    """Q1 against signed SHAP and leave-one-out, each on typical and on real values."""
    np.random.seed(0)
    for pair, arguments in tabular_pairs(folder):
        agent = Agent(**arguments, llm="none")
        assert isinstance(agent.dataset, Table)
        for row in range(items):
            answer, seconds = timed(agent.explain, "most_responsible", [row])
            peer = _Peer(agent.dataset, arguments["model"], row)
            named = peer.row.columns.isin([part.feature for part in answer.findings[0].parts])
            record: Record = {"pair": pair, "MEA seconds": seconds}
            record["MEA both"], record["MEA real"] = peer.scores(named)
            for mask, fills in (("typical", peer.typical), ("real", peer.background)):
                for tool, weigh in (("SHAP", peer.shap), ("leave-one-out", peer.left_out)):
                    weights, seconds = timed(weigh, fills)
                    places = np.argsort(np.argsort(-weights))
                    both, real = peer.scores((places < np.ceil(len(weights) / 4)) & (weights > 0))
                    record |= {f"{tool}/{mask} both": both, f"{tool}/{mask} real": real}
                    record |= {f"SHAP/{mask} seconds": seconds} if tool == "SHAP" else {}
            yield record


def backbone(folder: Path, items: int, llm: str = "local") -> Iterator[Record]:
    """Warm answers with a language model: the agents' own score beside the improved one."""
    for name in ("Adult", "German Credit", "Breast Cancer"):
        agent = Agent(**tabular(folder, name, "forest"), llm=llm)
        agent.ask(f"Why row {items}?")
        for row in range(items):
            answer, seconds = timed(agent.ask, f"Why row {row}?")
            (finding,) = answer.findings
            assert finding.own_claim and finding.check and not finding.fallback
            yield {
                "pair": f"{name}, forest",
                "seconds": seconds,
                "own score": finding.own_claim.check.score,
                "improved score": finding.check.score,
                "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9,
            }


def flips(folder: Path, items: int) -> Iterator[Record]:
    """Three options for a row of Adult, against DiCE's random method. Each is run again here."""
    import dice_ml

    arguments = tabular(folder, "Adult", "forest")
    agent, model = Agent(**arguments, frozen=_FROZEN, llm="none"), arguments["model"]
    rows = arguments["data"].drop(columns="income")
    words = dict.fromkeys(rows.select_dtypes(exclude="number"), object)
    data = dice_ml.Data(
        dataframe=arguments["data"].astype(words),
        continuous_features=[name for name in rows if name not in words],
        outcome_name="income",
    )
    dice = dice_ml.Dice(data, dice_ml.Model(model=model, backend="sklearn"))
    free = [name for name in rows if name not in _FROZEN]

    def by_dice(row: pd.DataFrame) -> list[dict[str, Any]]:
        try:
            with warnings.catch_warnings(action="ignore"):
                found = dice.generate_counterfactuals(
                    row.astype(words), 3, features_to_vary=free, random_seed=0
                )
        except dice_ml.explainer_interfaces.explainer_base.UserConfigValidationException:
            return []
        others = found.cf_examples_list[0].final_cfs_df_sparse[rows.columns].to_dict("records")
        return [{k: v for k, v in other.items() if v != row[k].iloc[0]} for other in others]

    def by_mea(row: pd.DataFrame) -> list[dict[str, Any]]:
        return agent.explain("flip", [row.index[0]]).findings[0].options

    for name, find in (("MEA", by_mea), ("DiCE", by_dice)):
        find(rows.iloc[[items]])
        for row in (rows.iloc[[at]] for at in range(items)):
            options, seconds = timed(find, row)
            valid = [model.predict(row.assign(**each)) != model.predict(row) for each in options]
            yield {
                "pair": name,
                "found": bool(options),
                "valid": np.mean(valid) if options else None,
                "options": len(options),
                "columns in the shortest": min(map(len, options), default=None),
                "seconds": seconds,
            }


def groups(folder: Path, items: int) -> Iterator[Record]:
    """Questions about groups of Adult, each to a new agent, on a tenth of its rows and on all."""
    arguments = tabular(folder, "Adult", "forest")
    whole = arguments.pop("data")
    Agent(**arguments, data=whole.head(500), llm="none").ask(_GROUP_QUESTIONS[0])
    for question in _GROUP_QUESTIONS[:items]:
        record: Record = {"pair": question}
        for rows in (len(whole) // 10, len(whole)):
            answer, seconds = timed(
                Agent(**arguments, data=whole.head(rows), llm="none").ask, question
            )
            assert not answer.error, answer.error
            tracemalloc.start()
            Agent(**arguments, data=whole.head(rows), llm="none").ask(question)
            record |= {f"{rows} rows, seconds": seconds}
            record |= {f"{rows} rows, MB": tracemalloc.get_traced_memory()[1] / 1e6}
            tracemalloc.stop()
        yield record
