"""The operations' example questions, filled in for the loaded model."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from mea.explainers.groups.columns import column_names, column_of, has_order, is_date
from mea.inputs.dataset import Dataset
from mea.inputs.tabular.case import plain_value
from mea.inputs.tabular.dataset import Table
from mea.models.budget import Budget
from mea.operations.definition import Operation, meets
from mea.operations.registry import OPERATIONS
from mea.quantity import Quantity, Span, span_words
from mea.request import HIGH, LOW, Change, Choice, Filter, Goal
from mea.words import cell

_STARTERS = 4
_MOST_GROUPS = 6
_COLUMNS_READ = 30


class Filling(NamedTuple):
    """What stands for a placeholder: in the question, and in its request."""

    words: str
    value: Any


def starters(dataset: Dataset) -> list[Choice]:
    return examples(dataset)[:_STARTERS]


def examples(dataset: Dataset) -> list[Choice]:
    """One for each operation that suits the data, the most prominent first."""
    known = fillings(dataset)
    firsts = (next(filled(each, dataset, known), None) for each in OPERATIONS.values())
    return [choice for choice in firsts if choice]


def filled(operation: Operation, dataset: Dataset, known: dict[str, Filling]) -> Iterator[Choice]:
    """Each of an operation's examples that the data can fill."""
    if not operation.suits(dataset):
        return
    words = {name: filling.words for name, filling in known.items()}
    values = {name: filling.value for name, filling in known.items()}
    for example in operation.examples_for(dataset.input_kind):
        if known.keys() >= {*example.placeholders} and meets(dataset, example.needs):
            request = example.request(operation.name, values)
            yield Choice(label=example.question.format_map(words), request=request)


def fillings(dataset: Dataset) -> dict[str, Filling]:
    """For each placeholder that the data has something for."""
    names, order = dataset.classifier.names, np.argsort(dataset.tried)
    positions, decisions = dataset.tried[order], dataset.classifier.sample_decisions[order]
    # The rarer decision is usually the one that people ask about.
    first = int(np.bincount(decisions)[decisions].argmin())
    second = int((decisions != decisions[first]).argmax())
    if dataset.is_regression:
        values = dataset.outputs(positions, Budget(dataset.limits))[:, 0]
        # Clearly high, and clearly low, without being outliers.
        second, first = np.argsort(values)[[len(values) // 10, -1 - len(values) // 10]].tolist()
        names, decisions = [LOW, HIGH], (values >= values[first]).astype(int)
    decision = names[decisions[first]]
    plain = {
        "row": dataset.ids.values[positions[first]],
        "decision": decision,
        "class": decision,
        "other_decision": next(n for n in (names[decisions[second]], *names) if n != decision),
        "number": 3,
        "replacement": "fine",
        "term": "RMSE" if dataset.is_regression else "recall",
        "cut_off": 0.3,
    }
    if dataset.is_regression:  # Examples with these are about classes.
        del plain["class"], plain["cut_off"]
    if first != second:
        plain["other_row"] = dataset.ids.values[positions[second]]
    texts = " ".join(str(dataset.frame[n].iat[positions[first]]) for n in dataset.text_columns)
    if words := re.findall(r"(?<!\S)[^\W\d_]+(?!\S)", texts[:200]):
        plain["word"] = max(words, key=len)
    found = {name: Filling(str(value), value) for name, value in plain.items()}
    found["area"] = Filling("the top left", (0, 0, 0.5, 0.5))
    if dataset.is_regression:
        found |= _goals(dataset.quantity, values[first])
    return found | (_columns(dataset) if isinstance(dataset, Table) else {})


def _goals(quantity: Quantity, value: float) -> dict[str, Filling]:
    """For a high prediction: a lower one to reach, and a band round it."""
    low, high = (quantity.tidy(value + way * quantity.spread / 2) for way in (-1, 1))
    return {
        "goal": Filling(span_words(Span(high=low), None), Goal(at_most=low)),
        "band": Filling(
            span_words(Span(low=low, high=high), None), Goal(at_least=low, at_most=high)
        ),
    }


def _columns(table: Table) -> dict[str, Filling]:
    read = {group.name for group in table.groups if group.one_hot or len(group.columns) == 1}
    names = [name for name in column_names(table) if name in read][:_COLUMNS_READ]
    amounts = [n for n in names if has_order(table, n) and not is_date(column_of(table, n))]
    few = [name for name in names if 1 < column_of(table, name).nunique() <= _MOST_GROUPS]
    chosen = dict(zip(("column", "other_column"), amounts, strict=False))
    chosen |= dict(zip(["by"], few + amounts, strict=False))
    found = {placeholder: Filling(name, name) for placeholder, name in chosen.items()}
    if amounts:
        name, values = amounts[0], column_of(table, amounts[0])
        middle: Any = plain_value(values[values < values.max()].quantile(0.5, "lower"))
        if middle is not None:
            middle = middle if middle % 1 == 0 else float(cell(middle).replace(",", ""))
            over = Filter(on="feature", feature=name, op=">", value=middle)
            found["condition"] = Filling(f"{name} over {cell(middle)}", over)
            change = Change(feature=name, action="set", value=middle)
            found["change"] = Filling(f"{name} were {cell(middle)}", change)
    return found
