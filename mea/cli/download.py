"""`mea download`."""

import argparse
from pathlib import Path

from mea.errors import MeaError, cause

_LANGUAGE_MODEL_FILES = ["*.json", "*.txt", "*.jinja", "model.safetensors"]


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--to", type=Path, metavar="FOLDER", help="to copy to another machine (default: the cache)")
    add("--parser-only", action="store_true", help="without the default language model")


def run(options: argparse.Namespace) -> int:
    from huggingface_hub import snapshot_download

    from mea.backbones.adapters import DEFAULT_LOCAL, copy_shipped
    from mea.parser import weights

    wanted = [("parser_base", "parser", weights.BASE, [*weights.FILES])]
    if not options.parser_only:
        wanted.append(("llm", "llm/base", DEFAULT_LOCAL, _LANGUAGE_MODEL_FILES))
    for setting, subfolder, name, files in wanted:
        folder = options.to and options.to.expanduser().resolve() / subfolder
        try:
            snapshot_download(name, allow_patterns=files, ignore_patterns=["*/*"], local_dir=folder)
        except Exception as error:  # The hub's errors, and its HTTP client's, share no base.
            raise MeaError(
                f"{name} could not be downloaded ({cause(error)}). Check the connection."
            ) from error
        if folder and setting == "llm":
            folder = copy_shipped(beside=folder)
        print(f"{setting} = '{folder}'" if folder else f"{name} is in the cache.")
    return 0
