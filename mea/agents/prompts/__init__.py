"""Filling the prompts, which are text files: the system prompt, a line of `---`, the user's."""

import hashlib
import json
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

from mea.backbones.protocol import Prompt, Schema
from mea.words import shorten

T = TypeVar("T")


def prompt(file: str | Path, schema: Schema, **values: object) -> Prompt:
    """`file` is a path, or the name of one here. Lines left empty by `values` are dropped.

    The system half is cached, so its {fields} should seldom change, and never hold users' text.
    """
    halves = _halves(file if isinstance(file, Path) else Path(__file__).parent / file)
    system, user = ("\n".join(filter(None, half.format(**values).split("\n"))) for half in halves)
    return Prompt(system, user, schema)


def quoted(text: object, most: int = 60) -> str:
    """Someone's data as one short JSON string, so that it cannot pass for an instruction."""
    return json.dumps(shorten(str(text), most), ensure_ascii=False)


def shuffled(items: Iterable[T], seed: object) -> list[T]:
    """In an order that depends on `seed` alone, so that a place in a list gives nothing away."""
    return sorted(items, key=lambda item: hashlib.sha256(f"{seed} {item}".encode()).digest())


@cache
def _halves(file: Path) -> tuple[str, str]:
    system, user = file.read_text(encoding="utf-8").split("\n---\n")
    return system.strip(), user.strip()
