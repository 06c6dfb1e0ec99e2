"""Lists of rows for the page: all of the data, or the whole of a list that an answer began."""

import csv
import io
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from mea.agents.pipeline import ExplanationPipeline
from mea.errors import MeaError
from mea.explainers.groups.columns import column_names, column_of, label_of
from mea.explainers.groups.selection import Rows
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.tabular.background import is_quantity
from mea.inputs.tabular.case import plain_value
from mea.operations import OPERATIONS
from mea.operations.answering import refuse
from mea.operations.job import Job
from mea.progress import Progress
from mea.request import CONFIDENCE, DECISION, OUTCOME, SCORE, Request
from mea.results import Answer
from mea.words import capital, cell, grouped_alike, inert, number, percent, shorten, unbroken

_LISTS = (["show"], ["mistakes"], ["ranking"])
_MOST_COLUMNS, _LONGEST_TEXT = 40, 300  # on a page; a download has them whole


def has_more(answer: Answer) -> bool:
    """Whether it shows only the start of a list."""
    if answer.request.operations not in _LISTS or not answer.findings[0].table:
        return False
    found = answer.findings[0]
    return found.figures.get("wrong", found.rows or 0) > len(found.table)


@dataclass(frozen=True)
class Listing:
    rows: Rows
    notes: list[str]
    """In plain text."""

    @classmethod
    def of(cls, request: Request, dataset: Dataset, progress: Progress) -> "Listing":
        if request.operations not in _LISTS:
            raise MeaError("That question has no list of rows.")
        refuse(request, dataset)
        size, (name,) = len(dataset.frame), request.operations
        request = request.model_copy(update={"top": size})
        job = Job(name, request, dataset, ExplanationPipeline(None), progress, most_listed=size)
        (rows,) = job.groups(may_be_empty=True)
        positions, is_sample = np.sort(rows.positions), rows.scale > 1
        if name != "show" and rows.size:
            (found,) = OPERATIONS[name](job)
            listed = {line["row"]: place for place, line in enumerate(found.table)}
            places = np.array([listed.get(dataset.ids.values[at], -1) for at in positions])
            positions = positions[places >= 0][places[places >= 0].argsort(kind="stable")]
            is_sample = is_sample or bool(found.sampled)
        notes = [*dataset.notes, *job.supposing([rows])]
        if supposed := job.naming()["supposed"]:
            notes.append(f"These are as they would be if {supposed}.")
        if is_sample:
            notes.append("The model is too slow to run on every row, so these are from a sample.")
        return cls(replace(rows, positions=positions), notes)

    def matching(self, search: str) -> "Listing":
        """The rows that have each word: as their id, as a number, or within a text."""
        dataset, positions = self.rows.dataset, self.rows.positions
        words = search.casefold().removeprefix("row ").split()
        for word in words:
            positions = positions[_has(word, dataset, positions)]
        if len(words) == 1 and words[0] in dataset.ids:
            with suppress(MeaError):  # Several rows have that id.
                is_other = positions != dataset.ids.position(words[0])
                positions = positions[is_other.argsort(kind="stable")]
        return replace(self, rows=replace(self.rows, positions=positions))

    def page(self, start: int, size: int) -> dict[str, Any]:
        dataset = self.rows.dataset
        rows = replace(self.rows, positions=self.rows.positions[start : start + size])
        names, said = _own_columns(dataset)[:_MOST_COLUMNS], _said(rows)
        cells = [grouped_alike(*map(_shown, rows.column(name))) for name in names if rows.size]
        lines = [
            {
                "id": dataset.ids.values[position],
                "position": position,
                "said": [_figure(dataset, name, said[name][at]) for name in said],
                "wrong": _is_wrong(said, at, dataset, position),
                "cells": [column[at] for column in cells],
            }
            for at, position in enumerate(rows.positions.tolist())
        ]
        return {
            "total": len(self.rows.positions),
            "said": [_heading(dataset, name) for name in said],
            "columns": [{"name": n, "meaning": dataset.descriptions.get(n)} for n in names],
            "rows": lines,
            "notes": self.notes,
        }

    def csv(self) -> str:
        """With nothing rounded or cut, and no cell that a spreadsheet would run."""
        rows, dataset = self.rows, self.rows.dataset
        columns: list[tuple[str, Any]] = [("Row", [dataset.ids.values[p] for p in rows.positions])]
        columns += [(_heading(dataset, name), values) for name, values in _said(rows).items()]
        if rows.size:
            columns += [(name, rows.column(name)) for name in _own_columns(dataset)]
        writer = csv.writer(file := io.StringIO())
        writer.writerow(inert(heading) for heading, _ in columns)
        for line in zip(*(values for _, values in columns), strict=True):
            writer.writerow(inert(plain_value(value)) for value in line)
        return file.getvalue()


