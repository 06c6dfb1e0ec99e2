"""Principal reasons, scored on rows that the agent never saw: it is given half of each table."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from mea.agent import Agent
from mea.bench.studies.measuring import summary
from mea.bench.studies.models import tabular_pairs
from mea.environment.measuring import timed
from mea.results import Finding, Record

ITEMS = 20
_FRESH_ROWS = 300


def run(folder: Path, items: int) -> str:
    return summary(_records(folder, items))


def _records(folder: Path, items: int) -> Iterator[Record]:
    for pair, arguments in tabular_pairs(folder):
        model, frame = arguments["model"], arguments["data"]
        given = frame.iloc[::2].reset_index(drop=True)
        fresh = frame.iloc[1::2].drop(columns=arguments["target"]).head(20 * _FRESH_ROWS)
        decisions = model.predict(fresh)
        agent, without = (Agent(**arguments | {"data": given}, llm="none") for _ in range(2))
        without.pipeline = replace(without.pipeline, finds_principal=False)
        for each in (agent, without):  # The first answer also runs the model on the data.
            each.explain("most_responsible", [items])
        for row in range(items):
            answer, seconds = timed(agent.explain, "most_responsible", [row])
            plain, plain_seconds = timed(without.explain, "most_responsible", [row])
            finding, paper = answer.findings[0], plain.findings[0]
            assert finding.principal and finding.check and paper.check
            named = [str(part.feature) for part in finding.principal.parts]
            own = given.iloc[[row]][fresh.columns]
            others = fresh[decisions != model.predict(own)[0]].head(_FRESH_ROWS)
            told = agent.narrate(row).findings[0]
            yield {
                "pair": pair,
                "change most": _changed(model, own, others, named) > 0.5,
                "confirmed": finding.principal.check.verdict == "confirmed",
                "reasons": len(named),
                "first in the story": _first_supporting(told) == named[0],
                "first by SHAP": max(told.table, key=_shap_value)["feature"] == named[0],
                "Q1 with": finding.check.score,
                "Q1 without": paper.check.score,
                "calls with": finding.model_calls,
                "calls without": paper.model_calls,
                "seconds with": seconds,
                "seconds without": plain_seconds,
            }


def _changed(model: Any, own: pd.DataFrame, others: pd.DataFrame, named: list[str]) -> float:
    """The share of the other rows whose values of the named columns change the decision."""
    mixed = others.assign(**own.drop(columns=named).to_dict("records")[0])
    return float((model.predict(mixed) != model.predict(own)[0]).mean())


def _first_supporting(told: Finding) -> str | None:
    """Of the columns that count towards the decision, the one that the story ranks highest."""
    assert told.story is not None
    supporting = {line["feature"] for line in told.table if _shap_value(line) > 0}
    claims = told.story.report.claims
    ranks = {
        name: c.rank for name, c in claims.items() if name in supporting and c.rank is not None
    }
    return min(ranks, key=ranks.__getitem__, default=None)


def _shap_value(line: Record) -> float:
    return float(line["shap_value"])
