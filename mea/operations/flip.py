"""Counterfactuals: what would change a decision."""

from mea.explainers.counterfactuals import Constraints, CounterfactualSearch, counterfactual_search
from mea.explainers.counterfactuals.base import Tried
from mea.explainers.counterfactuals.personal import is_personal
from mea.models.value_target import GoalTarget
from mea.operations.aims import aimed, limit_notes, none_found, wanted_side
from mea.operations.common_flips import (
    CommonFlips,
    chart_group,
    run_group,
    run_group_values,
    word_group,
)
from mea.operations.definition import CLASS, ONE_INPUT, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import decisions, figures, inputs
from mea.rendering import goals as wording
from mea.rendering.claims import check_of
from mea.rendering.figures import class_name
from mea.request import LOW, Request
from mea.results import Edit, Finding, Nearest, Outcome
from mea.words import capital, count, escape, listing, sentences

_TAKES = CLASS | {"towards", "top", "frozen", "features", "bounds", "directions", "goal"}


def run(job: Job) -> list[Finding]:
    findings = []
    for case in job.cases():
        if isinstance(target := aimed(job, case).target, GoalTarget) and target.is_met:
            findings.append(case.finding(job.operation))
            continue
        search = counterfactual_search(case, Constraints.of(job.request))
        finding = job.pipeline.find(search)
        finding.options = finding.options[: job.request.top]
        finding.outcomes = finding.outcomes[: job.request.top]
        notes = limit_notes(job, case, in_full=not finding.options)
        if not finding.options:
            notes.append(_what_was_tried(search.tried, finding))
            finding.details = _unrealistic(search)
            if finding.goal and (one := search.nearest):
                outcome = target.outcome(one.outputs, one.edits)
                finding.nearest = Nearest(**dict(outcome), option=one.option)
        elif any(unusual := _unusual(search, finding)):
            finding.details = {"unusual": unusual}
        finding.notes[:0] = notes
        findings.append(finding)
    return findings


def _unrealistic(search: CounterfactualSearch) -> dict[str, object]:
    """A finding's details. They stay out of its options, which a letter or a batch would offer."""
    if not (one := search.unrealistic):
        return {}
    return {
        "unrealistic": search.case.target.outcome(one.outputs, one.edits).model_dump(mode="json"),
        "at_odds": [search.case.parts[part].label for part in one.at_odds],
    }


def _unusual(search: CounterfactualSearch, finding: Finding) -> list[list[str]]:
    """For each option, the labels of two columns that it combines as real rows do not, if any."""
    pairs = map(search.unusual, finding.options)
    return [[search.case.parts[part].label for part in pair] for pair in pairs]


def _what_was_tried(tried: Tried, finding: Finding) -> str:
    text = f"The search ran the model on {count(tried.inputs, 'input')}"
    if tried.columns:
        text += f", with {count(len(tried.columns), 'column')} free to change"
    if tried.real_rows:
        which = "where the goal is met" if finding.goal else "with the other decision"
        text += f", and started from {count(tried.real_rows, 'real row')} {which}"
    if tried.complete_to and len(tried.columns) > 1:
        text += f". It tried every set of up to {count(tried.complete_to, 'column')}"
        text += ", on each category and on several numbers"
    return f"{text}. A change that it did not try may still work."


def word(finding: Finding, request: Request) -> list[str]:
    opening = decisions.decision(finding)
    if finding.unit != "label":
        figure = figures.standing(finding, finding.predicted, finding.outputs)
        opening += f" ({figure}{figures.cut_off(finding)})"
    if finding.predicted == request.against:
        already = f"That is already {class_name(finding.predicted)}, so here is the way back."
        opening = f"{already} {opening}"
    else:
        opening = decisions.correction(finding, request) + opening
    if "unrealistic" in finding.details:
        return [
            f"{opening}. **The only way that I found to change it is not realistic**, so I do not "
            "offer it.",
            _why_unrealistic(finding),
        ]
    if check_of(finding).verdict != "confirmed" and request.features:
        only = listing([inputs.spoken(name) for name in request.features])
        return [f"{opening}. **I found no way to change it with {only} alone.**"]
    if check_of(finding).verdict != "confirmed":
        return [f"{opening}. A way to change it? {none_found(finding)}"]
    return _options(finding, opening, "change it")


def word_values(finding: Finding, request: Request) -> list[str]:
    assert finding.quantity and finding.goal and finding.value is not None
    goal, opening = escape(finding.quantity.span(finding.goal)), decisions.decision(finding)
    if finding.check is None:
        return [f"{opening}, which is **already {goal}**, so nothing needs to change."]
    if finding.check.verdict == "confirmed":
        return _options(finding, opening, f"bring it to **{goal}**")
    limits = inputs.terms(finding).flip_limits
    paragraphs = [
        f"{opening}. **I found no way to bring it to {goal}** within these limits: {limits}."
    ]
    if "unrealistic" in finding.details:
        paragraphs = [f"{opening}. **I found no realistic way to bring it to {goal}.**"]
    if nearest := finding.nearest:
        paragraphs.append(
            f"The nearest that I came falls short. {_option(finding, nearest)} That was run "
            "through the model exactly as shown."
        )
    else:
        paragraphs.append("No change that I tried brought it any nearer.")
    return [*paragraphs, _why_unrealistic(finding) if "unrealistic" in finding.details else ""]


