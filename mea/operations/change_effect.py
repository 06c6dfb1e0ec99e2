"""The decision after an edit that the question names."""

from dataclasses import replace

from mea.errors import MeaError
from mea.explainers import what_if
from mea.operations import predict, rewording
from mea.operations.definition import CLASS, ONE_INPUT, Example, Method, Operation
from mea.operations.job import Job
from mea.operations.mask_effect import UNNAMED
from mea.rendering import charts, decisions
from mea.request import Request
from mea.results import Finding


def run(job: Job) -> list[Finding]:
    pairs = ((case, job.aimed(what_if.altered(case, job.request))) for case in job.originals())
    findings = [what_if.change_effect(*pair) for pair in pairs]
    if not what_if.is_named(job.request):
        for finding in findings:
            finding.notes.append(UNNAMED)
    return findings


def run_group(job: Job) -> Finding:
    if not job.request.changes:
        raise MeaError("Which change? Name a row, or a column and its new value.")
    run = predict.run_values if job.dataset.is_regression else predict.run_group
    return run(replace(job, operation="predict"))


def _edit(request: Request, parts: str) -> str:
    if not parts:
        return "an edit"
    return f"{'adding' if request.place else 'changing'} {parts}"


OPERATION = Operation(
    name="change_effect",
    meaning="the decision after an edit",
    read_as=lambda request, parts: f"the decision after {_edit(request, parts)}",
    read_as_for_values=lambda request, parts: f"the prediction after {_edit(request, parts)}",
    examples=[
        Example("What if '{word}' were replaced with '{replacement}' in row {row}?", only="text"),
        Example("Paint over {area} of row {row}"),
        Example("Swap '{word}' for '{replacement}' in row {row}", only="text"),
        Example("Is row {row} still {decision} with {area} painted over?", needs=["classes"]),
        Example("Would row {row} become {other_decision} if {change}?", needs=["classes"]),
        Example("Would the decision for row {row} change if {change}?", needs=["classes"]),
        Example(
            "By how much would the prediction for row {row} change if {change}?", needs=["values"]
        ),
    ],
    methods=[
        Method(
            about="input",
            takes=ONE_INPUT | CLASS | {"features"},
            run=run,
            word=decisions.prediction,
            chart=charts.decision,
        ),
        rewording.METHOD,
        replace(
            predict.FOR_GROUPS,
            run=run_group,
            offer=None,
            for_values=replace(predict.FOR_VALUES, run=run_group, offer=None),
        ),
    ],
    prominence=40,
)
