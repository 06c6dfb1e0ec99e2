"""A whole `mea ask` in a new process, with the weights on disk, against importing its libraries."""

import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from mea.bench.studies.measuring import ratio, summary
from mea.environment.measuring import timed
from mea.results import Answer, Record

ITEMS = 5

_ASK = ["-m", "mea", "ask", "--demo", "cancer", "--json", "Why did row 12 get this decision?"]
_COMMANDS = {
    "import": ["-c", "import torch, transformers"],
    # transformers imports most of itself only when a model is first named.
    "import with a model's class": ["-c", "from transformers import LlamaForCausalLM"],
    "ask": _ASK,
    "ask with no language model": [*_ASK, "--llm", "none"],
}


def run(folder: Path, items: int) -> str:
    _run(_ASK)  # which downloads the weights, and leaves Python's bytecode on disk
    records = list(_records(items))
    ratios = [
        ratio(records, figure, "ask", peer)
        for peer in ("import", "import with a model's class")
        for figure in ("seconds", "CPU seconds")
    ]
    return "\n\n".join([summary(records), *ratios])


def _records(items: int) -> Iterator[Record]:
    for _ in range(items):
        record: Record = {"pair": "the cancer demo"}
        for name, arguments in _COMMANDS.items():
            cpu_seconds, seconds = timed(_run, arguments)
            record |= {f"{name} seconds": seconds, f"{name} CPU seconds": cpu_seconds}
        yield record


def _run(arguments: list[str]) -> float:
    """Its CPU seconds. An answer counts only if it was given in full."""
    before = os.times()
    output = subprocess.run([sys.executable, *arguments], capture_output=True, check=True).stdout
    after = os.times()
    if "ask" in arguments:
        (finding,) = Answer.model_validate_json(output).findings
        assert finding.check and not finding.fallback
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )
