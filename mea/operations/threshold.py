"""Another cut-off, the best one, and who is near the present one. The agent's own never moves."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mea.errors import MeaError
from mea.explainers.groups import cut_offs
from mea.explainers.groups.cut_offs import WITH_A_BEST, Costs
from mea.explainers.groups.listing import RowLine, with_decisions
from mea.explainers.groups.performance import fitting, summed_up_by, together
from mea.explainers.groups.selection import Rows
from mea.metrics import estimates
from mea.metrics.classification import OF_DECISIONS, Predictions, measure, paired
from mea.metrics.estimates import HANDFUL, Estimate, Gap
from mea.metrics.intervals import LEVEL
from mea.models.decision import Rule
from mea.operations import show
from mea.operations.definition import CLASS, GROUPS, Example, Method, Operation
from mea.operations.job import Job
from mea.rendering import charts, figures, uncertainty
from mea.rendering.figures import class_name
from mea.rendering.groups import row_table, tabulate, tried
from mea.rendering.uncertainty import interval, metric_name, shown, with_span
from mea.request import Choice, Request
from mea.results import Line, Result
from mea.words import capital, cell, count, exact, percent, sentences

_ALWAYS = ("accuracy", "precision", "recall")
_NEAR, _NEAR_SCORE = 0.05, 0.15  # of probability, and of a standard deviation of the scores
_CURVE_POINTS = 60


class Point(Line):
    """The figures at one cut-off. All but the first three need true labels."""

    cut_off: float
    rows: int
    share: float
    """Of the rows that get the class."""
    false_positives: int | None = None
    false_negatives: int | None = None
    accuracy: float | None = None
    precision: float | None = None
    recall: float | None = None


class Threshold(Result):
    """The class `rival` is decided from a cut-off up.

    `lines` are the rows nearest to the present one or, where another is tried, the `points`.
    """

    in_figures = ("present", "cut_off")

    lines: list[Point | RowLine]
    present: float
    cut_off: float | None = None
    """The one that was asked for, or else the best."""
    points: list[Point]
    """For each group, at the present cut-off and then at the other."""
    estimates: list[dict[str, Estimate | None]]
    """For each point: its "share", its "cost" for a row, and its metrics."""
    moved: Estimate
    """The share of rows whose decision changes or, with no other cut-off, that are near it."""
    reach: float
    """How far from the cut-off a row counts as near."""
    key: str
    """The figure by which two cut-offs are compared."""
    change: Gap | None = None
    """In that, from the present cut-off. For the best, on rows that had no part in choosing it."""
    curves: dict[str, tuple[list[float], list[float]]]


def run(job: Job) -> Threshold:
    request, classifier = job.request, job.dataset.classifier
    named, costs = job.named_class(), request.costs
    fitting(job.dataset, request.metric)  # which refuses a regressor's
    positive = classifier.rule.positive if named is None else named
    present, aim = cut_offs.present(classifier, positive), _aim(request)
    needs_truth = bool(costs or request.metric)
    groups = job.labelled() if needs_truth else job.groups()
    whole = together(groups)
    now, outputs = _predictions(whole), whole.outputs[:, positive]
    if ((outputs > present) != (whole.decisions == positive))[outputs != present].any():
        raise MeaError("This model decides by the higher of two scores, and by no one cut-off.")
    cut_off, tested = request.cut_off, None
    if aim and now:
        real = now.truth == positive
        if min(real.sum(), (~real).sum()) < HANDFUL:
            raise MeaError(f"To choose a cut-off I need {HANDFUL} or more rows of each true class.")
        cut_off = cut_offs.best(real, outputs, aim, present)
        called = cut_offs.held_out(real, outputs, aim, present)
        tested = replace(now, decisions=np.where(called, positive, 1 - positive))
    rules = {present: classifier.rule}
    if cut_off is not None and cut_off != present:
        rules[cut_off] = cut_offs.rule_at(classifier, cut_off, positive)
    key = "cost" if costs else _key(request.metric)
    points, measured = [], []
    for rows in groups:
        for at, rule in rules.items():
            point, own = _point(job, rows, at, rule, positive, key)
            points.append(point)
            measured.append(own)
    reach, distances = _reach(classifier.rule), np.abs(outputs - present)
    lines: list[Point] | list[RowLine] = points
    if cut_off is None:
        moved = distances <= reach
        nearest = np.argsort(distances, kind="stable")[: job.listed()]
        lines = with_decisions(whole, nearest, positive)
    else:
        moved = rules[cut_off].decide(whole.outputs) != whole.decisions
        tested = tested or (now and replace(now, decisions=rules[cut_off].decide(now.outputs)))
    make = job.labelled_result if needs_truth else job.result
    return make(
        Threshold,
        groups,
        ran=True,
        notes=_unlabelled(whole, now),
        lines=lines,
        metric=request.metric,
        rival=classifier.names[positive],
        present=present,
        cut_off=cut_off,
        points=points,
        estimates=measured,
        moved=estimates.rate(moved.sum(), len(moved)),
        reach=reach,
        key=key,
        change=_change(tested, now, key, positive, costs) if tested and now else None,
        curves=_curves(outputs, now, positive, [*rules], costs),
    )


def _reach(rule: Rule) -> float:
    return _NEAR if rule.unit == "probability" else float(f"{_NEAR_SCORE * rule.spread:.2g}")


def _aim(request: Request) -> str | Costs | None:
    """What the best cut-off is to be best for, if one is wanted."""
    costs, metric = request.costs, request.metric
    if costs and not (np.isfinite(costs).all() and min(costs) > 0):
        raise MeaError("Both costs must be above zero, as in 1 and 5.")
    if metric and metric not in (*OF_DECISIONS, *WITH_A_BEST):
        if metric == "confusion":
            return None if request.cut_off is not None else costs
        raise MeaError(f"The {metric_name(metric)} is the same at every cut-off.")
    if request.cut_off is not None:
        return None
    if metric and not costs and metric not in WITH_A_BEST:
        raise MeaError(
            f"The {metric_name(metric)} alone is best where nearly every row gets one decision. "
            "Ask for the best F1, or say what a false positive and a false negative cost."
        )
    return costs or metric


def _key(metric: str | None) -> str:
    """KS is of no one cut-off, and is reached where balanced accuracy is highest."""
    return "balanced_accuracy" if metric == "ks" else summed_up_by(metric)


def _predictions(rows: Rows) -> Predictions | None:
    """For those that have a label, if any has."""
    if not rows.dataset.has_truth or not (known := rows.truth >= 0).any():
        return None
    unit = rows.dataset.classifier.rule.unit
    return Predictions(rows.truth[known], rows.decisions[known], rows.outputs[known], unit)


def _unlabelled(rows: Rows, found: Predictions | None) -> list[str]:
    if not found or not (left := len(rows.sample) - len(found.truth)):
        return []
    return [f"The figures about mistakes leave out {count(left, 'row')} with no true label."]


def _point(
    job: Job, rows: Rows, cut_off: float, rule: Rule, positive: int, key: str
) -> tuple[Point, dict[str, Estimate | None]]:
    called = rule.decide(rows.outputs) == positive
    own = {"share": estimates.rate(called.sum(), len(called))}
    fields = {"cut_off": cut_off, "rows": len(called), "share": called.mean()}
    if job.compares:
        fields["group"] = rows.name
    if found := _predictions(rows):
        found = replace(found, decisions=rule.decide(found.outputs))
        for name in dict.fromkeys([*_ALWAYS, _key(job.request.metric)]):
            own[name] = measure(found, name, positive)
        if costs := job.request.costs:
            own[key] = estimates.mean(_paid(found, positive, costs))
        fields |= {name: each.value for name in _ALWAYS if (each := own[name])}
        fields["false_positives"] = _paid(found, positive, (1, 0)).sum()
        fields["false_negatives"] = _paid(found, positive, (0, 1)).sum()
    return Point.model_validate(fields), own


def _paid(found: Predictions, positive: int, costs: Costs) -> np.ndarray:
    """What each row's mistake costs."""
    if_wrong = np.where(found.truth == positive, costs[1], costs[0])
    return np.where(found.truth == found.decisions, 0, if_wrong)


