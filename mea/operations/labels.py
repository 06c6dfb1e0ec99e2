"""What really happened."""

from dataclasses import replace

from mea.explainers.groups.listing import with_values
from mea.explainers.groups.performance import gap_between
from mea.explainers.groups.selection import Rows
from mea.metrics import estimates
from mea.metrics.estimates import Estimate, Gap
from mea.operations import show, statistic
from mea.operations.definition import CLASS, GROUPS, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, uncertainty
from mea.rendering.figures import class_name
from mea.rendering.groups import by_group, tabulate
from mea.request import OUTCOME, Request
from mea.results import Line, Result
from mea.words import escape, percent


class Label(Line):
    class_: str
    rows: int
    share: float


class Labels(Result):
    lines: list[Label]
    estimates: tuple[Estimate | None, ...] = ()
    """For each line, its share."""
    gap: Gap | None = None
    """In the share of the class that is listed first."""


def run_named(job: Job) -> show.Shown:
    job.labelled()  # which refuses if there are no labels
    rows = job.group()
    return job.result(show.Shown, [rows], lines=with_values(rows, [str(job.dataset.target)]))


def word_named(result: show.Shown, request: Request) -> list[str]:
    """The column's own name would give "defaulted is defaulted"."""
    if len(result.lines) > 1:
        return show.word(result, request)
    (line,) = result.lines
    (value,) = line.cells.values()
    what = "value" if result.quantity else "outcome"
    return [f"The true {what} for row {escape(str(line.row))} is **{escape(value)}**."]


def run(job: Job) -> Labels:
    groups, truth, names = job.labelled(), job.dataset.truth, job.dataset.outcome_names
    classes = job.classes([truth[rows.positions] for rows in groups])

    def measure(rows: Rows) -> list[Label]:
        held = {names[at]: truth[rows.positions] == at for at in classes}
        return [
            Label(class_=name, rows=round(has.sum() * rows.scale), share=has.mean())
            for name, has in held.items()
        ]

    rates = [
        estimates.rate((truth[rows.positions] == at).sum(), len(rows.positions))
        for rows in groups
        for at in classes
    ]
    gap = gap_between(groups, rates[:: len(classes)])
    lines = job.lines(groups, measure)
    return job.labelled_result(Labels, groups, lines=lines, estimates=rates, gap=gap)


def run_values(job: Job) -> statistic.Statistics:
    job.labelled()
    request = job.request.model_copy(update={"features": [OUTCOME]})
    return statistic.run(replace(job, request=request))


def word(result: Labels, request: Request) -> list[str]:
    def rate(line: Label) -> Estimate | None:
        return result.estimates[result.lines.index(line)] if result.estimates else None

    def told(line: Label) -> str:
        share = f"**{percent(line.share)}**{uncertainty.interval(rate(line))}"
        return f"the true label is {class_name(line.class_)} in {share}"

    def size(line: Label) -> int:
        return each.rows if (each := rate(line)) else line.rows

    columns = {
        "True label": lambda line: line.class_,
        "Rows": lambda line: line.rows,
        "Share": lambda line: percent(line.share),
        "95% interval": lambda line: (each := rate(line)) and uncertainty.span(each),
    }
    lead = by_group(result, request, result.lines, told, lambda line: line.share, size)
    paragraphs, first = [lead, tabulate(result.lines, columns)], result.lines[0]
    if not request.significance:
        return paragraphs
    what = f"the share of {class_name(first.class_)}"
    if first.group is None:
        return [uncertainty.how_sure(rate(first), what), *paragraphs, uncertainty.ASSUMPTION]
    return [uncertainty.chance(result.gap, what), *paragraphs, uncertainty.ASSUMPTION]


def chart(result: Labels) -> "charts.Figure | None":
    bars = [(charts.named(line.group, line.class_), line.share) for line in result.lines]
    return charts.shares("True labels", bars, result.estimates, [n.class_ for n in result.lines])


OPERATION = Operation(
    name="labels",
    meaning="the true labels",
    read_as_for_values=lambda request, parts: "the true values",
    needs=["labels"],
    examples=[
        Example("What are the true labels?", needs=["classes"]),
        Example("What are the true values?", needs=["values"]),
        Example("What is the true label of row {row}?"),
        Example("What are the true labels for rows with {condition}?"),
        Example("What are the true labels by {by}?"),
        Example("How common is the true label {class}?"),
        Example("Do the true labels differ by {by} more than by chance?", significance=True),
    ],
    methods=[
        Method(
            about="input", takes=ROWS | CLASS, result=show.Shown, run=run_named, word=word_named
        ),
        Method(
            about="group",
            takes=GROUPS | CLASS | {"source", "significance"},
            result=Labels,
            run=run,
            word=word,
            chart=chart,
            for_values=replace(
                statistic.OF_COLUMNS, takes=GROUPS | {"source", "significance"}, run=run_values
            ),
        ),
    ],
    prominence=8,
)
