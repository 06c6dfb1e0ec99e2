"""Why the model chose one class and not another."""

from mea.operations import gaps, important_words, most_responsible
from mea.operations.definition import CLASS, ONE_INPUT, Example, Method, Operation
from mea.rendering import charts, principal
from mea.rendering.decisions import decision
from mea.rendering.figures import class_name, subject
from mea.request import LOW, Request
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
    read_as_for_values=gaps.read_as,
    examples=[
        Example("Why was row {row} not classed as {other_decision}?", needs=["classes"]),
        Example("Why is row {row} {decision} rather than {other_decision}?", needs=["classes"]),
        Example("What kept row {row} from being {other_decision}?", needs=["classes"]),
        Example("Give {number} reasons why row {row} is not {other_decision}", needs=["classes"]),
        Example(
            "Why would row {row} still not be {other_decision} if {change}?", needs=["classes"]
        ),
        Example(
            "Why are rows with {condition} not classed as {other_decision}?", needs=["classes"]
        ),
        Example("Why is the prediction for row {row} not lower?", against=LOW, needs=["values"]),
        Example(
            "What keeps the prediction for row {row} from being {other_decision}?", needs=["values"]
        ),
    ],
    methods=[
        Method(
            about="input",
            takes=ONE_INPUT | CLASS | {"top"},
            run=most_responsible.run,
            word=word,
            chart=chart,
            has_premise=True,
        ).on_values(
            takes=ONE_INPUT | CLASS | {"top", "versus"},
            run=most_responsible.run_values,
            word=most_responsible.word,
            chart=most_responsible.chart,
        ),
        most_responsible.for_a_group(),
        important_words.OF_WORDS,
    ],
    prominence=45,
    in_batch=True,
)
