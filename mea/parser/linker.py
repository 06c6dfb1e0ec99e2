"""Resolving a span to a column, a category or a class: by name, spelling, range and meaning."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, partial
from typing import get_args

import numpy as np
import torch
from rapidfuzz import fuzz
from torch import Tensor, nn

from mea.parser import numbers
from mea.parser.context import Context
from mea.parser.encoder import Base, Encoder
from mea.parser.labels import Link
from mea.parser.quantities import in_unit_of
from mea.parser.vocabulary import Column, Kind, Vocabulary
from mea.parser.words import find_words, spaced, stems

_RANK = 12
_MOST_WORDS = 24
_MOST_NEGATED = 30  # levels or classes; among more, "not" is read from the span alone
_KINDS = (*get_args(Kind), "level", "class")
_FEATURES = 32 + len(_KINDS)


@dataclass(frozen=True)
class Query:
    text: str
    role: str
    filler: str = ""
    """The message's words that have no role."""
    before: str = ""
    """The span before this one."""
    context: Context = field(default_factory=Context)


@dataclass(frozen=True, eq=False)
class Candidate:
    link: Link
    text: str
    """What its meaning is taken from."""
    name: str
    description: str = ""
    label: str = ""
    is_negative: bool = False

    @cached_property
    def stems(self) -> tuple[tuple[str, ...], ...]:
        """Of its name, its description and its label."""
        about = tuple(word for word in stems(self.description) if len(word) > 3)
        return stems(self.name), about, stems(self.label)


@lru_cache(maxsize=256)
def column_candidates(vocabulary: Vocabulary) -> list[Candidate]:
    columns = [*vocabulary.columns, *filter(None, [vocabulary.predicted])]
    return [each for column in columns for each in _of_column(column)]


@lru_cache(maxsize=256)
def class_candidates(vocabulary: Vocabulary) -> list[Candidate]:
    if predicted := vocabulary.predicted:  # "Cheap" is nearer to "low price" than to "low".
        meaning = f" {spaced(predicted.name)} : {predicted.description}"
        return [
            _plain(Link(cls=c), c.decision, "", c.decision, meaning) for c in vocabulary.classes
        ]
    found = []
    for at, each in enumerate(vocabulary.classes):
        names = list(dict.fromkeys([each.decision, each.outcome]))
        if len(vocabulary.classes) == 2 and at == vocabulary.positive and _is_code(each.outcome):
            names += [name for name in vocabulary.target.split(": ", 1) if name]
        liked = "good" if at == vocabulary.favourable else "bad"
        for name in names:
            remark = "" if vocabulary.favourable is None else f" ({liked})"
            found.append(_plain(Link(cls=each), spaced(name), "", name, remark))
            if len(vocabulary.classes) <= _MOST_NEGATED:
                found.append(_negated(Link(cls=each, negated=True), spaced(name), "", name))
    return found


def _is_code(name: str) -> bool:
    return name.casefold() in ("1", "true", "yes")


def _of_column(column: Column) -> Iterator[Candidate]:
    name, about = column.name, column.description
    meaning = f" : {about}" if about else ""
    if column.kind == "flag":
        link = Link(column, column.levels[0])
        yield _plain(link, spaced(name), name, "", meaning, about)
        yield _negated(
            Link(column, link.level, negated=True), spaced(name), name, "", meaning, about
        )
        return
    yield Candidate(Link(column), spaced(name) + meaning, name, about)
    for level in column.levels:
        rest = spaced(level.label), name, level.label, f" ({about or spaced(name)})", about
        yield _plain(Link(column, level), *rest)
        if len(column.levels) <= _MOST_NEGATED:
            yield _negated(Link(column, level, negated=True), *rest)


def _plain(
    link: Link, words: str, name: str, label: str, remark: str = "", about: str = ""
) -> Candidate:
    return Candidate(link, words + remark, name, about, label, bool(numbers.NEGATION.search(words)))


def _negated(
    link: Link, words: str, name: str, label: str, remark: str = "", about: str = ""
) -> Candidate:
    positive = numbers.NEGATION.sub("", words).strip()
    text = f"not {words}" if positive == words else positive
    return Candidate(link, text + remark, name, about, label, positive == words)


class Linker(nn.Module):
    """Weighs the evidence for each candidate against that for none of them."""

    def __init__(self, base: Base) -> None:
        super().__init__()
        self.encoder = Encoder(base, _RANK)
        self.weigh = nn.Sequential(nn.Linear(_FEATURES + 2, 48), nn.GELU(), nn.Linear(48, 1))
        self.sharpness = nn.Parameter(torch.tensor(1.5))

    def embed(self, texts: Sequence[str]) -> Tensor:
        base, ids = self.encoder.base, []
        for text in texts:
            words = (text[start:end] for start, end in find_words(text)[:_MOST_WORDS])
            ids.append([base.start, *(p for word in words for p in base.pieces(word)), base.end])
        return nn.functional.normalize(self.encoder(ids)[-1].sum(1))

    def forward(self, queries: Tensor, candidates: Tensor, evidence: Tensor) -> Tensor:
        """Logits, as queries by candidates, and last that of none. The first two are embeddings."""
        cosine = queries @ candidates.T
        lead = cosine - cosine.max(1, keepdim=True).values
        weights = self.weigh(torch.cat([evidence, 3 * cosine[..., None], 3 * lead[..., None]], 2))
        return nn.functional.pad(weights[..., 0] + 10 * self.sharpness * (cosine - 0.4), (0, 1))


