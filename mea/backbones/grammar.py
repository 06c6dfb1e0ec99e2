"""Holding a local model to a schema, token by token."""

import json
from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from mea.backbones.protocol import BackboneFailed, Schema


@dataclass(frozen=True)
class Piece:
    grammar: str
    guesses: Sequence[str] = ()
    """Ways in which the reply may run from here, the likeliest first."""


Pieces = Generator[Piece, str, None]
"""Yields a reply's next piece, and is sent the text written for it."""


class Guide:
    """Says which tokens may come next in a reply.

    No grammar of reasonable size can forbid repeats in a list, and small models love to repeat.
    So the reply is written in pieces, each under a grammar made from the options still unused.
    """

    def __init__(self, tokenizer: LLTokenizer, schema: Schema) -> None:
        self._tokenizer = tokenizer
        self._pieces = _pieces(schema)
        self._written: list[int] = []
        self.text = ""
        self.done = False
        self._start(next(self._pieces))

    def forced(self) -> list[int]:
        """Take the tokens about which there is no choice. They cost no step of their own."""
        tokens: list[int] = []
        while not self.done and (ahead := self._matcher.compute_ff_tokens()):
            self.take(ahead)
            tokens += ahead
        return tokens

    def guess(self) -> list[int]:
        """Tokens that may well come next, on the bet that options are taken in their order."""
        written = self._tokenizer.decode_str(self._written)
        rest = next((text for text in self._guesses if text.startswith(written)), written)
        return self._tokenizer.tokenize_str(rest[len(written) :])

    def allowed(self) -> NDArray[np.bool_]:
        bits = np.frombuffer(self._matcher.compute_bitmask(), dtype=np.uint8)
        return np.unpackbits(bits, bitorder="little")[: self._tokenizer.vocab_size].astype(bool)

    def take(self, tokens: list[int]) -> None:
        self._matcher.consume_tokens(tokens)
        self._raise_any_error()
        self._written += tokens
        if self._matcher.is_accepting():
            piece = self._tokenizer.decode_str(self._written)
            self.text += piece
            try:
                self._start(self._pieces.send(piece))
            except StopIteration:
                self.done = True

    def _start(self, piece: Piece) -> None:
        grammar = LLMatcher.grammar_from_lark(piece.grammar)
        self._matcher = LLMatcher(self._tokenizer, grammar, log_level=0)
        self._guesses = piece.guesses
        self._written = []
        self._raise_any_error()

    def _raise_any_error(self) -> None:
        if self._matcher.is_error():
            raise BackboneFailed(f"its grammar failed: {self._matcher.get_error()[:200]}")


def _pieces(schema: Schema) -> Pieces:
    """Each piece runs on to the start of the next value, where a token would end anyway."""
    fields = list(schema["properties"].items())
    openings = [f'"{name}": ' + ('["' if _options(field) else "") for name, field in fields]
    closings = [*(f", {opening}" for opening in openings[1:]), "}"]
    lead = "{" + openings[0]
    for (_, field), closing in zip(fields, closings, strict=True):
        if not (left := _options(field)):
            value = f"value: %json {json.dumps(field)}"
            yield Piece(f"start: {_quote(lead)} value {_quote(closing)}\n{value}")
            lead = ""
        for count in range(1, len(left) + 1):
            more = ['", "'] if count < field["maxItems"] and len(left) > 1 else []
            stop = [f'"]{closing}'] if count >= field["minItems"] or not more else []
            texts = {
                f"{lead}{option}{end}": (option, end in stop)
                for option in left
                for end in more + stop
            }
            room = field["maxItems"] - count
            guesses = [
                lead + '", "'.join([option, *[each for each in left if each != option][:room]])
                for option in left
            ]
            grammar = f"start: TEXT\nTEXT: {' | '.join(map(_quote, texts))}"
            option, last = texts[(yield Piece(grammar, guesses))]
            left.remove(option)
            lead = ""
            if last:
                break


def _options(field: Schema) -> list[str]:
    """Those of a list that may not be empty, as they are written between quotes."""
    options = field.get("items", {}).get("enum", ()) if field.get("minItems") else ()
    return [_quote(option)[1:-1] for option in options]


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
