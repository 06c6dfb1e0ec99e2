"""The network that labels a message's operations and tags its spans by role.

It decides in three stages, each given the ones before: the operation, the spans, and the options.
So a doubt about the operation is not counted again as a doubt about its spans.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import get_args

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm

from mea.parser.context import FIELDS
from mea.parser.encoder import Base, Encoder
from mea.parser.labels import OPTIONS, RELATIONS, ROLES, SUBJECTS
from mea.parser.message import HINTS, Message
from mea.parser.state import VIEWS
from mea.parser.taggings import TAGS
from mea.parser.vocabulary import Input

_RANK, _WIDTH = 32, 256


@dataclass(frozen=True)
class Encoded:
    """Of several messages, before anything is decided."""

    whole: Tensor
    words: Tensor
    """Messages by words by width, as are their `neighbours`."""
    neighbours: Tensor
    is_word: Tensor


class Tagger(nn.Module):
    def __init__(self, base: Base, operations: Sequence[str]) -> None:
        super().__init__()
        self.encoder, self.operations, width = Encoder(base, _RANK), list(operations), base.width
        self.told = [*HINTS, *get_args(Input), "regression", *VIEWS]
        self.told += [*(f"after {name}" for name in operations), *(f"had {f}" for f in FIELDS)]
        self.decided = [*operations, *(f"role {role}" for role in ROLES)]
        self.hints = nn.EmbeddingBag(len(self.told), width, mode="sum")
        self.given = nn.EmbeddingBag(len(self.decided), 2 * _WIDTH, mode="sum")
        for table in (self.hints, self.given):
            nn.init.normal_(table.weight, std=0.02)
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
            "hints": self.told,
            "given": self.decided,
            "whole": whole,
            "tags": [*TAGS],
            "span": [*SUBJECTS, *RELATIONS],
        }

    def forward(self, messages: Sequence[Message]) -> Encoded:
        base, ids, bags, firsts = self.encoder.base, [], [], []
        for each in messages:
            told = {each.input, each.context.view, f"after {each.context.last}"}
            told |= {"regression"} if each.is_regression else set()
            told |= {f"had {field}" for field in each.context.fields}
            context = [at for at, name in enumerate(self.told) if name in told]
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
        layers = self.encoder(ids, _summed(self.hints, bags))
        # The last layer was tuned to say the same of every word, so a middle one is read too.
        middle, last = layers[len(layers) // 2], layers[-1]
        places = nn.utils.rnn.pad_sequence(firsts, batch_first=True)
        at, is_word = (torch.arange(len(ids))[:, None], places), places > 0
        words = gelu(self.word(self.dropout(_scaled(middle[at], last[at])))) * is_word[..., None]
        neighbours = self.neighbours(words.mT).mT
        most = ((words + gelu(neighbours)) * is_word[..., None]).amax(1)
        whole = self.dropout(torch.cat([_scaled(last[:, 0], last.sum(1)), most], dim=1))
        return Encoded(whole, words, neighbours, is_word)

    def operation(self, encoded: Encoded) -> Tensor:
        """Logits, as messages by operations."""
        return self.whole(encoded.whole)[:, : len(self.operations)]

    def words(self, encoded: Encoded, operations: Sequence[str]) -> Tensor:
        """Their vectors given each operation, as operations by words by width."""
        given = self._given([[name] for name in operations])[:, None, :_WIDTH]
        return (encoded.words + gelu(encoded.neighbours + given)) * encoded.is_word[..., None]

    def options(
        self, encoded: Encoded, decided: Sequence[tuple[str, Collection[str]]]
    ) -> dict[str, Tensor]:
        """The logits of the other `choices`, given each operation with the roles of its spans."""
        given = self._given([[name, *(f"role {r}" for r in {*roles})] for name, roles in decided])
        before = encoded.whole.shape[1] - _WIDTH
        logits = self.whole(encoded.whole + nn.functional.pad(given[:, _WIDTH:], (before, 0)))
        sizes = [len(labels) for labels in self.choices.values()]
        return dict([*zip(self.choices, logits.split(sizes, dim=1), strict=True)][1:])

    def describe(self, words: Tensor, spans: Sequence[tuple[int, int, int]]) -> list[Tensor]:
        """The logits of subjects and of relations, for spans given by message, start and end."""
        message, start, end = torch.tensor(spans).T
        sums = nn.functional.pad(words.cumsum(1), (0, 0, 1, 0))
        mean = (sums[message, end] - sums[message, start]) / (end - start)[:, None]
        logits = self.span(torch.cat([words[message, start], mean], dim=1))
        return list(logits.split([len(SUBJECTS), len(RELATIONS)], dim=1))

    def _given(self, decided: Sequence[Sequence[str]]) -> Tensor:
        return _summed(self.given, [sorted(map(self.decided.index, each)) for each in decided])


def _summed(table: nn.EmbeddingBag, bags: Sequence[Sequence[int]]) -> Tensor:
    offsets = torch.tensor([0, *accumulate(map(len, bags[:-1]))])
    return table(torch.tensor([row for bag in bags for row in bag]), offsets)


def _scaled(*vectors: Tensor) -> Tensor:
    return torch.cat([layer_norm(each, each.shape[-1:]) for each in vectors], dim=-1)
