"""Training the linker."""

import random
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from mea.parser import linker
from mea.parser.labels import CLASS_ROLES, COLUMN_ROLES, STATEMENTS, Link, Span
from mea.parser.linker import Candidate, Linker, Query
from mea.parser.training.corpus import Line, Model
from mea.parser.vocabulary import Vocabulary
from mea.parser.words import stem, stems

_QUERIES = 128
_PER_STRAY = 16
_HIDDEN = 0.06  # how often the right column is hidden, so that the right answer is none


@dataclass(frozen=True)
class Task:
    """The spans of one model that are linked to its columns, or else to its classes."""

    queries: list[Query]
    candidates: list[Candidate]
    evidence: Tensor
    right: Tensor
    """Queries by candidates, and last none."""
    related: Tensor
    """Queries by candidates: those of the right column."""


def tasks(models: Sequence[Model]) -> list[Task]:
    """Each table also without its descriptions, since many users give none."""
    found = []
    for model in models:
        vocabulary, pairs = model.vocabulary, [p for line in model.lines for p in _queries(line)]
        pairs += [(Query(span.text, span.role), span) for span in model.phrases]
        pairs += _strays(model, len(pairs) // _PER_STRAY) if vocabulary.columns else []
        bare = replace(vocabulary, columns=[replace(c, description="") for c in vocabulary.columns])
        is_described = any(column.description for column in vocabulary.columns)
        of_columns = [
            (q, s) for q, s in pairs if s.role not in CLASS_ROLES and s.subject == "column"
        ]
        of_classes = [(q, s) for q, s in pairs if s.role in CLASS_ROLES or (s.link and s.link.cls)]
        plain = [pair for pair in of_columns if not _is_cryptic(pair[1])] if is_described else []
        for chosen, candidates in (
            (of_columns, linker.column_candidates(vocabulary)),
            (plain, linker.column_candidates(bare)),
            (of_classes, linker.class_candidates(vocabulary)),
        ):
            if chosen and candidates:
                found.append(_task(chosen, candidates, vocabulary))
    return found


def losses(model: Linker, models: Sequence[Model], steps: int, seed: int) -> Iterator[Tensor]:
    """One for each step."""
    shuffler, work = random.Random(seed), tasks(models)
    for task in shuffler.choices(work, [len(task.queries) for task in work], k=steps):
        some = shuffler.sample(range(len(task.queries)), min(_QUERIES, len(task.queries)))
        logits = scores(model, task, some)
        is_hidden = torch.rand(len(some), 1) < _HIDDEN
        hidden = torch.nn.functional.pad(task.related[some] & is_hidden, (0, 1))
        logits, right = logits.masked_fill(hidden, -1e4), task.right[some] & ~hidden
        right[:, -1] = ~right[:, :-1].any(1)
        each = logits.logsumexp(1) - logits.masked_fill(~right, -1e4).logsumexp(1)
        yield each.sum() / _QUERIES


def scores(model: Linker, task: Task, some: Sequence[int]) -> Tensor:
    texts = [*(task.queries[at].text for at in some), *(each.text for each in task.candidates)]
    queries, candidates = model.embed(texts).split([len(some), len(task.candidates)])
    return model(queries, candidates, task.evidence[list(some)])


def _strays(model: Model, most: int) -> list[tuple[Query, Span]]:
    """Filler that the tagger may take for a condition, such as the noun for a row, fits nothing."""
    columns = model.vocabulary.columns
    names = [*(c.name for c in columns), *(level.label for c in columns for level in c.levels)]
    named, chooser = {key for name in names for key in stems(name)}, random.Random(most)
    words = [
        word
        for line in model.lines
        for piece in line.pieces
        if isinstance(piece, str) and line.spans
        for word in re.findall(r"\b[a-z]{2,}\b", piece)
        if stem(word) not in named
    ]
    strays = chooser.choices(words, [len(word) ** 2 for word in words], k=most) if words else []
    spans = [
        Span(chooser.choice(("where", "where", "set")), word) for word in dict.fromkeys(strays)
    ]
    return [(Query(span.text, span.role), span) for span in spans]


def _is_cryptic(span: Span) -> bool:
    """Nobody could link to such a name without its description."""
    return bool(span.link and span.link.column and len(span.link.column.name) < 7)


def _queries(line: Line) -> Iterator[tuple[Query, Span]]:
    before = ""
    filler = " ".join(piece for piece in line.pieces if isinstance(piece, str))
    for span in line.parse().spans:
        if span.role in (*STATEMENTS, *COLUMN_ROLES, *CLASS_ROLES):
            yield Query(span.text, span.role, filler, before, line.context), span
        before = span.text if span.role in STATEMENTS else before


def _task(pairs: list[tuple[Query, Span]], candidates: list[Candidate], names: Vocabulary) -> Task:
    def column(link: Link | None) -> str | None:
        return link.column.name if link and link.column else None

    def meaning(link: Link | None) -> object:
        """With two levels or classes, "not the one" is the other."""
        if link is None:
            return None
        among: Sequence[object] = link.column.levels if link.column else names.classes
        at = among.index(link.level or link.cls) if link.level or link.cls else None
        is_other = link.negated and len(among) == 2 and at is not None
        return (
            (column(link), 1 - (at or 0), False) if is_other else (column(link), at, link.negated)
        )

    meanings = [meaning(each.link) for each in candidates]
    right, related = [], []
    for _, span in pairs:
        of_column = [
            column(span.link) is not None and column(c.link) == column(span.link)
            for c in candidates
        ]
        is_whole = span.link and span.link.column and not span.link.level
        fits = of_column if is_whole else [each == meaning(span.link) for each in meanings]
        right.append([*fits, not any(fits)])
        related.append(of_column if any(of_column) else fits)
    evidence = torch.stack([linker.evidence(query, candidates) for query, _ in pairs])
    return Task(
        [q for q, _ in pairs], candidates, evidence, torch.tensor(right), torch.tensor(related)
    )
