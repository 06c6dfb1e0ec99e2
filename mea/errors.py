"""Errors that are meant to be read: what was found, what was expected and what to do."""

import difflib
import logging
from collections.abc import Iterable

_log = logging.getLogger("mea")


class MeaError(ValueError):
    """A `ValueError` that the user can put right. The message is plain text and complete.

    `str(error)` has both of its parts, for the owner. A server sends only the first.

    Args:
        public: What may be shown to anyone who can ask.
        private: What another program said, which may hold rows, paths or keys.
    """

    def __init__(self, public: str = "", *, private: str | None = None) -> None:
        super().__init__(public)
        self.public, self.private = public, private

    def __str__(self) -> str:
        return f"{self.public} Cause: {self.private}." if self.private else self.public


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
    """Another program's error in one short line, for the owner's eyes only."""
    text = " ".join(str(error).split())
    text = text[:240] + "…" if len(text) > 240 else text.rstrip(".")
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def logged(error: BaseException) -> str:
    """Log another program's error, and return what an answer may say in its place."""
    _log.warning("%s", cause(error))
    return f"{type(error).__name__}, whose text is in the log"
