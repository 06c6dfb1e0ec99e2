"""Fitting a reference's columns, and a challenger's classes, to those of the dataset."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from mea.errors import MeaError, some
from mea.inputs.dataset import Challenger, Dataset, Reference
from mea.inputs.tabular.dataset import Table
from mea.models.schema import plain_name

_MOST_LEFT_OUT = 0.2  # beyond this share, the other rows no longer stand for the reference


def reference(dataset: Dataset, frame: pd.DataFrame, folder: Path | None) -> Reference:
    """`folder` is where its paths of pictures start, if not where the data's do."""
    if frame.empty:
        raise MeaError("It has no rows.")
    levels = [name for name in frame.index.names if name is not None and name not in frame]
    frame = (frame.reset_index(levels) if levels else frame).reset_index(drop=True)
    spelt = {plain_name(name): name for name in dataset.frame}
    frame = frame.rename(
        columns=lambda name: name if name in dataset.frame else spelt.get(plain_name(name), name)
    )
    frame = frame.loc[:, frame.columns.isin(dataset.frame.columns) & ~frame.columns.duplicated()]
    absent = [name for name in dataset.frame if name not in frame]
    needed = dataset.features.columns if isinstance(dataset, Table) else dataset.input_columns
    can_run = {*map(plain_name, needed)}.isdisjoint(map(plain_name, absent))
    if folder and can_run and dataset.input_kind == "image":
        name = dataset.input_columns[0]
        frame[name] = [_within(folder, cell) for cell in frame[name]]
    positions = len(dataset.frame) + np.random.default_rng(0).permutation(len(frame))
    if can_run:
        with suppress(MeaError):  # such as text in a column of numbers; the columns still compare
            both = dataset.without_ids().with_rows(frame)
            usable = positions[~np.isin(positions, list(both.unusable))]
            if len(usable) >= (1 - _MOST_LEFT_OUT) * len(frame):
                return Reference(both, usable, absent, True, left_out=len(frame) - len(usable))
    # The plain `with_rows` adds the rows' columns, and makes nothing of them for the model.
    both = Dataset.with_rows(dataset.without_ids(), frame)
    return Reference(both, positions, absent, False, left_out=0)


def _within(folder: Path, cell: object) -> object:
    is_path = isinstance(cell, str | os.PathLike)
    return str(folder / Path(str(cell).replace("\\", "/")).expanduser()) if is_path else cell


def challenger(first: Dataset, other: Dataset, threshold: float | None) -> Challenger:
    """`threshold` is the user's. It holds for a challenger too, unless that has its own."""
    if not pd.Index(other.ids.given).equals(pd.Index(first.ids.given)):
        raise MeaError("The data has changed since it was opened. Start again to compare models.")
    ours, theirs = first.classifier, other.classifier
    if first.is_regression != other.is_regression:
        raise MeaError("The challenger predicts a number, and the model decides among classes.")
    other.protected, other.descriptions = first.protected, first.descriptions
    if first.is_regression:
        other.favourable_side = first.favourable_side
        return Challenger(other, [0], theirs.rule)
    # Where both name their own classes, a class's number in one says nothing of the other.
    spellings = [theirs.adapter.names or theirs.classes]
    if not (theirs.adapter.names and ours.adapter.names):
        spellings += [theirs.classes, theirs.names]
    for labels in spellings:
        places = [ours.position_of(label) for label in labels]
        if len(places) == len(ours.names) and set(places) == set(range(len(places))):
            break
    else:
        raise MeaError(
            f"The challenger's classes are {some(theirs.names, 6)}, but the model's are "
            f"{some(ours.names, 6)}, so the two cannot be compared."
        )
    order, rule = [places.index(at) for at in range(len(places))], theirs.rule
    if rule.threshold is not None:
        rule = replace(rule, positive=order.index(rule.positive))
    elif threshold is not None and rule.unit == ours.rule.unit == "probability":
        rule = ours.rule
    # Asked about alone, it decides as it does in a comparison, and in the model's words.
    positive = ours.rule.positive if rule.threshold is None else rule.positive
    theirs.rule = replace(rule, positive=order[positive])
    theirs.names = [ours.names[order.index(at)] for at in range(len(order))]
    other.favourable = None if first.favourable is None else order[first.favourable]
    return Challenger(other, order, rule)
