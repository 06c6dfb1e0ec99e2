"""The likeliest parses of a message, each with its probability."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, TypeVar

import torch
from rapidfuzz import fuzz, process, utils
from torch import Tensor

from mea.parser import linker
from mea.parser.labels import (
    CLASS_ROLES,
    COLUMN_ROLES,
    RELATIONS,
    STATEMENTS,
    SUBJECTS,
    Link,
    Parse,
    Span,
    with_names,
)
from mea.parser.linker import Candidate, Linker, Query
from mea.parser.message import HINTS, Message
from mea.parser.places import literal, rejoined, text_of
from mea.parser.tagger import Encoded, Tagger
from mea.parser.taggings import TAGS, Place, taggings
from mea.parser.vocabulary import Vocabulary
from mea.parser.words import stems

T = TypeVar("T")
Weighted = list[tuple[float, T]]
"""Alternatives with their probabilities, the likeliest first."""
_Linking = Callable[[Query, bool], Weighted[Link | None]]

_BEAM, _MOST_CUTS = 32, 10
_SLIGHT = 0.004  # a probability not worth following
_LEFT_OUT = 0.3  # for each fact taken as filler, since to drop a fact is the worse mistake
_MOST_EMBEDDED = 1500  # candidates; the others are found by their spelling
_CATEGORY = HINTS.index("whole level")
_CERTAIN = 30.0  # in log-odds
_LINKED = (*STATEMENTS, *COLUMN_ROLES, *CLASS_ROLES)
_OF_A_COLUMN = ("name", "missing", "recorded", "several", "up", "down")


@dataclass(frozen=True)
class _Tagged:
    """A span before it is linked, with the tagger's logits."""

    span: Span
    query: Query
    subjects: Tensor
    relations: Tensor


@dataclass
class Decoder:
    """One for each vocabulary, since it keeps the embeddings of that one's names."""

    tagger: Tagger
    linker: Linker
    vocabulary: Vocabulary
    _embedded: dict[str, Tensor] = field(default_factory=dict)

    @torch.inference_mode()
    def warm_up(self) -> None:
        for candidates in (linker.column_candidates, linker.class_candidates):
            if some := candidates(self.vocabulary)[:_MOST_EMBEDDED]:
                self._embed([each.text for each in some])

    @torch.inference_mode()
    def parses(self, message: Message) -> Weighted[Parse]:
        tagger, encoded = self.tagger, self.tagger([message])
        cuts = self._cuts(message, encoded)
        queries = (each.query for _, (_, tagged) in cuts for each in tagged)
        texts = list(dict.fromkeys(query.text for query in queries if query.role in _LINKED))
        vectors = dict(zip(texts, self.linker.embed(texts), strict=True)) if texts else {}
        links = cache(lambda query, of_classes: self._links(query, vectors[query.text], of_classes))
        logits = tagger.options(
            encoded, [(name, [each.span.role for each in tagged]) for _, (name, tagged) in cuts]
        )
        found = []
        for at, (p, (first, tagged)) in enumerate(cuts):
            factors: list[Weighted[Any]] = [
                _joint([self._readings(each, links) for each in tagged]),
                *(_alternatives(each[at], tagger.choices[name]) for name, each in logits.items()),
            ]
            for q, (spans, *chosen) in _joint(factors):
                options = {name: value for name, value in zip(logits, chosen, strict=True) if value}
                second = options.pop("second", first)
                operations = (first,) if first in (second, "again") else (first, second)
                found.append((p * q, Parse(operations, options, spans)))
        return _best(found, _BEAM)

    def _cuts(self, message: Message, encoded: Encoded) -> Weighted[tuple[str, list[_Tagged]]]:
        """The likeliest operations, each with the likeliest ways to tag the message for it."""
        likely = _alternatives(self.tagger.operation(encoded)[0], self.tagger.operations)
        words = self.tagger.words(encoded, [name for _, name in likely])
        scores = self.tagger.tags(words)
        ids = [at for at, (start, _) in enumerate(message.words) if start in message.compounds]
        scores[:, ids, TAGS.index("begin row")] += _CERTAIN
        cuts = [
            (p * q * _LEFT_OUT ** _left_out(message, places), (at, name, places))
            for at, (p, name) in enumerate(likely)
            for q, places in taggings(scores[at])
        ]
        return [
            (p, (name, self._tagged(message, words[at : at + 1], rejoined(message, places))))
            for p, (at, name, places) in _best(cuts, _MOST_CUTS)
        ]

    @torch.inference_mode()
    def nearness(self, text: str, others: Sequence[str]) -> Tensor:
        """In meaning, as cosines."""
        return self._embed(others) @ self.linker.embed([text])[0]

    def _tagged(self, message: Message, words: Tensor, places: list[Place]) -> list[_Tagged]:
        if not places:
            return []
        subjects, relations = self.tagger.describe(words, [(0, a, b) for _, a, b in places])
        is_literal = (self.tagger.literal(words)[0, :, 0] > 0).tolist()
        is_name = [RELATIONS[int(each.argmax())] == "name" for each in relations]
        texts = [text_of(message, place) for place in places]
        used = {at for _, start, end in places for at in range(start, end)}
        rest = (message.text[a:b] for at, (a, b) in enumerate(message.words) if at not in used)
        found, filler, before = [], " ".join(rest), ""
        for name, at in with_names([place.role for place in places], is_name):
            role, text, about = places[at].role, texts[at], subjects[at]
            if name is not None:
                text, about = f"{texts[name]} {text}", (subjects[name] + about) / 2
            span = Span(role, text, literal=literal(message, places[at], is_literal))
            query = Query(text, role, filler, before, message.context)
            found.append(_Tagged(span, query, about, relations[at]))
            before = text if role in STATEMENTS else before
        return found

    def _readings(self, tagged: _Tagged, links_of: _Linking) -> Weighted[Span]:
        """What one span may be."""
        span, query, vocabulary = tagged.span, tagged.query, self.vocabulary
        if span.role not in _LINKED:
            return [(1.0, span)]
        if span.role in CLASS_ROLES:
            links = _best(links_of(query, True), 4)
            return [(p, replace(span, link=link)) for p, link in links]
        is_column = span.role in COLUMN_ROLES
        relations = [(1.0, "name")] if is_column else _alternatives(tagged.relations, RELATIONS)
        found = []
        for p, subject in _alternatives(tagged.subjects, SUBJECTS):
            links = [(1.0, None)]
            if subject == "column" or (subject == "text" and not vocabulary.text_columns):
                subject = "column"
                links = links_of(query, False)
            elif _names_a_class(subject, is_column) and not vocabulary.predicted:
                links = links_of(query, True)
            for q, relation in relations:
                fitting = _by_column(links) if relation in _OF_A_COLUMN else links
                found += [
                    (p * q * r, replace(span, subject=subject, relation=relation, link=link))
                    for r, link in _best(fitting, 4)
                ]
        return _best(found, 6)

    def _links(self, query: Query, vector: Tensor, of_classes: bool) -> Weighted[Link | None]:
        listing = linker.class_candidates if of_classes else linker.column_candidates
        if not (candidates := _shortlist(query, listing(self.vocabulary))):
            return [(1.0, None)]
        meanings = self._embed([each.text for each in candidates])
        logits = self.linker(vector[None], meanings, linker.evidence(query, candidates)[None])
        if of_classes and len(self.vocabulary.classes) > 2:
            kin = _kin(query, candidates)
            logits[0, kin] = logits[0, kin].logsumexp(0) - math.log(max(len(kin), 1))
        links = [*(each.link for each in candidates), None]
        return _summed(list(zip(logits[0].softmax(0).tolist(), links, strict=True)))

    def _embed(self, texts: Sequence[str]) -> Tensor:
        new = [text for text in dict.fromkeys(texts) if text not in self._embedded]
        for start in range(0, len(new), 64):
            batch = new[start : start + 64]
            self._embedded.update(zip(batch, self.linker.embed(batch), strict=True))
        return torch.stack([self._embedded[text] for text in texts])


