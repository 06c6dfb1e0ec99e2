"""Telling a table from texts and from images, and opening the right kind of dataset."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from mea.errors import MeaError
from mea.models import hub
from mea.models.dataset import Dataset
from mea.models.files import load_model, read_table
from mea.models.schema import plain_name, reads_text
from mea.models.table import Table

_FOR = {
    "table": ("features", "groups", "frozen", "directions", "ranges"),
    "text": ("text_columns", "tokenizer"),
    "image": ("image_column", "preprocess", "inpainter"),
}


def open_dataset(model: Any, data: Any, **options: Any) -> Dataset:
    """`options` are the `Agent`'s arguments about the model and its data."""
    options = {name: value for name, value in options.items() if _is_given(value)}
    place = Path(data).expanduser() if isinstance(data, str | os.PathLike) else None
    is_folder = place is not None and place.is_dir()
    frame = pd.DataFrame() if is_folder else read_table(place) if place else _as_frame(data)
    model = load_model(model) if isinstance(model, str | os.PathLike) else model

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
        from mea.models.texts import Texts

        return Texts(model, frame, **options)
    from mea.models.images import Images, list_folder

    if place and is_folder:
        frame, by_folder = list_folder(place)
        options = by_folder | options
    return Images(model, frame, folder=place if is_folder else place and place.parent, **options)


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
