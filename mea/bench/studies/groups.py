"""Questions about groups of Adult, each to a new agent, on a tenth of its rows and on all."""

import tracemalloc
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mea.agent import Agent
from mea.bench.studies.measuring import summary
from mea.bench.studies.models import tabular
from mea.environment.measuring import timed
from mea.request import Change, Filter
from mea.results import Record

ITEMS = 8
_MEN_OVER_40 = [
    Filter(on="feature", feature="sex", op="==", value="Male"),
    Filter(on="feature", feature="age", op=">", value=40),
]
_WOMEN_UNDER_30 = [
    Filter(on="feature", feature="sex", op="==", value="Female"),
    Filter(on="feature", feature="age", op="<", value=30),
]
_TEN_MORE_HOURS = Change(feature="hours_per_week", action="increase", value=10)
_QUESTIONS: dict[str, dict[str, Any]] = {
    "How accurate is the model for men over 40?": {"kind": "score", "filters": _MEN_OVER_40},
    "What does the model predict if hours per week went up by 10?": {
        "kind": "predict",
        "changes": [_TEN_MORE_HOURS],
    },
    "Which columns matter most?": {"kind": "importance"},
    "Which columns interact?": {"kind": "interactions"},
    "Why are women under 30 classed as they are?": {
        "kind": "most_responsible",
        "filters": _WOMEN_UNDER_30,
    },
    "What would change the decision for women under 30?": {
        "kind": "flip",
        "filters": _WOMEN_UNDER_30,
    },
    "How does the prediction vary with age?": {"kind": "sweep", "features": ["age"]},
    "What patterns are there in the mistakes?": {"kind": "mistake_patterns"},
}


def run(folder: Path, items: int) -> str:
    return summary(_records(folder, items))


def _records(folder: Path, items: int) -> Iterator[Record]:
    arguments = tabular(folder, "Adult", "forest")
    whole = arguments.pop("data")

    def agent(rows: int) -> Agent:
        return Agent(**arguments, data=whole.head(rows), llm="none")

    agent(500).explain("score")
    for question, request in list(_QUESTIONS.items())[:items]:
        record: Record = {"pair": question}
        for rows in (len(whole) // 10, len(whole)):
            _, seconds = timed(agent(rows).explain, **request)
            tracemalloc.start()
            agent(rows).explain(**request)
            record |= {f"{rows} rows, seconds": seconds}
            record |= {f"{rows} rows, MB": tracemalloc.get_traced_memory()[1] / 1e6}
            tracemalloc.stop()
        yield record
