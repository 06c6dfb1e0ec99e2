"""The kinds of row on which the model is more often wrong.

For a regressor, what is sought is a large error, or the kind of error that the question names.
"""

from collections import Counter
from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from mea.errors import MeaError
from mea.explainers.groups import patterns
from mea.explainers.groups.patterns import MOST_COLUMNS, MOST_ROWS, Condition, Pattern
from mea.explainers.groups.performance import surest_mistakes
from mea.explainers.groups.selection import Rows
from mea.metrics.rate import Rate
from mea.operations import sought_errors
from mea.operations.definition import ROWS, Example, Method, Operation
from mea.operations.flags import FLAG_LEVEL, Flag, Flagging
from mea.operations.job import Job
from mea.operations.sought_errors import Sizes, Sought
from mea.rendering import charts, values
from mea.rendering.figures import class_name
from mea.rendering.groups import about, tabulate, wrong_on
from mea.rendering.rates import rates_chart
from mea.rendering.uncertainty import p_value
from mea.request import RESIDUAL, SCORE, Choice, Filter, Request
from mea.words import count, escape, percent, sentences

_WEAK = 0.1  # how far beyond what its sureness accounts for a segment's error rate must be
_FAR_OFF = 1.5  # for a regressor, also how many times the size of the other rows' errors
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
    sizes: str | None = None
    """For a regressor, a sentence on how large its errors are there."""

    def __str__(self) -> str:
        if self.sizes:
            return (
                f"{self.sizes} The error is among the largest quarter in {self.wrong} of those "
                f"rows, and in {percent(self.expected)} of rows with a like prediction "
                f"({p_value(self.p_value)}, allowing for the search)."
            )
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
    sought: Sought | None = None
    """For a regressor, the errors that count as wrong."""
    sizes: tuple[Sizes, ...] = ()
    """For a regressor, each line's errors."""

    @property
    def goes_wrong(self) -> str:
        return escape(self.sought.verb) if self.sought else "goes wrong"

    def flags(self) -> list[Flag]:
        how, severe = ("far off", 0.75) if self.quantity else ("often wrong", 0.5)
        return [
            Flag(
                kind="weak_segment",
                features=each.columns,
                text=f"The model is unusually {how} where {each.rule}.",
                severity="high" if each.wrong.share >= severe else "medium",
                evidence=str(each),
                question=_mistakes(each),
            )
            for each in self.weak
        ]


def run(job: Job) -> Patterns:
    dataset, named, sought = job.dataset, job.request.features, None
    if dataset.is_regression:
        others, errors = sought_errors.apart(job.request)
        job = replace(job, request=job.request.model_copy(update={"filters": others}))
        (rows,) = job.labelled()
        sought, marked = sought_errors.mark(rows, errors)
    else:
        (rows,) = job.labelled()
        marked = rows.truth != rows.decisions
    wrong = marked[:MOST_ROWS]
    columns = named or patterns.describing_columns(rows)
    conditions = patterns.conditions_on(rows, columns)
    # A text or a picture shows its class, though a rare one has more mistakes in any model.
    is_shown = dataset.input_columns and not named
    also = [str(dataset.target)] if is_shown else []
    if dataset.is_regression:  # Not its true value, at whose ends any model is far off.
        also = [] if named else [SCORE]
    classes = patterns.conditions_on(rows, also)
    if not conditions and not classes and len(wrong) > 1:
        raise MeaError("These rows differ in no column, so no rule can tell them apart.")
    found = patterns.segments(conditions + classes, wrong)[: job.request.top]
    result = job.labelled_result(
        Patterns,
        [rows],
        ran=True,
        lines=[segment.line(wrong) for segment in found],
        wrong=marked.sum(),
        p_value=found[0].p_value if found else None,
        detectable=patterns.detectable(conditions + classes, wrong) if len(wrong) > 1 else None,
        sought=sought,
        sizes=[Sizes.of(rows, each.inside, each.outside) for each in found if sought],
    )
    if not sought or sought.is_usual:
        result.weak = _weak(result, rows, conditions, wrong)
    if len(rows.sample) > MOST_ROWS:
        result.notes.append(f"The rules come from a random {MOST_ROWS:,} of the rows.")
    if len(columns) > MOST_COLUMNS:
        result.notes.append(f"Only the first {MOST_COLUMNS} columns were tried.")
    if not sought and len(mistakes := surest_mistakes(rows)):
        names = dataset.classifier.names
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


def _weak(
    result: Patterns, rows: Rows, conditions: list[Condition], wrong: np.ndarray
) -> tuple[Weak, ...]:
    """Even a perfect model is more often wrong on close calls, and says so in its outputs.

    In the same way a regressor's errors may well grow with its predictions.
    """
    weak, sure = [], None
    if result.quantity:
        expected = patterns.expected_by_prediction(rows.predicted[:MOST_ROWS], wrong)
    else:
        expected = patterns.expected_mistakes(rows)[:MOST_ROWS]
        sure = expected <= max(_CLOSE_CALL, np.median(expected))  # The rest would add only noise.
    for segment in patterns.segments(conditions, wrong, expected, among=sure):
        inside = np.logical_and.reduce([each.covers for each in segment.conditions])
        beyond = (wrong - expected)[segment.inside].mean() - (wrong - expected)[~inside].mean()
        is_worse = wrong[inside].mean() > wrong[~inside].mean()
        sizes = Sizes.of(rows, inside, ~inside) if result.quantity else None
        if sizes and sizes.mae.value < _FAR_OFF * sizes.elsewhere:
            continue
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
                    sizes=sizes.told(result) if sizes else None,
                )
            )
    return tuple(weak)


