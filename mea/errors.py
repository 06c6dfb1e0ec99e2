"""Errors that are meant to be read: what was found, what was expected and what to do."""

import difflib
from collections.abc import Iterable


class MeaError(ValueError):
    """Something that the user can put right. The message is plain text and complete."""


def unknown(what: str, name: object, known: Iterable[object]) -> MeaError:
    """The error for a name that does not exist, with the nearest names that do."""
    names = {str(each).casefold(): str(each) for each in known}
    close = difflib.get_close_matches(str(name).casefold(), names, n=3)
    if close:
        advice = f"Did you mean {' or '.join(repr(names[each]) for each in close)}?"
    else:
        advice = f"Choose from {some(names.values())}."
    return MeaError(f"There is no {what} {str(name)!r}. {advice}")


def some(names: Iterable[object], most: int = 12) -> str:
    """The first few names, quoted, and how many are left."""
    quoted = [repr(str(name)) for name in names]
    rest = f" and {len(quoted) - most:,} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest


def cause(error: BaseException) -> str:
    """Another library's error in one short line."""
    text = " ".join(str(error).split())
    text = text[:240] + "…" if len(text) > 240 else text.rstrip(".")
    return f"{type(error).__name__}: {text}" if text else type(error).__name__
