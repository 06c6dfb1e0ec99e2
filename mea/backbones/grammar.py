"""Holding a local model to a schema, token by token."""

import json
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from llguidance import LLMatcher, LLTokenizer
from numpy.typing import NDArray

from mea.backbones.protocol import BackboneFailed, Prompt, Schema

# By default any amount of white space is allowed, and a small model may write it for ever.
_FIXED_SPACING = {
    "x-guidance": {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
}


@dataclass(frozen=True)
class Piece:
    grammar: str
    guesses: Sequence[str] = ()
    """Ways in which the reply may run from here, the likeliest first."""


Pieces = Generator[Piece, str, str]
"""Yields a reply's next piece, and is sent the text written for it. Returns the reply."""


class Guide:
    """Says which tokens may come next in a reply.

    No grammar of reasonable size can forbid repeats in a list, and small models love to repeat.
    So the reply is written in pieces, each under a grammar made from the options still unused.
    """

    def __init__(self, tokenizer: LLTokenizer, prompt: Prompt) -> None:
        self._tokenizer = tokenizer
        self._pieces = _pieces(prompt.schema, prompt.cues)
        self._written: list[int] = []
        self.text = ""
        """The reply, less its cues, once it is done."""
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
            try:
                self._start(self._pieces.send(self._tokenizer.decode_str(self._written)))
            except StopIteration as end:
                self.text, self.done = end.value, True

    def _start(self, piece: Piece) -> None:
        grammar = LLMatcher.grammar_from_lark(piece.grammar)
        self._matcher = LLMatcher(self._tokenizer, grammar, log_level=0)
        self._guesses = piece.guesses
        self._written = []
        self._raise_any_error()

    def _raise_any_error(self) -> None:
        if self._matcher.is_error():
            raise BackboneFailed(f"its grammar failed: {self._matcher.get_error()[:200]}")


def _pieces(schema: Schema, cues: Mapping[str, str]) -> Pieces:
    """Each piece runs on to the start of the next value, where a token would end anyway."""
    fields = [(name, field, _options(field, cues)) for name, field in schema["properties"].items()]
    openings = [f'"{name}": ' + ('["' if options else "") for name, _, options in fields]
    closings = [*(f", {opening}" for opening in openings[1:]), "}"]
    reply, lead = "", "{" + openings[0]
    for (_, field, left), closing in zip(fields, closings, strict=True):
        if not left:
            value = f"value: %json {json.dumps(field | _FIXED_SPACING)}"
            reply += yield Piece(f"start: {_quote(lead)} value {_quote(closing)}\n{value}")
            lead = ""
        for count in range(1, len(left) + 1):
            more = ['", "'] if count < field["maxItems"] and len(left) > 1 else []
            stop = [f'"]{closing}'] if count >= field["minItems"] or not more else []
            texts = {
                f"{lead}{option}{end}": (option, end) for option in left for end in more + stop
            }
            room = field["maxItems"] - count
            guesses = [
                lead + '", "'.join([option, *[each for each in left if each != option][:room]])
                for option in left
            ]
            grammar = f"start: TEXT\nTEXT: {' | '.join(map(_quote, texts))}"
            option, end = texts[(yield Piece(grammar, guesses))]
            reply, lead = reply + lead + left.pop(option) + end, ""
            if end in stop:
                break
    return reply


def _options(field: Schema, cues: Mapping[str, str]) -> dict[str, str]:
    """Those of a list that may not be empty, as they stand between quotes: with cues, and bare."""
    options = field.get("items", {}).get("enum", ()) if field.get("minItems") else ()
    return {_quote(cues.get(each, "") + each)[1:-1]: _quote(each)[1:-1] for each in options}


def _quote(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
