"""What made the least difference to a decision."""

from dataclasses import replace

from mea.explainers.kinds import KINDS
from mea.explainers.search import search_for
from mea.explainers.usage import Usage
from mea.operations import importance, most_responsible
from mea.operations.definition import CLASS, ONE_INPUT, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, claims, inputs
from mea.rendering.decisions import decision
from mea.rendering.figures import subject
from mea.request import Request
from mea.results import Finding
from mea.words import count, listing, percent


def run(job: Job) -> list[Finding]:
    findings = []
    for case in job.cases():
        case = most_responsible.prepared(job, case, job.operation, job.request.top)
        search = search_for(case, KINDS[job.operation])
        finding = job.pipeline.find(search)
        named = {part.label for part in finding.parts}
        if job.pipeline.improve:
            used = [each for each in search.usage if each.matters and each.label in named]
            finding.notes[:0] = [_flips(each, finding) for each in used if each.flips]
            if elsewhere := [each.label for each in used if not each.flips]:
                finding.notes.insert(0, f"The model does use {listing(elsewhere)} for other rows.")
        findings.append(finding)
    return findings


def _flips(usage: Usage, finding: Finding) -> str:
    tried = count(usage.values_tried, "real value")
    does = "take it past the typical prediction" if finding.quantity else "change this decision"
    return f"Yet {percent(usage.flips)} of the {tried} of {usage.label} {does}."


def word(finding: Finding, request: Request) -> list[str]:
    check, names = claims.check_of(finding), inputs.names(finding.parts)
    if check.verdict == "confirmed":
        moved = "did not move" if check.effect == 0 else "barely moved"
        lead = f"With all else as it is, hiding {names} {moved} the model in the ways tried."
    elif check.verdict == "weak":
        these = "them" if finding.parts[1:] else "that"
        lead = f"It relies least on {names}, though it does not ignore {these} either."
    else:
        lead = f"No quarter of the input was found that it ignores. The best try was {names}."
    paragraphs = [f"{decision(finding)}. {lead}", claims.outcome(finding)]
    paragraphs.append(claims.parts_shown(finding))
    if inputs.terms(finding).has_columns:
        paragraphs.append(
            "Such a column may still matter for other rows, or together with other changes, and "
            "other columns may carry the same information."
        )
    return paragraphs


def run_group(job: Job) -> importance.Columns:
    return importance.run(replace(job, request=job.request.model_copy(update={"order": "lowest"})))


OPERATION = Operation(
    name="least_responsible",
    meaning="what mattered least",
    examples=[
        Example("What mattered least for row {row}?"),
        Example("What did the model ignore in row {row}?"),
        Example("Which {number} things made the least difference for row {row}?"),
        Example("What was irrelevant to row {row} being {decision}?"),
        Example("What would matter least for row {row} if {change}?"),
        Example("What matters least for rows with {condition}?"),
    ],
    methods=[
        Method(
            about="input",
            takes=ONE_INPUT | CLASS | {"top"},
            run=run,
            word=word,
            chart=lambda found: charts.claim(found, f"What matters least for {subject(found)}"),
            has_premise=True,
            offer="What mattered least for {subject}?",
        ),
        replace(importance.OF_COLUMNS, run=run_group),
    ],
    prominence=60,
    in_batch=True,
)