def _left_out(message: Message, places: Sequence[Place]) -> int:
    """Numbers, and a category that is named beside a statement, as "dog" is in "a stray dog"."""
    used = {at for _, start, end in places for at in range(start, end)}
    beside = {at for role, start, end in places if role in STATEMENTS for at in (start - 1, end)}
    return sum(
        message.text[start].isdigit() or (at in beside and _CATEGORY in message.hints[at])
        for at, (start, _) in enumerate(message.words)
        if at not in used
    )


def _kin(query: Query, candidates: Sequence[Candidate]) -> list[int]:
    """The classes that share the words that were said: "a cat" fits each kind of cat."""
    said = {*stems(query.text)}
    names = {at: {*each.stems[2]} for at, each in enumerate(candidates) if not each.link.negated}
    most = max((said & name for name in names.values()), key=len)
    kin = [at for at, name in names.items() if most and said & name == most]
    return [] if any(names[at] == most for at in kin) else kin


def _names_a_class(subject: str, is_column: bool) -> bool:
    return subject == "class score" or (subject in ("decision", "outcome") and not is_column)


def _alternatives(logits: Tensor, labels: Sequence[T]) -> Weighted[T]:
    return _best(list(zip(logits.softmax(0).tolist(), labels, strict=True)), 4)


def _best(weighted: Weighted[T], most: int) -> Weighted[T]:
    first, *others = sorted(weighted, key=lambda each: -each[0])[:most]
    return [first, *(each for each in others if each[0] > _SLIGHT * first[0])]


def _summed(weighted: Weighted[T]) -> Weighted[T]:
    totals: dict[T, float] = defaultdict(float)
    for probability, alternative in weighted:
        totals[alternative] += probability
    return [(probability, alternative) for alternative, probability in totals.items()]


def _joint(factors: Sequence[Weighted[Any]]) -> Weighted[tuple[Any, ...]]:
    """The likeliest ways to take one alternative from each of several independent factors."""
    beam: Weighted[tuple[Any, ...]] = [(1.0, ())]
    for factor in factors:
        beam = _best([(p * q, (*taken, one)) for p, taken in beam for q, one in factor], _BEAM)
    return beam


def _by_column(links: Weighted[Link | None]) -> Weighted[Link | None]:
    """With all of a column's categories counting for the column."""

    def widened(link: Link | None) -> Link | None:
        return Link(link.column) if link and link.column and link.column.kind != "flag" else link

    return _summed([(probability, widened(link)) for probability, link in links])


def _shortlist(query: Query, candidates: list[Candidate]) -> list[Candidate]:
    rest = candidates[_MOST_EMBEDDED:]
    names = [each.label or each.name for each in rest]
    near = process.extract(
        query.text, names, scorer=fuzz.token_set_ratio, processor=utils.default_process, limit=20
    )
    return candidates[:_MOST_EMBEDDED] + [rest[at] for _, _, at in near]
