"""How the prediction varies with one column, while all else stays as it is."""

from dataclasses import replace
from itertools import pairwise
from statistics import mode
from typing import Any

import pandas as pd

from mea.errors import MeaError
from mea.explainers.groups import sweeps
from mea.explainers.groups.sweeps import Point
from mea.explainers.groups.unread import Unread, is_unread
from mea.inputs.tabular.changes import changed
from mea.operations import importance
from mea.operations.definition import CLASS, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, figures
from mea.rendering.groups import about
from mea.request import Direction, Request
from mea.results import Result
from mea.words import capital, cell, escape, first_few, listing, sentences


class Sweep(Result):
    """The column is `parts[0]`, and the class that is watched is `rival`."""

    lines: list[Point]
    way: Direction | None = None
    """With one, the first line is the input's own value."""
    categories: int | None = None
    """How many the column has, unless its values have an order."""
    unread: Unread | None = None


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
        notes = ["Columns that you did not give hold their typical values."]
        own = {"group": None, "supposed": None, "notes": notes}
    else:
        inputs = rows.inputs
    if is_unread(table, name):
        return job.result(Sweep, [rows], lines=[], unread=importance.rates(job, rows, name), **own)
    part, watched = table.part_named(name), _watched(job, inputs)
    values = _onward(job, part, inputs, way) if way else sweeps.sweep_values(table, part)
    if values.empty:
        raise MeaError(f"{name} has no values in the data to try.")
    points = sweeps.sweep(table, inputs, part, values, watched, rows.budget)
    return job.result(
        Sweep,
        [rows],
        ran_on=points[0].rows,
        lines=points,
        way=way,
        categories=None if sweeps.is_ordered(table, part) else len(sweeps.distinct(table, part)[0]),
        parts=[table.case(None, rows.budget).parts[part]],
        rival=table.classifier.names[watched],
        **own,
    )


def _watched(job: Job, inputs: pd.DataFrame) -> int:
    if (named := job.named_class()) is not None:
        return named
    rule = job.table.classifier.rule
    if len(job.table.classifier.names) == 2:
        return rule.positive
    return int(mode(rule.decide(job.table.run(inputs.head(100), job.budget()))))


def _onward(job: Job, part: int, inputs: pd.DataFrame, way: Direction) -> pd.DataFrame:
    group = job.table.groups[part]
    if len(inputs) > 1:
        raise MeaError(
            f"I cannot move {group.name} one way from each row's own value. Name one row, or say "
            "by how much it should change."
        )
    if not sweeps.is_ordered(job.table, part):
        raise MeaError(f"{group.name} has no order, so it cannot {way}. Name a value to try.")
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
    return [sentences(lead, _turns(result), _coverage(result))]


def _turns(result: Sweep) -> str | None:
    """Where one input's decision changes."""
    if result.rows != 1:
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
    if result.unit != "score":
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
    ],
    methods=[
        Method(
            about="group",
            inputs=["table"],
            takes=ROWS | CLASS | {"new_case", "changes", "features", "directions"},
            result=Sweep,
            run=run,
            word=word,
            chart=chart,
        )
    ],
    prominence=38,
    explains=True,
)
