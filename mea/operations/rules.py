"""A few rules that mimic the model: a surrogate tree, scored on rows that it never saw."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups.columns import column_names
from mea.explainers.groups.patterns import MOST_COLUMNS, Condition, conditions_on
from mea.explainers.groups.selection import Rows
from mea.metrics import regression
from mea.metrics.rate import Rate
from mea.metrics.regression import Values
from mea.operations.definition import CLASS, MANY_ROWS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, values
from mea.rendering.figures import class_name
from mea.rendering.groups import about, tabulate
from mea.rendering.rates import rates_chart
from mea.rendering.uncertainty import decimal
from mea.request import LOW, Request
from mea.results import Line, Result
from mea.words import capital, count, escape, percent, sentences

_RULES, _MOST_ROWS = 6, 8000
_CUTS = 1000  # shared among the columns

_IMITATION = "They imitate the model, and are not how it works."

Path = list[tuple[Condition, bool]]


class Rule(Line):
    rule: str
    decision: str
    rows: int
    """Held-out rows that it covers."""
    agreeing: int

    @property
    def rate(self) -> Rate:
        return Rate(events=self.agreeing, rows=self.rows)


class ValueRule(Line):
    rule: str
    prediction: float
    rows: int
    error: float | None
    """How far the model's own predictions are from it on those rows, on average."""


class ValueRules(Result):
    in_figures = ("agreement", "error", "baseline")

    lines: list[ValueRule]
    agreement: float | None = None
    """The rules' R² against the model's predictions, unless those are all the same."""
    error: float
    baseline: float
    """The same for one number for all rows."""


class Rules(Result):
    """`predicted` is the commonest decision, and `baseline` the share of held-out rows with it."""

    in_figures = ("agreement", "baseline")

    lines: list[Rule]
    agreement: float
    baseline: float


