"""The figures of a column: its mean, range and spread, or its commonest values."""

from collections.abc import Callable
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype

from mea.errors import MeaError
from mea.explainers.groups.columns import has_order, holds_errors, holds_values, is_date, label_of
from mea.explainers.groups.performance import gap_between, overlap
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.case import plain_value
from mea.metrics import estimates
from mea.metrics.estimates import HANDFUL, Estimate, Gap
from mea.operations.definition import GROUPS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, uncertainty
from mea.rendering.groups import by_group, tabulate
from mea.rendering.uncertainty import Show
from mea.rendering.values import bare
from mea.request import SCORE, Request
from mea.results import Line, Result
from mea.words import capital, cell, count, escape, percent

Column = Callable[[Any], Any]

_LISTED = 10
_OF_LEVELS: dict[str, Column] = {
    "Value": attrgetter("value"),
    "Rows": attrgetter("rows"),
    "Share": lambda line: percent(line.share),
}
_NAMES = {
    "mean": "mean",
    "lowest": "lowest value",
    "lower_quartile": "lower quartile",
    "median": "median",
    "upper_quartile": "upper quartile",
    "highest": "highest value",
    "deviation": "standard deviation",
    "total": "total",
    "commonest": "commonest value",
}
_ESTIMATED = {"mean": estimates.mean, "median": estimates.median, "deviation": estimates.deviation}


class Spread(Line):
    """Of a number, or of a date, whose figures are text."""

    column: str
    mean: float | str
    lowest: float | str
    lower_quartile: float | str
    median: float | str
    upper_quartile: float | str
    highest: float | str
    deviation: float | None = None
    total: float | None = None
    missing: int


class Level(Line):
    column: str
    value: str
    rows: int
    share: float


class Statistics(Result):
    lines: list[Spread | Level]
    estimates: tuple[Estimate | None, ...] = ()
    """For each line: of its share, or of the figure that was asked for if that has an interval."""
    sizes: tuple[int, ...] = ()
    """For each line, how many values its figures are of."""
    gaps: tuple[Gap | None, ...] = ()
    """For each column."""
    in_units: tuple[str, ...] = ()
    """The columns that are in the units of a regressor's target."""


def run(job: Job) -> Statistics:
    if not (names := job.request.features):
        raise MeaError("Which column? Name one, or ask for an overview of the data.")
    groups = [rows.having(names) for rows in job.groups()]
    lines: list[Spread | Level] = []
    spans, sizes = [], []
    for rows in groups:
        for name in dict.fromkeys(names):
            values = rows.column(name)
            for line in job.lines([rows], partial(_figures, job, name=name)):
                lines.append(line)
                spans.append(_estimate(line, values, job.request.statistic or "mean"))
                sizes.append(len(_finite(values)) if isinstance(line, Spread) else len(values))
    gaps = []
    for name in dict.fromkeys(names):
        pairs = zip(lines, spans, strict=True)
        own = [(x, span) for x, span in pairs if x.column == label_of(job.dataset, name)]
        if any(isinstance(line, Spread) for line, _ in own):
            gaps.append(gap_between(groups, [span for x, span in own if isinstance(x, Spread)]))
        else:
            gaps.append(_association(groups, name))
    notes = _left_out(job, groups, lines)
    dataset = job.dataset
    in_units = [n for n in names if holds_values(dataset, n) or holds_errors(dataset, n)]
    return job.result(
        Statistics,
        groups,
        notes=notes,
        lines=lines,
        estimates=spans,
        sizes=sizes,
        gaps=gaps,
        in_units=[label_of(dataset, name) for name in in_units],
    )


def _finite(values: pd.Series) -> pd.Series:
    """Those that a figure is of. One infinite value would leave most figures undefined."""
    known = values.dropna()
    return known[np.isfinite(known)] if is_float_dtype(known) else known


def _left_out(job: Job, groups: list[Rows], lines: list[Spread | Level]) -> list[str]:
    summed_up, notes = {line.column for line in lines if isinstance(line, Spread)}, []
    for name in dict.fromkeys(job.request.features):
        label, columns = label_of(job.dataset, name), (rows.column(name) for rows in groups)
        if label in summed_up and (left := sum(c.count() - len(_finite(c)) for c in columns)):
            notes.append(f"The figures of {label} leave out {count(left, 'infinite value')}.")
    return notes


