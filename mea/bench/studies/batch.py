"""`mea batch` on a forest of Adult: against `explain` in a loop, and as the file grows."""

import json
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
from mea.bench.markdown import table
from mea.bench.studies.measuring import timed
from mea.bench.studies.models import tabular
from mea.results import Record

ITEMS = 128
_LOOPED = 40
_LONG = 200_000  # rows of a file that is too large to hold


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
            label = " ".join(["batch", *more])
            records.append({"run": label} | _measured(place, frame.head(rows), more))
        for rows in _LONG, 10 * _LONG:
            long = frame.sample(rows, replace=True, random_state=0).assign(number=range(rows))
            label, where = f"batch, filtering {rows:,} rows", ["--where", "number under 64"]
            records.append({"run": label} | _measured(place, long, where))
    figures = pd.DataFrame(records)
    return table(figures.assign(**{"rows a second": figures.explained / figures.seconds}))


def _measured(place: Path, frame: pd.DataFrame, more: list[str]) -> Record:
    frame.to_csv(place / "data.csv", index=False)
    (out := place / "out.jsonl").unlink(missing_ok=True)
    options = "-m mea batch --model model.joblib --data data.csv --target income --out out.jsonl"
    start, peak = time.perf_counter(), 0
    command = [sys.executable, *options.split(), *more]
    with subprocess.Popen(command, cwd=place, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.1)
    seconds, lines = time.perf_counter() - start, out.read_bytes().splitlines()
    assert not process.returncode and not any(json.loads(line)["error"] for line in lines)
    return {"explained": len(lines), "seconds": seconds, "peak GB, all processes": peak / 1e9}
