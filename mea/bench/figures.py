"""A benchmark's results, summed up. Each function gives one table of report.json."""

import warnings

import numpy as np
import pandas as pd
from scipy import stats

from mea.bench.folder import Folder
from mea.bench.methods import METHODS, PEERS
from mea.environment.items import GUESSED, KINDS
from mea.explainers.tools import TOOLS

ALL = "all"
SCORES = {"strict": "score", "paper": "paper_score"}
_COMPARED = ("search", "agent", "improved")


def frame_of(folder: Folder) -> pd.DataFrame:
    """One row a result. Its categories keep every table in the same order."""
    frame = pd.DataFrame([dict(result) for result in folder.results])
    inputs = frame.pair.map({name: pair.input_kind for name, pair in folder.run.pairs.items()})
    return frame.assign(
        input=pd.Categorical(inputs, ["table", "text", "image"]),
        kind=pd.Categorical(frame.kind, [*KINDS, ALL], ordered=True),
        method=pd.Categorical(frame.method, METHODS),
        flipped_to=frame.flipped_to.astype(float),
    )


def scores(frame: pd.DataFrame, by: str = "input") -> pd.DataFrame:
    """The kind "all" pools those that every method answers on equal terms, if it did them all."""
    pooled = frame[~frame.kind.isin([*GUESSED, "concept"])]
    kinds = pooled.groupby(by).kind.transform("nunique")
    pooled = pooled[pooled.groupby([by, "method"]).kind.transform("nunique") == kinds]
    pooled = pooled.assign(kind=pd.Categorical([ALL] * len(pooled), dtype=frame.kind.dtype))
    figures = {"items": ("score", "size"), "failed": ("failure", "count")}
    for name, column in SCORES.items():
        figures |= {name: (column, "mean"), f"{name}_error": (column, "sem")}
    figures |= {"model_calls": ("model_calls", "mean"), "seconds": ("seconds", "median")}
    return pd.concat([frame, pooled]).groupby([by, "method", "kind"]).agg(**figures).reset_index()


def comparisons(frame: pd.DataFrame) -> pd.DataFrame:
    """The product and the agents against the best single tool or peer, on the items of both.

    The best is picked after the fact, for each kind and score, which favours it.
    """
    rows = []
    for (input_kind, kind), results in frame.groupby(["input", "kind"]):
        for name, column in SCORES.items():
            wide = results.pivot_table(column, ["pair", "item"], "method", observed=True)
            rivals = [each for each in wide if each in (*TOOLS, *PEERS)]
            if not rivals:
                continue
            for method in (each for each in _COMPARED if each in wide):
                rival = min(rivals, key=lambda each: (wide[method] - wide[each]).mean())
                ours, theirs = wide[[method, rival]].dropna().to_numpy().T
                rows.append(
                    {"input": input_kind, "kind": kind, "score": name, "method": method}
                    | {"rival": rival, "items": len(ours)}
                    | {"ours": ours.mean(), "theirs": theirs.mean()}
                    | _t_tests(ours, theirs)
                )
    return pd.DataFrame(rows)


def _t_tests(ours: np.ndarray, theirs: np.ndarray) -> dict[str, float]:
    """Two-sided. There is no p-value for fewer than two items, or for scores that never differ."""
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        return {
            "paired_p": stats.ttest_rel(ours, theirs).pvalue,
            "welch_p": stats.ttest_ind(ours, theirs, equal_var=False).pvalue,
        }


def flips(frame: pd.DataFrame) -> pd.DataFrame:
    by_method = frame[frame.kind == "flip"].groupby(["input", "method"])
    grouped = by_method.flipped_to
    rate = (grouped.count() + by_method.reached.count()) / grouped.size()
    figures = {"items": grouped.size(), "flip_rate": rate, "new_probability": grouped.mean()}
    return pd.DataFrame(figures).reset_index()


def shortcuts(frame: pd.DataFrame) -> pd.DataFrame:
    """Of the items whose top driver was planted, in how many an answer names it."""
    driven = frame.dropna(subset="names_shortcut").astype({"names_shortcut": int})
    grouped = driven.groupby(["pair", "method", "kind"]).names_shortcut
    return grouped.agg(named="sum", items="size").reset_index()


def failures(frame: pd.DataFrame) -> pd.DataFrame:
    grouped = frame.dropna(subset="failure").groupby(["pair", "method", "kind"]).failure
    return grouped.agg(items="size", first_reason="first").reset_index()
