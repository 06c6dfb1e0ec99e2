"""The search against trying every set of columns, on the search's own objective."""

from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np

from mea.agent import Agent
from mea.bench.studies.measuring import summary
from mea.bench.studies.models import MODELS, tabular
from mea.explainers.kinds import KINDS
from mea.explainers.search.columns import with_something_to_find
from mea.inputs.case import Case, Parts
from mea.limits import Limits
from mea.models.budget import Budget
from mea.results import Record

ITEMS = 5
_UNLIMITED = Limits(model_calls=10**9, model_seconds=10**6)
_AT_ONCE = 200


def run(folder: Path, items: int) -> str:
    return summary(_records(folder, items))


def _records(folder: Path, items: int) -> Iterator[Record]:
    for model in MODELS:  # Adult has 1,470 sets of up to four columns.
        agent = Agent(**tabular(folder, "Adult", model), llm="none")
        for row in range(items):
            (finding,) = agent.explain("most_responsible", [row]).findings
            case = with_something_to_find(agent.dataset.case(row, Budget(agent.dataset.limits)))
            case = case.again(Budget(_UNLIMITED))
            features = [part.feature for part in case.parts]
            found = merits(case, [tuple(features.index(part.feature) for part in finding.parts)])[0]
            best = exhaustive(case)
            share = found / best if best > 0 else None
            yield {"pair": f"Adult, {model}", "found": found, "optimum": best, "share": share}


def exhaustive(case: Case) -> float:
    sizes = range(1, case.claims.most + 1)
    sets = [each for size in sizes for each in combinations(range(len(case.parts)), size)]
    pieces = (sets[at : at + _AT_ONCE] for at in range(0, len(sets), _AT_ONCE))
    return max(merits(case, piece).max() for piece in pieces)


def merits(case: Case, claims: list[Parts]) -> np.ndarray:
    """On the real rows by which the search picks its winner."""
    return KINDS["most_responsible"].merit(case, case.masks(claims), case.baselines.finalists)
