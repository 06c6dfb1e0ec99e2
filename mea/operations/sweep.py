"""How the prediction varies with one column, while all else stays as it is."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from mea.errors import MeaError
from mea.explainers.groups import sweeps
from mea.explainers.groups.sweeps import Point, Shape
from mea.explainers.groups.unread import Unread
from mea.inputs.tabular.changes import changed
from mea.metrics import estimates
from mea.metrics.estimates import Estimate, Gap
from mea.models.decision import Floats
from mea.operations import importance
from mea.operations.definition import CLASS, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, figures, uncertainty
from mea.rendering.groups import about
from mea.rendering.values import amount
from mea.request import Direction, Request
from mea.results import Result
from mea.words import capital, cell, escape, first_few, listing, percent, sentences

_MOST_TURNS = 4


class Sweep(Result):
    """The column is `parts[0]`, and the class that is watched is `rival`."""

    lines: list[Point]
    way: Direction | None = None
    """The lines run that way. For one input they start from its own value."""
    categories: int | None = None
    """How many the column has, unless its values have an order."""
    unread: Unread | None = None
    shape: Shape | None = None
    estimates: tuple[Estimate | None, ...] = ()
    """For each line, of its mean output."""
    change: Gap | None = None
    """From the line with the lowest output to that with the highest, row by row."""


def run(job: Job) -> Sweep:
    table, request, rows = job.table, job.request, job.group()
    names = list(dict.fromkeys([*request.features, *request.directions]))
    if len(names) != 1:
        raise MeaError("I cannot vary several columns, or none. Name the one that should vary.")
    name, way = names[0], request.directions.get(names[0])
    own: dict[str, Any] = {}
    if request.new_case:
        rows = replace(rows, positions=table.shuffled[:1], changes=())
        inputs = changed(table, table.background.typical, request.changes)
        case = table.case(None, rows.budget, request.changes)
        case.assume_all_but(request.changes)
        assumed = [part for part in case.parts if part.assumed and part.feature != name]
        own = {"group": None, "supposed": None, "assumed": assumed}
    else:
        inputs = rows.inputs
    if table.is_unread(name):
        return job.result(Sweep, [rows], lines=[], unread=importance.rates(job, rows, name), **own)
    part, watched = table.part_named(name), _watched(job, inputs)
    values = _onward(job, part, inputs, way) if way else sweeps.sweep_values(table, part)
    if values.empty:
        raise MeaError(f"{name} has no values in the data to try.")
    points, outputs = sweeps.sweep(table, inputs, part, values, watched, rows.budget)
    means, is_ordered = outputs.mean(1), sweeps.is_ordered(table, part)
    return job.result(
        Sweep,
        [rows],
        ran_on=points[0].rows,
        lines=points,
        way=way,
        shape=sweeps.shape(outputs, _noise(job, outputs)) if is_ordered else None,
        estimates=[estimates.mean(each) for each in outputs],
        change=estimates.paired(outputs[means.argmax()] - outputs[means.argmin()]),
        categories=None if is_ordered else len(sweeps.distinct(table, part)[0]),
        parts=[table.case(None, rows.budget).parts[part]],
        rival=None if table.is_regression else table.classifier.names[watched],
        **own,
    )


def _noise(job: Job, outputs: Floats) -> float:
    """Rounding grows with a regressor's values, which may be of any size."""
    rounding = sweeps.ROUNDING * (np.abs(outputs).max() if job.table.is_regression else 1)
    return max(job.table.classifier.noise, rounding)


def _watched(job: Job, inputs: pd.DataFrame) -> int:
    if job.table.is_regression:
        return 0
    if (named := job.named_class()) is not None:
        return named
    rule = job.table.classifier.rule
    if len(job.table.classifier.names) == 2:
        return rule.positive
    return int(mode(rule.decide(job.table.run(inputs.head(100), job.budget()))))


