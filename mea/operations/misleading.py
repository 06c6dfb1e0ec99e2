"""What led the model to a wrong decision. With no row named, its surest mistake is taken."""

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups.performance import surest_mistakes
from mea.explainers.groups.selection import Rows
from mea.explainers.kinds import KINDS, Away
from mea.explainers.search import search_for
from mea.inputs.case import Case
from mea.models.budget import Budget
from mea.models.value_target import of_values
from mea.operations import most_responsible
from mea.operations.definition import CLASS, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, claims, inputs
from mea.rendering.decisions import compared, decision, side_of
from mea.rendering.figures import class_name, subject
from mea.request import HIGH, Request
from mea.results import Finding
from mea.words import count, sentences

KIND = KINDS["misleading"]
AWAY = Away()
DOUBT = (
    "That does not show that the model is wrong to count this: the error may come from something "
    "that it does not read, or from chance."
)


def named(job: Job) -> list[int]:
    """The positions of the rows that were named, each of which must have a true label."""
    truth = job.dataset.truth
    positions = job.group().positions.tolist() if job.request.row_ids else []
    for position in positions:
        if truth[position] < 0:
            raise MeaError(f"Row {job.dataset.ids.values[position]} has no true label.")
    return positions


def mistakes(job: Job, rows: Rows) -> list[int]:
    """The positions of the wrong rows, the surest first.

    A class that the question names is the wrong decision or, as `against`, the right one.
    """
    wrong = surest_mistakes(rows)
    fits = np.ones(len(wrong), dtype=bool)
    if (decided := job.named_class(against=False)) is not None:
        fits &= rows.decisions[wrong] == decided
    if (true := job.named_class(assumed=False)) is not None:
        fits &= rows.truth[wrong] == true
    if not fits.any():
        such = "such " if len(wrong) else ""
        raise MeaError(f"There is no {such}mistake in the {count(len(rows.sample), 'row')} tried.")
    return rows.sample[wrong[fits]].tolist()


def mistaken(job: Job, position: int, budget: Budget) -> Case:
    """The row, with its true class as the rival."""
    case, truth = job.case(position, budget), int(job.dataset.truth[position])
    if case.target.of_classes().decided == truth:
        raise MeaError(
            f"The model is right about row {case.row_id}: its true label is "
            f"{job.dataset.outcome_names[truth]}. Name no row, and a mistake will be found."
        )
    return case.aim(truth)


def with_truth(job: Job, finding: Finding) -> Finding:
    dataset = job.dataset
    for each in (finding, *finding.members):
        truth = dataset.truth[dataset.ids.position(each.row_id)]
        each.truth, each.truth_name = dataset.classifier.names[truth], dataset.outcome_names[truth]
    return finding


def run(job: Job) -> list[Finding]:
    positions = named(job) or mistakes(job, job.labelled()[0])[:1]
    cases = (mistaken(job, position, job.budget()) for position in positions)
    return [with_truth(job, job.pipeline.find(search_for(case, KIND))) for case in cases]


def errors(job: Job) -> list[int]:
    """For a regressor, the positions of the rows that were named, or else of the largest error.

    A side that the question names is that of the error.
    """
    rows, request = job.labelled()[0], job.request
    if request.row_ids:
        if len(rows.positions) < len(job.group().positions):
            raise MeaError("Not all of those rows have a true value. Ask about those that do.")
        return rows.positions.tolist()
    places = surest_mistakes(rows)
    if request.assumed:
        places = places[(rows.residuals[places] < 0) == (request.assumed == HIGH)]
    if not len(places):
        raise MeaError(f"There is no such error in the {count(len(rows.sample), 'row')} tried.")
    return rows.sample[places[:1]].tolist()


def missed(job: Job, position: int, budget: Budget) -> Case:
    """The row, with its true value as the reference."""
    case, true = job.case(position, budget), job.dataset.true_values[position]
    case.target = target = of_values(case.target).beside(true, "the true value")
    if not target.has_gap:
        show = target.quantity.show
        raise MeaError(
            f"The model is about right on row {case.row_id}: it predicts {show(case.before[0])}, "
            f"and the true value is {show(true)}."
        )
    return case


def run_values(job: Job) -> list[Finding]:
    cases = (missed(job, position, job.budget()) for position in errors(job))
    return [job.pipeline.find(search_for(case, AWAY)) for case in cases]


def word_values(finding: Finding, request: Request) -> list[str]:
    way = "up" if side_of(finding) == HIGH else "down"
    names = inputs.names(claims.leading(finding) or finding.parts)
    lead = f"{compared(finding)}. What pushes it {way} most is {names}."
    if claims.check_of(finding).verdict == "not found":
        lead = f"{compared(finding)}. Nothing in the input was found that pushes it {way}."
    largest = "No row was named, so this is about the largest error that was found."
    return [lead, *claims.evidence(finding), sentences(DOUBT, None if request.row_ids else largest)]


def word(finding: Finding, request: Request) -> list[str]:
    truth = class_name(finding.truth_name or finding.truth)
    opening = f"{decision(finding)}, but the true label is **{truth}**"
    paragraphs = [claims.reasons(finding, opening, ". It goes wrong"), *claims.evidence(finding)]
    if not request.row_ids:
        paragraphs.append(
            "No row was named, so this is about one mistake: the surest that was found."
        )
    return paragraphs


def chart(finding: Finding) -> "charts.Figure | None":
    title = f"What keeps {subject(finding)} from {finding.rival}"
    return charts.claim(finding, title, watched=finding.rival)


OPERATION = Operation(
    name="misleading",
    meaning="what misled the model",
    needs=["labels"],
    examples=[
        Example("What misled the model?"),
        Example("What misled the model on row {row}?"),
        Example("Why did the model get row {row} wrong?"),
    ],
    methods=[
        Method(
            about="input", takes=ROWS | CLASS, run=run, word=word, chart=chart, has_premise=True
        ).on_values(
            takes=ROWS | {"assumed"}, run=run_values, word=word_values, chart=most_responsible.chart
        )
    ],
    prominence=28,
    finds_its_rows=True,
    in_batch=True,
)