def _mistakes(weak: Weak) -> Choice:
    where = f" where {weak.rule}" if weak.filters else ""
    request = Request(operations=["mistakes"], filters=[*weak.filters])
    return Choice(label=f"Show the mistakes{where}", request=request)


def word(result: Patterns, request: Request) -> list[str]:
    usual, sought = _overall(result), result.sought
    if not result.wrong or (sought and result.wrong == (result.sampled or result.rows)):
        return [usual]
    warning = "Its errors are unusually large" if sought else "Its outputs give too little warning"
    is_told = [line.rule for line in result.lines if sought]
    weak = [
        f"{warning} where **{escape(each.rule)}**. {escape(str(each))}"
        for each in result.weak
        if each.rule not in is_told
    ]
    if not result.lines:
        return [*(weak or [_none_found(result)]), usual]
    first, wrong = result.lines[0], sought.heading if sought else "Wrong"
    columns = {
        "Rule": lambda line: line.rule if line is first else f"of the rest, {line.rule}",
        "Rows": lambda line: line.rows,
        f"{wrong} (95% interval)": lambda line: line.rate.cell(sized=False),
        f"{wrong} elsewhere": lambda line: percent(line.wrong_elsewhere),
    }
    lead = (
        f"Among {about(result)}, the model {result.goes_wrong} more{' often' if sought else ''} "
        f"where **{escape(first.rule)}**: on {percent(first.wrong)} of such rows, against "
        f"{percent(first.wrong_elsewhere)} of the others."
    )
    size = None
    if sought:
        sizes, bare = (
            dict(zip(map(id, result.lines), result.sizes, strict=True)),
            values.bare(result),
        )
        columns[values.heading(result, "Mean absolute error")] = lambda x: bare(
            sizes[id(x)].mae.value
        )
        columns["Mean residual"] = lambda line: bare(sizes[id(line)].residual.value)
        size = escape(result.sizes[0].told(result, sought.side))
    chance = None
    if result.p_value is not None:
        chance = (
            f"That is unlikely to be chance ({p_value(result.p_value)}, allowing for every rule "
            "that was tried), though the best of many rules looks a little worse than it is."
        )
    return [sentences(lead, chance, size), tabulate(result.lines, columns), *weak, usual]


def _overall(result: Patterns) -> str:
    if result.sought:
        return sought_errors.overall(result, result.sought, result.wrong)
    if not result.wrong:
        return wrong_on(result, 0)
    return (
        f"{wrong_on(result, result.wrong)} Its commonest mistake ({result.commonest:,} of them) is "
        f"to decide {class_name(result.rival)} where the true label is "
        f"{class_name(result.truth_name or result.truth)}."
    )


def _none_found(result: Patterns) -> str:
    rows = result.sampled or result.rows or 1
    too_few = f"There are **too few rows to tell** where the model {result.goes_wrong}"
    if result.detectable is None:
        return f"{too_few}: only {rows:,}."
    have = "have such an error" if result.sought else "be wrong"
    needed = (
        f"A group of a third of the rows would have to {have} {result.detectable:.0%} of the "
        "time for me to find it reliably, and a smaller group more often still."
    )
    if result.detectable - result.wrong / rows > _WORTH_FINDING:
        return (
            f"{too_few}. {needed} With {count(rows, 'row')}, a real pattern could well be missed."
        )
    rules = "rules of one or two conditions"
    if result.sought:
        rules += f" for where the model {result.goes_wrong}"
    return f"I tried {rules}, and **none stands out from chance**. {needed}"


def chart(result: Patterns) -> "charts.Figure | None":
    if not result.lines:
        return rates_chart("How often the model is wrong, by true outcome", result.by_outcome)
    bars = [(line.rule, line.wrong) for line in result.lines[:1]]
    bars += [(f"of the rest, {line.rule}", line.wrong) for line in result.lines[1:]]
    rest = [("all other rows", line.wrong_elsewhere) for line in result.lines[-1:]]
    title, axis = "Where the model is wrong", "Percent of rows that it gets wrong"
    if result.sought:
        title, axis = f"Where the model {result.sought.verb}", "Percent of rows"
    return charts.compared(title, axis, bars + rest, percent, 100)


OPERATION = Operation(
    name="mistake_patterns",
    meaning="patterns in the mistakes",
    read_as_for_values=lambda request, parts: "patterns in the errors",
    needs=["labels"],
    examples=[
        Example("Where does the model go wrong?"),
        Example("What patterns are there in the mistakes for rows with {condition}?"),
        Example("On what kind of case is it least reliable?"),
        Example("Do its mistakes have anything to do with {column}?"),
        Example("What are its {number} weakest segments?"),
        Example("Could the pattern in its mistakes be chance?", significance=True),
        Example(
            "Where does it overestimate?",
            needs=["values"],
            filters=[Filter(on="feature", feature=RESIDUAL, op="<", value=0)],
        ),
        Example(
            "For what kind of row does it predict too little?",
            needs=["values"],
            filters=[Filter(on="feature", feature=RESIDUAL, op=">", value=0)],
        ),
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
