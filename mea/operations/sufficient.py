"""What is enough to keep a decision: a rule, some words, or how far one value can go."""

from functools import partial
from typing import Any, Literal, cast

import numpy as np

from mea.errors import MeaError
from mea.explainers import goals
from mea.explainers.groups.columns import class_position
from mea.explainers.groups.selection import Rows
from mea.explainers.sufficient import rows as rules
from mea.explainers.sufficient import words as anchors
from mea.explainers.sufficient.evidence import TARGET, Evidence, Standing
from mea.explainers.sufficient.limits import Scan, Stretch, as_rule
from mea.inputs.case import Case
from mea.inputs.dataset import Positions
from mea.inputs.tabular.case import Row
from mea.inputs.text.case import Text
from mea.inputs.text.spans import bare
from mea.models.value_target import BandTarget, ValueTarget
from mea.operations.definition import CLASS, ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, decisions, figures, inputs, limits
from mea.rendering import goals as wording
from mea.rendering.conditions import conditions
from mea.rendering.figures import class_name
from mea.request import Filter, Request
from mea.results import Line, Result
from mea.words import capital, count, escape, listing, percent, sentences

_TEXTS_READ = 5000  # real ones, in which to look for the words
_DRAWN = 200  # points of a curve


class Step(Line):
    """The rule as far as this condition, on the rows of the test."""

    condition: str
    precision: float | None
    rows: int


class Sufficient(Result):
    in_figures = ("precision", "coverage", "tested")

    lines: list[Step | Stretch]
    precision: float | None = None
    coverage: float | None = None
    tested: int | None = None
    """How many inputs the precision is of."""
    standing: Standing | None = None
    """None where a column's limits were asked for, and not a rule."""
    tested_on: Literal["real", "made up"] = "real"
    base_rate: float | None = None
    """The precision of no rule at all."""
    real: tuple[int, int] | None = None
    """For words: of the real texts that have them, how many keep the decision; and how many."""
    wanted: str | None = None
    ordered: tuple[str, ...] = ()
    """Those of the columns that hold numbers or dates."""
    curve: tuple[tuple[Any, float], ...] = ()
    """For the first column, values and the output of the class wanted, decided or cut off."""


def run_rows(job: Job) -> list[Sufficient]:
    about = _limits if job.request.features or job.request.directions else _rule
    return [about(job, cast(Row, _banded(job, case, about is _rule))) for case in job.cases()]


def _banded(job: Job, case: Case, for_a_rule: bool = True) -> Case:
    """A regressor's answer is that its prediction is within a band."""
    request, target = job.request, case.target
    if not isinstance(target, ValueTarget):
        return case
    side = request.against or request.towards
    if not side and (for_a_rule or request.assumed):
        side = goals.clear_side(target)
    band, note = goals.to_keep(request.goal, target, side)
    case.target = banded = target.keeping(band)
    case.notes += [note] if note else []
    if for_a_rule and not banded.is_met:
        raise MeaError(
            f"The prediction is {target.quantity.beside(target.before[0], band)}, which is not "
            f"{banded.rival_name}, so nothing keeps it there. Ask what would get it there."
        )
    return case


def _rule(job: Job, row: Row) -> Sufficient:
    searched, held_out = rules.split(row)
    if not len(searched) or not len(held_out):
        raise MeaError("A rule is found on some rows and tested on others, and there are too few.")
    rule = rules.RuleSearch(row, searched).run(min(job.request.top or 10, rules.MOST_CONDITIONS))
    tests = [_tested(row, _meeting(job, row, held_out, rule[:n])) for n in range(len(rule) + 1)]
    lines = [
        Step(condition=conditions([each], job.dataset), precision=test.precision, rows=test.tested)
        for each, test in zip(rule, tests[1:], strict=True)
    ]
    parts = dict.fromkeys(job.table.part_named(str(each.feature)) for each in rule)
    return Sufficient.of(
        row.finding(job.operation, rule=rule, parts=[row.parts[part] for part in parts]),
        lines=lines,
        **_figures(tests[-1]),
        coverage=tests[-1].tested / len(held_out),
        base_rate=tests[0].precision,
    )


