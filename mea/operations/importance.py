"""Which columns, or which words, the model relies on over many rows."""

from dataclasses import replace
from functools import partial
from itertools import pairwise
from statistics import mode
from typing import Any

from mea.explainers.groups import influence, sweeps, unread
from mea.explainers.groups.influence import ColumnEffect, slight
from mea.explainers.groups.selection import Rows
from mea.explainers.groups.sweeps import Probe
from mea.explainers.groups.unread import Unread
from mea.explainers.roles import Role, roles
from mea.inputs.tabular.case import Row
from mea.inputs.tabular.cohort import Cohort
from mea.operations.definition import CLASS, ROWS, Example, Method, Operation
from mea.operations.important_words import OF_SIDED_WORDS
from mea.operations.job import Job
from mea.rendering import charts, figures, values
from mea.rendering.figures import class_name
from mea.rendering.groups import about, tabulate
from mea.rendering.inputs import if_assumed
from mea.request import HIGH, Request
from mea.results import Result
from mea.words import capital, count, escape, listing, percent, sentences

_LISTED, _MOST_PROBED = 10, 12
_CALLS_A_PROBE = 1000
_STRONG = 5  # times a column's mean effect, for one value to be worth a sentence


class Columns(Result):
    """`rival` is the class whose output is watched, if it is not each row's own decision."""

    in_figures = ("columns", "named")

    lines: list[ColumnEffect]
    columns: int
    named: int
    is_lowest: bool = False
    probes: tuple[Probe, ...] = ()
    unread: tuple[Unread, ...] = ()
    here: tuple[Role, ...] = ()
    """Where columns are named for one case, what each does there."""


