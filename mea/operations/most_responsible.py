"""Why the model decided as it did: for one input, or for the rows of a group."""

from dataclasses import replace
from statistics import mode
from typing import Any

from mea.explainers.counterfactuals.personal import is_personal
from mea.explainers.groups.columns import class_position
from mea.explainers.kinds import KINDS, Side
from mea.explainers.principal import MOST_REASONS, principal
from mea.explainers.search import search_for
from mea.explainers.search.columns import with_something_to_find
from mea.inputs.case import Case
from mea.inputs.image.case import Picture
from mea.inputs.tabular.case import Row
from mea.inputs.tabular.cohort import Cohort
from mea.models.value_target import of_values, opposite
from mea.operations import gaps, important_words
from mea.operations.definition import CLASS, ONE_INPUT, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, claims
from mea.rendering import principal as wording
from mea.rendering.decisions import compared, gap, side_of
from mea.rendering.figures import class_name, output, subject
from mea.rendering.groups import tried
from mea.request import HIGH, LOW, Choice, Request
from mea.results import Finding, Part, Result
from mea.words import class_label, count, escape, percent

_SIDE = {"side", "towards"}


def reasons(job: Job, case: Case, kind: str, most: int | None = None) -> Finding:
    """A checked claim of some `kind` about one input, which names at `most` so many parts."""
    return job.pipeline.find(search_for(prepared(job, case, kind, most), KINDS[kind]))


def prepared(job: Job, case: Case, kind: str, most: int | None) -> Case:
    if KINDS[kind].seeks_effect and isinstance(case, Row):
        case = with_something_to_find(case)
    if most and (most > case.claims.most or isinstance(case, Picture)):
        if not (KINDS[kind].seeks_effect and isinstance(case, Row)):  # Principal reasons go on.
            case.notes.append("A checked answer names no more than a quarter of the input.")
    elif most:
        case.limit_claims(most)
    return job.aimed(case)


def run(job: Job) -> list[Finding]:
    return [_why(job, job.aimed(case)) for case in job.cases()]


def run_values(job: Job) -> list[Finding]:
    """A regressor has no rival class, so `distinctive` too is answered by what pushes one way."""
    why = replace(job, operation="most_responsible")
    return [_why(why, case).model_copy(update={"kind": job.operation}) for case in gaps.cases(job)]


def _why(job: Job, case: Case) -> Finding:
    top, kind = job.request.top, job.operation
    if (found := _other_side(job, case)) is not None:
        return found
    if not isinstance(case, Row) or not job.pipeline.finds_principal:
        return reasons(job, case, kind, top)
    rival = case.target.of_classes().rival if kind == "distinctive" else None
    claim = principal(case, top, rival)
    search = search_for(prepared(job, case, kind, top), KINDS[kind])
    finding = job.pipeline.find(search)
    finding.principal = claim
    finding.sentence = job.pipeline.word(search, finding)
    return with_caution(job, finding)


def with_caution(job: Job, finding: Finding) -> Finding:
    """Marks the principal reasons for an unwanted decision that are protected or personal."""
    claim, table = finding.principal, job.table
    if claim and claim.favourable is False and claim.check.verdict != "not found":
        labels = [
            part.label
            for part in claim.parts
            if is_personal(part) or table.is_protected[table.part_named(str(part.feature))]
        ]
        if labels:
            finding.details = finding.details | {"personal": labels}
    return finding


def _other_side(job: Job, case: Case) -> Finding | None:
    """None, unless the question asks for something other than what supports the decision."""
    request, names = job.request, job.dataset.classifier.names
    if job.dataset.is_regression:
        return _other_way(job, case)
    if not request.side and not request.towards:
        return None
    decided, is_for = case.target.of_classes().decided, request.side != "against"
    towards = class_position(job.dataset, request.towards) if request.towards else decided
    if (towards == decided and is_for) or (len(names) == 2 and towards != decided and not is_for):
        return None
    case = job.aimed(_for_one_side(job, case, len(names) == 2 or towards == decided))
    finding = job.pipeline.find(search_for(case.aim(towards), Side(is_for, towards != decided)))
    side = "for" if is_for else "against"
    return finding.model_copy(update={"side": side, "towards": names[towards]})


