"""Telling a table from texts and from images, and opening the right kind of dataset."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from mea.errors import MeaError
from mea.inputs.dataset import Dataset
from mea.inputs.tabular.dataset import Table
from mea.io.files import existing, load_model, read_table
from mea.io.tables import Expected, Use, expected_by
from mea.models import hub
from mea.models.schema import plain_name, reads_text

_FOR = {
    "table": ("features", "groups", "frozen", "directions", "ranges"),
    "text": ("text_columns", "tokenizer"),
    "image": ("image_column", "preprocess", "inpainter"),
}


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
    place = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
    is_folder = place is not None and place.is_dir()
    file = existing(place, "data file") if place and not is_folder else None
    model = load_model(model) if isinstance(model, str | os.PathLike) else model
    if isinstance(data, Excerpt):
        frame = data.rows
    elif file:
        frame = read_table(file, expected_by(model, options))
    else:
        frame = pd.DataFrame() if is_folder else _as_frame(data)
    file_format = options.pop("file_format", {})
    if isinstance(options.get("concepts"), str | os.PathLike):
        options["concepts"] = _read_concepts(options, file_format)

    kind = (
        "image"
        if is_folder
        else "text"
        if reads_text(model) or _is_prose(model, frame, options)
        else "table"
    )
    kind = next((k for k in ("text", "image") if options.keys() & {*_FOR[k]}), kind)
    if pretrained := hub.unpack(model, options.get("tokenizer") or options.get("preprocess")):
        model, kind = pretrained.model, pretrained.input_kind
        options["tokenizer" if kind == "text" else "preprocess"] = pretrained.processor
    for other in _FOR.keys() - {kind}:
        for name in options.keys() & {*_FOR[other]}:
            raise MeaError(f"{name} is for a model of {other}s, and this one reads {kind}s.")

    if kind == "table":
        return Table(model, frame, **options)
    if kind == "text":
        from mea.inputs.text.dataset import Texts

        return Texts(model, frame, **options)
    from mea.inputs.image.dataset import Images, list_folder

    if place and is_folder:
        listed, by_folder = list_folder(place)
        frame, options = frame if isinstance(data, Excerpt) else listed, by_folder | options
    return Images(model, frame, folder=place if is_folder else place and place.parent, **options)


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


def _as_frame(data: Any) -> pd.DataFrame:
    try:
        return pd.DataFrame(data)
    except (ValueError, TypeError):
        raise MeaError(
            f"The data is a {type(data).__name__}. Pass a DataFrame, or the path of a table or of "
            "a folder of images."
        ) from None
