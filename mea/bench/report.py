"""report.md, report.json and report.png."""

import json
import os
import platform
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from mea.bench import figures
from mea.bench.folder import FORMAT, Folder
from mea.bench.methods import IMPROVED
from mea.environment.items import KINDS
from mea.environment.measuring import table, with_error
from mea.errors import MeaError
from mea.private import open_private, write_private
from mea.words import escape

_NUMBERS = {kind: f"Q{at}" for at, kind in enumerate(KINDS, 1)} | {figures.ALL: "mean"}
_LEVEL = 0.005  # a smaller gap is no loss
_KEY = """Scores run from 0 to 1, as mean ± standard error. An item that failed counts 0.

**search** (no language model), **improved** (with one) and **paraphrased** (search, asked in words)
are the product's answers after its search. They answer Q5 and Q7 by running the model, where all
others must guess. Every other row is that method's own claim: **agent** is the agents' alone.
The mean leaves out Q5, Q7 and Q11. A kind is absent if it was not asked for or had no items."""


def write_report(folder: Folder) -> Path:
    if not folder.results:
        raise MeaError("None of those methods suits this model and these kinds of question.")
    frame = figures.frame_of(folder)
    tables = {
        "scores": figures.scores(frame),
        "pairs": figures.scores(frame, "pair"),
        "comparisons": figures.comparisons(frame),
        "flips": figures.flips(frame),
        "shortcuts": figures.shortcuts(frame),
        "failures": figures.failures(frame),
    }
    machine = f"{os.cpu_count()} cores, {platform.machine()}"
    about = {"format": FORMAT, "mea": version("mea"), "machine": machine}
    about["run"] = folder.run.model_dump(exclude={"format"})
    records = {name: json.loads(each.to_json(orient="records")) for name, each in tables.items()}
    write_private(folder.path / "report.json", json.dumps(about | records, indent=1))
    with open_private(folder.path / "report.png", "wb") as file:
        _chart(tables["scores"]).savefig(file, format="png", dpi=110)
    report = folder.path / "report.md"
    write_private(report, "\n\n".join(_sections(folder, machine, tables)) + "\n")
    return report


def _sections(folder: Folder, machine: str, tables: dict[str, pd.DataFrame]) -> Iterator[str]:
    yield "# Benchmark"
    yield f"MEA {version('mea')} on {machine}. Language model: {escape(folder.run.llm or 'none')}."
    yield "![The strict score of each method](report.png)"
    yield _KEY
    kinds = tables["scores"].kind.unique()
    yield ", ".join(f"{_NUMBERS[kind]} `{kind}`" for kind in KINDS if kind in kinds) + "."
    for input_kind, scores in tables["scores"].groupby("input"):
        yield f"## Input: {input_kind}"
        for name in figures.SCORES:
            cells = map(with_error, scores[name], scores[f"{name}_error"])
            yield from (f"### {name.title()} score", table(_by_kind(scores, [*cells], True)))
        cost = map("{:,.0f} in {:.2f} s".format, scores.model_calls, scores.seconds)
        yield from ("### Mean model calls, and median time", table(_by_kind(scores, [*cost])))
    compared = tables["comparisons"]
    if len(compared):
        ours = compared[compared.method.isin(IMPROVED)]
        losses = ours[ours.ours < ours.theirs - _LEVEL]
        if len(ours):
            yield "## Where the product loses to a single tool or peer"
            yield table(losses) if len(losses) else f"Nowhere, by more than {_LEVEL}."
        yield "## Against the best single tool or peer"
        yield "The rival is picked after the fact. The p-values are of two-sided t-tests."
        yield table(compared)
    titles = {"flips": "Flips", "shortcuts": "Planted shortcuts, where they are the top driver"}
    for name, title in (titles | {"failures": "Failures"}).items():
        if len(tables[name]):
            yield from (f"## {title}", table(tables[name]))
    yield "## Pairs of data and model"
    pooled = tables["pairs"][tables["pairs"].kind == figures.ALL]
    strict = pooled.pivot_table("strict", "pair", "method", observed=True).rename(columns=str)
    about = pd.DataFrame(
        {"pair": name, "items of a kind, at most": pair.items, "unlike the paper": pair.differs}
        for name, pair in folder.run.pairs.items()
    )
    yield from (table(about), "The mean strict score:")
    yield table(strict.reset_index())


def _by_kind(scores: pd.DataFrame, cells: list[str], counted: bool = False) -> pd.DataFrame:
    """Methods by kinds."""
    if counted:  # One that was run on fewer items than the rest says so.
        most = scores.groupby("kind")["items"].transform("max")
        triples = zip(cells, scores["items"], most, strict=True)
        cells = [cell if n == full else f"{cell} ({n} items)" for cell, n, full in triples]
    wide = scores.assign(cell=cells).pivot(index="method", columns="kind", values="cell")
    wide = wide.rename(index=str, columns=_NUMBERS).astype(object)
    if counted:
        wide.loc["(items)"] = scores.groupby("kind")["items"].max().rename(_NUMBERS).astype(str)
    return wide.rename(columns=str).reset_index()


def _chart(scores: pd.DataFrame) -> Figure:
    """Of the first kind that was run."""
    kind = scores.kind.min()
    panels = list(scores[scores.kind == kind].groupby("input"))
    height = 1.3 + 0.3 * scores.method.nunique()
    figure = Figure((0.5 + 4.5 * len(panels), height), layout="constrained")
    for axes, (name, panel) in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels):  # noqa: B905
        methods = panel.method.astype(str)
        colours = ["#2563eb" if method in IMPROVED else "#94a3b8" for method in methods]
        bars = axes.barh(methods, panel.strict, xerr=panel.strict_error.fillna(0), color=colours)
        axes.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
        axes.set(title=f"{name}, {panel['items'].max()} items", xlim=(0, 1.12))
        axes.invert_yaxis()
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(f"Strict score for {kind}. Blue is after the search.", fontsize=11)
    return figure