def _meeting(job: Job, case: Case, positions: Positions, rule: list[Filter]) -> Positions:
    """Chosen as for any question, so that the rule that is tested is the one that is told."""
    return Rows(job.dataset, case.budget, "", positions).where(rule).positions


def _tested(case: Case, positions: Positions) -> Evidence:
    return Evidence(int(rules.keeps(case, positions).sum()), len(positions))


def _figures(test: Evidence) -> dict[str, Any]:
    return {"precision": test.precision, "tested": test.tested, "standing": test.standing}


def run_texts(job: Job) -> list[Sufficient]:
    cases = job.originals() if job.request.replacement is None else job.cases()
    return [_words(job, cast(Text, _banded(job, case))) for case in cases]


def _words(job: Job, text: Text) -> Sufficient:
    request, others = job.request, job.dataset.shuffled[:_TEXTS_READ]
    others = others[others != text.position]
    if request.words and request.replacement is None:
        pieces = [text.locate([phrase])[0] for phrase in request.words]
        searched, held_out = others[:0], others
    else:
        searched, held_out = np.split(others, [min(200, len(others) // 2)])
        kept = anchors.enough_words(text, searched, min(request.top or 10, anchors.MOST_WORDS))
        pieces = [(part,) for part in kept]
    if not pieces:
        raise MeaError("I found no word to try. Name some, or raise limits.model_calls.")
    rule = [
        Filter(
            on="feature",
            feature=str(job.dataset.input_columns[text.spans[piece[0]].field]),
            op="has",
            value=bare(" ".join(text.words[part] for part in piece)),
        )
        for piece in pieces
    ]
    draws, having = anchors.draws_for_test(text), _meeting(job, text, held_out, rule)
    test = real = _tested(text, having[:draws])
    if not real.is_ample:
        kept = tuple(part for piece in pieces for part in piece)
        test = anchors.Surroundings(text, held_out, seed=1).evidence(kept, draws)
    return Sufficient.of(
        text.finding(job.operation, rule=rule, parts=[*map(text.describe, pieces)]),
        lines=[],
        **_figures(test) | ({"standing": "short"} if real.is_contrary else {}),
        tested_on="real" if real.is_ample else "made up",
        coverage=len(having) / max(1, len(held_out)),
        real=(real.kept, real.tested),
    )


def _limits(job: Job, row: Row) -> Sufficient:
    request, table, wanted = job.request, job.table, _wanted(job, row)
    parts = list(dict.fromkeys(map(table.part_named, [*request.features, *request.directions])))
    ways = {table.part_named(name): way for name, way in request.directions.items()}
    scans, lines = [Scan(row, part) for part in parts], []
    for part, scan in zip(parts, scans, strict=True):
        lines += scan.stretches(ways.get(part))
        if wanted and table.is_protected[part]:
            row.notes.append(f"The column {scan.label} is protected, so this is no advice to give.")
        if scan.left_out:
            row.notes.append(f"The {scan.left_out:,} rarest values of {scan.label} were not tried.")
    first, classifier = scans[0], table.classifier
    watched = 0
    if classifier.rule.is_custom:
        watched = classifier.rule.positive
    elif not table.is_regression:
        watched = classifier.names.index(wanted or row.target.name)
    points = list(zip(first.values, first.outputs[:, watched].tolist(), strict=True))
    rule = []
    if len(scans) == 1 and first.is_ordered:
        rule = as_rule(lines, first.group.name, wanted or row.target.name)
    return Sufficient.of(
        row.finding(job.operation, rule=rule, parts=[row.parts[part] for part in parts]),
        lines=lines,
        wanted=wanted,
        ordered=[scan.label for scan in scans if scan.is_ordered],
        curve=points[:: max(1, len(points) // _DRAWN)],
    )


def _wanted(job: Job, row: Row) -> str | None:
    """Another class than the row's: the one that is named or, with none, the favourable one."""
    if isinstance(row.target, BandTarget):
        return None if row.target.is_met else row.target.rival_name
    request, names = job.request, job.dataset.classifier.names
    name = request.against or request.towards or request.assumed
    position = class_position(job.dataset, name) if name else job.dataset.favourable
    return None if position is None or names[position] == row.target.name else names[position]


def word_rows(result: Sufficient, request: Request) -> list[str]:
    if result.standing is None:
        return _word_limits(result)
    tested, kept = result.tested or 0, _that(result)
    steps = [line for line in result.lines if isinstance(line, Step)]
    base = f"With no condition, {percent(result.base_rate or 0)} of the rows tested get {kept}."
    if not steps:
        why = "no condition is needed" if result.standing == "sufficient" else "I found no rule"
        it = f"it {escape(_answer(result))}" if result.goal else "it"
        return [f"{decisions.decision(result)}, and {why} to keep {it}. {base}"]
    rule = _rule_told(result, steps)
    these = "all of these hold" if steps[1:] else "this holds"
    does = (
        f"is almost always **{escape(_answer(result))}**"
        if result.goal
        else "almost always decides so"
    )
    lead, nearest = f"It {does} when {these}, whatever else is true: {rule}.", None
    if result.standing != "sufficient":
        lead = f"**I found no short rule that reliably leads to {kept}.**"
        if result.standing == "too few":
            lead = "**There are too few similar cases to give a reliable rule for that.**"
        nearest = f"The nearest that I came is this rule: {rule}."
    test = "None of the real rows that the search did not use meets it."
    if tested:
        test = (
            f"Of the {count(tested, 'real row')} that met this rule and that the search did not "
            f"use, {_kept(result)}. The rule covers {percent(result.coverage or 0)} of rows."
        )
    return [f"{decisions.decision(result)}. {lead}", sentences(nearest, test, base)]


def _rule_told(result: Sufficient, steps: list[Step]) -> str:
    """Each condition as a name and a bracket, since not every name goes with "is"."""
    told = []
    for condition, step in zip(result.rule, steps, strict=True):
        name = str(condition.feature)
        if step.condition.startswith(f"{name} is "):
            state = escape(step.condition.removeprefix(f"{name} is "))
            told.append(f"**{inputs.spoken(name)}** ({state})")
        else:
            told.append(f"**{escape(step.condition)}**")
    return listing(told)


def _answer(result: Sufficient) -> str:
    """The class, or where a regressor's prediction is, in plain text."""
    if result.quantity and result.goal:
        return result.quantity.placed(result.value or 0, result.goal)
    return str(result.predicted)


def _that(result: Sufficient) -> str:
    return f"a prediction of {escape(_answer(result))}" if result.goal else "that decision"


def _kept(result: Sufficient) -> str:
    precision, answer = result.precision or 0, class_name(_answer(result))
    kept = f"{round(precision * (result.tested or 0)):,} (a precision of {percent(precision)})"
    text = f"it is {answer} for {kept}" if result.goal else f"the model classes {kept} as {answer}"
    return text + _shortfall(result)


def _shortfall(result: Sufficient) -> str:
    is_short = (result.precision or 0) < TARGET
    return f", short of the {TARGET:.0%} that I ask for" if is_short else ""


def word_texts(result: Sufficient, request: Request) -> list[str]:
    words, that = inputs.names(result.parts, anchors.MOST_WORDS), _that(result)
    verb, them = ("is", "it") if len(result.rule) == 1 else ("are", "them")
    lead = f"{words} {verb} almost always enough for {that}, whatever the other words."
    if result.standing == "too few":
        lead = f"**I cannot say** whether {words} {verb} enough: I had too few tries."
    elif result.standing == "short" and request.words and request.replacement is None:
        lead = f"**No**: {words} {verb} not enough for {that}."
    elif result.standing == "short":
        lead = f"**I found no few words that are enough for {that}.** Nearest came {words}."
    kept, having = result.real or (0, 0)
    if result.tested_on == "real":
        texts, more = f"{count(having, 'other real text')} that have {them}", ""
    else:
        texts = (
            f"{count(result.tested or 0, 'made-up text')} that keep {them}, with every other word "
            "deleted or swapped for one from a real text"
        )
        more = f"Of the real texts that have {them}, {kept} of {having} get {that}."
        more = more if having else f"No other real text that I read has {them}."
    return [
        f"{decisions.decision(result)}. {lead}",
        inputs.quotation(result),
        sentences(
            f"Of {texts}, {_kept(result)}.",
            more or f"They are {percent(result.coverage or 0)} of all texts.",
        ),
    ]


def _word_limits(result: Sufficient) -> list[str]:
    told = []
    for part in result.parts:
        own = [s for s in result.lines if isinstance(s, Stretch) and s.column == part.label]
        tell = limits.of_number if part.label in result.ordered else limits.of_category
        told.append(tell(own, part, _answer(result), result.wanted))
    each = " Each column was moved alone." if len(told) > 1 else ""
    return [
        f"{decisions.decision(result)}. With all else unchanged, {told[0]}",
        *map(capital, told[1:]),
        f"**Confirmed.** Every value here was run through the model exactly as shown.{each}",
    ]


def chart_rows(result: Sufficient) -> "charts.Figure | None":
    if result.standing:
        steps = [line for line in result.lines if isinstance(line, Step)]
        bars = [(f"{'and ' if at else ''}{s.condition}", s.precision) for at, s in enumerate(steps)]
        which = "with a prediction of" if result.goal else "classed as"
        title = f"Rows {which} {_answer(result)}, as each condition is added"
        return charts.shares(title, [("All rows", result.base_rate), *bars])
    label, (values, outputs) = result.parts[0].label, zip(*result.curve, strict=True)
    watched = result.threshold[0] if result.threshold else result.wanted or result.predicted
    title, axis = f"As {label} changes", charts.output_axis(result, watched)
    if label not in result.ordered:
        shown = [(str(value), output) for value, output in result.curve]
        show = result.quantity.figure if result.quantity else partial(figures.output, result)
        return charts.compared(title, axis, shown, show)
    figure = charts.curves(title, label, axis, {label: (values, outputs)})
    for limit in result.rule:
        figure.add_vline(x=limit.value, line_dash="dash", line_color=charts.AGAINST)
    return figure


def _read_as(request: Request, named: str) -> str | None:
    if request.features:
        wanted = request.against or request.towards
        return f"how far {named} {f'must go to get {wanted}' if wanted else 'can go'}"
    if request.words and request.replacement is None:
        return f"whether {named} would be enough to keep the decision"
    return None


def _read_as_for_values(request: Request, named: str) -> str:
    band = wording.to_keep(request.goal, request.against or request.towards or request.assumed)
    if request.features:
        return f"which values of {named} keep the prediction {band}"
    if request.words and request.replacement is None:
        return f"whether {named} would be enough to keep the prediction {band}"
    return f"what is enough to keep the prediction {band}"


OPERATION = Operation(
    name="sufficient",
    meaning="what is enough to keep the decision",
    read_as=_read_as,
    read_as_for_values=_read_as_for_values,
    examples=[
        Example("What is enough to keep the decision for row {row}?", needs=["classes"]),
        Example("Give me an anchor for row {row}", needs=["classes"]),
        Example("Which few things guarantee that row {row} stays {decision}?", needs=["classes"]),
        Example(
            "How far can {column} go for row {row} before the decision changes?", needs=["classes"]
        ),
        Example("From what {column} on would row {row} be {other_decision}?", needs=["classes"]),
        Example(
            "If {change}, how much room does row {row} have in {other_column}?", needs=["classes"]
        ),
        Example("Is '{word}' enough on its own in row {row}?", only="text"),
        Example("What keeps the prediction for row {row} {decision}?", needs=["values"]),
        Example("What keeps the prediction for row {row} {band}?", needs=["values"]),
        Example(
            "How far can {column} go for row {row} while the prediction stays {band}?",
            needs=["values"],
        ),
    ],
    methods=[
        Method(
            about="input",
            inputs=["table"],
            takes=ROWS
            | CLASS
            | {"changes", "new_case", "features", "directions", "towards", "top", "goal"},
            result=Sufficient,
            run=run_rows,
            word=word_rows,
            chart=chart_rows,
            has_premise=True,
            offer="What is enough to keep the decision for {subject}?",
        ).on_values(offer="What keeps the prediction for {subject} where it is?"),
        Method(
            about="input",
            inputs=["text"],
            takes=ROWS | CLASS | {"texts", "words", "replacement", "top", "goal"},
            result=Sufficient,
            run=run_texts,
            word=word_texts,
            has_premise=True,
        ),
    ],
    prominence=40,
    explains=True,
)
