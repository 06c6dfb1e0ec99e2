"""Counterfactuals: what would change a decision."""

from dataclasses import replace
from itertools import compress, islice
from statistics import mode

from mea.errors import MeaError
from mea.explainers import goals
from mea.explainers.counterfactuals import Constraints, CounterfactualSearch, counterfactual_search
from mea.explainers.counterfactuals.base import Tried
from mea.explainers.counterfactuals.personal import is_personal
from mea.explainers.groups.columns import class_position, label_of
from mea.explainers.groups.recourse import CommonFlip, common_flips
from mea.explainers.groups.selection import Rows
from mea.inputs.case import Case
from mea.inputs.tabular.case import Row
from mea.models.value_target import GoalTarget, ValueTarget, of_values, opposite
from mea.operations.definition import CLASS, ONE_INPUT, ROWS, Example, Method, Operation
from mea.operations.job import C, Job
from mea.rendering import charts, decisions, figures, inputs
from mea.rendering import goals as wording
from mea.rendering.claims import check_of
from mea.rendering.conditions import conditions
from mea.rendering.figures import class_name
from mea.rendering.groups import about, tabulate
from mea.request import HIGH, LOW, Goal, Request
from mea.results import Edit, Finding, Nearest, Outcome, Result
from mea.words import capital, cell, count, escape, first_few, listing, sentences

_FLIPPED = 12  # rows of a group
_TAKES = CLASS | {"towards", "top", "frozen", "features", "bounds", "directions", "goal"}
_LOOK_FURTHER = "Name a row for a full search and its exact options."
_WAYS = {"increase": "up", "decrease": "down"}


def run(job: Job) -> list[Finding]:
    findings = []
    for case in job.cases():
        if isinstance(target := _aimed(job, case).target, GoalTarget) and target.is_met:
            findings.append(case.finding(job.operation))
            continue
        search = counterfactual_search(case, Constraints.of(job.request))
        finding = job.pipeline.find(search)
        finding.options = finding.options[: job.request.top]
        finding.outcomes = finding.outcomes[: job.request.top]
        notes = _limits(job, case, in_full=not finding.options)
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


def _wanted(job: Job) -> int | None:
    name = job.request.against or job.request.towards
    return class_position(job.dataset, name) if name else None


def _side(request: Request) -> str | None:
    """The way in which a question wants a regressor's prediction to go."""
    away = opposite(request.assumed) if request.assumed and not request.goal else None
    return request.against or request.towards or away


def _aimed(job: Job, case: C) -> C:
    """At the class that the question names, or else at the favourable one."""
    if isinstance(case.target, ValueTarget):
        request, favourable = job.request, job.dataset.favourable_side
        goal, note = goals.to_reach(request.goal, case.target, _side(request), favourable)
        case.target = case.target.reaching(goal)
        case.notes += [note] if note else []
        return case
    for position in (job.dataset.favourable, job.named_class(against=False), _wanted(job)):
        if position is not None:
            case.aim(position)
    return case


def _limits(job: Job, case: Case, in_full: bool) -> list[str]:
    """Notes on the question's limits and, `in_full`, on the columns that the agent holds."""
    if not isinstance(case, Row):
        return []
    table, request = job.table, job.request
    held = [label_of(table, name) for name in request.frozen]
    if in_full and not request.features:
        is_held = case.frozen | table.is_protected
        held += [part.label for part, each in zip(case.parts, is_held, strict=True) if each]
    limits = []
    if request.features:
        limits.append(f"only {listing([label_of(table, n) for n in request.features])} may change")
    if held:
        limits.append(f"no change to {listing(first_few([*dict.fromkeys(held)], 8), 'or')}")
    for name, way in request.directions.items():
        limits.append(f"{label_of(table, name)} may only go {_WAYS[way]}")
    if request.bounds:
        limits.append(f"if it changes, {conditions(request.bounds, table)}")
    told = f"The limits were: {'; '.join(limits)}." if limits else None
    note = sentences(told, Constraints.of(request).barred(table, case.frozen))
    return [note] if note else []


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
    if tried.complete_to:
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
    if check_of(finding).verdict != "confirmed":
        return [f"{opening}. A way to change it? {_none_found(finding)}"]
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


def _none_found(finding: Finding) -> str:
    terms = inputs.terms(finding)
    known = ", and no value made unknown" if terms.has_columns else ""
    return f"**None found within these limits**: {terms.flip_limits}{known}."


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


class CommonFlips(Result):
    in_figures = ("tried", "flipped")

    lines: list[CommonFlip]
    tried: int
    flipped: int
    unrealistic: int = 0
    """For how many more rows only an unrealistic change was found."""