def _material(job: Job) -> tuple[Rows, list[Condition], partial[Any]]:
    """The rows, what a rule may say of them, and what makes a result from its own fields."""
    group = job.group()
    rows = replace(group, positions=group.sample[:_MOST_ROWS])
    if len(rows.sample) < MANY_ROWS:
        raise MeaError(
            f"Finding rules and testing them takes at least {MANY_ROWS} rows, and there are "
            f"{len(rows.sample)}."
        )
    names = job.request.features or _read_columns(job)
    conditions = conditions_on(rows, names, int(np.clip(_CUTS // len(names), 9, 49)))
    if not conditions:
        raise MeaError("These rows differ in no column, so no rule can tell them apart.")
    notes = [f"Only the first {MOST_COLUMNS} columns were tried."] if names[MOST_COLUMNS:] else []
    return (
        rows,
        conditions,
        partial(job.result, groups=[group], ran_on=len(rows.sample), notes=notes),
    )


def _fitted(
    job: Job, conditions: Sequence[Condition], answers: np.ndarray
) -> list[tuple[str, Any, np.ndarray]]:
    """Each rule from the first half of the rows, its answer, and which of the rest it covers."""
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    kind = DecisionTreeRegressor if job.dataset.is_regression else DecisionTreeClassifier
    covers, half = np.column_stack([each.covers for each in conditions]), len(answers) // 2
    tree = kind(max_leaf_nodes=max(2, job.listed(_RULES)), min_samples_leaf=3, random_state=0)
    tree.fit(covers[:half], answers[:half])
    rules = []
    for path, answer in _leaves(tree, conditions, 0, []):
        covered = np.ones(len(answers) - half, dtype=bool)
        for condition, holds in path:
            covered &= condition.covers[half:] == holds
        rules.append((_text(path), answer, covered))
    return rules


def run_values(job: Job) -> ValueRules:
    rows, conditions, result = _material(job)
    fitted, held = np.split(rows.predicted, [len(rows.sample) // 2])
    lines, mimicked = [], np.empty(len(held))
    for rule, value, covered in _fitted(job, conditions, rows.predicted):
        mimicked[covered] = value
        error = np.abs(held[covered] - value).mean() if covered.any() else None
        lines.append(ValueRule(rule=rule, prediction=value, rows=covered.sum(), error=error))
    lines.sort(key=lambda line: line.prediction, reverse=job.named_side() != LOW)
    agreement = regression.measure(Values(held, mimicked), "r2")
    return result(
        ValueRules,
        lines=lines,
        agreement=agreement and agreement.value,
        error=np.abs(held - mimicked).mean(),
        baseline=np.abs(held - fitted.mean()).mean(),
    )


def run(job: Job) -> Rules:
    dataset, (rows, conditions, result) = job.dataset, _material(job)
    classes, decisions = dataset.classifier.names, rows.decisions
    if (watched := job.named_class()) is not None and len(classes) > 2:
        classes = [f"not {classes[watched]}", classes[watched]]
        decisions = (decisions == watched).astype(int)
    lines, held = [], decisions[len(decisions) // 2 :]
    for rule, decided, covered in _fitted(job, conditions, decisions):
        rate = Rate.of(held[covered] == decided)
        lines.append(
            Rule(rule=rule, decision=classes[decided], rows=rate.rows, agreeing=rate.events)
        )
    wanted = None if watched is None else dataset.classifier.names[watched]
    lines.sort(key=lambda line: (line.decision != wanted, -line.rows))
    return result(
        Rules,
        lines=lines,
        predicted=classes[np.bincount(held).argmax()],
        agreement=sum(line.agreeing for line in lines) / len(held),
        baseline=np.bincount(held).max() / len(held),
    )


def _read_columns(job: Job) -> list[str]:
    if job.dataset.input_columns:
        return job.dataset.input_columns
    read = {str(name) for part in job.table.groups for name in (part.name, *part.columns)}
    return [name for name in column_names(job.table) if name in read] or sorted(read)


def _leaves(
    tree: Any, conditions: Sequence[Condition], node: int, path: Path
) -> list[tuple[Path, Any]]:
    """Each rule under a node, with its decision. A split that changes no decision is undone."""
    nodes = tree.tree_
    if nodes.children_left[node] < 0:
        held = nodes.value[node]
        return [
            (path, int(tree.classes_[held.argmax()]) if hasattr(tree, "classes_") else held.item())
        ]
    condition = conditions[nodes.feature[node]]
    below = [
        *_leaves(tree, conditions, nodes.children_left[node], [*path, (condition, False)]),
        *_leaves(tree, conditions, nodes.children_right[node], [*path, (condition, True)]),
    ]
    return [(path, below[0][1])] if len({decided for _, decided in below}) == 1 else below


def _text(path: Path) -> str:
    """Without a condition that a later one on the same column implies."""

    def is_implied(at: int) -> bool:
        own, holds = path[at]
        later = (c.covers == h for c, h in path[at + 1 :] if c.column == own.column)
        return any((own.covers[covered] == holds).all() for covered in later)

    kept = (step for at, step in enumerate(path) if not is_implied(at))
    return " and ".join(c.text if holds else c.opposite for c, holds in kept) or "always"


def word(result: Rules, request: Request) -> list[str]:
    lines = result.lines
    held = Rate(events=sum(line.agreeing for line in lines), rows=sum(line.rows for line in lines))
    always = f"Always deciding {class_name(result.predicted)} agrees on {percent(result.baseline)}."
    if len(lines) == 1:
        lead = f"For {about(result)}, I found **no short rules** that do better than one decision."
        return [sentences(lead, always)]
    columns = {
        "Rule": lambda line: lines.index(line) + 1,
        "If": lambda line: line.rule,
        "Then": lambda line: line.decision,
        "Agrees (95% interval)": lambda line: line.rate.cell(),
    }
    return [
        f"For {about(result)}, {count(len(lines), 'rule')} give the model's own decision for "
        f"**{percent(result.agreement)}** of held-out rows. {always}",
        tabulate(lines, columns),
        f"The rules were fitted on half of the rows, and agree on {held} of the other half. "
        + _IMITATION,
    ]


def word_values(result: ValueRules, request: Request) -> list[str]:
    lines, quantity, bare = result.lines, values.quantity_of(result), values.bare(result)
    if len(lines) == 1 or result.error >= result.baseline:
        return [f"For {about(result)}, I found **no short rules** that do better than one number."]
    columns = {
        "Rule": lambda line: lines.index(line) + 1,
        "If": lambda line: line.rule,
        f"Then the {quantity.axis} is about": lambda line: quantity.figure(line.prediction),
        "Held-out rows": lambda line: line.rows,
        "Off the model by": lambda line: None if line.error is None else bare(line.error),
    }
    fit = "" if result.agreement is None else f", with an R² of {decimal(result.agreement)}"
    return [
        f"For {about(result)}, {count(len(lines), 'rule')} come within "
        f"**{escape(values.amount(result, result.error))}** of the model's own prediction on "
        f"average{fit}. One number for all rows would be off by {bare(result.baseline)}.",
        tabulate(lines, columns),
        f"The rules were fitted on half of the rows, and measured on the other half. {_IMITATION}",
    ]


def chart_values(result: ValueRules) -> "charts.Figure | None":
    quantity = values.quantity_of(result)
    bars = [(f"Rule {at}", line.prediction) for at, line in enumerate(result.lines, 1)]
    return charts.compared("What each rule predicts", capital(quantity.axis), bars, quantity.figure)


def chart(result: Rules) -> "charts.Figure | None":
    bars = [(f"Rule {at}: {line.decision}", line.rate) for at, line in enumerate(result.lines, 1)]
    return rates_chart("How often each rule agrees with the model", bars)


_OF_CLASSES: Method[Any] = Method(
    about="group",
    inputs=["table", "text"],
    takes=CLASS | {"filters", "features", "top", "significance"},
    result=Rules,
    run=run,
    word=word,
    chart=chart,
)
_OF_VALUES = replace(
    _OF_CLASSES, result=ValueRules, run=run_values, word=word_values, chart=chart_values
)

OPERATION = Operation(
    name="rules",
    meaning="rules that mimic the model",
    examples=[
        Example("Can you sum the model up in a few rules?", needs=["many_rows"]),
        Example("Give me {number} rules of thumb for what it does", needs=["many_rows"]),
        Example("Which rules lead to {class}?", needs=["many_rows"]),
        Example("Approximate it with a decision tree", needs=["many_rows"]),
        Example(
            "How far do rules on {column} and {other_column} alone mimic it?", needs=["many_rows"]
        ),
        Example("What rules does it follow for rows with {condition}?", needs=["many_rows"]),
    ],
    methods=[replace(_OF_CLASSES, for_values=_OF_VALUES)],
    explains=True,
    prominence=10,
)
