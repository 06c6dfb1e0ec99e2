"""Reading the models and tables that an operator names."""

import importlib
import os
import re
import sys
from functools import reduce
from pathlib import Path
from typing import Any

import joblib
import pandas as pd

from mea.errors import MeaError, cause, unknown
from mea.io.tables import Expected, TableFile
from mea.models import hub

IMPORT_PATH = re.compile(r"[^\W\d][\w.]*:[^\W\d][\w.]*")
_HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
_SAVED = (".joblib", ".pkl", ".pickle", ".sav", ".gz", ".pt", ".pth", ".bin", ".json", ".model")


def read_table(path: str | os.PathLike[str], expected: Expected | None = None) -> pd.DataFrame:
    return TableFile(existing(path, "data file"), expected or Expected()).whole()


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
