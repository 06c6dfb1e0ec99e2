"""What the model decides: for one input, or across groups of rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from mea.explainers.groups.flips import Flips
from mea.explainers.groups.performance import gap_between
from mea.explainers.groups.selection import Rows
from mea.metrics import estimates
from mea.metrics.estimates import Estimate, Gap
from mea.operations.definition import CLASS, GROUPS, ONE_INPUT, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, decisions, figures, uncertainty, values
from mea.rendering.groups import by_group, flipped, tabulate
from mea.rendering.uncertainty import interval
from mea.request import Request
from mea.results import Line, Result
from mea.words import capital, percent, sentences


class Prediction(Line):
    class_: str
    rows: int
    share: float
    output: float
    """The class's mean output over every row of the group, whatever its decision."""
    share_before: float | None = None
    output_before: float | None = None


class Predictions(Result):
    lines: list[Prediction]
    flips: dict[str, Flips] = Field(default_factory=dict)
    """Under a what-if, by `Line.group`, or under "" for a lone group."""


class MeanPrediction(Line):
    """Of a regressor."""

    rows: int
    output: float
    lowest: float
    median: float
    highest: float
    output_before: float | None = None


class MeanPredictions(Result):
    lines: list[MeanPrediction]
    estimates: list[Estimate | None]
    """For each line: of its mean or, under a what-if, of the change in that."""
    gap: Gap | None = None


def run_values(job: Job) -> MeanPredictions:
    groups, spans = job.groups(), []

    def measure(rows: Rows) -> list[MeanPrediction]:
        after = rows.predicted
        low, middle, high = np.percentile(after, [0, 50, 100])
        line = MeanPrediction(
            rows=len(after), output=after.mean(), lowest=low, median=middle, highest=high
        )
        before = replace(rows, changes=()).predicted
        if rows.changes:
            line.output_before = float(before.mean())
        spans.append(estimates.mean(after - before if rows.changes else after))
        return [line]

    lines = job.lines(groups, measure)
    gap = gap_between(groups, spans)
    return job.result(MeanPredictions, groups, ran=True, lines=lines, estimates=spans, gap=gap)


def word_values(result: MeanPredictions, request: Request) -> list[str]:
    quantity, bare = values.quantity_of(result), values.bare(result)

    def span(line: MeanPrediction) -> Estimate | None:
        own = result.estimates[result.lines.index(line)]
        return own if own and bare(own.low) != bare(own.high) else None

    def told(line: MeanPrediction) -> str:
        text = f"the mean {figures.measure(result)} is **{figures.output(result, line.output)}**"
        if (before := line.output_before) is None:
            return text + interval(span(line), bare)
        moved = decisions.distance(result, line.output, before)
        return (
            f"{text} after the change, {moved} the {figures.output(result, before)} that it is now"
        )

    def written(value: float | None) -> str | None:
        return None if value is None else quantity.figure(value)

    lead = by_group(result, request, result.lines, told, lambda x: x.output, lambda x: x.rows)
    what = "the change" if result.supposed else "the mean"
    columns = {
        "Rows": lambda line: line.rows,
        f"Mean predicted {quantity.axis}": lambda line: written(line.output),
        "That mean before": lambda line: written(line.output_before),
        f"95% interval of {what}": lambda line: (
            (each := span(line)) and uncertainty.span(each, bare)
        ),
        "Lowest": lambda line: written(line.lowest),
        "Median": lambda line: written(line.median),
        "Highest": lambda line: written(line.highest),
    }
    chance = uncertainty.chance(result.gap, what, bare) if result.gap else None
    return [sentences(lead, chance), tabulate(result.lines, columns)]


def chart_values(result: MeanPredictions) -> "charts.Figure | None":
    quantity, bars = values.quantity_of(result), []
    for line in result.lines:
        if line.output_before is not None:
            bars.append((charts.named(line.group, "Now"), line.output_before))
        bars.append((charts.named(line.group, result.supposed and "After"), line.output))
    spans = () if result.supposed else result.estimates
    return charts.compared(
        "Mean prediction", capital(quantity.axis), bars, quantity.figure, estimates=spans
    )


