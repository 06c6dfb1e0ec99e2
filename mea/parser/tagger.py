"""The network that labels a message's operations and tags its spans by role."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import get_args

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm

from mea.parser.encoder import Base, Encoder
from mea.parser.labels import OPTIONS, RELATIONS, ROLES, SUBJECTS
from mea.parser.state import VIEWS
from mea.parser.vocabulary import Input, Kind, Vocabulary
from mea.parser.words import find_words, stem, stems

TAGS = ("", *(f"{place} {role}" for role in ROLES for place in ("begin", "inside")))
_RANK, _WIDTH = 32, 256
_HEAD, _TAIL = 72, 40  # words; between them a long message can only be pasted text
_NAMED = (*get_args(Kind), "level", "decision", "outcome", "target")
# What the vocabulary says of a word, which is how the tagger comes to know an unseen table.
_HINTS = (
    *(f"{extent} {named}" for named in _NAMED for extent in ("whole", "part of")),
    *("description", "row id", "capital", "joined"),
)


@dataclass(frozen=True)
class Message:
    text: str
    words: list[tuple[int, int]]
    hints: list[list[int]]
    """For each word, positions in `_HINTS`."""
    input: Input
    view: str
    last: str | None
    """The operation before this message."""
    is_regression: bool
    compounds: list[int]
    """The words that stand for an id of several parts, and so can only be rows."""


def message(text: str, vocabulary: Vocabulary, view: str, last: str | None) -> Message:
    words = find_words(text)
    compound = set()
    for match in re.finditer(r"\([^()]+,[^()]+\)", text):
        if vocabulary.find_row(match[0]) is not None:  # Its first part stands for a compound id.
            its = [word for word in words if match.start() <= word[0] < match.end()]
            words = [word for word in words if word not in its or word == its[1]]
            compound.add(its[1][0])
    if len(words) > _HEAD + _TAIL:
        words = words[:_HEAD] + words[-_TAIL:]
    hints: list[set[str]] = [set() for _ in words]
    whole, parts = _index(vocabulary)
    places = [at for at, (start, _) in enumerate(words) if text[start].isalnum()]
    keys = [stem(text[slice(*words[at])]) for at in places]
    for first, at in enumerate(places):
        hints[at] |= parts.get(keys[first], set())
        for end in range(first + 1, min(first + 8, len(keys)) + 1):
            for inside in places[first:end]:
                hints[inside] |= whole.get(tuple(keys[first:end]), set())
    for at, (start, end) in enumerate(words):
        around = text[:start].rsplit(" ", 1)[-1] + text[start:].split(" ", 1)[0]
        flags = {
            "row id": start in compound
            or vocabulary.find_row(around.strip("#?.,!:;'\"()")) is not None,
            "capital": text[start:end].istitle(),
            "joined": at > 0 and words[at - 1][1] == start,
        }
        hints[at] |= {name for name, holds in flags.items() if holds}
    positions = [sorted(map(_HINTS.index, each)) for each in hints]
    is_regression = vocabulary.predicted is not None
    compounds = [at for at, (start, _) in enumerate(words) if start in compound]
    return Message(text, words, positions, vocabulary.input, view, last, is_regression, compounds)


@lru_cache(maxsize=256)
def _index(vocabulary: Vocabulary) -> tuple[dict[tuple[str, ...], set[str]], dict[str, set[str]]]:
    """The hints for whole names, and for single words of them."""
    names = [("target", vocabulary.target)]
    for each in vocabulary.classes:
        names += [("decision", each.decision), ("outcome", each.outcome)]
    whole, parts = defaultdict(set), defaultdict(set)
    for column in vocabulary.columns:
        names.append((column.kind, column.name))
        if column.kind != "flag":
            names += [("level", level.label) for level in column.levels]
        for key in stems(column.description):
            if len(key) > 3:
                parts[key].add("description")
    for named, name in names:
        whole[stems(name)].add(f"whole {named}")
        for key in stems(name):
            if len(key) > 2:
                parts[key].add(f"part of {named}")
    return dict(whole), dict(parts)


class Tagger(nn.Module):
    def __init__(self, base: Base, operations: Sequence[str]) -> None:
        super().__init__()
        self.encoder, self.operations, width = Encoder(base, _RANK), list(operations), base.width
        self.contexts = [*get_args(Input), "regression", *VIEWS]
        self.contexts += [f"after {name}" for name in operations]
        self.hints = nn.EmbeddingBag(len(_HINTS) + len(self.contexts), width, mode="sum")
        nn.init.normal_(self.hints.weight, std=0.02)
        # An empty label stands for none.
        self.choices = {
            "operation": self.operations,
            "second": ["", *operations],
            **{name: ["", *values] for name, values in OPTIONS.items()},
        }
        self.dropout = nn.Dropout(0.1)
        self.whole = nn.Linear(2 * width + _WIDTH, sum(map(len, self.choices.values())))
        self.word = nn.Linear(2 * width, _WIDTH)
        self.neighbours = nn.Conv1d(_WIDTH, _WIDTH, 3, padding=1)
        self.tags = nn.Linear(_WIDTH, len(TAGS))
        self.literal = nn.Linear(_WIDTH, 1)
        self.span = nn.Linear(2 * _WIDTH, len(SUBJECTS) + len(RELATIONS))

    def rows(self) -> dict[str, list[str]]:
        """For each layer that grows with the labels, what its rows stand for."""
        whole = [f"{name} {label}" for name, labels in self.choices.items() for label in labels]
        return {
            "hints": [*_HINTS, *self.contexts],
            "whole": whole,
            "tags": [*TAGS],
            "span": [*SUBJECTS, *RELATIONS],
        }

    def forward(self, messages: Sequence[Message]) -> tuple[dict[str, Tensor], Tensor]:
        """The logits of each of `choices`, and the words' vectors: messages by words by width."""
        base, ids, bags, firsts = self.encoder.base, [], [], []
        for each in messages:
            told = {
                each.input,
                each.view,
                f"after {each.last}",
                each.is_regression and "regression",
            }
            context = [len(_HINTS) + at for at, name in enumerate(self.contexts) if name in told]
            pieces, starts = [base.start], []
            bags.append(context)
            for (start, end), hints in zip(each.words, each.hints, strict=True):
                word = base.pieces(each.text[start:end])
                starts.append(len(pieces))
                pieces += word
                bags += [hints] * len(word)
            ids.append([*pieces, base.end])
            bags.append(context)
            firsts.append(torch.tensor(starts))
        offsets = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
        added = self.hints(torch.tensor([hint for bag in bags for hint in bag]), offsets)
        layers = self.encoder(ids, added)
        # The last layer was tuned to say the same of every word, so a middle one is read too.
        middle, last = layers[len(layers) // 2], layers[-1]
        places = nn.utils.rnn.pad_sequence(firsts, batch_first=True)
        at, is_word = (torch.arange(len(ids))[:, None], places), (places > 0)[..., None]
        words = gelu(self.word(self.dropout(_scaled(middle[at], last[at])))) * is_word
        words = (words + gelu(self.neighbours(words.mT).mT)) * is_word
        whole = torch.cat([_scaled(last[:, 0], last.sum(1)), words.amax(1)], dim=1)
        logits = self.whole(self.dropout(whole))
        sizes = [len(labels) for labels in self.choices.values()]
        return dict(zip(self.choices, logits.split(sizes, dim=1), strict=True)), words

    def describe(self, words: Tensor, spans: Sequence[tuple[int, int, int]]) -> list[Tensor]:
        """The logits of subjects and of relations, for spans given by message, start and end."""
        message, start, end = torch.tensor(spans).T
        sums = nn.functional.pad(words.cumsum(1), (0, 0, 1, 0))
        mean = (sums[message, end] - sums[message, start]) / (end - start)[:, None]
        logits = self.span(torch.cat([words[message, start], mean], dim=1))
        return list(logits.split([len(SUBJECTS), len(RELATIONS)], dim=1))


def _scaled(*vectors: Tensor) -> Tensor:
    return torch.cat([layer_norm(each, each.shape[-1:]) for each in vectors], dim=-1)
