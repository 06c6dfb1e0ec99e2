"""The kinds of row on which the model is more often wrong."""

from collections import Counter

import numpy as np
from pydantic import BaseModel

from mea.errors import MeaError
from mea.explainers.groups import patterns
from mea.explainers.groups.patterns import MOST_COLUMNS, MOST_ROWS, Condition, Pattern
from mea.explainers.groups.performance import surest_mistakes
from mea.explainers.groups.selection import Rows
from mea.metrics.rate import Rate
from mea.operations.definition import ROWS, Example, Method, Operation
from mea.operations.flags import FLAG_LEVEL, Flag, Flagging
from mea.operations.job import Job
from mea.rendering import charts
from mea.rendering.figures import class_name
from mea.rendering.groups import about, tabulate, wrong_on
from mea.rendering.rates import rates_chart
from mea.rendering.uncertainty import p_value
from mea.request import Choice, Filter, Request
from mea.words import count, escape, percent, sentences

_WEAK = 0.1  # how far beyond what its sureness accounts for a segment's error rate must be
_CLOSE_CALL = 1 / 3  # the chance of a mistake
_WORTH_FINDING = 0.25  # Where even so large a rise in it could be missed, the rows are too few.


class Weak(BaseModel):
    """A segment with more mistakes than the model's own sureness accounts for."""

    rule: str
    columns: list[str]
    filters: list[Filter]
    wrong: Rate
    elsewhere: Rate
    expected: float
    p_value: float

    def __str__(self) -> str:
        return (
            f"It is wrong on {self.wrong} of those rows, and on {self.elsewhere} of the others. "
            f"Rows about which it is as sure are wrong {percent(self.expected)} of the time "
            f"({p_value(self.p_value)}, allowing for the search)."
        )


class Patterns(Flagging):
    """The commonest mistake is to decide `rival` where the class is `truth`."""

    in_figures = ("wrong", "commonest")

    lines: list[Pattern]
    wrong: int
    commonest: int | None = None
    p_value: float | None = None
    """Of the first line."""
    detectable: float | None = None
    weak: tuple[Weak, ...] = ()
    by_outcome: tuple[tuple[str, Rate], ...] = ()
    """How often the rows of each true outcome are got wrong, the most often first."""

    def flags(self) -> list[Flag]:
        return [
            Flag(
                kind="weak_segment",
                features=each.columns,
                text=f"The model is unusually often wrong where {each.rule}.",
                severity="high" if each.wrong.share >= 0.5 else "medium",
                evidence=str(each),
                question=_mistakes(each),
            )
            for each in self.weak
        ]


def run(job: Job) -> Patterns:
    (rows,), dataset = job.labelled(), job.dataset
    wrong, names = (rows.truth != rows.decisions)[:MOST_ROWS], dataset.classifier.names
    named = job.request.features
    columns = named or patterns.describing_columns(rows)
    conditions = patterns.conditions_on(rows, columns)
    # A text or a picture shows its class, though a rare one has more mistakes in any model.
    is_shown = dataset.input_columns and not named
    classes = patterns.conditions_on(rows, [str(dataset.target)]) if is_shown else []
    if not conditions and not classes and len(wrong) > 1:
        raise MeaError("These rows differ in no column, so no rule can tell them apart.")
    found = patterns.segments(conditions + classes, wrong)[: job.request.top]
    mistakes = surest_mistakes(rows)
    result = job.labelled_result(
        Patterns,
        [rows],
        ran=True,
        lines=[segment.line(wrong) for segment in found],
        wrong=len(mistakes),
        p_value=found[0].p_value if found else None,
        detectable=patterns.detectable(conditions + classes, wrong) if len(wrong) > 1 else None,
        weak=_weak(rows, conditions, wrong),
    )
    if len(rows.sample) > MOST_ROWS:
        result.notes.append(f"The rules come from a random {MOST_ROWS:,} of the rows.")
    if len(columns) > MOST_COLUMNS:
        result.notes.append(f"Only the first {MOST_COLUMNS} columns were tried.")
    if len(mistakes):
        confusions = Counter(zip(rows.truth[mistakes], rows.decisions[mistakes], strict=True))
        (((truth, decided), result.commonest),) = confusions.most_common(1)
        result.truth, result.rival = names[truth], names[decided]
        result.truth_name = dataset.outcome_names[truth]
        result.by_outcome = _by_outcome(rows)
    return result


def _by_outcome(rows: Rows) -> tuple[tuple[str, Rate], ...]:
    truth, decisions, names = rows.truth, rows.decisions, rows.dataset.outcome_names
    rates = [(names[each], Rate.of(decisions[truth == each] != each)) for each in np.unique(truth)]
    return tuple(sorted(rates, key=lambda each: -each[1].share)[: charts.MOST_BARS])


