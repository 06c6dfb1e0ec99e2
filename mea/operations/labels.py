"""What really happened."""

from mea.explainers.groups.listing import with_values
from mea.explainers.groups.selection import Rows
from mea.operations import show
from mea.operations.definition import CLASS, GROUPS, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts
from mea.rendering.figures import class_name
from mea.rendering.groups import by_group, tabulate
from mea.request import Request
from mea.results import Line, Result
from mea.words import percent


class Label(Line):
    class_: str
    rows: int
    share: float


class Labels(Result):
    lines: list[Label]


def run_named(job: Job) -> show.Shown:
    job.labelled()  # which refuses if there are no labels
    rows = job.group()
    return job.result(show.Shown, [rows], lines=with_values(rows, [str(job.dataset.target)]))


def run(job: Job) -> Labels:
    groups, truth, names = job.labelled(), job.dataset.truth, job.dataset.outcome_names
    classes = job.classes([truth[rows.positions] for rows in groups])

    def measure(rows: Rows) -> list[Label]:
        held = {names[at]: truth[rows.positions] == at for at in classes}
        return [
            Label(class_=name, rows=round(has.sum() * rows.scale), share=has.mean())
            for name, has in held.items()
        ]

    return job.labelled_result(Labels, groups, lines=job.lines(groups, measure))


def word(result: Labels, request: Request) -> list[str]:
    def told(line: Label) -> str:
        return f"the true label is {class_name(line.class_)} in **{percent(line.share)}**"

    columns = {
        "True label": lambda line: line.class_,
        "Rows": lambda line: line.rows,
        "Share": lambda line: percent(line.share),
    }
    lead = by_group(result, request, result.lines, told, lambda line: line.share)
    return [lead, tabulate(result.lines, columns)]


def chart(result: Labels) -> "charts.Figure | None":
    bars = [(charts.named(line.group, line.class_), line.share) for line in result.lines]
    return charts.shares("True labels", bars)


OPERATION = Operation(
    name="labels",
    meaning="the true labels",
    needs=["labels"],
    examples=[
        Example("What are the true labels?"),
        Example("What is the true label of row {row}?"),
        Example("What are the true labels for rows with {condition}?"),
        Example("What are the true labels by {by}?"),
    ],
    methods=[
        Method(about="input", takes=ROWS | CLASS, result=show.Shown, run=run_named, word=show.word),
        Method(about="group", takes=GROUPS | CLASS, result=Labels, run=run, word=word, chart=chart),
    ],
    prominence=8,
)
