"""Filling the prompts, which are text files: the system prompt, a line of `---`, the user's."""

import json
from functools import cache
from pathlib import Path

from mea.backbones.protocol import Prompt, Schema
from mea.words import shorten


def prompt(file: str | Path, schema: Schema, **values: object) -> Prompt:
    """`file` is a path, or the name of one here. Only its user's half has {fields}."""
    system, user = _halves(file if isinstance(file, Path) else Path(__file__).parent / file)
    lines = user.format(**values).splitlines()
    return Prompt(system, "\n".join(filter(None, lines)), schema)


def quoted(text: object, most: int = 60) -> str:
    """Someone's data as one short JSON string, so that it cannot pass for an instruction."""
    return json.dumps(shorten(str(text), most), ensure_ascii=False)


@cache
def _halves(file: Path) -> tuple[str, str]:
    system, user = file.read_text(encoding="utf-8").split("\n---\n")
    return system.strip(), user.strip()