def _other_way(job: Job, case: Case) -> Finding | None:
    """The same for a regressor, which also has no gap to account for near its reference."""
    if (way := gaps.other_way(job.request, case)) is None:
        return None
    case = _for_one_side(job, case, is_opposite=True)
    case.target = of_values(case.target).pushed(way)
    finding = job.pipeline.find(search_for(case, KINDS["most_responsible"]))
    return finding.model_copy(update={"side": "for", "towards": way})


def _for_one_side(job: Job, case: Case, is_opposite: bool) -> Case:
    top = job.request.top
    if isinstance(case, Row) and (claim := principal(case)) and claim.check.verdict != "not found":
        # The two are measured apart, and no column may be named on both sides.
        named = tuple(case.table.part_named(str(part.feature)) for part in claim.parts)
        case = case.keeping(named) if is_opposite else case
    if case.input_kind == "table":
        case.limit_claims(max(1, min(top or MOST_REASONS, len(case.parts) - 1)))
    elif top and not isinstance(case, Picture):
        case.limit_claims(min(top, case.claims.most))
    return case


def word(finding: Finding, request: Request) -> list[str]:
    if finding.side:
        return claims.one_side(finding, compared(finding), request.top)
    return word_why(finding, request, compared(finding))


def word_why(finding: Finding, request: Request, opening: str) -> list[str]:
    if finding.principal:
        return wording.paragraphs(finding, opening, request.top)
    return [claims.reasons(finding, opening), *claims.evidence(finding)]


def chart(finding: Finding) -> "charts.Figure | None":
    if finding.quantity:
        way = "up" if (finding.towards or side_of(finding)) == HIGH else "down"
        return wording.chart(finding, f"What pushes the prediction {way} for {subject(finding)}")
    if finding.side:
        way = "towards" if finding.side == "for" else "against"
        title = f"What counts {way} {class_label(finding.towards)} for {subject(finding)}"
        return charts.claim(finding, title, finding.towards)
    return wording.chart(finding, f"What supports {finding.predicted} for {subject(finding)}")


def the_other_way(finding: Finding, request: Request) -> list[Choice]:
    """A regressor's prediction is a balance, of which an answer tells one side."""
    way = opposite(finding.towards or side_of(finding) or HIGH)
    asked: dict[str, Any] = {"operations": ["most_responsible"], "side": "for", "towards": way}
    asked |= dict.fromkeys(("assumed", "against", "top"))
    if finding.row_id is not None:
        asked["row_ids"] = [finding.row_id]
    label = f"What pushes it {'up' if way == HIGH else 'down'}?"
    return [Choice(label=label, request=request.model_copy(update=asked))]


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
    unwanted = job.named_class(assumed=False)
    if assumed is None and job.request.towards:  # The rows in which that side wins show it best.
        towards = class_position(table, job.request.towards)
        assumed, unwanted = (None, towards) if job.request.side == "against" else (towards, None)
    others = decisions[decisions != unwanted]
    usual = int(mode(others if len(others) else decisions))
    decided = assumed if assumed is not None and assumed in decisions else usual
    background = table.against(decided, rows.budget) if table.classifier.rule.is_custom else None
    inputs = rows.inputs[decisions == decided]
    cohort = Cohort(table, inputs, background or table.background, rows.budget)
    cohort.notes += [*job.supposing([rows]), *table.notes]
    if background:
        cohort.notes.append("Typical and other rows here are those that got another decision.")
    finding = _other_side(job, job.aimed(cohort))
    finding = finding or job.pipeline.find(search_for(cohort, KINDS[job.operation]))
    if background:
        finding.compared_with = table.classifier.names[1 - decided]
    return GroupReasons.of(
        finding,
        **job.naming(),
        rows=rows.size,
        sampled=len(decisions) if len(decisions) < rows.size else None,
        share=(decisions == decided).mean(),
        against_others=background is not None,
    )


def run_group_values(job: Job) -> GroupReasons:
    """Why a group's mean prediction is where it is."""
    own = gaps.alone(job)
    rows = own.group()
    cohort, share = gaps.cohort(job, rows)
    cohort.notes += [*job.supposing([rows]), *job.table.notes]
    finding = _other_way(job, cohort)
    finding = finding or job.pipeline.find(search_for(cohort, KINDS["most_responsible"]))
    sampled = len(rows.sample) if len(rows.sample) < rows.size else None
    return GroupReasons.of(
        finding, **own.naming(), kind=job.operation, rows=rows.size, sampled=sampled, share=share
    )


