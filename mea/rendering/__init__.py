"""The wording and the drawing that operations share. Every figure comes from a finding."""

from typing import Any


def word(*arguments: Any) -> str:
    from mea.operations.answering import word

    return word(*arguments)
