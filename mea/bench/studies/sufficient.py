"""Sufficient rules, scored on real rows that the agent was never given."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from mea.agent import Agent
from mea.bench.studies.measuring import summary
from mea.bench.studies.models import tabular_pairs
from mea.environment.measuring import timed
from mea.request import Filter
from mea.results import Record

ITEMS = 20
_COMPARE = {"==": pd.Series.eq, "!=": pd.Series.ne, "<=": pd.Series.le, ">=": pd.Series.ge}


def run(folder: Path, items: int) -> str:
    return summary(_records(folder, items))


def _records(folder: Path, items: int) -> Iterator[Record]:
    for pair, arguments in tabular_pairs(folder):
        data, model = arguments["data"], arguments["model"]
        is_fresh = np.arange(len(data)) % 4 == 3
        fresh = data[is_fresh].drop(columns=arguments["target"])
        decisions = model.predict(fresh).astype(str)
        agent = Agent(**arguments | {"data": data[~is_fresh]}, llm="none")
        for row in data.index[~is_fresh][:items]:
            answer, seconds = timed(agent.explain, "sufficient", [row])
            (finding,) = answer.findings
            meets = _meets(fresh, finding.rule)
            precision = np.mean(decisions[meets] == finding.predicted) if meets.any() else None
            is_sufficient = finding.details["standing"] == "sufficient"
            yield {
                "pair": pair,
                "precision": precision,
                "presented as sufficient": is_sufficient,
                "precision of those": precision if is_sufficient else None,
                "coverage": meets.mean(),
                "conditions": len(finding.rule),
                "seconds": seconds,
            }


def _meets(rows: pd.DataFrame, rule: list[Filter]) -> np.ndarray:
    """Written apart from the product's own filters."""
    meets = np.ones(len(rows), dtype=bool)
    for each in rule:
        meets &= _COMPARE[each.op](rows[each.feature], each.value).to_numpy()
    return meets
