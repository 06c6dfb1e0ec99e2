"""Why the model decided as it did: for one input, or for the rows of a group."""

from statistics import mode

from mea.explainers.kinds import KINDS
from mea.explainers.search import search_for
from mea.explainers.search.columns import with_something_to_find
from mea.inputs.case import Case
from mea.inputs.image.case import Picture
from mea.inputs.tabular.case import Row
from mea.inputs.tabular.cohort import Cohort
from mea.operations import importance
from mea.operations.definition import CLASS, ONE_INPUT, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, claims
from mea.rendering.decisions import decision
from mea.rendering.figures import class_name, subject
from mea.rendering.groups import tried
from mea.request import Request
from mea.results import Finding, Part, Result
from mea.words import escape, paragraph, percent


def reasons(job: Job, case: Case, kind: str, most: int | None = None) -> Finding:
    """A checked claim of some `kind` about one input, which names at `most` so many parts."""
    return job.pipeline.find(search_for(prepared(job, case, kind, most), KINDS[kind]))


def prepared(job: Job, case: Case, kind: str, most: int | None) -> Case:
    if KINDS[kind].seeks_effect and isinstance(case, Row):
        case = with_something_to_find(case)
    if most and (most > case.claims.most or isinstance(case, Picture)):
        case.notes.append("A checked answer names no more than a quarter of the input.")
    elif most:
        case.limit_claims(most)
    return job.aimed(case)


def run(job: Job) -> list[Finding]:
    return [reasons(job, case, job.operation, job.request.top) for case in job.cases()]


def word(finding: Finding, request: Request) -> list[str]:
    lead = paragraph(finding.sentence or "") or claims.reasons(finding, decision(finding))
    return [lead, *claims.evidence(finding)]


def chart(finding: Finding) -> "charts.Figure | None":
    return charts.claim(finding, f"What supports {finding.predicted} for {subject(finding)}")


class GroupReasons(Result):
    in_figures = ("share",)

    share: float
    """Of the group's rows, those that got the decision that is explained."""
    against_others: bool = False
    """They are compared with the rows that got another decision, and not with all rows."""


def run_group(job: Job) -> GroupReasons:
    """Why the rows that got one decision did: that which was named, or else the commonest."""
    table, rows = job.table, job.group()
    decisions, assumed = rows.decisions, job.named_class(against=False)
    others = decisions[decisions != job.named_class(assumed=False)]
    usual = int(mode(others if len(others) else decisions))
    decided = assumed if assumed is not None and assumed in decisions else usual
    background = table.against(decided, rows.budget) if table.classifier.rule.is_custom else None
    inputs = rows.inputs[decisions == decided]
    cohort = Cohort(table, inputs, background or table.background, rows.budget)
    cohort.notes += [*job.supposing([rows]), *table.notes]
    if background:
        cohort.notes.append("Typical and other rows here are those that got another decision.")
    return GroupReasons.of(
        job.pipeline.find(search_for(job.aimed(cohort), KINDS[job.operation])),
        **job.naming(),
        rows=rows.size,
        sampled=len(decisions) if len(decisions) < rows.size else None,
        share=(decisions == decided).mean(),
        against_others=background is not None,
    )


def word_group(result: GroupReasons, request: Request) -> list[str]:
    def state(part: Part) -> str:
        theirs, usual = escape(str(part.value)), escape(str(part.typical))
        where = "among rows with another decision" if result.against_others else "overall"
        beside = f"as it is {where}" if theirs == usual else f"{where}: {usual}"
        return f"their **{escape(part.label)}** is typically {theirs} ({beside})"

    share = "all" if result.share == 1 else percent(result.share)
    opening = f"Of {tried(result)}, the model classes {share} as **{class_name(result.predicted)}**"
    if result.kind == "distinctive":
        opening += f" and not **{class_name(result.rival)}**"
    return [claims.reasons(result, opening, state=state), *claims.evidence(result)]


FOR_A_GROUP = Method(
    about="group",
    inputs=["table"],
    takes=ROWS | CLASS | {"changes"},
    result=GroupReasons,
    run=run_group,
    word=word_group,
    chart=lambda result: charts.claim(result, f"What supports {result.predicted} in this group"),
    has_premise=True,
)

OPERATION = Operation(
    name="most_responsible",
    meaning="why the model decided so",
    examples=[
        Example("Why was row {row} classed as {decision}?"),
        Example("Why did row {row} get this decision?"),
        Example("What are the {number} main reasons for row {row}?"),
        Example("Why would row {row} get its decision if {change}?"),
        Example("Why are rows with {condition} classed as {decision}?"),
    ],
    methods=[
        Method(
            about="input",
            takes=ONE_INPUT | CLASS | {"top"},
            run=run,
            word=word,
            chart=chart,
            has_premise=True,
            offer="Why did {subject} get this decision?",
        ),
        FOR_A_GROUP,
        importance.OF_WORDS,
    ],
    prominence=100,
    in_batch=True,
)
