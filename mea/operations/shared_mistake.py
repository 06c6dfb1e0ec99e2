"""One cause of several mistakes. It is found on a few that look alike, and then tried on all."""

from dataclasses import replace

import numpy as np

from mea.errors import MeaError
from mea.explainers.choosing_rows import alike_mistakes
from mea.explainers.groups.influence import corrected
from mea.explainers.search import search_for
from mea.explainers.search.shared import SharedSearch
from mea.inputs.image.dataset import Images
from mea.operations import contrast, misleading, mistake_patterns
from mea.operations.definition import CLASS, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, claims, comparisons, figures, inputs
from mea.rendering.conditions import ALL_ROWS
from mea.request import Request
from mea.results import Finding, Result
from mea.words import capital, count, escape, listing, percent


class SharedMistake(Result):
    mistakes: int | None = None
    """How many there are to share a cause, unless the question named its own."""
    searched: int | None = None
    """The rows in which those were counted, if that was a sample."""
    corrected: int | None = None
    """How many of the mistakes come right when the claim's parts are hidden."""


def run(job: Job) -> SharedMistake:
    positions, budget = misleading.named(job), job.budget()
    if len(positions) >= 2:
        return _studied(job, positions)
    lead = misleading.mistaken(job, positions[0], budget).position if positions else None
    among = replace(job, request=job.request.model_copy(update={"row_ids": []}))
    (rows,) = among.labelled()
    wrong = misleading.mistakes(job, rows)
    result = _studied(job, alike_mistakes(job.dataset, budget, wrong, lead))
    result.mistakes, result.group = len(wrong), among.naming()["group"]
    result.searched = len(rows.sample) if len(rows.sample) < rows.size else None
    result.corrected = corrected(replace(rows, positions=np.array(wrong)), result.members[0].parts)
    return result


def _studied(job: Job, positions: list[int]) -> SharedMistake:
    if isinstance(job.dataset, Images):  # An area of one picture is nothing to another.
        cases = [misleading.mistaken(job, position, job.budget()) for position in positions]
        finding = contrast.apart([job.pipeline.find(search_for(c, misleading.KIND)) for c in cases])
    else:
        budget = job.budget()
        cases = [misleading.mistaken(job, position, budget) for position in positions]
        search = SharedSearch(cases, misleading.KIND)
        if not search.open.any():
            rows = listing([str(case.row_id) for case in cases])
            raise MeaError(f"Rows {rows} have no word in common. Ask what misled it on each.")
        finding = job.pipeline.find(search)
    return SharedMistake.of(misleading.with_truth(job, finding), kind=job.operation)


def word(result: SharedMistake, request: Request) -> list[str]:
    members, check, terms = result.members, claims.check_of(result), inputs.terms(result)
    opening = f"The model classes {listing([*map(comparisons.decided, members)])}."
    if result.size:
        return [*_reach(result), opening, *comparisons.each_alone(result)]
    names, these = inputs.names(members[0].parts), f"these {len(members)}"
    strongest = inputs.names(claims.leading(members[0]) or members[0].parts)
    lead = {
        "confirmed": f"In each of {these} it is misled by {names}.",
        "weak": f"Nothing found misleads it clearly in all {these}; the nearest is {strongest}.",
        "not found": f"Nothing found misleads it in {these}. The best try was {strongest}.",
    }
    masks = [mask for mask in terms.masks if mask == "paper" or check.after_second is not None]
    rows = []
    for member in members:
        own = claims.check_of(member)
        outputs = [own.before, own.after, own.after_second or 0][: len(masks) + 1]
        shown = [figures.output(member, output) for output in outputs]
        rows.append([escape(str(member.row_id)), *shown, own.verdict])
    return [
        *_reach(result),
        f"{opening} {lead[check.verdict]}",
        f"**{capital(check.verdict)}** for {these}. The true class's {result.unit}, now and with "
        f"{names} {terms.hide}:",
        figures.table(["Row", "Now", *(capital(terms.masks[m]) for m in masks), "Verdict"], rows),
        *map(inputs.quotation, members),
    ]


def _reach(result: SharedMistake) -> list[str]:
    """How far the claim goes beyond the few mistakes on which it was found."""
    if result.mistakes is None:
        return []
    mistakes = f"the model's {count(result.mistakes, 'mistake')}"
    if result.group and result.group != ALL_ROWS:
        mistakes += f" on the rows {escape(result.group)}"
    if result.searched:
        mistakes += f" (in a sample of {result.searched:,} rows)"
    if result.corrected is None:
        return [f"Of {mistakes}, {len(result.members)} that look alike were studied, each alone."]
    names, terms = inputs.names(result.members[0].parts), inputs.terms(result)
    return [
        f"Of {mistakes}, **{result.corrected:,}** ({percent(result.corrected / result.mistakes)}) "
        f"come right with {names} {terms.paper_mask}. That is the best shared cause found on "
        f"{len(result.members)} of them that look alike, and it was then tried on them all."
    ]


def run_values(job: Job) -> Finding:
    """What named rows' errors share or, with none named, where the largest errors lie."""
    if not job.request.row_ids:
        return mistake_patterns.run(job)
    if len(positions := misleading.errors(job)) < 2:
        raise MeaError("One error has nothing to share. Name several rows, or none.")
    budget = job.budget()
    cases = [misleading.missed(job, position, budget) for position in positions]
    if (
        isinstance(job.dataset, Images)
        or not (search := SharedSearch(cases, misleading.AWAY)).open.any()
    ):
        raise MeaError("Those rows have no part in common. Ask what misled the model on each.")
    return job.pipeline.find(search).model_copy(update={"kind": job.operation})


def word_values(finding: Finding, request: Request) -> list[str]:
    if not finding.members:
        return mistake_patterns.word(mistake_patterns.Patterns.of(finding), request)
    check, terms, members = claims.check_of(finding), inputs.terms(finding), finding.members
    names, away = inputs.names(members[0].parts), "the prediction away from the true value"
    lead = f"In each of these {len(members)} rows, what pushes {away} is {names}."
    if check.verdict != "confirmed":
        lead = f"Nothing found clearly pushes {away} in all of these rows. Nearest came {names}."
    rows = [
        [
            escape(str(each.row_id)),
            *(figures.output(each, v or 0) for v in (each.reference, each.value, own.after)),
            own.verdict,
        ]
        for each, own in zip(members, map(claims.check_of, members), strict=True)
    ]
    header = ["Row", "True value", "Predicted", capital(terms.masks["paper"]), "Verdict"]
    return [lead, figures.table(header, rows), misleading.DOUBT]


def chart_values(finding: Finding) -> "charts.Figure | None":
    return (
        None if finding.members else mistake_patterns.chart(mistake_patterns.Patterns.of(finding))
    )


OPERATION = Operation(
    name="shared_mistake",
    meaning="what misleads the model across its mistakes",
    read_as_for_values=lambda request, parts: "what the errors share",
    needs=["labels"],
    examples=[
        Example("What misleads the model across its mistakes?"),
        Example("Is there one thing that misleads the model on all its wrong rows?"),
    ],
    methods=[
        Method(
            about="input",
            takes=ROWS | CLASS,
            result=SharedMistake,
            run=run,
            word=word,
            has_premise=True,
        ).on_values(takes=ROWS, result=None, run=run_values, word=word_values, chart=chart_values)
    ],
    prominence=26,
    finds_its_rows=True,
)
