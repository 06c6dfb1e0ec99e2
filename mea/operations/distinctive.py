"""Why the model chose one class and not another."""

from mea.operations import important_words, most_responsible
from mea.operations.definition import CLASS, ONE_INPUT, Example, Method, Operation
from mea.rendering import charts, principal
from mea.rendering.decisions import decision
from mea.rendering.figures import class_name, subject
from mea.request import Request
from mea.results import Finding


def word(finding: Finding, request: Request) -> list[str]:
    opening = f"{decision(finding)} and not **{class_name(finding.rival)}**"
    return most_responsible.word_why(finding, request, opening)


def chart(finding: Finding) -> "charts.Figure | None":
    title = f"What puts {finding.predicted} ahead of {finding.rival} for {subject(finding)}"
    return principal.chart(finding, title)


OPERATION = Operation(
    name="distinctive",
    meaning="why this class and not another",
    read_as=lambda request, _: request.against and f"why the decision is not {request.against}",
    needs=["classes"],
    examples=[
        Example("Why was row {row} not classed as {other_decision}?"),
        Example("Why is row {row} {decision} rather than {other_decision}?"),
        Example("What kept row {row} from being {other_decision}?"),
        Example("Give {number} reasons why row {row} is not {other_decision}"),
        Example("Why would row {row} still not be {other_decision} if {change}?"),
        Example("Why are rows with {condition} not classed as {other_decision}?"),
    ],
    methods=[
        Method(
            about="input",
            takes=ONE_INPUT | CLASS | {"top"},
            run=most_responsible.run,
            word=word,
            chart=chart,
            has_premise=True,
        ),
        most_responsible.FOR_A_GROUP,
        important_words.OF_WORDS,
    ],
    prominence=45,
    in_batch=True,
)