def _change(
    other: Predictions, now: Predictions, key: str, positive: int, costs: Costs | None
) -> Gap | None:
    if not costs:
        return paired(other, now, key, positive)
    return estimates.paired(_paid(other, positive, costs) - _paid(now, positive, costs))


def _curves(
    outputs: np.ndarray,
    now: Predictions | None,
    positive: int,
    marked: list[float],
    costs: Costs | None,
) -> dict[str, tuple[list[float], list[float]]]:
    grid = np.union1d(np.linspace(outputs.min(), outputs.max(), _CURVE_POINTS), marked)

    def reaching(values: np.ndarray) -> np.ndarray:
        return len(values) - np.searchsorted(np.sort(values), grid)

    heights = {"Share that gets it": reaching(outputs) / len(outputs)}
    if now and (real := now.truth == positive).any():
        hits, false = (reaching(now.outputs[side, positive]) for side in (real, ~real))
        heights["Recall"] = hits / real.sum()
        heights["Precision"] = (hits / np.maximum(hits + false, 1))[hits + false > 0]
        if costs:
            paid = costs[0] * false + costs[1] * (real.sum() - hits)
            heights = {"Cost for a row": paid / len(real)}
    return {name: (grid[: len(ys)].tolist(), ys.tolist()) for name, ys in heights.items()}


