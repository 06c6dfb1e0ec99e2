"""Conditions and changes in plain text, in the data's own names."""

from collections.abc import Sequence
from typing import Literal

from mea.explainers.groups.columns import (
    class_position,
    column_of,
    computed,
    holds_classes,
    holds_errors,
    holds_values,
    label_of,
)
from mea.explainers.groups.selection import is_of_a_side, subject_of
from mea.inputs.dataset import Dataset
from mea.request import (
    CORRECT,
    DECISION,
    HIGH,
    OUTCOME,
    RESIDUAL,
    Bracket,
    Change,
    Condition,
    Filter,
    leaves,
)
from mea.words import cell, listing

ALL_ROWS = "in the data"

_OPS = {"==": "", "!=": "not ", ">": "over ", "<": "under ", ">=": "at least ", "<=": "at most "}
_DATE_OPS = _OPS | {">": "after ", "<": "before ", ">=": "on or after ", "<=": "on or before "}
_OPPOSITES = {"==": "!=", "<": ">=", ">": "<=", "has": "lacks"}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}


def conditions(filters: Sequence[Condition], dataset: Dataset) -> str:
    """A clause to follow "where", with brackets wherever the order of "and" and "or" matters."""
    if not filters:
        return "all rows"
    is_alone = len(filters) == 1
    text = _condition(filters[0], dataset, is_alone)
    for at, each in enumerate(filters[1:], 1):
        before, more = filters[at - 1], _condition(each, dataset, is_alone)
        if at > 1 and each.join != before.join:
            text = f"({text})"
        if _is_another_value(before, each) and not text.endswith(")"):  # "city is York or Hull"
            more = more.removeprefix(f"{subject_of(dataset, each)} is ")
        text += f" {each.join} {more}"
    return text


def which_rows(filters: Sequence[Condition], dataset: Dataset) -> str:
    """Words to follow "the rows"."""
    if not filters:
        return ALL_ROWS
    if name := one_class(filters, dataset, DECISION):
        return f"that the model classes as {name}"
    return f"where {conditions(filters, dataset)}"


def one_class(filters: Sequence[Condition], dataset: Dataset, column: str) -> str | None:
    """The class's name, if all that the filters ask is that the decision or outcome be that."""
    first = filters[0] if len(filters) == 1 else None
    if not isinstance(first, Filter) or first.op != "==" or first.value is None:
        return None
    if dataset.is_regression:
        return None
    return _class(dataset, column, first.value) if subject_of(dataset, first) == column else None


def changes(edits: Sequence[Change], dataset: Dataset) -> str:
    return listing([_change(change, dataset) for change in edits])


def in_band(dataset: Dataset, name: str, band: str) -> str:
    """That a column has one of the values, or is in one of the bands, that it was split by."""
    if computed(dataset, name) == CORRECT:
        return _has_value(dataset, name, band)
    return f"{label_of(dataset, name)} is {band}"


def _has_value(dataset: Dataset, name: str, value: object, negated: bool = False) -> str:
    """That a column holds a value. A dummy is put as the category that it stands for."""
    if computed(dataset, name) == CORRECT and str(value) in ("True", "False", "1", "0"):
        return f"the decision is {'right' if (str(value) in ('True', '1')) != negated else 'wrong'}"
    shown = _exactly(value)
    for group in dataset.dummies:
        if name in group.columns:
            name, shown, negated = group.name, group.level(name), negated == bool(value)
    return f"{label_of(dataset, name)} is {'not ' if negated else ''}{shown}"


def _is_another_value(before: Condition, each: Condition) -> bool:
    if isinstance(before, Bracket) or isinstance(each, Bracket):
        return False
    return (before.feature, before.op, each.op, each.join) == (each.feature, "==", "==", "or")


def _condition(each: Condition, dataset: Dataset, is_alone: bool) -> str:
    if isinstance(each, Bracket):
        filters = (
            [_opposite(one, dataset) for one in each.filters] if each.negated else each.filters
        )
        inside = conditions(filters, dataset)
        return inside if is_alone or len([*leaves(filters)]) == 1 else f"({inside})"
    name = subject_of(dataset, each)
    label = label_of(dataset, name)
    if each.value is None:
        return f"{label} is {'not recorded' if each.op == '==' else 'recorded'}"
    if each.op in ("has", "lacks"):
        return f"{label} {each.op} “{each.value}”"
    if dataset.is_regression and (text := _of_a_value(each, dataset, name)):
        return text
    if holds_classes(dataset, name):
        return f"{label} is {_OPS[each.op]}{_class(dataset, name, each.value)}"
    if each.op in ("==", "!="):
        return _has_value(dataset, name, each.value, negated=each.op == "!=")
    ops = _DATE_OPS if isinstance(each.value, str) else _OPS
    return f"{label} is {ops[each.op]}{_exactly(each.value)}"


def _opposite(each: Condition, dataset: Dataset) -> Condition:
    """By De Morgan's laws. A missing value fails a condition, and so meets its opposite."""
    join: Literal["and", "or"] = "or" if each.join == "and" else "and"
    if isinstance(each, Bracket):
        return each.model_copy(update={"negated": not each.negated, "join": join})
    name, turned = subject_of(dataset, each), each.model_copy(update={"op": _OPPOSITES[each.op]})
    is_stored = computed(dataset, name) in (None, OUTCOME)
    if each.value is None or not is_stored or not column_of(dataset, name).hasnans:
        return turned.model_copy(update={"join": join})
    missing = each.model_copy(update={"op": "==", "value": None, "join": "or"})
    return Bracket(filters=[turned, missing], join=join)


def _of_a_value(each: Filter, dataset: Dataset, name: str) -> str | None:
    """A condition on what a regressor predicts or on its error, in the target's units."""
    label, quantity = label_of(dataset, name), dataset.quantity
    if is_of_a_side(dataset, each):
        side = "at least" if (each.value == HIGH) == (each.op == "==") else "under"
        return f"{label} is {side} the typical prediction of {quantity.show(quantity.typical)}"
    is_in_units = holds_values(dataset, name) or holds_errors(dataset, name)
    if isinstance(each.value, str) or each.value is None or not is_in_units:
        return None
    if (
        name == RESIDUAL
        and each.op in ("<", ">")
        and (not each.value or (each.value > 0) == (each.op == ">"))
    ):
        by = f" by over {quantity.exact(abs(each.value))}" if each.value else ""
        return f"the prediction is too {'high' if each.op == '<' else 'low'}{by}"
    return f"{label} is {_OPS[each.op]}{quantity.exact(each.value)}"


def _class(dataset: Dataset, column: str, value: object) -> str:
    names = dataset.outcome_names if column == OUTCOME else dataset.classifier.names
    return names[class_position(dataset, value, as_outcome=column == OUTCOME)]


def _change(change: Change, dataset: Dataset) -> str:
    if change.action == "set":
        return _has_value(dataset, change.feature, change.value)
    way = "up" if change.action == "increase" else "down"
    return f"{change.feature} goes {way} by {_exactly(change.value)}{'%' if change.percent else ''}"


def _exactly(value: object) -> str:
    """A number is not rounded here: a person must see the very value that was used."""
    return f"{value:,.15g}" if isinstance(value, float) and value % 1 else cell(value)
