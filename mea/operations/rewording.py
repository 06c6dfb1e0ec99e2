"""What `change_effect` gives for many texts: the same edit made in each, and what it flips."""

from dataclasses import replace

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups.flips import Flips
from mea.explainers.groups.influence import watched_by_row
from mea.explainers.groups.listing import with_decisions
from mea.explainers.groups.selection import Rows
from mea.inputs.text.edits import Rewording, rewritten
from mea.models.decision import Floats
from mea.operations.definition import CLASS, ROWS, Method
from mea.operations.job import Job
from mea.rendering import charts, figures
from mea.rendering.groups import about, flipped, tabulate
from mea.request import Choice, Request, RowId
from mea.results import Line, Result
from mea.words import count, listing, sentences

_MOST_SEARCHED, _MOST_EDITED = 20_000, 1000


class EditedText(Line):
    row: RowId
    text: str
    truth: str | None
    now: str
    after: str
    """The decision or, for a regressor, the prediction as it is written."""


class Reworded(Result):
    """`lines` are the texts that move most, and `rival` is the class whose output is given."""

    in_figures = ("holders", "before", "after")

    lines: list[EditedText]
    searched: int
    holders: int
    """How many of the texts searched have something to edit."""
    edited: int
    before: float
    after: float
    """The mean output over those that were edited."""
    flips: Flips | None = None


def run(job: Job) -> Reworded:
    dataset, rows, edit = job.dataset, job.group(), Rewording.of(job.request)
    if not edit.words and not edit.place:
        raise MeaError("Which words should change? Put them in quotes, or name a row.")
    searched = rows.positions[:_MOST_SEARCHED]
    texts = dataset.inputs(searched)
    holding = [at for at, each in enumerate(texts) if edit.rewrite(each)]
    if not holding:
        named = listing([*map(repr, edit.words)], "or")
        raise MeaError(f"None of the {count(len(texts), 'text')} tried has {named} in it.")
    places = holding[: max(1, min(_MOST_EDITED, dataset.most_rows // 2))]
    edited = replace(rows, positions=searched[places])
    before = edited.outputs
    after = dataset.run(
        [rewritten(texts[at], edit.rewrite(texts[at])) for at in places], rows.budget
    )
    rises = (after - before).mean(0)
    watched = 0 if dataset.is_regression else job.named_class()
    watched = int(rises.argmax()) if watched is None else watched
    return job.result(
        Reworded,
        [rows],
        supposed=edit.told,
        lines=_listed(job, edited, after),
        rival=None if dataset.is_regression else dataset.classifier.names[watched],
        searched=len(searched),
        holders=len(holding),
        edited=len(places),
        before=before[:, watched].mean(),
        after=after[:, watched].mean(),
        flips=None if dataset.is_regression else Flips.of(dataset, before, after),
    )


def _listed(job: Job, rows: Rows, after: Floats) -> list[EditedText]:
    """For a classifier, only those that flip."""
    dataset, rule = job.dataset, job.dataset.classifier.rule
    own = np.arange(len(after)), watched_by_row(rule, rows.outputs)
    moves = np.abs(after - rows.outputs)[own]
    counts = moves > 0 if dataset.is_regression else rule.decide(after) != rows.decisions
    order = np.argsort(-moves, kind="stable")
    places = order[counts[order]][: job.listed()]

    def told(outputs: Floats) -> str:
        if dataset.is_regression:
            return dataset.quantity.figure(outputs[0])
        return dataset.classifier.names[int(rule.decide(outputs))]

    return [
        EditedText(
            row=line.row,
            text=" / ".join(line.cells.values()),
            truth=line.truth,
            now=told(rows.outputs[at]),
            after=told(after[at]),
        )
        for at, line in zip(places, with_decisions(rows, places), strict=True)
    ]


def word(result: Reworded, request: Request) -> list[str]:
    among = about(result)
    if result.searched < (result.rows or 0):
        among = f"a random {result.searched:,} of {among}"
    holders = "all" if result.holders == result.searched else f"{result.holders:,}"
    edits = f"That edits {holders} of {among}"
    if result.edited < result.holders:
        edits += f", of which I tried {result.edited:,}"
    before, after = (figures.output(result, each) for each in (result.before, result.after))
    mean = f"the mean {figures.measure(result, result.rival)}"
    if not result.flips:
        lead = f"{edits}. Among those, {mean} goes from {before} to **{after}**."
        listed = "These move most:"
    else:
        moves = (
            None if result.unit == "label" else f"Among them, {mean} goes from {before} to {after}."
        )
        lead = sentences(f"{edits}, and {flipped(result.flips)}.", moves)
        is_all = len(result.lines) == result.flips.total
        listed = "This is what flips:" if is_all else "These flip most sharply:"
    columns = {
        "Row": lambda line: str(line.row),
        "Text, before the edit": lambda line: line.text,
        "True label": lambda line: line.truth,
        "Now": lambda line: line.now,
        "After the edit": lambda line: line.after,
    }
    return [lead, listed, tabulate(result.lines, columns)] if result.lines else [lead]


def chart(result: Reworded) -> "charts.Figure | None":
    if not result.flips:
        return None
    bars = [(f"{way.before} to {way.after}", way.rows) for way in result.flips.ways]
    bars.append(("No change", result.flips.tried - result.flips.total))
    return charts.compared("Decisions after the edit", "Texts", bars, "{:,.0f}".format)


def follow_ups(result: Reworded, request: Request) -> list[Choice]:
    same = request.model_dump(include={"words", "replacement", "place"})
    return [
        Choice(
            label=f"What does that do to row {line.row}?",
            request=Request(operations=["change_effect"], row_ids=[line.row], **same),
        )
        for line in result.lines[:1]
    ]


METHOD = Method(
    about="group",
    inputs=["text"],
    takes=ROWS | CLASS | {"words", "replacement", "place", "top"},
    result=Reworded,
    run=run,
    word=word,
    chart=chart,
    follow_ups=follow_ups,
)
