"""How many rows meet some conditions, and what share of a wider group they are."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from mea.errors import MeaError
from mea.explainers.groups.performance import gap_between, overlap
from mea.explainers.groups.selection import Rows, subject_of
from mea.inputs.dataset import Dataset
from mea.metrics import estimates
from mea.metrics.estimates import Estimate, Gap
from mea.operations import predict
from mea.operations.definition import GROUPS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, figures, uncertainty
from mea.rendering.conditions import ALL_ROWS, conditions, one_class
from mea.rendering.groups import by_group, tabulate
from mea.request import DECISION, OUTCOME, Condition, Request
from mea.results import Finding, Line, Result
from mea.words import count, escape, percent, sentences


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
    estimates: tuple[Estimate | None, ...] = ()
    """For each line, its share of the wider group or, with nothing `counted`, of all the data."""
    gap: Gap | None = None


def run(job: Job) -> Finding:
    dataset, request, share = job.dataset, job.request, job.request.share
    if request.changes and not share:
        if dataset.is_regression:
            raise MeaError(
                "I cannot count under a what-if unless you say which predictions to count."
            )
        return predict.run_group(replace(job, operation="predict"))  # which counts the flips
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
    sizes = [rows.size for rows in wholes] if share else [dataset.size] * len(groups)
    rates = [_rate(rows, size) for rows, size in zip(groups, sizes, strict=True)]
    return job.result(
        Count,
        groups,
        lines=lines,
        wholes=[rows.size for rows in wholes],
        whole=wider.naming()["group"],
        counted=conditions(share, dataset) if share else None,
        decision=one_class(share, dataset, DECISION),
        outcome=one_class(share, dataset, OUTCOME),
        estimates=rates,
        gap=gap_between(wholes, rates) if share else _unequal(groups),
    )


def _rate(rows: Rows, whole: int) -> Estimate | None:
    """Where sizes are scaled up from a sample, it rests on the sample."""
    return estimates.rate(len(rows.positions), max(round(whole / rows.scale), len(rows.positions)))


def _unequal(groups: Sequence[Rows]) -> Gap | None:
    """Whether the groups differ in size by more than chance."""
    from scipy.stats import binomtest, chisquare

    sizes = [len(rows.positions) for rows in groups]
    if len(sizes) < 2 or not sum(sizes):
        return None
    if overlap(groups):
        return Gap()
    test = binomtest(sizes[0], sum(sizes)) if len(sizes) == 2 else chisquare(sizes)
    return Gap(p_value=test.pvalue)


def _counted(rows: Rows) -> Counted:
    return Counted(rows=rows.size, share=rows.size / rows.dataset.size)


def _last_apart(
    filters: Sequence[Condition], dataset: Dataset
) -> tuple[list[Condition], list[Condition]]:
    """The conditions that the last one narrows, and the last one. A range is one condition."""
    runs = [list(run) for _, run in groupby(filters, lambda each: subject_of(dataset, each))]
    if runs and all(each.join == "and" for each in runs[-1]):
        return list(filters[: -len(runs[-1])]), runs[-1]
    return [], list(filters)


def word(result: Count, request: Request) -> list[str]:
    paragraphs = _word_counts(result, request)
    if not request.significance:
        return paragraphs
    if result.lines[0].group is not None:
        sure = uncertainty.chance(result.gap, "the share" if result.counted else "size")
    elif result.counted:
        sure = uncertainty.how_sure(result.estimates[0], "the share")
    else:
        return ["That is a count, and no estimate, so it has no interval.", *paragraphs]
    return [sure, *paragraphs, uncertainty.ASSUMPTION]


def _word_counts(result: Count, request: Request) -> list[str]:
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
    if result.estimates and result.estimates[0] and not request.significance:
        text += f" The 95% interval of that share is {uncertainty.span(result.estimates[0])}."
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
    rates = dict(zip((line.group for line in result.lines), result.estimates, strict=False))

    def told(line: Counted) -> str:
        if not result.counted:
            return f"the count is {roughly}**{line.rows:,}**"
        rate = "" if line.share_among is None else f" (**{percent(line.share_among)}**)"
        return _finding(result, f"{roughly}{line.rows:,} of {wholes[line.group]:,}{rate}")

    columns = {
        "Rows": lambda line: line.rows,
        "Out of": lambda line: wholes[line.group] if result.counted else None,
        "Share of the group": lambda line: figures.share(line.share_among),
        "Share of all the data": lambda line: None if result.counted else percent(line.share),
        "95% interval": lambda line: (each := rates.get(line.group)) and uncertainty.span(each),
    }
    size = (lambda line: wholes[line.group]) if result.counted else None
    lead = by_group(result, request, result.lines, told, lambda line: _drawn(result, line), size)
    if result.counted and result.gap and not request.significance:
        lead = sentences(lead, uncertainty.chance(result.gap, "the share"))
    return [lead, tabulate(result.lines, columns)]


def _drawn(result: Count, line: Counted) -> float | None:
    return line.share_among if result.counted else line.share


def chart(result: Count) -> "charts.Figure | None":
    title = f"Share of each group where {result.counted}" if result.counted else "Share of the data"
    bars = [(str(line.group), _drawn(result, line)) for line in result.lines]
    return charts.shares(title, bars, result.estimates)


OPERATION = Operation(
    name="count",
    meaning="the number of rows",
    examples=[
        Example("How many rows have {condition}?"),
        Example("How many rows are there?"),
        Example("How many rows by {by}?"),
        Example("What share of the rows have {condition}?"),
        Example("Count the rows with {condition} for each {by}"),
        Example("How sure is the share of rows with {condition}?", significance=True),
    ],
    methods=[
        Method[Any](
            about="group",
            takes=GROUPS | {"source", "share", "changes", "significance"},
            result=Count,
            run=run,
            word=word,
            chart=chart,
        )
    ],
    prominence=14,
)
