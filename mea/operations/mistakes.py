"""Rows on which the model is wrong."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from pydantic import BaseModel

from mea.explainers.groups.listing import with_decisions
from mea.explainers.groups.performance import surest_mistakes
from mea.explainers.groups.selection import subject_of
from mea.operations import largest_errors, show
from mea.operations.definition import CLASS, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering.figures import class_name
from mea.rendering.groups import row_table, tried, wrong_on
from mea.request import CORRECT, DECISION, OUTCOME, RESIDUAL, Choice, Filter, Request, leaves
from mea.words import count, escape, listing, sentences

_MOST_KINDS = 3


class Confusion(BaseModel):
    """One kind of mistake."""

    predicted: str
    truth: str
    rows: int
    name: str | None
    """Of two classes: "false positive" or "false negative"."""


class Mistakes(show.Shown):
    in_figures = ("wrong",)

    wrong: int
    kinds: Sequence[Confusion] = ()
    """The commonest first."""
    by_definition: bool = False
    """The question's conditions pick out mistakes, so their share of those rows says nothing."""


def run(job: Job) -> Mistakes:
    job = replace(job, request=_with_classes_as_filters(job.request))
    dataset, request = job.dataset, job.request
    names, positive = dataset.classifier.names, dataset.classifier.rule.positive
    on = {subject_of(dataset, each) for each in leaves(request.filters)}
    picks_mistakes = CORRECT in on or {DECISION, OUTCOME} <= on
    if picks_mistakes and not (none := job.groups(may_be_empty=True))[0].size:
        return job.result(Mistakes, none, lines=[], wrong=0, by_definition=True)
    (rows,) = job.labelled()
    wrong = surest_mistakes(rows)
    pairs = Counter(zip(rows.decisions[wrong].tolist(), rows.truth[wrong].tolist(), strict=True))
    kinds = []
    for (decided, truth), size in pairs.most_common(_MOST_KINDS):
        name = "false positive" if decided == positive else "false negative"
        kinds.append(
            Confusion(
                predicted=names[decided],
                truth=dataset.outcome_names[truth],
                rows=size,
                name=name if len(names) == 2 else None,
            )
        )
    return job.labelled_result(
        Mistakes,
        [rows],
        ran=True,
        lines=with_decisions(rows, wrong[: job.listed()]),
        wrong=len(wrong),
        kinds=kinds,
        by_definition=picks_mistakes and len(wrong) == len(rows.sample),
    )


def _with_classes_as_filters(request: Request) -> Request:
    """Rows that were wrongly `assumed`, or that should have been `against`."""
    if request.row_ids:  # A named row is not dropped for having another class.
        return request
    filters = list(request.filters)
    if request.assumed:
        filters.append(Filter(on="prediction", op="==", value=request.assumed))
    if request.against:
        filters.append(Filter(on="label", op="==", value=request.against))
    return request.model_copy(update={"filters": filters})


def word(result: Mistakes, request: Request) -> list[str]:
    shown, group = len(result.lines), escape(result.group or "")
    if not result.by_definition:
        lead = wrong_on(result, result.wrong)
    elif result.sampled:
        lead = f"I checked {tried(result)}, and all of those are mistakes."
    else:
        about = "about " if result.estimated else ""
        size = (result.rows or 0) if result.estimated else result.wrong
        lead = f"The model makes {about}**{count(size, 'mistake')}** {group}."
    kinds = [
        f"{count(kind.rows, kind.name or 'row')} (classed as {class_name(kind.predicted)}, "
        f"where the true outcome is {class_name(kind.truth)})"
        for kind in result.kinds
    ]
    is_all = sum(kind.rows for kind in result.kinds) == result.wrong
    counted = f"That {'is' if is_all else 'includes'} {listing(kinds)}." if kinds else None
    surest = f", {'the one' if shown == 1 else 'those'} that it was surest of"
    which = "" if result.unit == "label" else surest
    listed = f"Here {'is' if shown == 1 else 'are'} {shown} of them{which}."
    text = sentences(lead, counted, listed if shown < result.wrong else None)
    return [text, row_table(result, result.lines)]


def read_as(request: Request, parts: str) -> str:
    if request.row_ids:
        return "whether the model is right"
    return sentences(
        "examples of mistakes",
        request.assumed and f"that are classed as {request.assumed}",
        request.against and f"that should be {request.against}",
    )


def follow_ups(result: Mistakes, request: Request) -> list[Choice]:
    offers = []
    if not request.changes:  # What misled the model can be asked only of a row as it is.
        label = "What misled the model on row {row}?"
        offers = show.about_the_first(result.lines, request, "misleading", label)
    if result.wrong > 1 and not request.row_ids and not result.by_definition:
        offers.append(show.about_patterns(_with_classes_as_filters(request), "mistakes"))
    return offers


OPERATION = Operation(
    name="mistakes",
    meaning="examples of mistakes",
    read_as=read_as,
    read_as_for_values=largest_errors.read_as,
    needs=["labels"],
    examples=[
        Example("Show me some mistakes", needs=["classes"]),
        Example("Show me the largest errors", needs=["values"]),
        Example("Show {number} mistakes for rows with {condition}"),
        Example("Which rows does the model get wrong?"),
        Example("How many mistakes does it make?"),
        Example("Which rows were wrongly classed as {decision}?", needs=["classes"]),
        Example("Did the model get row {row} right?"),
        Example("How far off is row {row}?", needs=["values"]),
        Example(
            "Which are the {number} worst underestimates?",
            needs=["values"],
            filters=[Filter(on="feature", feature=RESIDUAL, op=">", value=0)],
        ),
    ],
    methods=[
        Method(
            about="group",
            takes=ROWS | CLASS | {"changes", "top"},
            result=Mistakes,
            run=run,
            word=word,
            offer="Show me some mistakes {subject}",
            follow_ups=follow_ups,
            for_values=largest_errors.METHOD,
        )
    ],
    prominence=55,
    lists=True,
)
