"""`mea batch` on a forest of Adult: against `explain` in a loop."""

import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import pandas as pd
import psutil

from mea.agent import Agent
from mea.bench.studies.models import tabular
from mea.environment.measuring import table, timed
from mea.request import RowId
from mea.results import Answer, Record

ITEMS = 128
_LOOPED = 40
_SOURCE = ["--model", "model.joblib", "--data", "data.csv", "--target", "income"]


def run(folder: Path, items: int) -> str:
    """Times are of the whole command, its start included."""
    arguments = tabular(folder, "Adult", "forest")
    frame, agent = arguments["data"], Agent(**arguments, llm="none")
    agent.explain("most_responsible", [_LOOPED])
    _, seconds = timed(lambda: [agent.explain("most_responsible", [row]) for row in range(_LOOPED)])
    records: list[Record] = [{"run": "explain in a loop", "explained": _LOOPED, "seconds": seconds}]
    with TemporaryDirectory() as name:
        joblib.dump(arguments["model"], (place := Path(name)) / "model.joblib")
        for rows, more in (items, []), (10 * items, []), (2 * items, ["--jobs", "1"]):
            frame.head(rows).to_csv(place / "data.csv", index=False)
            written, seconds, peak = run_batch(place, [*_SOURCE, *more])
            record = {"run": " ".join(["batch", *more]), "explained": len(written)}
            records.append(record | {"seconds": seconds, "peak GB, all processes": peak})
    figures = pd.DataFrame(records)
    return table(figures.assign(**{"rows a second": figures.explained / figures.seconds}))


def run_batch(place: Path, options: list[str]) -> tuple[list[RowId], float, float]:
    """The rows that the command wrote, its seconds, and the peak gigabytes of all its processes."""
    (out := place / "out.jsonl").unlink(missing_ok=True)
    command = [sys.executable, "-m", "mea", "batch", "--out", out.name, *options]
    start, peak = time.perf_counter(), 0
    with subprocess.Popen(command, cwd=place, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    answers = [Answer.model_validate_json(line) for line in out.read_bytes().splitlines()]
    if errors := [answer.error for answer in answers if answer.error]:
        raise RuntimeError(f"A row failed: {errors[0]}")
    return [answer.request.row_ids[0] for answer in answers], seconds, peak / 1e9