def word(result: Threshold, request: Request) -> list[str]:
    if result.cut_off is None:
        paragraphs = _word_near(result, request)
        sure = uncertainty.how_sure(result.moved, "the share of rows near the cut-off")
    else:
        lead = _word_other(result) if request.cut_off is not None else _word_best(result, request)
        sure = _word_change(result, is_held_out=request.cut_off is None)
        lead = lead if request.significance else sentences(lead, sure)
        kept = f"The cut-off in use stays at {exact(result.present)}."
        paragraphs = [lead, _table(result), kept]
        sure = sure or uncertainty.how_sure(result.moved, "the share of decisions that change")
    return [sure, *paragraphs, uncertainty.ASSUMPTION] if request.significance else paragraphs


def _word_near(result: Threshold, request: Request) -> list[str]:
    near, rows = result.moved, [line for line in result.lines if isinstance(line, RowLine)]
    lead = (
        f"The model decides {class_name(result.rival)} from a {result.unit} of "
        f"**{exact(result.present)}** up. Of {tried(result)}, **{near.events:,}** lie within "
        f"{exact(result.reach)} of that, which is {percent(near.value)}{interval(near)}. "
        f"The table has the nearest, each with its {figures.measure(result, result.rival)}."
    )
    advice = (
        "Which cut-off is best depends on what a false positive and a false negative cost. Tell "
        "me, or name a metric such as F1, and I will find it."
    )
    has_truth = result.points[0].false_positives is not None
    at_present = ["At the present cut-off:", _table(result)]
    return [lead, row_table(result, rows), *at_present, advice if has_truth else ""]


def _word_other(result: Threshold) -> str:
    name, moved = class_name(result.rival), result.moved
    lead = f"With {name} decided from a {result.unit} of **{exact(result.cut_off)}** up"
    if result.cut_off == result.present:
        return f"{lead}, which is the present cut-off, these are the figures for {tried(result)}."
    lead += (
        f", in place of {exact(result.present)}, the decision changes for **{moved.events:,}** of "
        f"{tried(result)}, or {percent(moved.value)}{interval(moved)}."
    )
    if result.points[0].group is not None:
        return lead
    return sentences(lead, _goes(result, "share"), _goes(result, result.key))


def _word_best(result: Threshold, request: Request) -> str:
    aim = f"For the best {metric_name(str(request.metric))}"
    if costs := request.costs:
        aim = f"If {_costs(costs)}"
    lead = (
        f"{aim}, the best cut-off for {class_name(result.rival)} on {tried(result)} is "
        f"**{exact(result.cut_off)}**"
    )
    if result.cut_off == result.present:
        return f"{lead}, which is the present one."
    lead += f", against {exact(result.present)} now. It changes "
    lead += f"{count(result.moved.events or 0, 'decision')}."
    return sentences(lead, _goes(result, result.key) if result.points[0].group is None else None)


def _goes(result: Threshold, key: str) -> str | None:
    before, after = (own.get(key) for own in result.estimates)
    if not before or not after:
        return None
    name = f"share that gets {class_name(result.rival)}" if key == "share" else _name(key)
    return f"The {name} goes from {_shown(key)(before.value)} to **{_shown(key)(after.value)}**."


