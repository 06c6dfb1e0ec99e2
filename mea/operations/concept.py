"""Which of the labelled concepts a network leans on."""

from mea.explainers.search.concepts import ConceptSearch
from mea.inputs.concepts.case import Concepts, require_concepts
from mea.operations import most_responsible
from mea.operations.definition import ONE_INPUT, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import claims, inputs
from mea.rendering.decisions import compared
from mea.request import Request
from mea.results import Finding


def run(job: Job) -> list[Finding]:
    require_concepts(job.dataset)
    return [job.pipeline.find(ConceptSearch(Concepts(case))) for case in job.cases()]


def word(finding: Finding, request: Request) -> list[str]:
    (part,) = finding.parts
    found = f"{inputs.name(part)}, which it sees as {part.value}"
    lead = {
        "confirmed": f"Of the labelled concepts, it leans most on {found}.",
        "weak": f"It leans clearly on none of the labelled concepts; the strongest is {found}.",
        "not found": f"No labelled concept was found that it leans on. The best try was {found}.",
    }
    return [
        f"{compared(finding)}. {lead[claims.check_of(finding).verdict]}",
        claims.outcome(finding),
        "A concept that goes with the target in the data can simply stand in for it."
        if finding.quantity
        else "A concept that goes with a class in the data can simply stand in for that class.",
    ]


OPERATION = Operation(
    name="concept",
    meaning="the concept behind the decision",
    read_as_for_values=lambda request, parts: "the concept behind the prediction",
    needs=["concepts"],
    examples=[
        Example("Which concept does the model rely on for row {row}?"),
        Example("Which concept makes row {row} {decision}?", needs=["classes"]),
    ],
    methods=[
        Method(
            about="input",
            takes=ONE_INPUT | {"assumed"},
            run=run,
            word=word,
            chart=most_responsible.chart,
            has_premise=True,
        )
    ],
    prominence=15,
    in_batch=True,
)