def _onward(job: Job, part: int, inputs: pd.DataFrame, way: Direction) -> pd.DataFrame:
    group = job.table.groups[part]
    if not sweeps.is_ordered(job.table, part):
        raise MeaError(f"{group.name} has no order, so it cannot {way}. Name a value to try.")
    if len(inputs) > 1:  # Rows start from different values, so they all go through the range.
        return sweeps.sweep_values(job.table, part).iloc[:: 1 if way == "increase" else -1]
    if inputs[group.columns[0]].hasnans:
        raise MeaError(f"{group.name} is not recorded here, so it cannot {way}.")
    values = sweeps.onward_values(job.table, part, inputs, way)
    if len(values) == 1:
        raise MeaError(
            f"{group.name} is {cell(values.iloc[0, 0])} here, and no value in its range is "
            f"{'higher' if way == 'increase' else 'lower'}. Name a value to try."
        )
    return values


def word(result: Sweep, request: Request) -> list[str]:
    if result.unread:
        return importance.word_unread(result, result.unread)
    points, name = result.lines, f"**{escape(result.parts[0].label)}**"
    low, high = (pick(points, key=lambda point: point.output) for pick in (min, max))
    measure = ("" if result.rows == 1 else "mean ") + figures.measure(result, result.rival)
    first, last, lowest, highest = (
        figures.output(result, point.output) for point in (points[0], points[-1], low, high)
    )
    span = f"from {_value(points[0])} to {_value(points[-1])}"
    extremes = f"runs from **{lowest}** (at {_value(low)}) to **{highest}** (at {_value(high)})"
    if low.output == high.output:
        values = "values" if result.categories else f"values, {span},"
        lead = f"For {about(result)}, the {measure} is {lowest} at each of the {len(points)} "
        lead += f"{values} that {name} was given."
    elif result.way:
        lead = f"As {name} {'rises' if result.way == 'increase' else 'falls'} {span} for "
        lead += f"{about(result)}, the {measure} goes from **{first}** to **{last}**."
        if {lowest, highest} != {first, last}:
            lead += f" On the way it {extremes}."
    else:
        lead = f"As {name} varies for {about(result)}, the {measure} {extremes}."
    if low.output == high.output:
        return [sentences(lead, _turns(result), _coverage(result))]
    paragraphs = [sentences(lead, _turns(result), _coverage(result)), _shape(result)]
    if result.change and (gap := result.change.difference):
        show = percent
        if result.unit in ("score", "value"):
            show = partial(figures.amount if result.quantity else figures.output, result)
        sure = (
            f"From its lowest to its highest is {uncertainty.difference(gap, show)}, over the "
            f"{gap.rows:,} rows that were tried."
        )
        paragraphs.insert(0 if request.significance else 2, sure)
    elif request.significance:
        paragraphs.insert(0, "These are the model's own outputs, so they have no interval.")
    return [each for each in paragraphs if each]


def _shape(result: Sweep) -> str:
    shape, points = result.shape, result.lines
    if not shape or len(points) < 3:
        return ""
    ways = ["rises", "falls"] if shape.starts_rising else ["falls", "rises"]
    name = escape(result.parts[0].label)
    output = {"label": "share", "value": "prediction"}.get(str(result.unit), result.unit)
    lead = f"As {name} goes {'down' if result.way == 'decrease' else 'up'}, the {output}"
    if shape.turns:
        legs = [f"{ways[n % 2]} until {_value(points[at])}" for n, at in enumerate(shape.turns)]
        last = ways[len(legs) % 2] if len(legs) <= _MOST_TURNS else "turns again"
        legs = legs[:_MOST_TURNS]
        return f"The effect is **not monotonic**. {lead} {', '.join(legs)}, and then {last}."
    if shape.reversal:
        size = f"{100 * shape.reversal:.2g} percentage points"
        size = f"{shape.reversal:.2g}" if result.unit == "score" else size
        size = escape(amount(result, shape.reversal)) if result.quantity else size
        return (
            f"The effect is **not quite monotonic**. {lead} {ways[0]} overall, but in places it "
            f"{ways[1]} by up to {size}."
        )
    text = f"Over the {len(points)} values tried the effect is **monotonic**"
    if not shape.rows_against:
        return f"{text}. {lead} never {ways[1]}."
    return (
        f"{text} on average. {lead} never {ways[1]}, though for {shape.rows_against:,} of the "
        f"{points[0].rows:,} rows, taken alone, it does somewhere."
    )


