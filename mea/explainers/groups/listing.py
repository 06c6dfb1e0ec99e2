"""Rows of the data as lines of a table."""

from collections.abc import Sequence

import numpy as np
from pydantic import ConfigDict

from mea.explainers.groups.columns import label_of
from mea.explainers.groups.selection import Rows
from mea.inputs.tabular.case import plain_value
from mea.inputs.text.dataset import Texts
from mea.request import RowId
from mea.results import Line
from mea.words import cell, shorten, unbroken

_LONGEST_TEXT = 2000


class RowLine(Line):
    """A user's column is stored under its name and a space, so that it is never taken for ours."""

    model_config = ConfigDict(extra="allow")

    row: RowId
    truth: str | None = None
    predicted: str | None = None
    output: float | None = None
    """For a regressor, the prediction."""
    true_value: float | None = None
    residual: float | None = None

    @property
    def cells(self) -> dict[str, str]:
        return {name[:-1]: value for name, value in (self.model_extra or {}).items()}


def with_values(rows: Rows, names: Sequence[str]) -> list[RowLine]:
    """A text is given in full where there is one row."""
    cells: list[dict[str, str]] = [{} for _ in rows.positions]
    for name in names:
        for own, value in zip(cells, map(plain_value, rows.column(name)), strict=True):
            shown = cell(value)
            if isinstance(value, str):
                shown = shorten(unbroken(value), _LONGEST_TEXT if len(cells) == 1 else 80)
            own[f"{label_of(rows.dataset, name)} "] = shown
    ids = [rows.dataset.ids.values[at] for at in rows.positions]
    return [RowLine.model_validate({"row": row} | own) for row, own in zip(ids, cells, strict=True)]


def with_decisions(rows: Rows, places: np.ndarray, watched: int | None = None) -> list[RowLine]:
    """These rows of the sample, each with its output for `watched` or else for its decision."""
    dataset, lines = rows.dataset, []
    texts = dataset.input_columns if isinstance(dataset, Texts) else []
    for at in places:
        position = rows.sample[at]
        line: dict[str, object] = {"row": dataset.ids.values[position]}
        line |= {f"{n} ": cell(unbroken(str(dataset.frame[n].iat[position]))) for n in texts}
        line |= _value(rows, at) if dataset.is_regression else _decision(rows, at, watched)
        lines.append(RowLine.model_validate(line))
    return lines


def _decision(rows: Rows, at: int, watched: int | None) -> dict[str, object]:
    dataset, outputs, line = rows.dataset, rows.outputs[at], dict[str, object]()
    decided = int(dataset.classifier.rule.decide(outputs))
    if dataset.has_truth:
        line["truth"] = [*dataset.outcome_names, None][dataset.truth[rows.sample[at]]]
    line["predicted"] = dataset.classifier.names[decided]
    return line | {"output": outputs[decided if watched is None else watched]}


def _value(rows: Rows, at: int) -> dict[str, object]:
    dataset, predicted = rows.dataset, rows.predicted[at]
    if not dataset.has_truth or np.isnan(true := dataset.true_values[rows.sample[at]]):
        return {"output": predicted}
    return {"output": predicted, "true_value": true, "residual": true - predicted}
