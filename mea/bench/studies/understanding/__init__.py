"""How often questions are read right: those written cold, TalkToModel's and CoXQL's."""

import time
from pathlib import Path

import numpy as np
import pandas as pd

from mea.backbones.protocol import Backbone
from mea.bench.studies.understanding import public, written
from mea.bench.studies.understanding.judging import Judged
from mea.environment.measuring import peak_gigabytes, table

ITEMS = 10_000


def run(folder: Path, items: int, backbone: Backbone | None = None) -> str:
    cost = "" if backbone else _cost()
    sets = {
        **{f"Cold, {file.stem}": written.judged(file, backbone) for file in written.FILES},
        "TalkToModel": public.talk_to_model(folder / "questions", backbone),
        "CoXQL": public.coxql(folder / "questions", backbone),
    }
    results = {
        name: [*(each for each, _ in zip(found, range(items), strict=False))]
        for name, found in sets.items()
    }
    results["Cold, all"] = [
        each for name, found in results.items() if "Cold" in name for each in found
    ]
    return table(pd.DataFrame([tally(name, found) for name, found in results.items()])) + cost


def tally(name: str, judged: list[Judged]) -> dict[str, object]:
    def share(some: list[Judged], *verdicts: str) -> str:
        return f"{np.mean([each.verdict in verdicts for each in some]):.1%}" if some else ""

    served = [each for each in judged if each.is_served]
    others = [each for each in judged if not each.is_served]
    return {
        "Set": name,
        "Served": len(served),
        "Right": share(served, "right"),
        "Asked back": share(served, "offered", "asked back"),
        "With the right choice": share(served, "offered"),
        "Misread": share(served, "misread"),
        "Not served": len(others),
        "Declined": share(others, "right"),
        "Median ms": round(1000 * float(np.median([each.seconds for each in judged]))),
    }


def _cost() -> str:
    """Of loading the parser and reading a question, before anything else has raised the peak."""
    import torch  # noqa: F401

    agent = written.made_up(written.FILES[0], None)[0]
    before, start = peak_gigabytes(), time.perf_counter()
    agent.understand("Why was row 1 decided as it was?")
    seconds, megabytes = time.perf_counter() - start, 1000 * (peak_gigabytes() - before)
    return f"\n\nThe first question took {seconds:.1f} s, and {megabytes:.0f} MB more than torch."