def _weak(rows: Rows, conditions: list[Condition], wrong: np.ndarray) -> list[Weak]:
    """Even a perfect model is more often wrong on close calls, and says so in its outputs."""
    expected, weak = patterns.expected_mistakes(rows)[:MOST_ROWS], []
    sure = expected <= max(_CLOSE_CALL, np.median(expected))  # The rest would add only noise.
    for segment in patterns.segments(conditions, wrong, expected, among=sure):
        inside = np.logical_and.reduce([each.covers for each in segment.conditions])
        beyond = (wrong - expected)[segment.inside].mean() - (wrong - expected)[~inside].mean()
        is_worse = wrong[inside].mean() > wrong[~inside].mean()
        if segment.p_value < FLAG_LEVEL and beyond >= _WEAK and is_worse:
            filters = [each.filter for each in segment.conditions if each.filter]
            weak.append(
                Weak(
                    rule=segment.rule,
                    columns=[each.column for each in segment.conditions],
                    filters=filters if len(filters) == len(segment.conditions) else [],
                    wrong=Rate.of(wrong[inside]),
                    elsewhere=Rate.of(wrong[~inside]),
                    expected=expected[inside].mean(),
                    p_value=segment.p_value,
                )
            )
    return weak


def _mistakes(weak: Weak) -> Choice:
    where = f" where {weak.rule}" if weak.filters else ""
    request = Request(operations=["mistakes"], filters=[*weak.filters])
    return Choice(label=f"Show the mistakes{where}", request=request)


def word(result: Patterns, request: Request) -> list[str]:
    overall = wrong_on(result, result.wrong)
    if not result.wrong:
        return [overall]
    usual = (
        f"{overall} Its commonest mistake ({result.commonest:,} of them) is to decide "
        f"{class_name(result.rival)} where the true label is "
        f"{class_name(result.truth_name or result.truth)}."
    )
    weak = [
        f"Its outputs give too little warning where **{escape(each.rule)}**. {each}"
        for each in result.weak
    ]
    if not result.lines:
        return [*(weak or [_none_found(result)]), usual]
    first = result.lines[0]
    columns = {
        "Rule": lambda line: line.rule if line is first else f"of the rest, {line.rule}",
        "Rows": lambda line: line.rows,
        "Wrong (95% interval)": lambda line: line.rate.cell(sized=False),
        "Wrong elsewhere": lambda line: percent(line.wrong_elsewhere),
    }
    lead = (
        f"Among {about(result)}, the model goes wrong more where **{escape(first.rule)}**: on "
        f"{percent(first.wrong)} of such rows, against {percent(first.wrong_elsewhere)} of the "
        "others."
    )
    chance = None
    if result.p_value is not None:
        chance = (
            f"That is unlikely to be chance ({p_value(result.p_value)}, allowing for every rule "
            "that was tried), though the best of many rules looks a little worse than it is."
        )
    return [sentences(lead, chance), tabulate(result.lines, columns), *weak, usual]


def _none_found(result: Patterns) -> str:
    rows = result.sampled or result.rows or 1
    if result.detectable is None:
        return f"There are **too few rows to tell** where the model goes wrong: only {rows:,}."
    needed = (
        f"A group of a third of the rows would have to be wrong {result.detectable:.0%} of the "
        "time for me to find it reliably, and a smaller group more often still."
    )
    if result.detectable - result.wrong / rows > _WORTH_FINDING:
        return (
            f"There are **too few rows to tell** where the model goes wrong. {needed} With "
            f"{count(rows, 'row')}, a real pattern could well be missed."
        )
    return f"I tried rules of one or two conditions, and **none stands out from chance**. {needed}"


def chart(result: Patterns) -> "charts.Figure | None":
    if not result.lines:
        return rates_chart("How often the model is wrong, by true outcome", result.by_outcome)
    bars = [(line.rule, line.wrong) for line in result.lines[:1]]
    bars += [(f"of the rest, {line.rule}", line.wrong) for line in result.lines[1:]]
    rest = [("all other rows", line.wrong_elsewhere) for line in result.lines[-1:]]
    return charts.compared(
        "Where the model is wrong", "Percent of rows that it gets wrong", bars + rest, percent, 100
    )


OPERATION = Operation(
    name="mistake_patterns",
    meaning="patterns in the mistakes",
    needs=["classes", "labels"],
    examples=[
        Example("Where does the model go wrong?"),
        Example("What patterns are there in the mistakes for rows with {condition}?"),
        Example("On what kind of case is it least reliable?"),
        Example("Do its mistakes have anything to do with {column}?"),
        Example("What are its {number} weakest segments?"),
        Example("Could the pattern in its mistakes be chance?", significance=True),
    ],
    methods=[
        Method(
            about="group",
            takes=ROWS | {"changes", "top", "features", "significance"},
            result=Patterns,
            run=run,
            word=word,
            chart=chart,
        )
    ],
    prominence=30,
)