def run_group(job: Job) -> CommonFlips:
    table, rows, wanted = job.table, job.group(), _wanted(job)
    assumed = job.named_class(against=False)
    if assumed is None and wanted is None:
        if table.favourable is not None and (rows.decisions != table.favourable).any():
            wanted = table.favourable
        else:
            assumed = mode(rows.decisions.tolist())
    fits = rows.decisions != wanted if assumed is None else rows.decisions == assumed
    if not fits.any():
        raise MeaError("None of the rows that were tried has a decision that needs to change.")
    cases = [table.case(at, job.budget(), rows.changes) for at in rows.sample[fits][:_FLIPPED]]
    name = None if assumed is None else table.classifier.names[assumed]
    return _in_common(job, rows, [_aimed(job, case) for case in cases], predicted=name)


def run_group_values(job: Job) -> CommonFlips:
    """With no goal, the rows on one side of the typical prediction are to reach that."""
    table, rows, request = job.table, job.group(), job.request
    quantity, side = table.quantity, _side(request)
    if not request.goal or request.goal == Goal():
        side, end = (
            side or table.favourable_side or HIGH,
            round(quantity.typical, quantity.decimals),
        )
        goal = Goal(at_least=end) if side == HIGH else Goal(at_most=end)
        job = replace(job, request=request.model_copy(update={"goal": goal}))
    targets = (of_values(table.target_of(outputs)) for outputs in rows.outputs)
    short = (not t.reaching(goals.to_reach(job.request.goal, t, side)[0]).is_met for t in targets)
    positions = list(islice(compress(rows.sample, short), _FLIPPED))
    if not positions:
        raise MeaError("Each of the rows that were tried meets that goal already.")
    cases = [_aimed(job, table.case(at, job.budget(), rows.changes)) for at in positions]
    result = _in_common(job, rows, cases, wording.to_reach(job.request.goal, side, quantity.units))
    if request.goal != job.request.goal:
        result.notes.append("No goal was named, so I took the typical prediction.")
    return result


def _in_common(
    job: Job, rows: Rows, cases: list[Row], goal: str | None = None, predicted: str | None = None
) -> CommonFlips:
    lines, flipped, unrealistic = common_flips(cases, Constraints.of(job.request), goal)
    return job.result(
        CommonFlips,
        [rows],
        lines=lines[: job.request.top],
        predicted=predicted,
        tried=len(cases),
        flipped=flipped,
        unrealistic=unrealistic,
        notes=_limits(job, cases[0], in_full=not flipped),
    )


def word_group(result: CommonFlips, request: Request) -> list[str]:
    sample = f"I made a quick search for the shortest change for {result.tried} of {about(result)}"
    if result.predicted:
        sample += f", each classed as {class_name(result.predicted)}"
    if result.quantity:
        sample += ", each short of the goal"
    unrealistic = ""
    if result.unrealistic:
        unrealistic = (
            f"For {count(result.unrealistic, 'row')}, the only change that I found is not "
            "realistic, so I do not offer it."
        )
    if not result.flipped:
        return [f"{sample}. {unrealistic or _none_found(result)} {_LOOK_FURTHER}"]
    first = result.lines[0]
    columns = {
        "Column": lambda line: line.column,
        "Class": lambda line: None if result.quantity else line.class_,
        "Rows": lambda line: line.rows,
        "Usual change": lambda line: line.usual_change,
    }
    does = f"turns the decision to {class_name(first.class_)}"
    if result.quantity:
        does = f"brings the prediction {escape(first.class_)}"
    return [
        f"In the {count(result.tried, 'row')} tried, of {about(result)}, what most often {does} is "
        f"changing **{escape(first.column)}**, usually {escape(first.usual_change)}.",
        tabulate(result.lines, columns),
        f"{sample}, and found one for {result.flipped}. Each was run through the model. "
        f"{_LOOK_FURTHER}",
        unrealistic,
    ]


def chart_group(result: CommonFlips) -> "charts.Figure | None":
    bars = [(charts.named(line.class_, line.column), line.rows) for line in result.lines]
    title = "What changes the decision"
    if result.quantity:
        title, bars = "What reaches the goal", [(line.column, line.rows) for line in result.lines]
    return charts.compared(title, f"Rows, of {result.tried} tried", bars, cell)


def _read_as(request: Request, named: str) -> str:
    wanted = request.against or request.towards
    return f"what would change the decision{f' to {wanted}' if wanted else ''}{_only(request)}"


def _read_as_for_values(request: Request, named: str) -> str:
    goal = wording.to_reach(request.goal, _side(request))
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
