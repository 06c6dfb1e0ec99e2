"""Telling a table from texts and from images, and opening the right kind of dataset."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from mea.errors import MeaError
from mea.inputs import comparisons
from mea.inputs.dataset import Challenger, Dataset, Reference
from mea.inputs.frames import as_frame, has_stored_zeros, is_unnamed, with_names
from mea.inputs.tabular.dataset import Table
from mea.io.files import existing, load_model, read_table
from mea.io.tables import Expected, Use, expected_by
from mea.models import hub
from mea.models.adapters import final_step
from mea.models.classes import plain_names, sorted_labels
from mea.models.schema import find_column, plain_name, reads_text, schema_of
from mea.results import InputKind

_FOR: dict[InputKind, tuple[str, ...]] = {
    "table": ("features", "groups", "frozen", "directions", "ranges", "allowed", "reason_codes"),
    "text": ("text_columns", "tokenizer"),
    "image": ("image_column", "preprocess", "inpainter"),
}
# The arguments that a challenger shares. The others are about the first model or its answers.
_SHARED = (
    *("target", "id_column", "class_names", "outcome_names", "concepts", "file_format", "limits"),
    *("output_name", "output_names"),
    *("features", "text_columns", "tokenizer", "image_column", "preprocess"),
)


@dataclass(frozen=True)
class ModelName:
    """A model that is not loaded yet, and the folder in which to look for it."""

    name: str | os.PathLike[str]
    folder: Path


@dataclass(frozen=True)
class Excerpt:
    """Data from a file or a folder, of which only these rows are wanted."""

    path: Path
    rows: pd.DataFrame

    def __fspath__(self) -> str:
        return str(self.path)


def open_dataset(model: Any, data: Any, **options: Any) -> Dataset:
    """`options` are the `Agent`'s arguments about the model and its data."""
    options = {name: value for name, value in options.items() if _is_given(value)}
    for name in options.keys() & {"class_names", "outcome_names"}:
        options[name] = plain_names(options[name])
    for name in options.keys() & {"features", "output_names"}:
        options[name] = list(options[name])
    reference, challenger = options.pop("reference", None), options.pop("challenger", None)
    model = load_model(model) if isinstance(model, str | os.PathLike) else model
    dataset = _open(model, data, dict(options))
    if isinstance(reference, str | os.PathLike):
        reference = Path(reference).expanduser().absolute()
        if not reference.is_dir():
            existing(reference, "reference file")
    if reference is not None:
        dataset.open_reference = partial(_open_reference, dataset, model, reference, options)
    if isinstance(challenger, str | os.PathLike):
        challenger = ModelName(challenger, Path.cwd())
    if challenger is not None:
        data = Path(data).expanduser().absolute() if isinstance(data, str | Path) else data
        dataset.open_challenger = partial(_open_challenger, dataset, challenger, data, options)
    return dataset


def _open(model: Any, data: Any, options: dict[str, Any]) -> Dataset:
    place = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
    is_folder = place is not None and place.is_dir()
    file = existing(place, "data file") if place and not is_folder else None
    labels = options.pop("target") if np.ndim(options.get("target", "")) else None
    native = None
    if isinstance(data, Excerpt):
        frame = data.rows
    elif file:
        frame = read_table(file, expected_by(model, options))
    elif is_folder:
        frame = pd.DataFrame()
    else:
        frame, native = as_frame(data, options["limits"])
    if is_unnamed(data):
        frame = _named(frame, data, model, options)
    if labels is not None:
        frame, options["target"] = _with_labels(frame, labels)
    file_format = options.pop("file_format", {})
    if isinstance(options.get("concepts"), str | os.PathLike):
        options["concepts"] = _read_concepts(options, file_format)

    kind = "image" if is_folder else _kind(model, frame, options)
    processor = options.get("tokenizer") or options.get("preprocess")
    if pretrained := hub.unpack(model, processor, _candidates(model, frame, options)):
        model, kind = pretrained, pretrained.input_kind
        options["tokenizer" if kind == "text" else "preprocess"] = pretrained.processor
    for other in _FOR.keys() - {kind}:
        for name in options.keys() & {*_FOR[other]}:
            raise MeaError(f"{name} is for a model of {other}s, and this one reads {kind}s.")

    dataset: Dataset
    if kind == "table":
        dataset = Table(model, frame, native=native, **options)
    elif kind == "text":
        from mea.inputs.text.dataset import Texts

        dataset = Texts(model, frame, **options)
    else:
        from mea.inputs.image.dataset import Images, list_folder

        if place and is_folder:
            listed, by_folder = list_folder(place)
            frame, options = frame if isinstance(data, Excerpt) else listed, by_folder | options
        folder = place if is_folder else place and place.parent
        dataset = Images(model, frame, folder=folder, **options)
    names = list(dict.fromkeys([*dataset.frame, *(group.name for group in dataset.dummies)]))
    dataset.protected = [str(find_column(name, names)) for name in dataset.protected]
    return dataset


