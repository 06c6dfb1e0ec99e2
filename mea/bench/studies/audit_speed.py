"""A full audit of a boosted model on a tenth of Adult and on all of it, and each question alone."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

from mea.agent import Agent
from mea.audit import run_audit
from mea.bench.studies.models import tabular
from mea.environment.measuring import peak_gigabytes, table, timed
from mea.operations.audit import CHECKS
from mea.progress import Progress
from mea.results import Record

ITEMS = len(CHECKS)
"""Questions, each to a new agent."""


def run(folder: Path, items: int) -> str:
    seconds = pd.DataFrame(_records(folder, items))
    by_size = seconds.pivot_table("seconds", "question", "rows", sort=False)
    by_size.columns = [f"{rows:,} rows, seconds" for rows in by_size]
    return f"{table(by_size.reset_index())}\n\nPeak memory: {peak_gigabytes():.2f} GB."


def _records(folder: Path, items: int) -> Iterator[Record]:
    arguments = tabular(folder, "Adult", "boosted")
    whole, challenger = arguments.pop("data"), tabular(folder, "Adult", "network")["model"]

    def agent(rows: int) -> Agent:
        return Agent(
            **arguments,
            data=whole.head(rows),
            reference=whole.tail(rows // 2),
            challenger=challenger,
            favourable=">50K",
            protected=["sex", "race", "age"],
            llm="none",
        )

    def audit(agent: Agent) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            run_audit(agent.dataset, agent.pipeline, Progress()).save(Path(scratch, "audit.html"))

    audit(agent(500))  # loads the libraries
    for rows in (len(whole) // 10, len(whole)):
        yield {"question": "The full audit", "rows": rows, "seconds": timed(audit, agent(rows))[1]}
        for check in CHECKS[:items]:
            _, seconds = timed(agent(rows).explain, check.operation, metric=check.metric)
            yield {"question": check.title, "rows": rows, "seconds": seconds}