def _word_change(result: Threshold, is_held_out: bool) -> str:
    change = result.change
    if not change or not change.difference or change.p_value is None or not result.moved.events:
        return ""
    lead = "That"
    if is_held_out:
        lead = "Chosen on each half of the rows and tried on the other, the best"
    way = "lowers" if change.difference.value < 0 else "raises"
    verdict = "is unlikely to be chance" if change.p_value < LEVEL else "could be chance"
    return (
        f"{lead} cut-off {way} the {_name(result.key)} by "
        f"{uncertainty.difference(change.difference, _shown(result.key))}, which {verdict} "
        f"({uncertainty.p_value(change.p_value)})."
    )


def _name(key: str) -> str:
    return "mean cost for a row" if key == "cost" else metric_name(key)


def _shown(key: str) -> uncertainty.Show:
    return (lambda value: cell(value).replace("-", "−")) if key == "cost" else shown(key)


def _table(result: Threshold) -> str:
    def column(key: str) -> Callable[[Point], str | None]:
        return lambda point: with_span(
            result.estimates[result.points.index(point)].get(key), _shown(key)
        )

    keys = dict.fromkeys(key for own in result.estimates for key in own if key != "share")
    columns = {
        "Cut-off": lambda p: exact(p.cut_off) + (" (now)" if p.cut_off == result.present else ""),
        "Rows": lambda point: point.rows,
        f"Gets {result.rival}": column("share"),
        "False positives": lambda point: point.false_positives,
        "False negatives": lambda point: point.false_negatives,
        **{capital(_name(key)): column(key) for key in keys},
    }
    return tabulate(result.points, columns)


def chart(result: Threshold) -> charts.Figure:
    up = "Cost for a row" if "Cost for a row" in result.curves else "Share of rows"
    title = f"As the cut-off for {result.rival} moves from {exact(result.present)} (dotted)"
    figure = charts.curves(title, "Cut-off", up, result.curves).update_layout(showlegend=True)
    figure.add_vline(result.present, line_dash="dot", line_color=charts.NEUTRAL)
    if result.cut_off is not None:
        figure.add_vline(result.cut_off, line_dash="dash", line_color=charts.AGAINST)
    return figure.update_yaxes(tickformat=".0%") if up == "Share of rows" else figure


def follow_ups(result: Threshold, request: Request) -> list[Choice]:
    rows = [line for line in result.lines if isinstance(line, RowLine)]
    offers = show.about_the_first(rows, request, "most_responsible", "Why row {row}?")
    if rows and result.points[0].recall is not None and result.moved.rows >= 20 * HANDFUL:
        best = Request(operations=["threshold"], metric="f1", filters=request.filters)
        offers.insert(0, Choice(label="Which cut-off gives the best F1?", request=best))
    return offers


def read_as(request: Request, parts: str) -> str | None:
    if request.cut_off is not None:
        return f"the figures at a cut-off of {exact(request.cut_off)}"
    if request.costs:
        return f"the best cut-off if {_costs(request.costs)}"
    return request.metric and f"the best cut-off for {metric_name(request.metric)}"


def _costs(costs: Costs) -> str:
    return f"a false positive costs {exact(costs[0])} and a false negative {exact(costs[1])}"


OPERATION = Operation(
    name="threshold",
    meaning="the cut-off, and the rows that are near it",
    read_as=read_as,
    needs=["classes", "cut_off"],
    lists=True,
    examples=[
        Example("What if the cut-off were {cut_off}?"),
        Example("Which rows are near the cut-off?"),
        Example("Show {number} borderline rows with {condition}"),
        Example("What would a cut-off of {cut_off} do, by {by}?"),
        Example("Recall at a cut-off of {cut_off}", needs=["labels"], metric="recall"),
        Example("Which cut-off gives the best F1?", needs=["labels"], metric="f1"),
        Example(
            "What is the best cut-off if a false positive costs 1 and a false negative 5?",
            needs=["labels"],
            costs=(1, 5),
        ),
    ],
    methods=[
        Method(
            about="group",
            takes=GROUPS | CLASS | {"cut_off", "costs", "metric", "goal", "top", "significance"},
            result=Threshold,
            run=run,
            word=word,
            chart=chart,
            follow_ups=follow_ups,
        )
    ],
    prominence=33,
)