def _why_unrealistic(finding: Finding) -> str:
    outcome = Outcome.model_validate(finding.details["unrealistic"])
    tied = listing([f"**{escape(label)}**" for label in finding.details["at_odds"]])
    return (
        f"The model would give {_given(outcome)} if we were to {_steps(finding, outcome)}. But in "
        f"the data {tied} go together, and next to no real case combines them as this would."
    )


def _given(outcome: Outcome) -> str:
    return class_name(outcome.predicted) if outcome.value is None else escape(outcome.predicted)


def _options(finding: Finding, opening: str, does: str) -> list[str]:
    lines = []
    for at, (option, outcome) in enumerate(zip(finding.options, finding.outcomes, strict=True), 1):
        lines.append(f"{at}. {sentences(_option(finding, outcome), _oddity(finding, at - 1))}")
        for passage in finding.texts:
            if (text := option.get(passage.name, passage.text)) != passage.text:
                lines.append(f"   > {inputs.edited(passage.text, text)}")
    many = len(finding.outcomes) > 1
    return [
        f"{opening}. {'Any one of these' if many else 'This'} would {does}:",
        "\n".join(lines),
        f"**Confirmed.** {'Each' if many else 'It'} was run through the model exactly as shown.",
    ]


def _option(finding: Finding, outcome: Outcome) -> str:
    result = f"**{_given(outcome)}**"
    figure = _figure(finding, outcome.predicted, outcome.outputs)
    text = f"{capital(_steps(finding, outcome))}, and it becomes {result}{figure}."
    if personal := [escape(edit.part.label) for edit in outcome.edits if is_personal(edit.part)]:
        last = ", so this comes last" if len(finding.outcomes) > 1 else ""
        is_told = any(not any(is_personal(e.part) for e in o.edits) for o in finding.outcomes)
        text += f" A person cannot choose {listing(personal, 'or')}{last if is_told else ''}."
    return text


def _oddity(finding: Finding, at: int) -> str | None:
    if "unusual" not in finding.details or not (labels := finding.details["unusual"][at]):
        return None
    pair = listing([inputs.spoken(label) for label in labels])
    return f"This would be unusual: next to no real case combines {pair} in this way."


def _steps(finding: Finding, outcome: Outcome) -> str:
    if not inputs.terms(finding).has_columns:
        return inputs.edits(outcome.edits, finding.texts)
    return listing([_step(edit) for edit in outcome.edits])


def _step(edit: Edit) -> str:
    """As `inputs.edit`, saying which way a number goes."""
    try:
        old, new = (float(str(each).replace(",", "")) for each in (edit.part.value, edit.to))
    except ValueError:
        return inputs.edit(edit)
    verb = "change" if old == new or {old, new} == {0, 1} else "raise" if new > old else "lower"
    return verb + inputs.edit(edit).removeprefix("change")


def _figure(finding: Finding, name: str | None, outputs: dict[str, float]) -> str:
    return (
        ""
        if finding.unit in ("label", "value")
        else f" ({figures.standing(finding, name, outputs)})"
    )


def _read_as(request: Request, named: str) -> str:
    wanted = request.against or request.towards
    return f"what would change the decision{f' to {wanted}' if wanted else ''}{_only(request)}"


def _read_as_for_values(request: Request, named: str) -> str:
    goal = wording.to_reach(request.goal, wanted_side(request))
    return f"what would bring the prediction {goal}{_only(request)}"


def _only(request: Request) -> str:
    return f", with only {listing(request.features)} free to change" if request.features else ""


OPERATION = Operation(
    name="flip",
    meaning="what would change the decision",
    read_as=_read_as,
    read_as_for_values=_read_as_for_values,
    examples=[
        Example("What would change the decision for row {row}?", needs=["classes"]),
        Example("How could row {row} become {other_decision}?", needs=["classes"]),
        Example(
            "What would get rows with {condition} classed as {other_decision}?", needs=["classes"]
        ),
        Example("Give me {number} counterfactuals for row {row}", needs=["classes"]),
        Example("Can row {row} be turned round by changing only {column}?", needs=["classes"]),
        Example(
            "Could {column} and {other_column} alone get row {row} to {other_decision}?",
            needs=["classes"],
        ),
        Example("If {change}, what else would have to change for row {row}?", needs=["classes"]),
        Example("What would get the prediction for row {row} to {goal}?", needs=["values"]),
        Example(
            "How could the prediction for row {row} be brought down?", against=LOW, needs=["values"]
        ),
        Example("Could {column} alone get row {row} to {goal}?", needs=["values"]),
        Example("What would get rows with {condition} to {goal}?", needs=["values"]),
    ],
    methods=[
        Method(
            about="input",
            takes=ONE_INPUT | _TAKES,
            run=run,
            word=word,
            offer="What would change the decision for {subject}?",
        ).on_values(word=word_values, offer="What would change the prediction for {subject}?"),
        Method(
            about="group",
            inputs=["table"],
            takes=ROWS | _TAKES | {"changes"},
            result=CommonFlips,
            run=run_group,
            word=word_group,
            chart=chart_group,
        ).on_values(run=run_group_values),
    ],
    prominence=90,
    explains=True,
    in_batch=True,
    lists=True,
)
