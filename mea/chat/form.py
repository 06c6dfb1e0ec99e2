"""The form for a new case or a what-if: its fields, filled from what is in focus."""

from typing import Any

import numpy as np
import pandas as pd

from mea.explainers.groups.columns import is_date
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import plain_value
from mea.inputs.tabular.changes import changed
from mea.inputs.tabular.dataset import Table
from mea.inputs.tabular.groups import Group
from mea.inputs.text.case import Text
from mea.models.schema import plain_name
from mea.operations.job import Job
from mea.request import Change, Value
from mea.words import cell, rounded

_MOST_OPTIONS = 300  # A category with more is typed.


def fields(job: Job) -> list[dict[str, Any]]:
    """Each has its `value` under the request's what-if, and the `original` without it.

    With no row named, the originals are typical values.
    """
    request, dataset = job.request, job.dataset
    if not isinstance(dataset, Table):
        case = next(job.cases()) if request.row_ids or request.texts else None
        texts = case.texts if isinstance(case, Text) else [""] * len(dataset.text_columns)
        return [
            {"name": str(name), "kind": "text", "value": text, "original": text}
            for name, text in zip(dataset.text_columns, texts, strict=True)
        ]
    own = dataset.background.typical
    if request.row_ids:
        own = dataset.inputs(np.array(job.positions()[:1]))
    now, found = changed(dataset, own, request.changes), []
    given = {change.feature for change in request.changes}
    for group in dataset.groups:
        if group.one_hot:
            found.append(_dummies(dataset, group, own, now))
            found[-1]["given"] = bool(given & {*map(str, group.columns)})
            continue
        for name in group.columns:
            field = _column(dataset, name, own[name].iat[0], now[name].iat[0])
            if field["kind"] == "number" and not request.row_ids and str(name) not in given:
                field["value"] = field["original"] = _round(field["value"])
            found.append(field | {"given": str(name) in given})
    for field in found:
        meaning = dataset.descriptions.get(field["name"], "")
        field["meaning"] = None if plain_name(meaning) == plain_name(field["name"]) else meaning
    return found


def _column(table: Table, name: Any, original: Any, value: Any) -> dict[str, Any]:
    known = table.known[name]
    field = {"name": str(name), "original": _sent(original), "value": _sent(value)}
    is_amount = is_quantity(known) and not table.is_coded(name)
    amounts = known.dropna()[lambda column: np.isfinite(column)] if is_amount else known[:0]
    if len(amounts) and not amounts.isin((0, 1)).all():
        low, high = float(amounts.min()), float(amounts.max())
        step = 10 ** np.floor(np.log10((high - low) / 100 or 1))
        is_whole = bool((amounts % 1 == 0).all())
        step = max(step, 1) if is_whole else step
        return field | {"kind": "number", "low": low, "high": high, "step": step, "whole": is_whole}
    if name in table.text_columns:
        return field | {"kind": "text"}
    levels = [*map(_sent, known.drop_duplicates())]
    if is_date(known) or len(levels) > _MOST_OPTIONS:
        return field | {"kind": "line"}
    levels.sort(key=lambda level: (level is None, isinstance(level, str), level))
    return field | {
        "kind": "choice",
        "options": [_option(cell(level), {name: level}) for level in levels],
        "original": _place(field["original"], levels),
        "value": _place(field["value"], levels),
    }


def _dummies(table: Table, group: Group, own: pd.DataFrame, now: pd.DataFrame) -> dict[str, Any]:
    columns = list(group.columns)
    options = [_option(group.level(name), {name: 1}) for name in columns]
    if not table.known[columns].any(axis=1).all():
        options.append(_option("none of those listed", dict.fromkeys(columns, 0)))
    original, value = (int(np.argmax([*row[columns].iloc[0], 1])) for row in (own, now))
    return {
        "name": group.name,
        "kind": "choice",
        "options": options,
        "original": original,
        "value": value,
    }


def _option(label: str, values: dict[Any, Value]) -> dict[str, Any]:
    changes = [Change(feature=str(name), action="set", value=v) for name, v in values.items()]
    return {"label": label, "changes": changes}


def _place(value: Value, levels: list[Value]) -> int | None:
    return levels.index(value) if value in levels else None


def _sent(value: Any) -> Value:
    """As JSON can carry it, and a `Change` can set it."""
    if isinstance(value, np.float32):  # As a float64, its 0.1 would be 0.10000000149.
        value = float(str(value))
    plain = plain_value(value)
    if isinstance(plain, float) and not np.isfinite(plain):
        return None
    return plain if plain is None or isinstance(plain, bool | int | float | str) else cell(plain)


def _round(mean: float | None) -> float | None:
    return None if mean is None else float(rounded(mean, 4).replace(",", ""))
