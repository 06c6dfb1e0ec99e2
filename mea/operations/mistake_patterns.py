"""The kinds of row on which the model is more often wrong."""

from collections import Counter

from mea.explainers.groups.patterns import Pattern, patterns
from mea.explainers.groups.performance import surest_mistakes
from mea.operations.definition import ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts
from mea.rendering.figures import class_name
from mea.rendering.groups import about, tabulate, wrong_on
from mea.request import Request
from mea.results import Result
from mea.words import escape, percent


class Patterns(Result):
    """The commonest mistake is to decide `rival` where the class is `truth`."""

    in_figures = ("wrong", "commonest")

    lines: list[Pattern]
    wrong: int
    commonest: int | None = None


def run(job: Job) -> Patterns:
    (rows,), names = job.labelled(), job.dataset.classifier.names
    wrong, lines = surest_mistakes(rows), patterns(rows)[: job.request.top]
    result = job.labelled_result(Patterns, [rows], ran=True, lines=lines, wrong=len(wrong))
    if len(wrong):
        confusions = Counter(zip(rows.truth[wrong], rows.decisions[wrong], strict=True))
        (((truth, decided), result.commonest),) = confusions.most_common(1)
        result.truth, result.rival = names[truth], names[decided]
        result.truth_name = job.dataset.outcome_names[truth]
    return result


def word(result: Patterns, request: Request) -> list[str]:
    overall = wrong_on(result, result.wrong)
    if not result.wrong:
        return [overall]
    usual = (
        f"{overall} Its commonest mistake ({result.commonest:,} of them) is to decide "
        f"{class_name(result.rival)} where the true label is "
        f"{class_name(result.truth_name or result.truth)}."
    )
    if not result.lines:
        return [
            f"{usual} I tried rules of one or two conditions for where it is worse, and none that "
            "was found on half of the rows held up on the other half. A small or mild pattern "
            "could be missed in this way."
        ]
    first = result.lines[0]
    columns = {
        "Rule": lambda line: line.rule,
        "Rows tested": lambda line: line.rows,
        "Wrong": lambda line: percent(line.wrong),
        "Wrong elsewhere": lambda line: percent(line.wrong_elsewhere),
    }
    less = ", less the rows of any rule above it" if len(result.lines) > 1 else ""
    return [
        f"Among {about(result)}, the model goes wrong more where **{escape(first.rule)}**: on "
        f"{percent(first.wrong)} of such rows, against {percent(first.wrong_elsewhere)} of the "
        "others.",
        tabulate(result.lines, columns),
        f"Each rule was found on half of the rows, and its figures are from the other half{less}. "
        f"{usual}",
    ]


def chart(result: Patterns) -> "charts.Figure | None":
    bars = [(line.rule, line.wrong) for line in result.lines]
    return charts.shares("Where the model is wrong", bars)


OPERATION = Operation(
    name="mistake_patterns",
    meaning="patterns in the mistakes",
    needs=["labels"],
    examples=[
        Example("Where does the model go wrong?"),
        Example("What patterns are there in the mistakes for rows with {condition}?"),
    ],
    methods=[
        Method(
            about="group",
            takes=ROWS | {"changes", "top"},
            result=Patterns,
            run=run,
            word=word,
            chart=chart,
        )
    ],
    prominence=30,
)
