"""What the studies have in common."""

import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import pandas as pd
from tqdm.auto import tqdm

from mea.environment.measuring import table, with_error
from mea.explainers.check import check
from mea.explainers.kinds import KINDS
from mea.inputs.case import Case, Parts
from mea.limits import Limits
from mea.results import Check, Record

T = TypeVar("T")

UNHURRIED = Limits(model_seconds=3600)
"""A busy machine would make the model look slow, and the search would be cut to fit."""


def cpu_timed(call: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    """Its result, and this process's CPU seconds, which other work on the machine hardly moves."""
    start = time.process_time()
    return call(*arguments, **options), time.process_time() - start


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


def ratio(records: Sequence[Record], figure: str, ours: str, peer: str) -> str:
    """The ratio of two means over the same items, with its standard error by the delta method."""
    frame = pd.DataFrame(records)
    above, below = frame[f"{ours} {figure}"], frame[f"{peer} {figure}"]
    times = above.mean() / below.mean()
    error = (above - times * below).sem() / below.mean()
    return f"Mean {figure}, {ours} over {peer}: {with_error(times, error)}."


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
