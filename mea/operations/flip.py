"""Counterfactuals: what would change a decision."""

from statistics import mode

from mea.errors import MeaError
from mea.explainers.counterfactuals import Constraints, counterfactual_search
from mea.explainers.counterfactuals.base import Tried
from mea.explainers.groups.recourse import CommonFlip, common_flips
from mea.operations.definition import CLASS, ONE_INPUT, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, decisions, figures, inputs
from mea.rendering.claims import check_of
from mea.rendering.figures import class_name
from mea.rendering.groups import about, tabulate
from mea.request import Request
from mea.results import Finding, Outcome, Result
from mea.words import capital, cell, count, escape

_FLIPPED = 12  # rows of a group
LIMITS = frozenset({"frozen", "features", "bounds", "directions"})


def run(job: Job) -> list[Finding]:
    findings = []
    for case in job.cases():
        search = counterfactual_search(job.aimed(case), Constraints.of(job.request))
        finding = job.pipeline.find(search)
        finding.options = finding.options[: job.request.top]
        finding.outcomes = finding.outcomes[: job.request.top]
        if not finding.options:
            finding.notes.insert(0, _what_was_tried(search.tried))
        findings.append(finding)
    return findings


def _what_was_tried(tried: Tried) -> str:
    text = f"The search ran the model on {count(tried.inputs, 'input')}"
    if tried.columns:
        text += f", with {count(len(tried.columns), 'column')} free to change"
    if tried.real_rows:
        text += f", and started from {count(tried.real_rows, 'real row')} with the other decision"
    if tried.complete_to:
        text += f". It tried every set of up to {count(tried.complete_to, 'column')}"
        text += ", on each category and on several numbers"
    return f"{text}. A change that it did not try may still work."


def word(finding: Finding, request: Request) -> list[str]:
    opening = decisions.decision(finding) + _figure(finding, finding.predicted, finding.outputs)
    if finding.predicted == request.against:
        already = f"That is already {class_name(finding.predicted)}, so here is the way back."
        opening = f"{already} {opening}"
    else:
        opening = decisions.correction(finding, request) + opening
    if check_of(finding).verdict != "confirmed":
        limits = inputs.terms(finding).flip_limits
        return [f"{opening}. A way to change it? **None found within these limits**: {limits}."]
    lines = []
    for at, (option, outcome) in enumerate(zip(finding.options, finding.outcomes, strict=True), 1):
        lines.append(f"{at}. {_option(finding, outcome)}")
        for passage in finding.texts:
            if (text := option.get(passage.name, passage.text)) != passage.text:
                lines.append(f"   > {inputs.edited(passage.text, text)}")
    many = len(finding.outcomes) > 1
    return [
        f"{opening}. {'Any one of these' if many else 'This'} would change it:",
        "\n".join(lines),
        f"**Confirmed.** {'Each' if many else 'It'} was run through the model exactly as shown.",
    ]


def _option(finding: Finding, outcome: Outcome) -> str:
    result = f"**{class_name(outcome.predicted)}**"
    figure = _figure(finding, outcome.predicted, outcome.outputs)
    return (
        f"{capital(inputs.edits(outcome.edits, finding.texts))}, and it becomes {result}{figure}."
    )


def _figure(finding: Finding, name: str | None, outputs: dict[str, float]) -> str:
    """Under a cut-off, a decided class's own figure can be small and would only puzzle."""
    if finding.unit == "label":
        return ""
    name = finding.threshold[0] if finding.threshold else str(name)
    measure = figures.measure(finding, name) if finding.threshold else finding.unit
    return f" ({measure}: {figures.output(finding, outputs[name])})"


class CommonFlips(Result):
    in_figures = ("tried", "flipped")

    lines: list[CommonFlip]
    tried: int
    flipped: int


def run_group(job: Job) -> CommonFlips:
    table, rows, wanted = job.table, job.group(), job.named_class(assumed=False)
    assumed = job.named_class(against=False)
    if assumed is None and wanted is None:
        assumed = mode(rows.decisions.tolist())
    fits = rows.decisions != wanted if assumed is None else rows.decisions == assumed
    if not fits.any():
        raise MeaError("None of the rows that were tried has a decision that needs to change.")
    cases = [table.case(at, job.budget(), rows.changes) for at in rows.sample[fits][:_FLIPPED]]
    lines, flipped = common_flips([job.aimed(case) for case in cases], Constraints.of(job.request))
    return job.result(
        CommonFlips,
        [rows],
        lines=lines[: job.request.top],
        predicted=None if assumed is None else table.classifier.names[assumed],
        tried=len(cases),
        flipped=flipped,
    )


def word_group(result: CommonFlips, request: Request) -> list[str]:
    sample = f"I looked for the shortest change for {result.tried} of {about(result)}"
    if result.predicted:
        sample += f", each classed as {class_name(result.predicted)}"
    if not result.flipped:
        limits = inputs.terms(result).flip_limits
        return [f"{sample}. **None found within these limits**: {limits}."]
    first = result.lines[0]
    columns = {
        "Column": lambda line: line.column,
        "Class": lambda line: line.class_,
        "Rows": lambda line: line.rows,
        "Usual change": lambda line: line.usual_change,
    }
    return [
        f"In the {count(result.tried, 'row')} tried, of {about(result)}, what most often turns "
        f"the decision to {class_name(first.class_)} is changing **{escape(first.column)}**, "
        f"usually {escape(first.usual_change)}.",
        tabulate(result.lines, columns),
        f"{sample}, and found one for {result.flipped}. Each was run through the model. Name a "
        "row for its exact options.",
    ]


def chart_group(result: CommonFlips) -> "charts.Figure | None":
    bars = [(charts.named(line.class_, line.column), line.rows) for line in result.lines]
    return charts.compared(
        "What changes the decision", f"Rows, of {result.tried} tried", bars, cell
    )


OPERATION = Operation(
    name="flip",
    meaning="what would change the decision",
    read_as=lambda asked, _: asked.against and f"what would change the decision to {asked.against}",
    examples=[
        Example("What would change the decision for row {row}?"),
        Example("How could row {row} become {other_decision}?"),
        Example("What would get rows with {condition} classed as {other_decision}?"),
    ],
    methods=[
        Method(
            about="input",
            takes=ONE_INPUT | CLASS | LIMITS | {"top"},
            run=run,
            word=word,
            offer="What would change the decision for {subject}?",
        ),
        Method(
            about="group",
            inputs=["table"],
            takes=ROWS | CLASS | LIMITS | {"changes", "top"},
            result=CommonFlips,
            run=run_group,
            word=word_group,
            chart=chart_group,
        ),
    ],
    prominence=90,
    explains=True,
    in_batch=True,
    lists=True,
)