def _own_columns(dataset: Dataset) -> list[str]:
    """Texts first. Never the paths of pictures, which are the server's own business."""
    hidden = [*map(str, dataset.input_columns)] if dataset.takes_uploads else []
    if dataset.has_truth:  # It is shown beside the decision.
        hidden.append(str(dataset.target))
    names = [name for name in column_names(dataset) if name not in hidden]
    return sorted(names, key=lambda name: name not in dataset.input_columns)


def _model_columns(dataset: Dataset) -> list[str]:
    """The computed columns that say what the model made of a row."""
    if dataset.is_regression:
        return [SCORE]
    if dataset.classifier.rule.unit == "label":
        return [DECISION]
    return [DECISION, SCORE if len(dataset.classifier.names) == 2 else CONFIDENCE]


def _said(rows: Rows) -> dict[str, list[Any]]:
    """What the model and the truth say of each row. None for rows that the model was not run on."""
    dataset, size = rows.dataset, len(rows.positions)
    said: dict[str, list[Any]] = {name: [] for name in _model_columns(dataset)}
    try:
        for name in said if size else ():
            said[name] = rows.column(name).tolist()
    except MeaError:
        if not dataset.takes_uploads:
            raise
        if size > 1:  # One damaged picture must not hide the decisions about the others.
            alone = [_said(replace(rows, positions=np.array([at]))) for at in rows.sample]
            said = {name: [each[name][0] for each in alone] for name in said}
    said = {name: values + [None] * (size - len(values)) for name, values in said.items()}
    if dataset.has_truth:
        said[OUTCOME] = [
            *map(plain_value, column_of(dataset, str(dataset.target)).iloc[rows.positions])
        ]
    return said


def _is_wrong(said: dict[str, list[Any]], at: int, dataset: Dataset, position: int) -> bool:
    if (
        DECISION not in said
        or OUTCOME not in said
        or None in (said[DECISION][at], said[OUTCOME][at])
    ):
        return False
    return bool(dataset.classifier.names[dataset.truth[position]] != said[DECISION][at])


def _heading(dataset: Dataset, name: str) -> str:
    if dataset.is_regression:
        units = f" ({dataset.quantity.units})" if dataset.quantity.units else ""
        return f"{'Prediction' if name == SCORE else 'True value'}{units}"
    own = {DECISION: "Decision", OUTCOME: "True outcome", CONFIDENCE: dataset.classifier.rule.unit}
    return capital(own.get(name) or label_of(dataset, name).removeprefix("the "))


def _figure(dataset: Dataset, name: str, value: Any) -> str:
    if value is None:
        return "–"
    if dataset.is_regression:
        return dataset.quantity.figure(value)
    if name in (SCORE, CONFIDENCE):
        return (percent if dataset.classifier.rule.unit == "probability" else number)(value)
    return cell(value)


def _shown(value: Any) -> str:
    if isinstance(value, str):
        return shorten(" ".join(unbroken(value).split()), _LONGEST_TEXT)
    return cell(plain_value(value))


def _has(word: str, dataset: Dataset, positions: Positions) -> Any:
    amount = pd.to_numeric(word.replace(",", ""), errors="coerce")
    ids = pd.Series(dataset.ids.values).iloc[positions]
    names = [*_own_columns(dataset), *([str(dataset.target)] if dataset.has_truth else [])]
    found = np.zeros(len(positions), dtype=bool)
    for column in [ids, *(column_of(dataset, name).iloc[positions] for name in names)]:
        if is_quantity(column):
            found |= (column == amount).fillna(False).to_numpy(bool)
            continue
        codes, values = pd.factorize(column)
        # From the start of a word, or "male" would find every woman too.
        starts = rf"(?<![a-z0-9]){re.escape(word)}"
        holds = [bool(re.search(starts, str(value).casefold())) for value in values]
        found |= np.array([*holds, False])[codes]
    return found
