"""A question's goal for a regressor, in plain text."""

from mea.quantity import Span, span_words, stated
from mea.request import HIGH, Goal


def to_reach(goal: Goal | None, side: str | None, units: str | None = None) -> str:
    """To follow "bring the prediction"."""
    if goal and goal.by is not None:
        way = "up" if goal.by > 0 and side in (None, HIGH) else "down"
        return f"{way} by {_distance(goal, units)}"
    if goal and goal.to is not None:
        return f"to {stated(goal.to, units)}"
    if span := _span(goal, units):
        return f"to {span}"
    return {None: "to another value", HIGH: "up"}.get(side, "down")


def to_keep(goal: Goal | None, side: str | None) -> str:
    """To follow "keep the prediction"."""
    if goal and goal.by is not None:
        return f"within {_distance(goal, None)} of what it is"
    if goal and goal.to is not None:
        return f"on its side of {stated(goal.to, None)}"
    return _span(goal, None) or side or "about where it is"


def _distance(goal: Goal, units: str | None) -> str:
    return stated(abs(goal.by or 0), "%" if goal.percent else units)


def _span(goal: Goal | None, units: str | None) -> str | None:
    if goal is None or (goal.at_least, goal.at_most) == (None, None):
        return None
    return span_words(Span(low=goal.at_least, high=goal.at_most), units)
