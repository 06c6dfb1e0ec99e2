"""Questions about groups of Adult, each to a new agent, on a tenth of its rows and on all."""

import tracemalloc
from collections.abc import Iterator
from pathlib import Path

from mea.agent import Agent
from mea.bench.studies.measuring import summary
from mea.bench.studies.models import tabular
from mea.environment.measuring import timed
from mea.results import Record

ITEMS = 8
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


def run(folder: Path, items: int) -> str:
    return summary(_records(folder, items))


def _records(folder: Path, items: int) -> Iterator[Record]:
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