def _estimate(line: Spread | Level, values: pd.Series, asked: str) -> Estimate | None:
    if isinstance(line, Level):
        return estimates.rate(round(line.share * len(values)), len(values))
    if is_date(values) or asked not in _ESTIMATED:
        return None
    known = _finite(values).astype(float)
    if asked == "mean" and known.isin((0, 1)).all():
        return estimates.rate(int(known.sum()), len(known))
    return _ESTIMATED[asked](known)


def _association(groups: list[Rows], name: str) -> Gap | None:
    """Pearson's test of whether the groups hold a column's values in the same shares."""
    from scipy.stats import chi2_contingency

    if len(groups := [rows for rows in groups if len(rows.positions) >= HANDFUL]) < 2:
        return None
    if overlap(groups):
        return Gap()
    codes = pd.factorize(pd.concat([rows.column(name) for rows in groups]))[0] + 1
    # The test needs a few rows in each cell, so rare values count as one.
    codes[np.bincount(codes)[codes] < 5 * len(groups)] = -1
    places = np.repeat(np.arange(len(groups)), [len(rows.positions) for rows in groups])
    return Gap(p_value=chi2_contingency(pd.crosstab(places, codes)).pvalue)


def _figures(job: Job, rows: Rows, name: str) -> list[Spread | Level]:
    values, asked, label = rows.column(name), job.request.statistic, label_of(job.dataset, name)
    known = _finite(values)
    is_flag = not known.empty and known.isin((0, 1)).all() and not job.dataset.is_coded(name)
    has_figures = has_order(job.dataset, name) or (asked is not None and is_flag)
    if asked not in (None, "commonest") and not has_figures:
        raise MeaError(f"{label} holds categories, so it has no {_NAMES[str(asked)]}.")
    if known.empty or not has_figures or asked == "commonest":
        counts, most = values.astype(object).value_counts(dropna=False), job.listed(_LISTED)
        listed = [(cell(plain_value(value)), amount) for value, amount in counts.head(most).items()]
        if len(counts) > most:
            listed.append((f"the other {len(counts) - most:,}", counts.iloc[most:].sum()))
        return [
            Level(column=label, value=value, rows=round(n * rows.scale), share=n / len(values))
            for value, n in listed
        ]
    known = known if is_date(values) else known.astype(float)
    figures = {"mean": known.mean(), "lowest": known.min(), "lower_quartile": known.quantile(0.25)}
    figures |= {"median": known.median(), "upper_quartile": known.quantile(0.75)}
    figures |= {"highest": known.max()}
    if not is_date(values):
        figures |= {"deviation": known.std() if len(known) > 1 else 0}
        figures |= {"total": known.sum() * rows.scale}
    elif asked in ("deviation", "total"):
        raise MeaError(f"{label} holds dates, so I cannot give its {_NAMES[asked]}.")
    else:
        figures = {key: cell(value.round("s")) for key, value in figures.items()}
    return [Spread(column=label, missing=values.isna().sum(), **figures)]


def word(result: Statistics, request: Request) -> list[str]:
    asked = request.statistic or "mean"

    def estimate(line: Spread | Level) -> Estimate | None:
        return result.estimates[result.lines.index(line)] if result.estimates else None

    def size(line: Spread | Level) -> int:
        return result.sizes[result.lines.index(line)] if result.sizes else HANDFUL

    def shown(line: Spread | Level) -> Callable[[Any], str]:
        if isinstance(line, Level):
            return percent
        return bare(result) if line.column in result.in_units else cell

    def span(line: Spread | Level) -> str | None:
        return uncertainty.span(each, shown(line)) if (each := estimate(line)) else None

    def told(line: Spread | Level) -> str:
        name = f"**{escape(line.column)}**"
        if isinstance(line, Level) and line.rows == 1 and line.share < 1:
            return f"{name} has **no commonest value**, since none occurs twice"
        if isinstance(line, Level):
            return f"{name} is most often **{escape(line.value)}** ({percent(line.share)})"
        figure, show = cell(getattr(line, asked)), shown(line)
        if result.quantity and line.column in result.in_units:
            value = getattr(line, asked)
            figure = escape(uncertainty.precise(result.quantity, value).show(value))
        text = f"{name} has a {_NAMES[asked]} of **{figure}**"
        text += uncertainty.interval(estimate(line), show)
        if request.statistic or line.group:
            return text
        median, low, high = map(show, (line.median, line.lowest, line.highest))
        return f"{text} and a median of {median}, and runs from {low} to {high}"

    counted = {"Rows": size} if result.sizes else {}
    paragraphs = []
    for at, name in enumerate(dict.fromkeys(line.column for line in result.lines)):
        lines = [line for line in result.lines if line.column == name]
        if request.significance:
            first = lines[0]
            paragraphs.append(
                _sureness(first, estimate(first), result.gaps[at], asked, shown(first))
            )
        spreads = [line for line in lines if isinstance(line, Spread)]
        levels = [line for line in lines if isinstance(line, Level)]
        paragraphs += [
            by_group(result, request, lines, told, lambda line: getattr(line, asked, None), size),
            tabulate(spreads, counted | _of_spreads(spreads, asked, span)),
            tabulate(levels, {**_OF_LEVELS, "95% interval": span}),
        ]
    return [*paragraphs, uncertainty.ASSUMPTION] if request.significance else paragraphs


