"""What the studies have in common."""

from collections.abc import Iterable

import pandas as pd
from tqdm.auto import tqdm

from mea.environment.measuring import table, with_error
from mea.explainers.check import check
from mea.explainers.kinds import KINDS
from mea.inputs.case import Case, Parts
from mea.results import Check, Record


def checked(case: Case, parts: Parts) -> Check:
    """A peer's answer to Q1, under the product's own check."""
    return check(case, KINDS["most_responsible"], parts, detailed=False).check


def figures(name: str, result: Check | None, seconds: float) -> Record:
    assert result is not None
    return {
        f"{name} strict": result.score,
        f"{name} paper": result.paper_score,
        f"{name} seconds": seconds,
    }


def summary(records: Iterable[Record]) -> str:
    """Each figure's mean and standard error, or for seconds its median, by the records' "pair"."""

    def figure(values: pd.Series) -> str:
        if "seconds" in str(values.name):
            return f"{values.median():.3f}"
        return with_error(values.mean(), values.sem())

    frame = pd.DataFrame(tqdm(records, unit="item", leave=False)).set_index("pair").astype(float)
    by_pair = {name: each.apply(figure) for name, each in frame.groupby(level=0, sort=False)}
    by_pair |= {"all": frame.apply(figure)} if len(by_pair) > 1 else {}
    return table(pd.DataFrame(by_pair).reset_index(names="figure"))
