"""Asking back."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from mea.parser.labels import Span
from mea.request import Request

CANNOT = "I cannot answer that."
UNSURE = "I am not sure that I read that right. Do you mean this?"


@dataclass(frozen=True)
class Reading:
    """What a parser made of a message. If `request.unclear` is set, `choices` may settle it."""

    request: Request
    choices: list[Request] = field(default_factory=list)


class Unclear(Exception):
    """A message cannot be acted on. The text is what to ask or tell the person.

    `instead` has clearer spans to offer in place of `span`.
    """

    def __init__(
        self, text: str, span: Span | None = None, instead: Mapping[str, Span] | None = None
    ) -> None:
        super().__init__(text)
        self.span, self.instead = span, dict(instead or {})


class Unmatched(Unclear):
    """A span names nothing that the data has."""


class Contradictory(Unclear):
    """The parse says what nobody would, such as two values for a column, so it is likely wrong."""