def run_group(job: Job) -> Predictions:
    groups = job.groups()
    classes = job.classes([rows.decisions for rows in groups])

    def measure(rows: Rows) -> list[Prediction]:
        before, lines = replace(rows, changes=()), []
        for at in classes:
            got, name = rows.decisions == at, job.dataset.classifier.names[at]
            mean = rows.outputs[:, at].mean()
            line = Prediction(class_=name, rows=got.sum(), share=got.mean(), output=mean)
            if rows.changes:
                line.share_before = float((before.decisions == at).mean())
                line.output_before = float(before.outputs[:, at].mean())
            lines.append(line)
        return lines

    flips = {
        rows.name if job.compares else "": Flips.of(
            job.dataset, replace(rows, changes=()).outputs, rows.outputs
        )
        for rows in groups
        if rows.changes
    }
    lines = job.lines(groups, measure)
    return job.result(Predictions, groups, ran=True, lines=lines, flips=flips)


def word_group(result: Predictions, request: Request) -> list[str]:
    def told(line: Prediction) -> str:
        name = figures.class_name(line.class_)
        text = f"the model classes **{percent(line.share)}** as **{name}**"
        if line.share_before is None:
            return text
        return f"{text} after the change, against {percent(line.share_before)} now"

    def output(value: float | None) -> str | None:
        return None if value is None or result.unit == "label" else figures.output(result, value)

    lead = by_group(result, request, result.lines, told, lambda line: line.share)
    first = result.lines[0]
    if result.flips:
        lead = sentences(
            _word_flips(result, request), None if first.group else f"{capital(told(first))}."
        )
    if first.group is None and result.unit != "label":
        was = output(first.output_before)
        lead += (
            f" Over all of these rows, whatever their decision, the mean "
            f"{figures.measure(result, first.class_)} {f'goes from {was} to' if was else 'is'} "
            f"{output(first.output)}."
        )
    mean = f"Mean {result.unit} over the whole group"
    table = tabulate(
        result.lines,
        {
            "Class": lambda line: line.class_,
            "Rows": lambda line: line.rows,
            "Share": lambda line: percent(line.share),
            mean: lambda line: output(line.output),
            "Share before": lambda line: figures.share(line.share_before),
            "That mean before": lambda line: output(line.output_before),
        },
    )
    return [lead, table]


def _word_flips(result: Predictions, request: Request) -> str:
    def own(line: Prediction) -> Flips:
        return result.flips[line.group or ""]

    return by_group(
        result,
        request,
        result.lines,
        lambda line: flipped(own(line)),
        lambda line: own(line).total / own(line).tried,
    )


def chart_group(result: Predictions) -> "charts.Figure | None":
    bars = [(charts.named(line.group, line.class_), line.share) for line in result.lines]
    return charts.shares("Decisions", bars, series=[line.class_ for line in result.lines])


FOR_VALUES: Method[Any] = Method(
    about="group",
    takes=GROUPS | CLASS | {"changes"},
    result=MeanPredictions,
    run=run_values,
    word=word_values,
    chart=chart_values,
    offer="What does the model predict {subject}?",
)
FOR_GROUPS: Method[Any] = Method(
    about="group",
    takes=GROUPS | CLASS | {"changes", "top"},
    result=Predictions,
    run=run_group,
    word=word_group,
    chart=chart_group,
    offer="What does the model predict {subject}?",
    for_values=FOR_VALUES,
)

OPERATION = Operation(
    name="predict",
    meaning="the prediction",
    examples=[
        Example("What does the model predict for row {row}?"),
        Example("How likely is row {row} to be {class}?"),
        Example("What would the model predict for row {row} if {change}?"),
        Example("What does it predict for rows with {condition}?"),
        Example("What would it predict for rows with {condition} if {change}?"),
        Example("What does the model predict by {by}?"),
    ],
    methods=[
        Method(
            about="input",
            takes=ONE_INPUT | CLASS,
            run=lambda job: [job.aimed(case).finding("predict") for case in job.cases()],
            word=decisions.prediction,
            chart=charts.decision,
        ),
        FOR_GROUPS,
    ],
    prominence=50,
    in_batch=True,
)
