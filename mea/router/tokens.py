"""A question, or a name from the data, as a list of tagged tokens."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from mea.router.english import CONCEPTS, REWRITES, TAGS, stem
from mea.router.numbers import DATE, DIGITS, read_date, read_number

MARKS = {"pasted": "\ue000", "words": "\ue001", "area": "\ue002"}
"""Characters that stand for what was lifted out of a question before it was split."""
PERSON = ("person", "people")
COMPARISONS = (">", "<", ">=", "<=", "==")

_PIECE = re.compile(
    rf"(?P<skip>\([0-9a-c]\)|(?<=\w)'(?:s|ve|d|ll)\b|(?<=\bno)\.|(?<=\bvs)\.)|{DATE}|{DIGITS}"
    r"|[^\W_]+?(?=n't\b)|n't\b|'(?:re|m)\b|[^\W_]+|[<>=!]=|=[<>]|(?<=[0-9k]) ?[-–] ?(?=[$€£]?[0-9])"
    r"|[<>=≤≥≠#%+&,.?!;:\ue000-\ue002]",
    re.IGNORECASE,
)
_HUMP = re.compile(r"[a-z][A-Z]|[A-Z]{2}[a-z]{2}")
_CAMEL = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_SHORT = {"n't": "not", "'re": "are", "'m": "am", "ca": "can", "wo": "will", "-": "to", "–": "to"}
_DIRECTIONS = {">": ">", ">=": ">", "or>": ">", "<": "<", "<=": "<", "or<": "<", "not": "not"}
_OPENINGS = {phrase.split()[0] for phrase in (*TAGS, *REWRITES)}
_MARKED = {mark: tag for tag, mark in MARKS.items()}
_NO_MORE = ("stopped", "ceased", "gave up", "no longer", "ex")
_LONGEST = 5


@dataclass(eq=False)
class Token:
    """A word or a phrase. Later stages merge tokens, and mark those that they acted on."""

    text: str
    start: int
    end: int
    tag: str = ""
    value: Any = None
    hint: Any = None
    """What of the data this everyday word could also mean, should the grammar need it to."""
    role: str = ""
    """What it was used as, if it was: GROUP, CHANGE, NUM and so on."""

    @property
    def key(self) -> str:
        """What names are matched on."""
        if self.tag in ("number", "ordinal"):
            return str(self.value)
        if self.text in _NO_MORE:
            return "former"  # One who has stopped smoking is not one who never smoked.
        return _DIRECTIONS.get(self.tag) or stem(self.text)

    @property
    def concept(self) -> str:
        return CONCEPTS.get(stem(self.text), "") if self.value is None else ""


class Tokens(list[Token]):
    def at(self, index: int) -> Token:
        """The token at `index`, or a full stop beyond either end."""
        return self[index] if 0 <= index < len(self) else Token("", 0, 0, "stop")

    def merge(self, first: int, last: int, tag: str, value: Any) -> Token:
        text = " ".join(token.text for token in self[first : last + 1])
        token = Token(text, self[first].start, self[last].end, tag, value)
        self[first : last + 1] = [token]
        return token

    def seek(self, index: int, step: int, over: Sequence[str], most: int = 8) -> int:
        """The index of the nearest token, going by `step`, whose tag is not in `over`."""
        for _ in range(most):
            index += step
            if self.at(index).tag not in over:
                break
        return index

    def tagged(self, *tags: str) -> list[Token]:
        return [token for token in self if token.tag in tags]

    def says(self, *words: str) -> bool:
        """Whether any of these words, or concepts, is among the tokens."""
        return any(token.text in words or token.concept in words for token in self)


def tokenize(text: str, respell: Callable[[str], str] = str) -> Tokens:
    """`respell` may put a word right, as one or several words."""
    pieces = [Token(w, p.start, p.end) for p in _pieces(text) for w in _respelt(p.text, respell)]
    pieces = list(_rewritten(pieces))
    words = [piece.text for piece in pieces]
    tokens, at = Tokens(), 0
    while at < len(words):
        tag, value, length = _next(words, at)
        end = pieces[at + length - 1].end
        tokens.append(Token(" ".join(words[at : at + length]), pieces[at].start, end, tag, value))
        at += length
    return tokens


def _pieces(text: str) -> Iterator[Token]:
    for match in _PIECE.finditer(text.replace("’", "'")):
        word, start = match[0], match.start()
        if match["skip"]:
            continue
        if word.isascii() and word.isalnum() and _HUMP.search(word):
            for part in _CAMEL.finditer(word):
                yield Token(part[0].lower(), start + part.start(), start + part.end())
        else:
            word = word.strip().casefold()
            whole = word in ("ca", "wo") and text[match.end() : match.end() + 1] != "n"
            yield Token(word if whole else _SHORT.get(word, word), start, match.end())


def _respelt(word: str, respell: Callable[[str], str]) -> list[str]:
    plain = word.isalpha() and word not in REWRITES and not read_number([word], 0)
    return respell(word).split() if plain else [word]


def _rewritten(pieces: list[Token]) -> Iterator[Token]:
    words, at = [piece.text for piece in pieces], 0
    while at < len(words):
        phrase = _phrase(words, at, REWRITES)
        length = len(phrase.split()) or 1
        for word in REWRITES[phrase].split() if phrase else [words[at]]:
            yield Token(word, pieces[at].start, pieces[at + length - 1].end)
        at += length


def _phrase(words: list[str], at: int, table: Mapping[str, str]) -> str:
    lengths = range(_LONGEST if words[at] in _OPENINGS else 0, 0, -1)
    return next((p for n in lengths if (p := " ".join(words[at : at + n])) in table), "")


def _next(words: list[str], at: int) -> tuple[str, Any, int]:
    """The tag, value and length of the token that starts at `at`."""
    word = words[at]
    if word in _MARKED:
        return _MARKED[word], None, 1
    if len(word) > 6 and re.fullmatch(DATE, word):
        return "date", read_date(word), 1
    if number := read_number(words, at):
        return number
    phrase = _phrase(words, at, TAGS)
    length = len(phrase.split()) or 1
    after = at + length
    # In "under 20 or over 60", "or over" does not belong to the 20.
    opens = after < len(words) and (words[after] == "than" or read_number(words, after))
    if TAGS.get(phrase) in ("or>", "or<") and length > 1 and opens:
        return TAGS[word], None, 1
    return TAGS.get(phrase, ""), None, length
