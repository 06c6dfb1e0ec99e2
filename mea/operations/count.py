"""How many rows meet some conditions, and what share of a wider group they are."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby

from mea.errors import MeaError
from mea.explainers.groups.selection import Rows, subject_of
from mea.inputs.dataset import Dataset
from mea.operations.definition import GROUPS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, figures
from mea.rendering.conditions import ALL_ROWS, conditions, one_class
from mea.rendering.groups import by_group, tabulate
from mea.request import DECISION, OUTCOME, Condition, Request
from mea.results import Line, Result
from mea.words import count, escape, percent


class Counted(Line):
    rows: int
    share: float
    """Of all the data."""
    among: str | None = None
    """The conditions of the wider group."""
    share_among: float | None = None


class Count(Result):
    lines: list[Counted]
    wholes: tuple[int, ...] = ()
    """For each line, the size of the wider group."""
    whole: str = ALL_ROWS
    """Which rows that is, where there is one."""
    counted: str | None = None
    """The conditions that narrow it."""
    decision: str | None = None
    outcome: str | None = None
    """The class, if it is all that they ask for."""


def run(job: Job) -> Count:
    dataset, request, share = job.dataset, job.request, job.request.share
    if request.changes and not share:
        raise MeaError("I cannot count under a what-if unless you say which decision to count.")
    wider = job
    if not share and not job.compares:  # "What share of women smoke?" is not a share of all rows.
        filters, share = _last_apart(request.filters, dataset)
        wider = replace(job, request=request.model_copy(update={"filters": filters}))
    wholes = wider.groups(may_be_empty=True)
    groups = [rows.where(share) for rows in wholes] if request.share else job.groups(True)
    lines = job.lines(groups, lambda rows: [_counted(rows)])
    if request.share or (wider.request.filters and not job.compares and groups[0].size):
        for line, whole in zip(lines, wholes, strict=True):
            line.among = whole.name
            line.share_among = line.rows / max(whole.size, line.rows) if whole.size else None
    return job.result(
        Count,
        groups,
        lines=lines,
        wholes=[rows.size for rows in wholes],
        whole=wider.naming()["group"],
        counted=conditions(share, dataset) if share else None,
        decision=one_class(share, dataset, DECISION),
        outcome=one_class(share, dataset, OUTCOME),
    )


def _counted(rows: Rows) -> Counted:
    return Counted(rows=rows.size, share=rows.size / len(rows.dataset.frame))


def _last_apart(
    filters: Sequence[Condition], dataset: Dataset
) -> tuple[list[Condition], list[Condition]]:
    """The conditions that the last one narrows, and the last one. A range is one condition."""
    runs = [list(run) for _, run in groupby(filters, lambda each: subject_of(dataset, each))]
    if runs and all(each.join == "and" for each in runs[-1]):
        return list(filters[: -len(runs[-1])]), runs[-1]
    return [], list(filters)


def word(result: Count, request: Request) -> list[str]:
    first, roughly = result.lines[0], "about " if result.estimated else ""
    if first.group is not None:
        return _word_groups(result, request, roughly)
    whole = result.wholes[0] if result.wholes else None
    if whole is None:  # saved by the first release
        return [f"The count is {roughly}**{first.rows:,}**."]
    if result.counted is None:
        return [f"There are {roughly}**{count(first.rows, 'row')}** {escape(result.whole)}."]
    if not whole:
        return [f"There are no rows {escape(result.whole)}, so the count is **0**."]
    figure = f"{roughly}**{first.rows:,}** ({percent(first.rows / max(whole, first.rows))})"
    text = f"Of the {count(whole, 'row')} {escape(result.whole)}, {_finding(result, figure)}."
    if request.filters and first.share_among not in (None, first.share):
        text += f" That is {percent(first.share)} of all the data."
    return [text]


def _finding(result: Count, figure: str) -> str:
    if result.decision:
        return f"the model classes {figure} as **{figures.class_name(result.decision)}**"
    if result.outcome:
        return f"the true outcome is **{figures.class_name(result.outcome)}** for {figure}"
    return f"{escape(str(result.counted))} in {figure}"


def _word_groups(result: Count, request: Request, roughly: str) -> list[str]:
    wholes = dict(zip((line.group for line in result.lines), result.wholes, strict=False))

    def told(line: Counted) -> str:
        if not result.counted:
            return f"the count is {roughly}**{line.rows:,}**"
        rate = "" if line.share_among is None else f" (**{percent(line.share_among)}**)"
        return _finding(result, f"{roughly}{line.rows:,} of {wholes[line.group]:,}{rate}")

    columns = {
        "Rows": lambda line: line.rows,
        "Out of": lambda line: wholes[line.group] if result.counted else None,
        "Share of the group": lambda line: figures.share(line.share_among),
        "Share of all the data": lambda line: percent(line.share),
    }
    lead = by_group(result, request, result.lines, told, lambda line: _drawn(result, line))
    return [lead, tabulate(result.lines, columns)]


def _drawn(result: Count, line: Counted) -> float | None:
    return line.share_among if result.counted else line.share


def chart(result: Count) -> "charts.Figure | None":
    title = f"Share of each group where {result.counted}" if result.counted else "Share of the data"
    return charts.shares(title, [(str(line.group), _drawn(result, line)) for line in result.lines])


OPERATION = Operation(
    name="count",
    meaning="the number of rows",
    examples=[
        Example("How many rows have {condition}?"),
        Example("How many rows are there?"),
        Example("How many rows by {by}?"),
    ],
    methods=[
        Method(
            about="group",
            takes=GROUPS | {"share", "changes"},
            result=Count,
            run=run,
            word=word,
            chart=chart,
        )
    ],
    prominence=14,
)
