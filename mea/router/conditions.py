"""The record of which rows a question means, and how they would differ."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from mea import words
from mea.errors import MeaError
from mea.request import Change
from mea.router import scopes, values
from mea.router.columns import Column
from mea.router.tokens import Token, Tokens
from mea.router.values import Options

LINKS = ("", "little", "be", "were", "have", "would", "to", "==", "it", "they", "from")
"""Tags of the words that may stand between a negation, or a subject, and its condition."""


@dataclass
class Condition:
    token: Token
    subject: str
    """The column's name, or "label" or "prediction"."""
    options: Options


class Conditions:
    """What has been read so far. Each token that is used gets a role."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.found: list[Condition] = []
        self.changes: list[Change] = []
        self.doubts: list[str] = []
        self.supposed = scopes.supposed(tokens)
        self.last: Column | None = None

    def add(self, token: Token, subject: str, options: Options) -> None:
        token.role = "GROUP"
        self.found.append(Condition(token, subject, options))

    @contextmanager
    def noting_doubts(self, token: Token) -> Iterator[None]:
        try:
            yield
        except MeaError as doubt:
            self.doubts.append(str(doubt))
            token.role = token.role or ("CHANGE" if token in self.supposed else "GROUP")

    def is_replaced(self, at: int) -> bool:
        """The old value, in "30 instead of 40" and "from Private to Federal"."""
        before = self.tokens.at(self.tokens.seek(at, -1, ("little", "for", "be"), most=3))
        leaves = before.tag == "from" or "from" in self.tokens[at].text.split()
        leaves &= self.tokens.at(at + 1).tag == "to"
        if (before.tag == "instead" or leaves) and self.tokens[at] in self.supposed:
            self.tokens[at].role = "CHANGE"
            if before.tag in ("instead", "from"):
                before.role = "CHANGE"
        return bool(self.tokens[at].role)

    def take_negation(self, token: Token | None) -> bool:
        if token is None:
            return False
        at = self.tokens.seek(self.tokens.index(token), -1, (*LINKS, "for", "with"), most=6)
        negation = self.tokens.at(at)
        if negation.tag != "not" or negation.role or self.tokens.at(at - 1).text == "why":
            return False
        negation.role = "GROUP"
        return True

    def keep(self, token: Token, column: Column, options: Options, changed: bool) -> None:
        self.last = column
        if changed:
            token.role = "CHANGE"
            self.changes.append(values.as_change(column, options))
        else:
            self.add(token, column.name, options)

    def doubt_between(self, columns: list[Column]) -> None:
        names = list(dict.fromkeys(column.name for column in columns))
        if len(names) > 1:
            self.doubts.append(f"Which column do you mean: {words.listing(names[:6], 'or')}?")