def _open_reference(dataset: Dataset, model: Any, data: Any, options: dict[str, Any]) -> Reference:
    options = options | {"target": dataset.target}
    try:
        if not isinstance(data, Path):
            frame = as_frame(data, dataset.limits)[0]
            frame = _named(frame, data, model, options) if is_unnamed(data) else frame
            return comparisons.reference(dataset, frame, None)
        if not data.is_dir():
            frame = read_table(data, expected_by(model, options))
            return comparisons.reference(dataset, frame, data.parent)
        if dataset.input_kind != "image":
            raise MeaError(f"{data} is a folder, and this model reads no pictures.")
        from mea.inputs.image.dataset import list_folder

        names = {"path": dataset.input_columns[0], "label": dataset.target or "label"}
        return comparisons.reference(dataset, list_folder(data)[0].rename(columns=names), data)
    except MeaError as error:
        raise MeaError(
            "The reference cannot be read as the data is.", private=str(error)
        ) from error


def _open_challenger(first: Dataset, model: Any, data: Any, given: dict[str, Any]) -> Challenger:
    options = {name: value for name, value in given.items() if name in _SHARED}
    if first.is_regression:
        options["output"] = "value"
    if first.input_kind == "text":
        options["text_columns"] = first.input_columns
    elif first.input_kind == "image":
        options["image_column"] = first.input_columns[0]
    try:
        model = load_model(model.name, model.folder) if isinstance(model, ModelName) else model
        if isinstance(model, hub.Pretrained) or hub.is_pipeline(model):  # It brings its own.
            options = {k: v for k, v in options.items() if k not in ("tokenizer", "preprocess")}
        try:
            other = _open(model, data, dict(options))
        except MeaError:  # With other classes the names do not fit, and the next step says so.
            other = _open(model, data, {k: v for k, v in options.items() if "_names" not in k})
    except MeaError as error:
        raise MeaError("The challenger cannot be run on this data.", private=str(error)) from error
    return comparisons.challenger(first, other, given.get("threshold"))


def _kind(model: Any, frame: pd.DataFrame, options: dict[str, Any]) -> InputKind:
    for kind in ("text", "image"):
        if options.keys() & set(_FOR[kind]):
            return kind
    return "text" if reads_text(model) or _is_prose(model, frame, options) else "table"


def _named(frame: pd.DataFrame, array: Any, model: Any, options: dict[str, Any]) -> pd.DataFrame:
    """An array's columns take the names in `features`, or else those that the model knows."""
    if has_stored_zeros(array) and type(final_step(model)).__module__.startswith("xgboost"):
        raise MeaError(
            "The sparse matrix stores some zeros and leaves others out, and XGBoost reads only "
            "those that are left out as missing. Pass a DataFrame with NaN for what is missing."
        )
    if features := options.get("features"):
        others = (options.get("target"), options.get("id_column"))
        options["features"] = [name for name in features if name not in others]
        return with_names(frame, features)
    known = schema_of(model).columns or []
    return with_names(frame, known) if len(known) == frame.shape[1] else frame


def _with_labels(frame: pd.DataFrame, labels: Any) -> tuple[pd.DataFrame, str]:
    """For a target that is given as the labels themselves, in the order of the rows."""
    if np.shape(labels) != (len(frame),):
        raise MeaError(
            f"target should name a column, or hold one label for each of the {len(frame):,} rows."
        )
    index = labels.index if isinstance(labels, pd.Series) else frame.index
    if not index.equals(frame.index) and set(index) == set(frame.index):
        raise MeaError("The target's index is in another order than the data's. Align them.")
    name = str(getattr(labels, "name", None) or "target")
    while name in frame:
        name += "_"
    return frame.assign(**{name: np.asarray(labels)}), name


def _candidates(model: Any, frame: pd.DataFrame, options: dict[str, Any]) -> list[Any]:
    """The labels for a zero-shot pipeline: the classes' names, or else the target's."""
    if not hub.is_pipeline(model):
        return []
    if names := options.get("class_names"):
        return list(names)
    if "target" not in options or frame.empty:
        return []
    return sorted_labels(frame[find_column(options["target"], frame.columns)].dropna().unique())


def _read_concepts(options: dict[str, Any], file_format: Mapping[str, str]) -> pd.DataFrame:
    """Indexed by the column that is named as the ids or the target are, or else by the first."""
    keys = [options[name] for name in ("id_column", "target") if name in options]
    encoding = {key: value for key, value in file_format.items() if key == "encoding"}
    uses = {key: Use(key, is_read=False) for key in keys}
    table = read_table(options["concepts"], Expected(uses, Use(is_read=False), encoding))
    return table.set_index(next((key for key in keys if key in table), table.columns[0]))


def _is_prose(model: Any, frame: pd.DataFrame, options: dict[str, Any]) -> bool:
    """Whether a function's only input is a column of sentences, which no table's would be."""
    named = {plain_name(options.get(name)) for name in ("target", "id_column")}
    inputs = [name for name in frame if plain_name(name) not in named]
    if not callable(model) or len(inputs) != 1 or frame.empty:
        return False
    return frame[inputs[0]].head(200).astype(str).str.count(r"\s").mean() >= 2


def _is_given(value: Any) -> bool:
    return value is not None and not (isinstance(value, Sequence) and len(value) == 0)
