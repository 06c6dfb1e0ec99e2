"""Where a message wants a regressor's prediction to be brought, or kept."""

from collections.abc import Sequence
from typing import Any

from mea.parser import numbers, quantities
from mea.parser.asking import Contradictory
from mea.parser.labels import Span
from mea.parser.vocabulary import Column
from mea.request import HIGH, LOW, Goal

_ENDS = {">": "at_least", ">=": "at_least", "<": "at_most", "<=": "at_most", "==": "to"}


def goal(spans: Sequence[Span], prediction: Column) -> dict[str, Any]:
    """The fields of a request: a `goal` or, where no amount is given, the end that is wanted."""
    fields: dict[str, Any] = {}
    for span in spans:
        if numbers.amounts(span.text) or numbers.ratio(span.text):
            fields |= _stated(span, prediction)
        elif span.relation in ("up", "+=", ">", ">=", "down", "-=", "<", "<="):
            return {"against": HIGH if span.relation in ("up", "+=", ">", ">=") else LOW}
        else:
            raise _which(span)
    return {"goal": Goal(**fields)} if fields else {}


def _stated(span: Span, prediction: Column) -> dict[str, Any]:
    amounts = numbers.amounts(span.text)
    is_margin = span.relation == "in" and len(amounts) == 1  # "within 10%"
    if is_margin or span.relation in ("+=", "-=") or not amounts:
        moved = Span(span.role, span.text, relation="+=") if is_margin else span
        change = quantities.change(moved, prediction)
        size = float(change.value or 0)
        return {"by": -size if change.action == "decrease" else size, "percent": change.percent}
    held = quantities.bounds(span, prediction)
    if span.relation == "out" or any(op not in _ENDS for op, _ in held):
        raise _which(span)
    return {_ENDS[op]: value for op, value in held}


def _which(span: Span) -> Contradictory:
    return Contradictory(f"Which prediction is wanted by “{span.text}”? Say, as in 'at least 20'.")
