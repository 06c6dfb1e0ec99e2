"""Turning a file's bytes into text."""

import gzip
from collections.abc import Iterable
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO, Any

import chardet

WINDOWS = "cp1252"
# What Excel, Notepad and PowerShell save. Offered every encoding, chardet misreads nearly half of
# Western tables, since a few accented letters among numbers tell little.
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", WINDOWS)
_BLOCK, _BLOCKS = 2**16, 4


def encoding_of(file: Path) -> str:
    """Python's name for it. Memory is bounded, wherever the first accented letter comes."""
    with _open(file, "rb") as source:
        blocks = iter(partial(source.read, _BLOCK), b"")
        start = next(blocks, b"")
        sample = start + b"".join(islice((b for b in blocks if not b.isascii()), _BLOCKS))
    found = chardet.detect(
        sample,
        max_bytes=_BLOCK * (_BLOCKS + 1) - 1,  # which tells it that a full sample was cut short
        include_encodings=_ENCODINGS,
        compat_names=False,
    )
    return found["encoding"] or "utf-8"


def open_text(file: Path, encoding: str | None = None) -> IO[str]:
    return _open(file, "rt", encoding=encoding or encoding_of(file))


def is_garbled(text: str, known: Iterable[str]) -> bool:
    """Whether `text`, read as cp1252, may be one of `known` from a file in another encoding."""

    def in_ascii(word: str) -> bytes:
        return word.strip().encode("ascii", "ignore").lower()

    def is_western(word: str) -> bool:
        return word.encode(WINDOWS, "replace").decode(WINDOWS) == word

    return not text.isascii() and any(
        not word.isascii() and (in_ascii(word) == in_ascii(text) or not is_western(word))
        for word in known
    )


def _open(file: Path, mode: str, **options: Any) -> IO[Any]:
    opener: Any = gzip.open if file.suffix.lower() == ".gz" else open
    return opener(file, mode, **options)
