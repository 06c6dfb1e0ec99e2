"""Whether hiding a column, some words or an area changes the decision."""

from dataclasses import replace

from mea.errors import MeaError
from mea.explainers import what_if
from mea.operations import importance, important_words
from mea.operations.definition import CLASS, ONE_INPUT, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, claims, inputs, values
from mea.rendering.decisions import decision
from mea.rendering.figures import subject
from mea.request import Request
from mea.results import Finding
from mea.words import escape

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
    if finding.quantity:
        lead = _moves(finding)
    return [f"{decision(finding)}. {lead}", claims.outcome(finding), inputs.quotation(finding)]


def _moves(finding: Finding) -> str:
    check, names = claims.check_of(finding), inputs.names(finding.parts)
    afters = {"paper": check.after, "second": check.after_second or 0}
    moves = [afters[mask] - check.before for mask in check.rests_on]
    if not any(moves):
        return f"Hiding {names} does not change that."
    if check.verdict == "weak":
        return f"What hiding {names} does to that depends on how it is hidden."
    if min(moves) < 0 < max(moves):  # Both are too small to count, or the verdict would be weak.
        return f"Hiding {names} barely moves it."
    mean = sum(moves) / len(moves)
    size = escape(values.amount(finding, abs(mean)))
    both = ", on average over two ways of hiding it" if len(moves) > 1 else ""
    return f"Hiding {names} {'raises' if mean > 0 else 'lowers'} it by **{size}**{both}."


def run_texts(job: Job) -> important_words.Words:
    if not job.request.words:
        raise MeaError("Which words should be hidden? Put them in quotes.")
    return important_words.run(job)


OPERATION = Operation(
    name="mask_effect",
    meaning="whether hiding a part changes the decision",
    read_as=lambda request, parts: parts and f"whether hiding {parts} changes the decision",
    read_as_for_values=lambda request, parts: (
        f"what hiding {parts or 'a part'} does to the prediction"
    ),
    examples=[
        Example("Would hiding {column} change the decision for row {row}?", needs=["classes"]),
        Example(
            "Would hiding '{word}' change the decision for row {row}?",
            only="text",
            needs=["classes"],
        ),
        Example("What happens to row {row} if the model ignores {column}?"),
        Example(
            "Is row {row} still {decision} without {column} and {other_column}?", needs=["classes"]
        ),
        Example("Remove the word '{word}' from row {row}", only="text"),
        Example("Would hiding {area} change the decision for row {row}?", needs=["classes"]),
        Example("How does hiding {area} change the prediction for row {row}?", needs=["values"]),
    ],
    methods=[
        Method(
            about="input",
            takes=(ONE_INPUT - {"replacement", "place"}) | CLASS | {"features"},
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
