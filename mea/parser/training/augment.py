"""Multiplying the written questions, so that the tagger learns their shapes and not their names."""

import random
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from mea.operations import OPERATIONS
from mea.parser.labels import STATEMENTS, Link, Span
from mea.parser.training.corpus import Line, Model
from mea.parser.vocabulary import Class, Column, Level, Vocabulary
from mea.parser.words import spaced

Piece = str | Span

# Roles whose spans can stand in for one another without changing what a message asks.
_SWAPPED = ("text", "word", "into", "name", "term", "area", "nth")
_JOINTS = (" and ", " and ", ", ", " ", " who are ", " with ")
_ROW_NOUNS = (
    "row",
    "id",
    "ID",
    "record",
    "case",
    "instance",
    "sample",
    "data point",
    "entry",
    "item",
)


class Augmenter:
    def __init__(self, models: Sequence[Model], seed: int = 0) -> None:
        self.random, self.vocabularies = random.Random(seed), [each.vocabulary for each in models]
        self.contexts = [line.context for model in models for line in model.lines]
        lines = [line for model in models for line in model.lines]
        self.remarks = [line.text for line in lines if line.operations == ("chat",)]
        self.requests: dict[str, list[Line]] = defaultdict(list)
        for line in lines:
            if _is_single(line) and not line.spans and line.options.keys() <= {"about"}:
                self.requests[line.options.get("about", "")].append(line)
        self.spans: dict[str, list[Span]] = defaultdict(list)
        self.statements: dict[str, list[Span]] = defaultdict(list)
        self.columns: dict[str, list[Column]] = defaultdict(list)
        for model in models:
            for column in model.vocabulary.columns:
                self.columns[column.kind].append(column)
            for span in [*(span for line in model.lines for span in line.spans), *model.phrases]:
                self.spans[span.role].append(span)
                if span.subject == "column" and span.relation != "name" and span.link:
                    self.statements[span.role].append(span)

    def vary(self, line: Line, vocabulary: Vocabulary) -> tuple[Line, Vocabulary]:
        chance = self._chance
        if _is_single(line) and chance(0.05):
            line = self._with_more(line)
        pieces = [*line.pieces]
        if chance(0.4):
            pieces = self._other_statements(pieces, line)
            linked = (piece.link for piece in pieces if isinstance(piece, Span) and piece.link)
            borrowed = [link.column for link in linked if link.column]
            vocabulary = replace(vocabulary, columns=[*{*vocabulary.columns, *borrowed}])
        if chance(0.4):
            pieces, vocabulary = self._other_columns(pieces, vocabulary)
        if chance(0.3) and not vocabulary.predicted:
            pieces, vocabulary = self._other_classes(pieces, vocabulary)
        if chance(0.1):
            vocabulary = self._with_a_namesake(pieces, vocabulary)
        if chance(0.2):
            bare = [replace(column, description="") for column in vocabulary.columns]
            vocabulary = replace(vocabulary, columns=bare)
        pieces = [self._other_words(piece) for piece in pieces]
        if chance(0.2):
            pieces = self._other_noun(pieces)
        if chance(0.15):
            pieces = self._mistyped(pieces)
        pieces = self._punctuated(pieces)
        is_alone = line.operations[0] not in ("again", "yes", "no") and "about" not in line.options
        if (
            is_alone
            and not any(span.role in ("nth", "option") for span in line.spans)
            and chance(0.5)
        ):
            line = replace(line, context=self.random.choice(self.contexts))
        return replace(line, pieces=tuple(pieces)), vocabulary

    def _chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def _with_more(self, line: Line) -> Line:
        """A remark comes first, or a second question about the same subject follows."""
        roles, first, last = {span.role for span in line.spans}, line.pieces[0], line.pieces[-1]
        if "text" in roles or not (isinstance(first, str) and isinstance(last, str)):
            return line
        if self.remarks and self._chance(0.3):
            remark = self.random.choice(self.remarks).rstrip(".!,")
            return replace(line, pieces=(f"{remark}. {first}", *line.pieces[1:]))
        about = "focus" if "row" in roles else "group" if "where" in roles else ""
        others = self.requests[line.options.get("about", about)]
        if not others or (other := self.random.choice(others)).operations == line.operations:
            return line
        joint = self.random.choice([" and ", ", and ", "? Also, ", "? And ", ". ", "? "])
        pieces = (*line.pieces[:-1], last.rstrip("?. ") + joint + other.text)
        return replace(line, operations=line.operations + other.operations, pieces=pieces)

    def _statement(self, role: str) -> Span:
        return self.random.choice(self.statements[role])

    def _with_a_namesake(self, pieces: list[Piece], vocabulary: Vocabulary) -> Vocabulary:
        """A category is spelt like a word of the filler, as in "declined at this bank"."""
        filler = " ".join(piece for piece in pieces if isinstance(piece, str))
        words = re.findall(r"[a-z]{4,}", filler)
        levels = [Level("", word, word) for word in self.random.sample(words, min(len(words), 1))]
        return replace(
            vocabulary, columns=[*vocabulary.columns, Column("", "category", "", levels)]
        )

    def _other_statements(self, pieces: list[Piece], line: Line) -> list[Piece]:
        """One statement is swapped for another, of any table, or gains a second."""
        places = [
            at
            for at, piece in enumerate(pieces)
            if isinstance(piece, Span)
            and piece.role in ("where", "set")
            and piece.subject == "column"
        ]
        if not places or any(
            span.relation in ("name", "up", "down") and span.role in STATEMENTS
            for span in line.spans
        ):
            return pieces
        at = self.random.choice(places)
        old = pieces[at]
        assert isinstance(old, Span)
        new = self._statement(old.role)
        if new.relation in ("up", "down") and old.role == "set":
            return pieces
        if old.role == "where" and at == places[-1] and self._chance(0.12):
            more = [piece for _ in places[:2] for piece in (" ", self._statement("where"))]
            return [*pieces[: at + 1], " ", Span("or", "or"), *more, *pieces[at + 1 :]]
        if self._chance(0.5) and new.link != old.link:
            joints = _JOINTS if old.role == "where" else _JOINTS[:3]
            return [*pieces[: at + 1], self.random.choice(joints), new, *pieces[at + 1 :]]
        return [*pieces[:at], new, *pieces[at + 1 :]]

    def _other_columns(
        self, pieces: list[Piece], vocabulary: Vocabulary
    ) -> tuple[list[Piece], Vocabulary]:
        """A column that is named outright is swapped for another table's, of the same kind."""
        columns, varied = [*vocabulary.columns], []
        for piece in pieces:
            old = piece.link.column if isinstance(piece, Span) and piece.link else None
            if old is not None and isinstance(piece, Span) and piece.link:
                new = self.random.choice(self.columns[old.kind])
                text = piece.text
                if piece.link.level and old.kind == "category" and new.levels:
                    text = _swapped(
                        text, piece.link.level.label, self.random.choice(new.levels).label
                    )
                    is_swapped = text != piece.text
                else:
                    is_swapped = True
                names = [new.name, spaced(new.name), spaced(new.name)]
                text = _swapped(text, old.name, self.random.choice(names)) if is_swapped else text
                if piece.role in ("col", "by", "keep"):
                    text = self.random.choice(names)
                if text != piece.text:
                    columns.append(new)
                    piece = replace(piece, text=text, link=Link(new))
            varied.append(piece)
        return varied, replace(vocabulary, columns=columns)

    def _other_classes(
        self, pieces: list[Piece], vocabulary: Vocabulary
    ) -> tuple[list[Piece], Vocabulary]:
        others = self.random.choice(self.vocabularies).classes
        if (others[0].decision == others[0].outcome) != (
            vocabulary.classes[0].decision == vocabulary.classes[0].outcome
        ):
            return pieces, vocabulary
        classes: list[Class] = [*vocabulary.classes]
        varied = []
        for piece in pieces:
            if isinstance(piece, Span) and piece.link and (old := piece.link.cls):
                new = others[vocabulary.classes.index(old) % len(others)]
                text = _swapped(piece.text, old.decision, new.decision)
                text = _swapped(text, old.outcome, new.outcome) if text == piece.text else text
                classes += [new] if text != piece.text else []
                piece = replace(piece, text=text)
            varied.append(piece)
        return varied, replace(vocabulary, classes=classes)

    def _other_words(self, piece: Piece) -> Piece:
        if not isinstance(piece, Span):
            return piece
        if piece.role in _SWAPPED and self._chance(0.4):
            text = self.random.choice(self.spans[piece.role]).text
            is_long = piece.role == "text" and self._chance(0.1)
            more = (
                self.random.choices(self.spans["text"], k=self.random.randint(1, 5))
                if is_long
                else []
            )
            is_alike = piece.role != "nth" and text[0].isdigit() == piece.text[0].isdigit()
            return (
                replace(piece, text=" ".join([text, *(s.text for s in more)]))
                if is_alike
                else piece
            )
        if piece.role == "row" and piece.text.isdecimal() and self._chance(0.6):
            return replace(piece, text=str(self.random.randrange(10 ** self.random.randint(1, 4))))
        if piece.role in STATEMENTS and not piece.literal and self._chance(0.4):

            def digit(match: re.Match[str]) -> str:
                return str(self.random.randint(1, 9))

            return replace(piece, text=re.sub(r"(?<![\d.,])[2-9]", digit, piece.text))
        return piece

    def _other_noun(self, pieces: list[Piece]) -> list[Piece]:
        noun = rf"\b(?:{'|'.join(_ROW_NOUNS)}|applicant|patient|customer) $"
        return [
            re.sub(
                noun,
                self.random.choice(_ROW_NOUNS) + self.random.choice([" ", " ", " #", " number "]),
                piece,
            )
            if isinstance(piece, str)
            else piece
            for piece in pieces
        ]

    def _mistyped(self, pieces: list[Piece]) -> list[Piece]:
        """Two letters of one word change places, or one is dropped."""
        at = self.random.randrange(len(pieces))
        piece = pieces[at]
        text = piece if isinstance(piece, str) else piece.text
        letters = [match.start() for match in re.finditer(r"(?<=[a-z]{2})[a-z](?=[a-z]{2})", text)]
        if not letters or (isinstance(piece, Span) and piece.literal):
            return pieces
        cut = self.random.choice(letters)
        text = (
            text[:cut]
            + self.random.choice([text[cut + 1] + text[cut], text[cut + 1]])
            + text[cut + 2 :]
        )
        return [
            *pieces[:at],
            text if isinstance(piece, str) else replace(piece, text=text),
            *pieces[at + 1 :],
        ]

    def _punctuated(self, pieces: list[Piece]) -> list[Piece]:
        """People leave out capitals and question marks, or put them in."""
        last = pieces[-1]
        if isinstance(last, str) and self._chance(0.3):
            if bare := last.rstrip("?. "):
                pieces = [*pieces[:-1], bare + self.random.choice(["", "?", "."])]
            elif not (isinstance(pieces[-2], Span) and pieces[-2].role == "text"):
                pieces = [*pieces[:-1], self.random.choice(["", "?"])]
        if self._chance(0.15):
            pieces = [
                p.lower() if isinstance(p, str) else replace(p, text=p.text.lower()) for p in pieces
            ]
        elif isinstance(pieces[0], str) and self._chance(0.3):
            pieces = [pieces[0][:1].upper() + pieces[0][1:], *pieces[1:]]
        return pieces


def _is_single(line: Line) -> bool:
    return len(line.operations) == 1 and line.operations[0] in OPERATIONS


def _swapped(text: str, old: str, new: str) -> str:
    pattern = r"[\W_]*".join(map(re.escape, spaced(old).split()))
    return re.sub(rf"(?<!\w){pattern}(?!\w)", lambda _: new, text, count=1, flags=re.IGNORECASE)
