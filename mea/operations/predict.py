"""What the model decides: for one input, or across groups of rows."""

from dataclasses import replace

from mea.explainers.groups.selection import Rows
from mea.operations.definition import CLASS, GROUPS, ONE_INPUT, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, decisions, figures
from mea.rendering.groups import by_group, tabulate
from mea.request import Request
from mea.results import Line, Result
from mea.words import percent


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

    return job.result(Predictions, groups, ran=True, lines=job.lines(groups, measure))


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


def chart_group(result: Predictions) -> "charts.Figure | None":
    bars = [(charts.named(line.group, line.class_), line.share) for line in result.lines]
    return charts.shares("Decisions", bars, series=[line.class_ for line in result.lines])


FOR_GROUPS = Method(
    about="group",
    takes=GROUPS | CLASS | {"changes", "top"},
    result=Predictions,
    run=run_group,
    word=word_group,
    chart=chart_group,
    offer="What does the model predict {subject}?",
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