def evidence(query: Query, candidates: Sequence[Candidate]) -> Tensor:
    """Candidates by features: all that speaks for each, apart from its meaning."""
    text, words = spaced(query.text), stems(query.text)
    filler, before = stems(query.filler), stems(query.before)
    amounts = numbers.amounts(query.text)
    is_negative = bool(numbers.NEGATION.search(query.text))
    says_no = is_negative != bool(re.search(r"(?:^|[ =:])(?:0|false|n)$", query.text.casefold()))
    is_bare = not re.search(r"[^\W\d]{2}", query.text)
    has_year = bool(re.search(r"\b(?:19|20)\d\d\b", query.text))
    long_words = tuple(word for word in words if len(word) > 2)
    rows, fit = [], cache(partial(_fit, amounts))
    for each in candidates:
        column, (name, about, label) = each.link.column, each.stems
        kind = "class" if column is None else "level" if each.label else column.kind
        lexical = [
            _found(name, words),
            min(_found(name, words) * len(name), 4) / 4,
            _found(about, words),
            _found(label, words),
            min(_found(label, words) * len(label), 4) / 4,
            _found(long_words, name + about + label),
        ]
        rows.append(
            [
                *lexical,
                _spelt_in(spaced(each.name), text),
                _spelt_in(spaced(each.label), text),
                _found(name, filler),
                _found(name, before),
                _found(name, before) if query.role == "vs" else 0,
                column is not None and column.name in query.context.columns,
                each.is_negative == (says_no if kind == "flag" else is_negative),
                each.link.negated,
                bool(amounts),
                has_year,
                *fit(column),
                query.role in ("col", "by", "keep"),
                query.role == "set",
                *(kind == other for other in _KINDS),
                is_bare,
                bool(query.before),
                *_as_before(query.context, column, amounts, is_bare),
            ]
        )
    table = torch.from_numpy(np.array(rows, np.float32))
    # A match counts for less where another candidate's is fuller.
    leads = table[:, [0, 1, 4, 5]] - table[:, [0, 1, 4, 5]].max(0).values
    return 2 * torch.cat([table, leads], dim=1)


@lru_cache(maxsize=200_000)
def _found(wanted: tuple[str, ...], among: tuple[str, ...]) -> float:
    """The share of the stems that are there, give or take a slip of the keyboard."""
    if not wanted or not among:
        return 0.0
    near = (
        word in among or (len(word) > 4 and any(fuzz.ratio(word, other) > 82 for other in among))
        for word in wanted
    )
    return sum(near) / len(wanted)


@lru_cache(maxsize=200_000)
def _spelt_in(name: str, text: str) -> float:
    """Whether the name is there whole, however it is spaced: "bmi", "blood pressure"."""
    letters = name.replace(" ", "")
    if not letters or re.sub(r"\W", "", letters) not in re.sub(r"\W", "", text):
        return 0.0
    pattern = r"\W*".join(map(re.escape, letters))
    return float(bool(re.search(rf"\b{pattern}s?\b", text)))


def _as_before(
    context: Context, column: Column | None, amounts: Sequence[numbers.Amount], is_bare: bool
) -> list[float]:
    """A bare number mostly goes on from the last request, and is like the one that it replaces."""
    its = [each for each in context.mentions if column and each.column == column.name]
    if not (its and amounts):
        return [0, 0, 0, 0]
    likeness, is_latest = its[-1].likeness(amounts[-1].value), its[-1] == context.mentions[-1]
    return [likeness, is_bare, is_bare * likeness, is_bare * is_latest]


def _fit(amounts: Sequence[numbers.Amount], column: Column | None) -> list[float]:
    """Whether the last amount is in the column's range, how far out, and if the units agree."""
    if not amounts or column is None or column.kind != "number":
        return [0, 0, 0, 0]
    amount = amounts[-1]
    value = in_unit_of(column, amount)
    out = max(column.low - value, value - column.high, 0) / max(column.high - column.low, 1e-9)
    kinds = [numbers.UNITS[unit][0] for unit in (amount.unit, column.unit) if unit]
    agreement = 0 if len(kinds) < 2 else 1 if kinds[0] == kinds[1] else -1
    size = math.log10((abs(value) + 1e-3) / (max(abs(column.low), abs(column.high)) + 1e-3))
    return [out == 0, min(math.log1p(out), 2) / 2, max(min(size, 0), -3) / 3, agreement]
