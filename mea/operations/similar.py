"""Cases like this one, and how they turned out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from statistics import fmean

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups.listing import RowLine, with_decisions
from mea.explainers.groups.selection import Rows, select
from mea.explainers.neighbours import Basis, nearest
from mea.inputs.case import Case
from mea.operations.definition import CLASS, ONE_INPUT, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import figures
from mea.rendering.conditions import conditions, which_rows
from mea.rendering.groups import row_table
from mea.request import Choice, Filter, Request
from mea.results import Result
from mea.words import count, escape, first_few, listing, sentences

_BASES: dict[Basis, str] = {
    "columns": "Likeness is judged on {columns}. Each counts the same, whatever its effect.",
    "words": "Likeness is judged by the words that the texts share; rare words count for more.",
    "network": "Likeness is judged by the network's own features, in its last hidden layer.",
    "pixels": "Likeness is judged by colours and layout, as I cannot read this model's features.",
}


class Neighbour(RowLine):
    distance: float
    """From 0, for the same input, to 1."""


class Similar(Result):
    lines: list[Neighbour]
    basis: Basis
    among: str
    """The candidates, in words that follow "the rows"."""
    columns: list[str]
    """Those that were compared, if not all that the model reads."""


def run(job: Job) -> list[Similar]:
    dataset, request, filters = job.dataset, job.request, job.request.filters
    if request.against:
        filters = [*filters, Filter(on="prediction", op="==", value=request.against)]
    candidates = select(dataset, filters, [], job.budget(), conditions(filters, dataset))
    subject = replace(job, request=request.model_copy(update={"filters": []}))
    return [_like(job, case, candidates, which_rows(filters, dataset)) for case in subject.cases()]


def _like(job: Job, case: Case, candidates: Rows, among: str) -> Similar:
    dataset, request = job.dataset, job.request
    others = candidates.positions[candidates.positions != case.position]
    if not len(others):
        raise MeaError(f"There are no other rows {among} to compare it with.")
    # What was only assumed of a typed case says nothing about who is like it.
    named = request.features or [each.feature for each in request.changes if request.new_case]
    parts = list(dict.fromkeys(job.table.part_named(name) for name in named))
    found = nearest(dataset, case, others, min(job.listed(), dataset.most_rows), parts)
    rows = replace(candidates, positions=found.positions)
    lines, rule = [], dataset.classifier.rule
    watched = rule.positive if rule.is_custom else None
    for at, line in enumerate(with_decisions(rows, np.arange(len(found.positions)), watched)):
        own = line.model_dump(exclude_unset=True) | {"distance": found.distances[at]}
        if found.differences:
            own["Differs most in "] = found.differences[at]
        lines.append(Neighbour.model_validate(own))
    finding = case.finding("similar")
    if parts and request.new_case:
        finding.notes.append("The values that you did not give were not compared.")
    if found.ties:
        others_as_near = count(found.ties, "more row")
        finding.notes.append(f"This leaves out {others_as_near} just as near, picked at random.")
    if found.compared < len(others) or candidates.scale > 1:
        finding.notes.append(f"Only {count(found.compared, 'row')} could be compared with it.")
    columns = [job.table.groups[part].name for part in parts]
    return Similar.of(finding, lines=lines, basis=found.basis, among=among, columns=columns)


def word(result: Similar, request: Request) -> list[str]:
    subject, among, lines = escape(figures.subject(result)), escape(result.among), result.lines
    if not lines:
        lack = "has a word in common with" if result.basis == "words" else "could be compared with"
        return [f"None of the other rows {among} {lack} {subject}."]
    ids = listing(first_few([f"**{escape(str(line.row))}**" for line in lines], 10))
    lead = f"the {len(lines)} most like {subject} are rows {ids}"
    if len(lines) == 1:
        lead = f"the one most like {subject} is row {ids}"
    text = sentences(
        f"Of the cases {among}, {lead}.",
        *(_values if result.quantity else _classes)(result, subject),
    )
    columns = escape(listing(result.columns)) or "the columns that the model reads"
    table = row_table(result, lines, result.threshold[0] if result.threshold else None)
    return [text, table, _BASES[result.basis].format(columns=columns)]


def _classes(result: Similar, subject: str) -> list[str]:
    lines = result.lines
    outcomes = _tally((line.truth for line in lines), len(lines))
    return [
        f"The model's decision is {_tally((line.predicted for line in lines), len(lines))}.",
        outcomes and f"The true outcome is {outcomes}.",
        f"For {subject} itself, the decision is {figures.class_name(result.predicted)}.",
    ]


def _values(result: Similar, subject: str) -> list[str]:
    def told(what: str, values: Iterable[float | None]) -> str:
        known = [value for value in values if value is not None]
        if not known:
            return ""
        low, mean, high = (figures.output(result, f(known)) for f in (min, fmean, max))
        if low == high:
            return f"The {what} is {low}."
        return f"The {what} runs from {low} to {high}, with a mean of {mean}."

    return [
        told(figures.measure(result), (line.output for line in result.lines)),
        told("true value", (line.true_value for line in result.lines)),
        f"For {subject} itself, the prediction is {figures.output(result, result.value or 0)}.",
    ]


def _tally(classes: Iterable[str | None], total: int) -> str:
    counts = Counter(filter(None, classes)).most_common()
    if counts and counts[0][1] == total:
        return f"{figures.class_name(counts[0][0])} for {'it' if total == 1 else 'all of them'}"
    return listing([f"{figures.class_name(name)} for {times}" for name, times in counts])


def follow_ups(result: Similar, request: Request) -> list[Choice]:
    other = next((line.row for line in result.lines if _differs(result, line)), None)
    if other is None or result.row_id is None or result.edits:
        return []
    both = Request(operations=["contrast"], row_ids=[result.row_id, other])
    return [Choice(label=f"Why do rows {result.row_id} and {other} differ?", request=both)]


def _differs(result: Similar, line: Neighbour) -> bool:
    if result.quantity:
        return result.quantity.are_apart(line.output or 0, result.value or 0)
    return line.predicted != result.predicted


def read_as_for_values(request: Request, parts: str) -> str:
    alike = f" in {listing(request.features)}" if request.features else ""
    return (
        f"similar cases{alike}{f' with a {request.against} prediction' if request.against else ''}"
    )


def read_as(request: Request, parts: str) -> str | None:
    alike = f" in {listing(request.features)}" if request.features else ""
    decided = f" that are classed as {request.against}" if request.against else ""
    return f"similar cases{alike}{decided}"


OPERATION = Operation(
    name="similar",
    meaning="similar cases, and how they turned out",
    read_as=read_as,
    read_as_for_values=read_as_for_values,
    examples=[
        Example("Which rows are most like row {row}?"),
        Example("Show {number} cases similar to row {row}"),
        Example("How did cases like row {row} turn out?"),
        Example(
            "Find rows like row {row} that were classed as {other_decision}", needs=["classes"]
        ),
        Example("Of the rows with {condition}, which are nearest to row {row}?"),
        Example("Which rows are close to row {row} in {column} and {other_column}?"),
        Example("Find rows like row {row} with a {other_decision} prediction", needs=["values"]),
    ],
    methods=[
        Method(
            about="input",
            takes=ONE_INPUT | CLASS | {"features", "top"},
            result=Similar,
            run=run,
            word=word,
            has_premise=True,
            searches=True,
            offer="Which rows are most like {subject}?",
            follow_ups=follow_ups,
        )
    ],
    prominence=21,
    lists=True,
)
