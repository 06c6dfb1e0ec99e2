"""Rows on which the model is wrong."""

from mea.explainers.groups.listing import with_decisions
from mea.explainers.groups.performance import surest_mistakes
from mea.operations import show
from mea.operations.definition import ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering.groups import row_table, wrong_on
from mea.request import Choice, Request


class Mistakes(show.Shown):
    in_figures = ("wrong",)

    wrong: int


def run(job: Job) -> Mistakes:
    (rows,) = job.labelled()
    wrong = surest_mistakes(rows)
    lines = with_decisions(rows, wrong[: job.listed()])
    return job.labelled_result(Mistakes, [rows], ran=True, lines=lines, wrong=len(wrong))


def word(result: Mistakes, request: Request) -> list[str]:
    lead, shown = wrong_on(result, result.wrong), len(result.lines)
    if shown < result.wrong:
        which = "" if result.unit == "label" else ", those that it was surest of"
        lead += f" Here {'is' if shown == 1 else 'are'} {shown} of them{which}."
    return [lead, row_table(result, result.lines)]


def follow_ups(result: Mistakes, request: Request) -> list[Choice]:
    offers = []
    if not request.changes:  # What misled the model can be asked only of a row as it is.
        label = "What misled the model on row {row}?"
        offers = show.about_the_first(result.lines, request, "misleading", label)
    if result.wrong > 1 and not request.row_ids:
        same = request.model_dump(include={"filters", "changes"})
        patterns = Request(operations=["mistake_patterns"], **same)
        offers.append(Choice(label="What patterns are there in the mistakes?", request=patterns))
    return offers


OPERATION = Operation(
    name="mistakes",
    meaning="examples of mistakes",
    needs=["labels"],
    examples=[
        Example("Show me some mistakes"),
        Example("Show {number} mistakes for rows with {condition}"),
        Example("Which rows does the model get wrong?"),
    ],
    methods=[
        Method(
            about="group",
            takes=ROWS | {"changes", "top"},
            result=Mistakes,
            run=run,
            word=word,
            offer="Show me some mistakes {subject}",
            follow_ups=follow_ups,
        )
    ],
    prominence=55,
    lists=True,
)
