"""Reading the models and tables that an operator names."""

import glob
import importlib
import os
import re
import sys
from functools import reduce
from pathlib import Path
from typing import Any

import duckdb
import joblib
import numpy as np
import pandas as pd

from mea.errors import MeaError, cause, unknown
from mea.models import hub

IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_SAVED = (".joblib", ".pkl", ".pickle", ".sav", ".gz", ".pt", ".pth", ".bin", ".json", ".model")


def read_table(path: str | os.PathLike[str]) -> pd.DataFrame:
    file = existing(path, "data file")
    try:
        frame = pd.read_parquet(file) if file.suffix.lower() == ".parquet" else _read_csv(file)
    except Exception as error:
        raise MeaError(
            f"{file} could not be read ({cause(error)}). Save it as Parquet, or as CSV in UTF-8 "
            "with the column names on the first line."
        ) from error
    frame = frame.dropna(how="all")
    sums, last = frame.iloc[:-1].sum(numeric_only=True), frame.tail(1).select_dtypes("number")
    if len(frame) > 10 and (np.isclose(last, sums) & (sums.abs() > 1).to_numpy()).any():
        raise MeaError(f"The last row of {file} holds the totals of the others. Remove it.")
    return frame


def _read_csv(file: Path) -> pd.DataFrame:
    """DuckDB finds the layout. pandas reads the values, as it did for the model's training."""
    with duckdb.connect() as engine:
        sniff = "SELECT Delimiter, SkipRows FROM sniff_csv(?)"
        ((separator, title_lines),) = engine.execute(sniff, [glob.escape(str(file))]).fetchall()
    return pd.read_csv(
        file, sep=separator, skiprows=title_lines, float_precision="round_trip", low_memory=False
    )


def load_model(source: str | os.PathLike[str], folder: Path = Path()) -> Any:
    """A joblib file or `module:attribute`, which run code, or a transformers model, which does not.

    Files and modules are looked for in `folder`.
    """
    if IMPORT_PATH.fullmatch(str(source)):
        return _import(str(source), folder)
    path = folder / Path(source).expanduser()
    if (path / "config.json").is_file():
        return hub.load(str(path))
    if _HUB_NAME.fullmatch(str(source)) and not path.exists() and path.suffix not in _SAVED:
        return hub.load(str(source))
    file = existing(path, "model file")
    try:
        return joblib.load(file)
    except Exception as error:
        raise MeaError(
            f"{file} could not be loaded ({cause(error)}). Save the model with joblib.dump, with "
            "the same packages installed as here, or name it as module:attribute."
        ) from error


def existing(path: str | os.PathLike[str], what: str) -> Path:
    file = Path(path).expanduser()
    if file.is_file():
        return file
    beside = file.parent.glob(f"*{file.suffix}") if file.suffix.isascii() else ()
    if names := [other for other in beside if other.is_file()]:
        raise unknown(what, file, sorted(names))
    raise MeaError(f"There is no {what} {str(file)!r}. Check the path: it means {file.resolve()}.")


def _import(source: str, folder: Path) -> Any:
    module, _, attribute = source.partition(":")
    sys.path.insert(0, place := str(folder.resolve()))
    try:
        return reduce(getattr, attribute.split("."), importlib.import_module(module))
    except Exception as error:
        raise MeaError(
            f"{source} could not be imported ({cause(error)}). It should name a module in "
            f"{place} or an installed one, and a model or function in it."
        ) from error
    finally:
        sys.path.remove(place)