def _turns(result: Sweep) -> str | None:
    """Where one input's decision changes."""
    if result.rows != 1 or result.quantity:
        return None
    name, got = figures.class_name(result.rival), [p for p in result.lines if p.share]
    if len(got) in (0, len(result.lines)):
        return f"The decision is {name} at {'all' if got else 'none'} of the values tried."
    if result.categories:
        return f"The decision is {name} at {listing(first_few([*map(_value, got)], 6))}."
    pairs = (pair for pair in pairwise(result.lines) if pair[0].share != pair[1].share)
    turns = [f"between {_value(a)} and {_value(b)}" for a, b in pairs]
    return f"The decision changes {listing(first_few(turns, 4))}."


def _coverage(result: Sweep) -> str | None:
    if result.categories is None:
        return None
    if len(result.lines) == result.categories:
        return "Every value that it has in the data was tried."
    return (
        f"Only the commonest {len(result.lines):,} of its {result.categories:,} values were tried."
    )


def _value(point: Point) -> str:
    return escape(cell(point.value))


def chart(result: Sweep) -> "charts.Figure | None":
    if len(points := result.lines) < 2:
        return None
    name, unit = result.parts[0].label, "share" if result.unit == "label" else str(result.unit)
    measure = f"{capital(unit if result.rows == 1 else f'mean {unit}')} of {result.rival}"
    if result.quantity:
        measure = f"{'Predicted' if result.rows == 1 else 'Mean predicted'} {result.quantity.axis}"
    # Answers that the first release saved have no details, and drew dates as categories.
    if result.categories or (isinstance(points[0].value, str) and not result.details):
        title, half = f"By {name}", charts.MOST_GROUP_BARS // 2
        if len(points) > 2 * half:
            ranked = sorted(points, key=lambda point: -point.output)
            points = ranked[:half] + ranked[-half:]
            title += f": the highest and lowest of {len(ranked)} values"
        return charts.outputs(
            result, title, measure, {str(p.value): p.output for p in points}, None
        )
    curve = [point.value for point in points], [point.output for point in points]
    title = f"As {name} varies, for {figures.subject(result)}"
    figure = charts.curves(title, name, measure, {name: curve}).update_traces(mode="lines+markers")
    if any(result.estimates):
        figure.update_traces(error_y=charts.whiskers(result.estimates))
    if result.unit not in ("score", "value"):
        figure.update_yaxes(tickformat=".0%", rangemode="tozero")
    return figure


def read_as(request: Request, parts: str) -> str | None:
    parts = parts or listing(list(request.directions))
    return parts and f"how the prediction varies with {parts}"


OPERATION = Operation(
    name="sweep",
    meaning="how the prediction varies with a column",
    read_as=read_as,
    examples=[
        Example("How does the prediction vary with {column}?"),
        Example("How does the prediction for row {row} vary with {column}?"),
        Example("How does the chance of {class} vary with {column} for rows with {condition}?"),
        Example("Is the effect of {column} monotonic?"),
        Example("Where does the effect of {other_column} turn?"),
        Example("Plot the chance of {class} against {column}"),
    ],
    methods=[
        Method(
            about="group",
            inputs=["table"],
            takes=ROWS | CLASS | {"new_case", "changes", "features", "directions", "significance"},
            result=Sweep,
            run=run,
            word=word,
            chart=chart,
        )
    ],
    prominence=38,
    explains=True,
)
