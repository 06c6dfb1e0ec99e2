"""From what a question asks of a regressor's prediction to the span of values that meets it."""

import math

from mea.errors import MeaError
from mea.models.value_target import ValueTarget, opposite
from mea.quantity import Quantity, Span
from mea.request import HIGH, Goal

# In standard deviations of the model's predictions.
_STEP, _CLEARLY = 0.5, 0.25

Chosen = tuple[Span, str | None]
"""With what to tell the person, in plain text, if the question gave no figure."""


def to_reach(
    goal: Goal | None, target: ValueTarget, side: str | None, favourable: str | None = None
) -> Chosen:
    """`side` is the way in which the question wants the prediction to go."""
    value, quantity = float(target.before[0]), target.quantity
    if goal and goal.to is not None:
        return _checked(goal, _from(goal.to, goal.to >= value if side is None else side == HIGH))
    if goal and goal.by is not None:
        is_up = goal.by > 0 and side in (None, HIGH)
        end = value + (1 if is_up else -1) * _distance(goal, value)
        return _checked(goal, _from(_as_shown(end, value, goal, quantity, is_up), is_up))
    if goal and (goal.at_least, goal.at_most) != (None, None):
        if goal.at_least == goal.at_most:  # No search can hit one value exactly.
            return to_reach(Goal(to=goal.at_least), target, side)
        return _checked(goal, Span(low=goal.at_least, high=goal.at_most))
    is_up = (side or favourable or opposite(target.side)) == HIGH
    way = 1 if is_up else -1
    if way * (quantity.typical - value) >= _CLEARLY * quantity.spread:
        end, why = round(quantity.typical, quantity.decimals), "the typical prediction"
    else:
        end = quantity.tidy(value + way * _STEP * quantity.spread)
        why = "a move of about half a standard deviation of the predictions"
    note = f"No goal was named, so I took {why}. You can name another."
    return _from(end, is_up), note


def to_keep(goal: Goal | None, target: ValueTarget, side: str | None) -> Chosen:
    """`side` is that of the typical prediction on which it is to be, if no goal says more."""
    value, quantity = float(target.before[0]), target.quantity
    if goal and goal.to is not None:
        return _checked(goal, _from(goal.to, value >= goal.to))
    if goal and goal.by is not None:
        ends = (value - _distance(goal, value), value + _distance(goal, value))
        low, high = (_as_shown(end, value, goal, quantity, end < value) for end in ends)
        return _checked(goal, Span(low=low, high=high))
    if goal and (goal.at_least, goal.at_most) != (None, None):
        return _checked(goal, Span(low=goal.at_least, high=goal.at_most))
    if side:
        band = _from(round(quantity.typical, quantity.decimals), side == HIGH)
        what = f"the {side} side of the typical prediction"
    else:
        low, high = (quantity.tidy(value + way * _STEP * quantity.spread) for way in (-1, 1))
        band = Span(low=low, high=high)
        what = "about half a standard deviation of the predictions either way"
    return band, f"No band was named, so I took {what}. You can name another."


def clear_side(target: ValueTarget) -> str | None:
    """Of the typical prediction, unless the prediction is too near that to stay there."""
    return target.side if target.gap(target.before) >= _CLEARLY else None


def _from(end: float, is_up: bool) -> Span:
    return Span(low=end) if is_up else Span(high=end)


def _checked(goal: Goal, span: Span) -> Chosen:
    ways = [goal.to, goal.by, goal.at_most if goal.at_least is None else goal.at_least]
    if sum(each is not None for each in ways) > 1:
        raise MeaError("That names more than one goal. Ask about one value, range or distance.")
    if span.low is not None and span.high is not None and span.low > span.high:
        raise MeaError(f"No value is both at least {span.low:,g} and at most {span.high:,g}.")
    return span, None


def _distance(goal: Goal, value: float) -> float:
    distance = abs(goal.by or 0) * (abs(value) / 100 if goal.percent else 1)
    if not distance:
        raise MeaError("That is a distance of nothing. Name a larger one, or a value.")
    return distance


def _as_shown(end: float, value: float, goal: Goal, quantity: Quantity, up: bool) -> float:
    """To the digits that a person reads, and never to a goal that asks less than they did."""
    digits = max(quantity.decimals, 1 - math.floor(math.log10(_distance(goal, value))))
    steps = round(end * 10**digits, 6)
    return round((math.ceil(steps) if up else math.floor(steps)) / 10**digits, digits)