def _sureness(
    first: Spread | Level, estimate: Estimate | None, gap: Gap | None, asked: str, show: Show
) -> str:
    name = escape(first.column)
    if isinstance(first, Level):
        what = name if first.group else f"the share of {escape(first.value)}"
    else:
        what = f"the {_NAMES[asked]} of {name}"
        if asked not in _ESTIMATED or isinstance(first.mean, str):
            return f"I have no interval or test for {what}. It is exact for these rows."
    if first.group:
        return uncertainty.chance(gap, what, show)
    return uncertainty.how_sure(estimate, what, show)


def _of_spreads(lines: list[Spread], asked: str, span: Column) -> dict[str, Column]:
    columns: dict[str, Column] = {}
    for key in (key for key in _NAMES if key in Spread.model_fields):
        columns[capital(_NAMES[key])] = attrgetter(key)
        if key == asked:
            columns["Its 95% interval"] = span
    if any(line.missing for line in lines):
        columns["Missing"] = attrgetter("missing")
    return columns


def chart(result: Statistics) -> "charts.Figure | None":
    name, *others = dict.fromkeys(line.column for line in result.lines)
    if others:
        return None
    spreads = [line for line in result.lines if isinstance(line, Spread)]
    if spreads:
        return _boxes(name, spreads) if isinstance(spreads[0].mean, float) else None
    levels = [line for line in result.lines if isinstance(line, Level)]
    bars = [(charts.named(line.group, line.value), line.share) for line in levels]
    return charts.shares(name, bars, result.estimates, [line.value for line in levels])


def _boxes(name: str, lines: list[Spread]) -> charts.Figure:
    """The quartiles, with whiskers to the lowest and highest values."""
    from plotly import graph_objects as go

    keys = {"q1": "lower_quartile", "q3": "upper_quartile", "median": "median", "mean": "mean"}
    keys |= {"lowerfence": "lowest", "upperfence": "highest"}
    marks = {mark: [getattr(line, key) for line in lines] for mark, key in keys.items()}
    places, names = list(range(len(lines))), charts.labels([line.group or "" for line in lines])
    figure = go.Figure(go.Box(y=places, orientation="h", line_color=charts.TOWARDS, **marks))
    figure.update_yaxes(tickvals=places, ticktext=names, autorange="reversed", automargin=True)
    figure.update_xaxes(title_text=charts.label(name), automargin=True)
    return charts.styled(figure, f"The spread of {name}")


def read_as(request: Request, parts: str) -> str:
    what = f"the {_NAMES[request.statistic]}" if request.statistic else "a summary"
    return f"{what} of {parts or 'a column'}"


OF_COLUMNS = Method(
    about="group",
    takes=GROUPS | {"source", "features", "statistic", "top", "changes", "significance"},
    result=Statistics,
    run=run,
    word=word,
    chart=chart,
)

OPERATION = Operation(
    name="statistic",
    meaning="a summary of a column",
    read_as=read_as,
    examples=[
        Example("What is the average {column}?", statistic="mean"),
        Example("What is the distribution of {column}?"),
        Example("What is the median {column} for rows with {condition}?", statistic="median"),
        Example("Average {column} by {by}", statistic="mean"),
        Example("What is the total {column}?", statistic="total"),
        Example("Does {column} differ by {by} more than by chance?", significance=True),
        Example(
            "What is the median prediction?", needs=["values"], features=[SCORE], statistic="median"
        ),
    ],
    methods=[OF_COLUMNS],
    prominence=12,
)