def run(job: Job) -> Columns:
    table, rows, request = job.table, job.group(), job.request
    watched = 0 if table.is_regression else job.class_towards()
    case: Row | None = None
    own: dict[str, Any] = {}
    if request.new_case or (request.row_ids and rows.size == 1):
        first = next(job.cases())
        assert isinstance(first, Row)
        case = first
        own = {"assumed": [part for part in case.parts if part.assumed]}
        own |= {"value": case.before[0]} if table.is_regression else {"predicted": case.target.name}
    if request.new_case:
        rows = replace(rows, positions=table.shuffled[:1], changes=())
        own |= {"group": None, "supposed": None}
    cohort = Cohort(table, case.row if case else rows.inputs, table.background, rows.budget)
    if watched is None and rows.size == 1:
        watched = case.target.of_classes().decided if case else int(rows.decisions[0])
    ranking = influence.importance(cohort, watched)
    read = [name for name in request.features if not table.is_unread(name)]
    named = {table.groups[table.part_named(name)].name for name in read}
    lines = ranking[::-1] if request.order == "lowest" else ranking
    if request.features:
        lines = [line for line in ranking if line.column in named]
    else:
        lines = lines[: request.top or _LISTED]
    # A random sample misses a rare value, so whatever looks unimportant gets a closer look.
    weak = [line for line in lines if named or line.effect <= ranking[0].effect / 10]
    has_roles = bool(named) and not table.is_regression
    if case and has_roles:
        own["here"] = roles(case, [table.part_named(line.column) for line in lines])
    weak = [] if request.new_case or (case and has_roles) else weak[:_MOST_PROBED]
    calls = min(_CALLS_A_PROBE, table.most_rows // max(len(weak), 1))
    probes = [sweeps.probe(table, rows, table.part_named(w.column), calls, watched) for w in weak]
    return job.result(
        Columns,
        [rows],
        ran_on=len(cohort.rows) if lines else None,
        lines=lines,
        columns=len(ranking),
        named=len(named),
        is_lowest=request.order == "lowest",
        probes=[probe for probe in probes if probe],
        unread=[rates(job, rows, name) for name in request.features if name not in read],
        rival=None if watched is None or table.is_regression else table.classifier.names[watched],
        **own,
    )


def watched_class(job: Job, rows: Rows) -> int:
    """The one that was named; or else the positive one of two, or the commonest of more."""
    if job.dataset.is_regression:
        return 0
    if (named := job.named_class()) is not None:
        return named
    classifier = job.dataset.classifier
    return classifier.rule.positive if len(classifier.names) == 2 else int(mode(rows.decisions))


def rates(job: Job, rows: Rows, name: str) -> Unread:
    """Among the group or, since one row has no rate, among all rows."""
    if rows.size == 1:
        rows = replace(rows, positions=job.dataset.shuffled, changes=())
    return unread.rates(rows, name, watched_class(job, rows))


def word_unread(result: Result, column: Unread) -> list[str]:
    name = escape(column.column)
    among = "all rows" if result.rows == 1 else about(result)
    low, high = (pick(column.rates, key=lambda rate: rate.share) for pick in (min, max))
    answer = "prediction" if result.quantity else "decision"
    lead = f"The model does not read **{name}**, so changing that alone changes no {answer}."
    if result.rows == 1:
        lead = f"**{name} played no part** in {_its_answer(result)}: the model does not read it."
    if len(column.rates) < 2:
        return [lead]
    if low is high:
        high = column.rates[-1]
    show = partial(figures.output, result) if result.quantity else percent
    gets = f"it classes **{show(high.share)}** as {class_name(column.decision)}"
    heading = f"Classed as {class_name(column.decision)}"
    if result.quantity:
        gets, heading = f"it predicts **{show(high.share)}** on average", "Mean prediction"
    rows = [[escape(r.band), f"{r.rows:,}", show(r.share)] for r in column.rates]
    return [
        f"{lead} Its {answer}s can still differ by {name}, through other columns: among {among}, "
        f"{gets} where {name} is {escape(high.band)}, and **{show(low.share)}** where it is "
        f"{escape(low.band)}.",
        figures.table([name, "Rows", heading], rows),
    ]


def word(result: Columns, request: Request) -> list[str]:
    not_read = [text for column in result.unread for text in word_unread(result, column)]
    if not (lines := result.lines):
        return not_read
    if result.here:
        return [*(_word_role(result, role) for role in result.here), *not_read]
    if result.named and result.rows == 1 and result.quantity:
        return [*(_word_push(result, line) for line in lines), *not_read]
    if result.named or not any(line.effect for line in lines):
        lead = "; ".join(_place(result, line) for line in lines[:5])
    elif result.is_lowest or result.kind == "least_responsible":
        least = [line for line in lines[:3] if line.rank > result.columns / 2] or lines[:1]
        lead = f"the model relies least, on average, on {listing([*map(_column, least)])}"
    else:
        used = [line for line in lines[:3] if line.effect > lines[0].effect / 10]
        lead = f"the model relies most on {listing([*map(_column, used)])}"
    rare = [_rare(result, line) for line in lines if _strong_value(result, line)]
    some = None
    if len(lines) < result.columns and not result.named:
        some = f"The table has {len(lines)} of the {result.columns:,} columns."
    measure = (
        figures.measure(result, result.rival) if result.rival or result.quantity else result.unit
    )
    effect = f"The effect is how far a row's {measure} moves, on average,"
    if result.unit == "label":
        effect = "The effect is how often a row's decision changes"
    ties = [
        f"{escape(a.column)} and {escape(b.column)} are too close to rank."
        for a, b in pairwise(lines[:4])
        if a.effect and abs(a.effect - b.effect) < (a.error**2 + b.error**2) ** 0.5
    ]
    columns = {
        "Rank": lambda line: line.rank,
        "Column": lambda line: line.column,
        f"Effect ({figures.effect_scale(result)[1]})": lambda line: figures.effect(
            result, line.effect
        ),
        "Decisions changed": lambda line: figures.share(line.changed),
    }
    return [
        sentences(f"For {about(result)}, {lead}.", *rare, some),
        tabulate(lines, columns),
        sentences(f"{effect} when the column takes a random other row's value.", *ties),
        *not_read,
    ]


def _probe(result: Columns, line: ColumnEffect) -> Probe | None:
    return next((probe for probe in result.probes if probe.column == line.column), None)


def _strong_value(result: Columns, line: ColumnEffect) -> Probe | None:
    """The probe, if it found what the mean effect hides."""
    probe = _probe(result, line)
    if probe is None or not probe.moved:
        return None
    is_strong = probe.is_rare and probe.moved > max(_STRONG * line.effect, 10 * slight(result))
    return probe if is_strong or not line.effect else None


def _rare(result: Columns, line: ColumnEffect) -> str:
    probe = _strong_value(result, line)
    assert probe is not None
    moved = _moved(result, probe.moved)
    if probe.changed is not None:
        moved += f" and changes {percent(probe.changed)} of the decisions that it was tried on"
    return (
        f"But setting {_column(line)} to **{escape(probe.value)}**, as it is in "
        f"{count(probe.holders, 'row')} of the data, moves the output by {moved}."
    )


def _moved(result: Columns, effect: float) -> str:
    if result.quantity:
        return escape(values.amount(result, effect))
    return f"{figures.effect(result, effect)} {figures.effect_scale(result)[1]}"


def _place(result: Columns, line: ColumnEffect) -> str:
    probe = _probe(result, line)
    if not line.effect and probe and probe.moved:
        return f"{_column(line)} has almost no effect on average"
    if not line.effect and probe:
        tried = f"all {probe.values}" if probe.tried == probe.values else str(probe.tried)
        tries = f"{tried} of its values tried on {count(probe.rows, 'row')}"
        return f"changing {_column(line)} made no difference, with {tries}"
    if not line.effect:
        return f"giving {_column(line)} the values of random other rows changed nothing"
    does = f"moves the prediction by {_moved(result, line.effect)} on average"
    if line.changed is not None:
        does = f"changes {percent(line.changed)} of the decisions"
    text = (
        f"{_column(line)} ranks **{line.rank} of {result.columns}**, and giving it other rows' "
        f"values {does}"
    )
    if result.rows != 1 or result.quantity or abs(line.lean) < slight(result):
        return text  # Over a group, the ways cancel out.
    way = "towards" if line.lean > 0 else "against"
    return f"{text}. Its own value counts **{way}** {class_name(result.rival)}"


def _its_answer(result: Result) -> str:
    """What the model gave the one case, in words that can end a clause."""
    if result.value is not None:
        return f"the prediction for {about(result)} ({figures.output(result, result.value)})"
    decided = f" ({class_name(result.predicted)})" if result.predicted else ""
    return f"the {'prediction' if result.quantity else 'decision'} for {about(result)}{decided}"


def _word_push(result: Columns, line: ColumnEffect) -> str:
    """Whether the column mattered to one of a regressor's predictions."""
    name, answer = escape(line.column), _its_answer(result)
    lead = f"**{name} counts little either way** in {answer}, beside other rows' values."
    if abs(line.lean) >= max(slight(result), line.effect / 4):  # or else they all but cancel out
        way, by = "raises" if line.lean > 0 else "lowers", _moved(result, abs(line.lean))
        lead = f"**{name} {way}** {answer} by **{by}**, beside other rows' values."
    return sentences(lead, f"Here {_place(result, line)}.")


def _word_role(result: Columns, role: Role) -> str:
    """Whether the column mattered to this one decision."""
    part, decided = role.part, _its_answer(result)
    name, value = escape(capital(part.label)), escape(str(part.value)) + if_assumed(part)
    line = next(line for line in result.lines if line.column == part.feature)
    tried = count(role.values_tried, "real value")
    changes = f"Of the {tried} tried in its place, {percent(role.flips)} change the decision."
    if not role.flips:
        changes = f"None of the {tried} tried in its place changes the decision."
    rank = f"By how far it can move the model here, it ranks **{line.rank} of {result.columns}**."
    if role.reason:
        lead = f"**{name} is a principal reason** for {decided}: {escape(role.reason)}."
    elif role.way == "towards":
        lead = (
            f"**{name} played a part** in {decided}, but is not a principal reason. Its value, "
            f"{value}, counts towards that decision."
        )
    elif role.way:
        lead = f"**{name} is not a reason** for {decided}. Its value, {value}, counts against it."
    elif role.flips or role.moves:
        lead = (
            f"**{name} played little part** in {decided}. The model does use it, but its value, "
            f"{value}, counts little either way."
        )
    else:
        elsewhere = "The model does use it for other rows." if role.is_used_elsewhere else None
        lead = f"**{name} played no part** in {decided}: changing it made no difference"
        return sentences(f"{lead}, with {tried} tried in its place.", elsewhere)
    return sentences(lead, changes, rank)


def _column(line: ColumnEffect) -> str:
    return f"**{escape(line.column)}**"


def chart(result: Columns) -> "charts.Figure | None":
    bars = [(line.column, line.effect) for line in result.lines]
    return charts.effects(result, "How much the model relies on each column", bars)


def read_as(request: Request, parts: str) -> str | None:
    if parts:
        return f"the importance of {parts}"
    return "what the model relies on least" if request.order == "lowest" else None


OF_COLUMNS = Method(
    about="group",
    inputs=["table"],
    takes=ROWS | CLASS | {"changes", "features", "top"},
    result=Columns,
    run=run,
    word=word,
    chart=chart,
)
_OFFER = "What are the most important features {subject}?"

OPERATION = Operation(
    name="importance",
    meaning="what the model relies on most",
    read_as=read_as,
    examples=[
        Example("Which columns matter most?", only="table"),
        Example("Which words matter most?", only="text"),
        Example("What are the top {number} features for rows with {condition}?"),
        Example("Which columns matter least overall?", order="lowest"),
        Example("How important is {column}?"),
        Example("Does {column} matter more than {other_column}?"),
        Example("Did {column} matter for row {row}?"),
        Example("Which words push it towards {class}?", only="text"),
        Example("Which words push the prediction up?", only="text", needs=["values"], towards=HIGH),
        Example("How much does the word '{word}' matter?"),
    ],
    methods=[
        replace(
            OF_COLUMNS,
            takes={*OF_COLUMNS.takes, "order", "towards", "new_case", "source"},
            offer=_OFFER,
        ),
        replace(OF_SIDED_WORDS, takes={*OF_SIDED_WORDS.takes, "source"}, offer=_OFFER),
    ],
    prominence=80,
    explains=True,
)
