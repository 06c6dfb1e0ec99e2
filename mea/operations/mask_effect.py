"""Whether hiding a column, some words or an area changes the decision."""

from dataclasses import replace

from mea.errors import MeaError
from mea.explainers import what_if
from mea.operations import importance, important_words
from mea.operations.definition import CLASS, ONE_INPUT, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, claims, inputs
from mea.rendering.decisions import decision
from mea.rendering.figures import subject
from mea.request import Request
from mea.results import Finding

UNNAMED = "No part was named, so this is about the one that matters most."


def run(job: Job) -> list[Finding]:
    request = job.request
    # Here words and an area are what to hide, and not an edit to make first.
    cases = job.cases() if request.changes and not request.words else job.originals()
    findings = [what_if.mask_named(case, request) for case in cases]
    if not (request.features or request.words or request.box):
        for finding in findings:
            finding.notes.append(UNNAMED)
    return findings


def word(finding: Finding, request: Request) -> list[str]:
    check, names = claims.check_of(finding), inputs.names(finding.parts)
    lead = f"Hiding {names} {'changes' if check.flips else 'does not change'} that."
    if check.verdict == "weak":
        lead = f"Whether hiding {names} changes that depends on how it is hidden."
    return [f"{decision(finding)}. {lead}", claims.outcome(finding), inputs.quotation(finding)]


def run_texts(job: Job) -> important_words.Words:
    if not job.request.words:
        raise MeaError("Which words should be hidden? Put them in quotes.")
    return important_words.run(job)


OPERATION = Operation(
    name="mask_effect",
    meaning="whether hiding a part changes the decision",
    read_as=lambda request, parts: parts and f"whether hiding {parts} changes the decision",
    needs=["classes"],
    examples=[
        Example("Would hiding {column} change the decision for row {row}?"),
        Example("Would hiding '{word}' change the decision for row {row}?", only="text"),
        Example("What happens to row {row} if the model ignores {column}?"),
        Example("Is row {row} still {decision} without {column} and {other_column}?"),
        Example("Remove the word '{word}' from row {row}", only="text"),
        Example("Would hiding {area} change the decision for row {row}?"),
    ],
    methods=[
        Method(
            about="input",
            takes=(ONE_INPUT - {"replacement"}) | CLASS | {"features"},
            run=run,
            word=word,
            chart=lambda found: charts.claim(found, f"What hiding it does for {subject(found)}"),
            has_premise=True,
        ),
        importance.OF_COLUMNS,
        replace(important_words.OF_WORDS, run=run_texts),
    ],
    prominence=20,
)