def word_group(result: GroupReasons, request: Request) -> list[str]:
    def state(_: Finding, part: Part) -> str:
        theirs, usual = escape(str(part.value)), escape(str(part.typical))
        where = "among rows with another decision" if result.against_others else "overall"
        where = "among the others" if result.reference_name else where
        beside = f"as it is {where}" if theirs == usual else f"{where}: {usual}"
        return f"their **{escape(part.label)}** is typically {theirs} ({beside})"

    opening = _mean_of_group(result) if result.quantity else _classes_of_group(result)
    if result.side:
        return claims.one_side(result, opening, request.top, state)
    return [claims.reasons(result, opening, state=state), *claims.evidence(result)]


def _classes_of_group(result: GroupReasons) -> str:
    share = "all" if result.share == 1 else percent(result.share)
    opening = f"Of {tried(result)}, the model classes {share} as **{class_name(result.predicted)}**"
    if result.group == f"that the model classes as {result.predicted}" and not result.sampled:
        rows = count(result.rows or 0, "row")
        opening = f"The model classes {rows} as **{class_name(result.predicted)}**"
    if result.side:
        return opening + (", and this is about those" if result.share < 1 else "")
    is_against = result.kind == "distinctive"
    return f"{opening} and not **{class_name(result.rival)}**" if is_against else opening


def _mean_of_group(result: GroupReasons) -> str:
    if result.share == 1:
        return compared(result)
    assert result.quantity and result.value is not None
    return (
        f"Of {tried(result)}, {percent(result.share)} get a {result.quantity.side(result.value)} "
        f"prediction. Their mean is **{output(result, result.value)}**, {gap(result)}"
    )


def _side_asked(request: Request) -> str | None:
    if not request.side and not request.towards:
        return None
    way = "against" if request.side == "against" else "towards"
    return f"what counts {way} {request.towards or 'the decision'}"


FOR_A_GROUP = Method(
    about="group",
    inputs=["table"],
    takes=ROWS | CLASS | {"changes"},
    result=GroupReasons,
    run=run_group,
    word=word_group,
    chart=chart,
    has_premise=True,
)


def for_a_group(*more: str) -> Method[GroupReasons]:
    """`more` are other fields that it takes."""
    takes = {*FOR_A_GROUP.takes, *more}
    return replace(FOR_A_GROUP, takes=takes).on_values(
        takes=takes | {"versus"}, run=run_group_values
    )


OPERATION = Operation(
    name="most_responsible",
    meaning="why the model decided so",
    read_as=lambda request, _: _side_asked(request),
    read_as_for_values=gaps.read_as,
    examples=[
        Example("Why was row {row} classed as {decision}?", needs=["classes"]),
        Example("Why did row {row} get this decision?", needs=["classes"]),
        Example("Why is the prediction for row {row} so {decision}?", needs=["values"]),
        Example("What are the {number} main reasons for row {row}?"),
        Example("Why would row {row} get its decision if {change}?", needs=["classes"]),
        Example(
            "What counts against the decision for row {row}?", side="against", needs=["classes"]
        ),
        Example("What speaks for the decision on row {row}?", side="for", needs=["classes"]),
        Example("Why are rows with {condition} classed as {decision}?", needs=["classes"]),
        Example("Why did row {row} get this prediction?", needs=["values"]),
        Example(
            "What pushes the prediction for row {row} down?",
            side="for",
            towards=LOW,
            needs=["values"],
        ),
        Example(
            "Why are the predictions for rows with {condition} what they are?", needs=["values"]
        ),
    ],
    methods=[
        Method(
            about="input",
            takes=ONE_INPUT | CLASS | _SIDE | {"top"},
            run=run,
            word=word,
            chart=chart,
            has_premise=True,
            offer="Why did {subject} get this decision?",
        ).on_values(
            takes=ONE_INPUT | CLASS | _SIDE | {"top", "versus"},
            run=run_values,
            offer="Why did {subject} get this prediction?",
            follow_ups=the_other_way,
        ),
        for_a_group(*_SIDE),
        important_words.OF_SIDED_WORDS,
    ],
    prominence=100,
    in_batch=True,
)
