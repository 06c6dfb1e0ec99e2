"""Q1 on a made-up table of 500 columns, of which 40 matter, against leave-one-out."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from sklearn.datasets import make_classification

from mea.agent import Agent
from mea.bench.studies.measuring import figures, summary
from mea.bench.studies.models import MODELS
from mea.environment.measuring import timed
from mea.results import Record

ITEMS = 5


def run(folder: Path, items: int) -> str:
    return summary(_records(items))


def _records(items: int) -> Iterator[Record]:
    values, labels = make_classification(3000, 500, n_informative=40, random_state=0)
    frame = pd.DataFrame(values).add_prefix("x")
    for name, make in MODELS.items():
        model = make().fit(frame[1000:], labels[1000:])
        agents = {
            "MEA": Agent(model, frame, llm="none"),
            "leave-one-out": Agent(model, frame, llm="none", improve=False),
        }
        for row in range(items):
            record: Record = {"pair": name}
            for method, agent in agents.items():
                answer, seconds = timed(agent.explain, "most_responsible", [row])
                (finding,) = answer.findings
                record |= figures(method, finding.check, seconds)
                record[f"{method} share of the budget"] = (
                    finding.model_calls / agent.dataset.limits.model_calls
                )
            yield record
