"""What `threshold` measures: the figures at each cut-off, and the one that suits an aim."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from mea.errors import MeaError
from mea.explainers.groups import cut_offs
from mea.explainers.groups.cut_offs import WITH_A_BEST, Aim, Costs, Level
from mea.explainers.groups.listing import RowLine, with_decisions
from mea.explainers.groups.performance import fitting, gap_between, summed_up_by, together
from mea.explainers.groups.selection import Rows
from mea.metrics import estimates
from mea.metrics.classification import LOWER_IS_BETTER, OF_DECISIONS, Predictions, measure, paired
from mea.metrics.estimates import HANDFUL, Estimate, Gap
from mea.models.decision import Rule
from mea.operations.job import Job
from mea.rendering.uncertainty import metric_name
from mea.request import Goal, Request
from mea.results import Line, Result
from mea.words import count

_ALWAYS = ("accuracy", "precision", "recall")
_NEAR, _NEAR_SCORE = 0.05, 0.15  # of probability, and of a standard deviation of the scores
_CURVE_POINTS = 60
_OF_ALL = ("confusion", "all")
_ONE_OR_THE_OTHER = "I can try a cut-off, or find the one that reaches a level. Ask for one."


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
    is_reached: bool | None = None
    """Where the metric is to reach a level, whether it does on all of the rows together."""
    reached: Estimate | None = None
    """The metric there."""
    held_out: Estimate | None = None
    """The same, on rows that had no part in choosing the cut-off."""
    share_of: str | None = None
    """The class that a set share of the rows is to get."""
    shares: list[float] = Field(default_factory=list)
    """How many do, at the present cut-off and then at the other."""
    gaps: list[Gap | None] = Field(default_factory=list)
    """Between the groups in `compared`, at the present cut-off and then at the other."""

    @property
    def compared(self) -> str:
        return _compared(self.metric)


def run(job: Job) -> Threshold:
    request, classifier = job.request, job.dataset.classifier
    named, costs = job.named_class(), request.costs
    fitting(job.dataset, request.metric)  # which refuses a regressor's
    # For a share, the class says whose it is, and the cut-off stays on the agent's own scale.
    is_of_share = is_for_a_share(request)
    positive = classifier.rule.positive if named is None or is_of_share else named
    present, aim = cut_offs.present(classifier, positive), None if is_of_share else _aim(request)
    needs_truth = bool(costs or request.metric)
    groups = job.labelled() if needs_truth else job.groups()
    whole = together(groups)
    now, outputs = _predictions(whole), whole.outputs[:, positive]
    if ((outputs > present) != (whole.decisions == positive))[outputs != present].any():
        raise MeaError("This model decides by the higher of two scores, and by no one cut-off.")
    cut_off, tested = request.cut_off, None
    if is_of_share:
        cut_off = _for_share(request, outputs, named in (None, positive), present)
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
    level: dict[str, Any] = {}
    if isinstance(aim, Level) and now and tested and cut_off is not None:
        there = replace(now, decisions=rules[cut_off].decide(now.outputs))
        reached = measure(there, aim.metric, positive)
        level = {
            "is_reached": bool(reached and not aim.shortfall(reached.value)),
            "reached": reached,
            "held_out": measure(tested, aim.metric, positive),
        }
    if is_of_share:
        wanted = positive if named is None else named
        shares = [np.mean(rule.decide(whole.outputs) == wanted) for rule in rules.values()]
        level = {"share_of": classifier.names[wanted], "shares": shares}
    points, measured = [], []
    for rows in groups:
        for at, rule in rules.items():
            point, own = _point(job, rows, at, rule, positive, key)
            points.append(point)
            measured.append(own)
    figures = [own.get(_compared(request.metric)) for own in measured]
    gaps = [gap_between(groups, figures[at :: len(rules)]) for at in range(len(rules))]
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
        gaps=gaps if len(groups) > 1 else [],
        **level,
    )


def is_for_a_share(request: Request) -> bool:
    return bool(request.goal and not request.metric and not request.costs)


def _for_share(request: Request, outputs: np.ndarray, is_positive: bool, near: float) -> float:
    goal = request.goal or Goal()
    if (share := level_of(goal)) is None or not 0 <= share <= 1:
        raise MeaError("Name the level to reach, as in '75% approved' or '80% recall'.")
    if request.cut_off is not None:
        raise MeaError(_ONE_OR_THE_OTHER)
    way = 0 if goal.to is not None else 1 if goal.at_least is not None else -1
    if is_positive:
        return cut_offs.for_share(outputs, share, way, near)
    return cut_offs.for_share(outputs, 1 - share, -way, near)


def _compared(metric: str | None) -> str:
    """The figure in which groups are set side by side."""
    return "share" if metric in (None, *_OF_ALL) else _key(metric)


def _reach(rule: Rule) -> float:
    return _NEAR if rule.unit == "probability" else float(f"{_NEAR_SCORE * rule.spread:.2g}")


def _aim(request: Request) -> Aim | None:
    """What the best cut-off is to be best for, if one is wanted."""
    costs, metric = request.costs, None if request.metric in _OF_ALL else request.metric
    if costs and not (np.isfinite(costs).all() and min(costs) > 0):
        raise MeaError("Both costs must be above zero, as in 1 and 5.")
    if metric and metric not in (*OF_DECISIONS, *WITH_A_BEST):
        raise MeaError(f"The {metric_name(metric)} is the same at every cut-off.")
    if request.goal:
        return _level(request, request.goal, metric)
    if request.cut_off is not None:
        return None
    if metric and not costs and metric not in WITH_A_BEST:
        return Level(metric, 0 if metric in LOWER_IS_BETTER else 1)
    return costs or metric


def _level(request: Request, goal: Goal, metric: str | None) -> Level:
    level = level_of(goal)
    if not metric or metric == "ks" or level is None or not 0 <= level <= 1:
        raise MeaError("Name a metric and the level that it is to reach, as in '80% recall'.")
    if request.cut_off is not None:
        raise MeaError(_ONE_OR_THE_OTHER)
    if (goal.at_least if metric in LOWER_IS_BETTER else goal.at_most) is not None:
        way = "lower" if metric in LOWER_IS_BETTER else "higher"
        raise MeaError(f"A {way} {metric_name(metric)} is better, so name the worst that will do.")
    return Level(metric, level, request.costs)


def level_of(goal: Goal) -> float | None:
    """As a share. No metric of decisions is over 1, so 80 means 80%."""
    level = next((v for v in (goal.to, goal.at_least, goal.at_most) if v is not None), None)
    return level / 100 if level is not None and level > 1 else level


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
        more = ["f1", "specificity"] if job.request.metric == "all" else [_key(job.request.metric)]
        for name in dict.fromkeys([*_ALWAYS, *more]):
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
