"""Reading mea.toml, whose keys are the arguments of `Agent`."""

import os
import re
import tomllib
from collections.abc import Collection
from inspect import signature
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from mea.agent import Agent
from mea.errors import MeaError, unknown
from mea.inputs.source import ModelName
from mea.io.files import IMPORT_PATH, existing, load_model
from mea.io.text import open_text
from mea.limits import Limits
from mea.words import shorten

VERSION = 1
# What TOML can hold of the arguments that also take Python objects.
_AS_TEXT = ("model", "data", "target", "llm", "parser_base")


def read_config(path: str | os.PathLike[str], overridden: Collection[str] = ()) -> dict[str, Any]:
    """Paths in the file are relative to the file."""
    file = existing(path, "settings file")
    raw = _parsed(file)
    if str(version := raw.pop("version", VERSION)) != str(VERSION):
        raise MeaError(f"{file} has version {version!r}, and this MEA reads {VERSION}. Upgrade it.")
    found = {key: _checked(key, value, file) for key, value in raw.items() if key not in overridden}
    for key in found.keys() & {"model", "data", "concepts", "llm", "parser_base"}:
        if isinstance(found[key], str):  # A path from Windows works anywhere.
            found[key] = found[key].replace("\\", "/")
    if "model" in found:
        found["model"] = load_model(found["model"], file.parent)
    for key in found.keys() & {"data", "concepts", "parser_base"}:
        if isinstance(found[key], str):
            found[key] = file.parent / Path(found[key]).expanduser()
    for key in found.keys() & {"reference", "challenger"}:
        if not isinstance(found[key], str):
            raise MeaError(f"{file}: {key} should be a path or a name, in quotes.")
        found[key] = found[key].replace("\\", "/")
    if "reference" in found:
        found["reference"] = file.parent / Path(found["reference"]).expanduser()
    if "challenger" in found:
        found["challenger"] = ModelName(found["challenger"], file.parent.absolute())
    for key in found.keys() & {"tokenizer", "preprocess", "inpainter"}:
        if IMPORT_PATH.fullmatch(str(found[key])):
            found[key] = load_model(found[key], file.parent)
        elif key != "inpainter":
            raise MeaError(f"{file}: {key} should be written as module:attribute.")
    if found.get("llm") not in (None, "local", "none") and (file.parent / found["llm"]).is_dir():
        found["llm"] = file.parent / found["llm"]
    return found


def _parsed(file: Path) -> dict[str, Any]:
    try:
        with open_text(file) as source:
            return tomllib.loads(text := source.read())
    except UnicodeDecodeError:
        raise MeaError(f"{file} cannot be read as text. Save it in UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        at = re.search(r"at line (\d+)", str(error))
        # As Python would write it, which shows up a no-break space.
        line = " in " + repr(shorten(text.split("\n")[int(at[1]) - 1], 80)) if at else ""
        raise MeaError(
            f"{file} is not valid TOML: {error}{line}. Text goes in straight quotes, and a Windows "
            r"path in single ones: data = 'C:\loans.csv'."
        ) from None


def _checked(key: str, value: Any, file: Path) -> Any:
    arguments = signature(Agent).parameters
    if key not in arguments:
        raise MeaError(f"{file}: {unknown('setting', key, arguments)}")
    if isinstance(value, str) and any(character < " " for character in value):
        raise MeaError(f"{file}: {key} has a backslash in double quotes. Use single quotes.")
    try:
        annotation = str if key in _AS_TEXT else arguments[key].annotation
        return TypeAdapter(annotation).validate_python(value)
    except ValidationError as error:
        first = error.errors()[0]
        if first["type"] == "extra_forbidden":
            raise MeaError(
                f"{file}: {unknown('limit', first['loc'][0], Limits.model_fields)}"
            ) from None
        raise MeaError(f"{file}: {key} = {value!r} is not valid. {first['msg']}.") from None
