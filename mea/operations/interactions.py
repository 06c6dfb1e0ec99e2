"""Pairs of columns whose effects do not simply add up."""

from mea.explainers.groups import influence
from mea.explainers.groups.influence import PAIRED_COLUMNS, PairEffect, slight
from mea.inputs.tabular.cohort import Cohort
from mea.operations.definition import ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, figures
from mea.rendering.groups import about, tabulate
from mea.request import Request
from mea.results import Result
from mea.words import count, escape, sentences


class Interactions(Result):
    in_figures = ("named",)

    lines: list[PairEffect]
    named: int
    pairs: int | None = None
    """How many were tried."""
    columns: int | None = None


def run(job: Job) -> Interactions:
    table, rows = job.table, job.group()
    cohort = Cohort(table, rows.inputs, table.background, rows.budget)
    named = list(dict.fromkeys(map(table.part_named, job.request.features)))
    pairs = influence.interactions(cohort, named)
    return job.result(
        Interactions,
        [rows],
        ran_on=len(cohort.rows),
        lines=pairs[: job.listed()],
        named=len(named),
        pairs=len(pairs),
        columns=len(table.groups),
    )


def word(result: Interactions, request: Request) -> list[str]:
    first, pairs = result.lines[0], count(result.pairs or len(result.lines), "pair")
    pair = f"**{escape(first.column)}** and **{escape(first.with_)}**"
    lead = f"the strongest interaction found is between {pair}"
    if first.effect < slight(result):
        lead = f"no interaction was found: in the {pairs} of columns tried, the effects just add up"
    columns = {
        "Column": lambda line: line.column,
        "With": lambda line: line.with_,
        f"Effect ({figures.effect_scale(result)[1]})": lambda line: figures.effect(
            result, line.effect
        ),
    }
    limit = None
    if result.named < 2 and (result.columns or 0) > PAIRED_COLUMNS:
        limit = f"Only the {PAIRED_COLUMNS} most important of {result.columns} columns were tried."
    effect = "The effect is how far changing both columns departs from the sum of changing each."
    return [
        f"For {about(result)}, {lead}.",
        tabulate(result.lines, columns),
        sentences(effect, limit),
    ]


def chart(result: Interactions) -> "charts.Figure | None":
    bars = [(charts.named(line.column, line.with_), line.effect) for line in result.lines]
    return charts.effects(result, "Interactions", bars)


OPERATION = Operation(
    name="interactions",
    meaning="how columns interact",
    read_as=lambda request, parts: parts and f"the interactions of {parts}",
    needs=["outputs"],
    examples=[
        Example("Which features interact?"),
        Example("Does {column} interact with {other_column}?"),
        Example("Which features interact for rows with {condition}?"),
    ],
    methods=[
        Method(
            about="group",
            inputs=["table"],
            takes=ROWS | {"changes", "features", "top"},
            result=Interactions,
            run=run,
            word=word,
            chart=chart,
            offer="Which features interact {subject}?",
        )
    ],
    prominence=18,
)
