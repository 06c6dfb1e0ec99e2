"""Training the tagger."""

import random
from collections.abc import Iterable, Iterator, Sequence

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from mea.parser.labels import COLUMN_ROLES, RELATIONS, STATEMENTS, SUBJECTS, Span
from mea.parser.message import Message, message
from mea.parser.tagger import Tagger
from mea.parser.taggings import Place, log_likelihood, tags_of
from mea.parser.training.augment import Augmenter
from mea.parser.training.corpus import Line, Model

_BATCH = 24
_SMOOTHING = 0.003
_IGNORED = -100
_EASIEST, _HARDEST = 0.6, 2.5  # A line that is marked wrongly must not be drawn without end.


def losses(tagger: Tagger, models: Sequence[Model], steps: int, seed: int) -> Iterator[Tensor]:
    """One for each step. After a first pass, lines are drawn the more often the worse they went."""
    augmenter, shuffler = Augmenter(models, seed), random.Random(seed)
    lines = [(line, model.vocabulary) for model in models for line in model.lines]
    shuffler.shuffle(lines)
    weights = [_HARDEST] * len(lines)
    for step in range(steps):
        drawn = list(range(len(lines))[step * _BATCH : (step + 1) * _BATCH])
        drawn += shuffler.choices(range(len(lines)), weights, k=_BATCH - len(drawn))
        varied = [augmenter.vary(*lines[at]) for at in drawn]
        messages = [message(line.text, names, line.context) for line, names in varied]
        each = _losses(tagger, messages, [line for line, _ in varied])
        for at, loss in zip(drawn, each.tolist(), strict=True):
            weights[at] = (weights[at] + min(max(loss, _EASIEST), _HARDEST)) / 2
        yield each.mean()


def _losses(tagger: Tagger, messages: Sequence[Message], lines: Sequence[Line]) -> Tensor:
    """Each stage is given the right answers of the stages before it."""
    encoded, operations = tagger(messages), [line.operations[0] for line in lines]
    decided = [(line.operations[0], [span.role for span in line.spans]) for line in lines]
    logits = {"operation": tagger.operation(encoded)} | tagger.options(encoded, decided)
    words, total = tagger.words(encoded, operations), torch.zeros(len(lines))
    for name, labels in tagger.choices.items():
        wanted = torch.tensor([labels.index(_label(line, name)) for line in lines])
        smoothing = _SMOOTHING if name == "operation" else 0
        total = total + cross_entropy(
            logits[name], wanted, label_smoothing=smoothing, reduction="none"
        )
    tags = torch.zeros(words.shape[:2], dtype=torch.long)
    literal = torch.full(words.shape[:2], float(_IGNORED))
    places, subjects, relations = [], [], []
    for at, (each, line) in enumerate(zip(messages, lines, strict=True)):
        located = list(_located(each, line))
        cut = [Place(span.role, first, after) for span, _, first, after in located]
        tags[at] = torch.tensor(tags_of(cut, tags.shape[1]))
        for span, start, first, after in located:
            if span.literal:
                begin = start + span.text.casefold().find(span.literal.casefold())
                inside = [
                    begin <= a < begin + len(span.literal) for a, _ in each.words[first:after]
                ]
                literal[at, first:after] = torch.tensor(inside)
            if span.role in (*STATEMENTS, *COLUMN_ROLES):
                is_known = span.role in STATEMENTS and (span.link or span.subject != "column")
                places.append((at, first, after))
                subjects.append(SUBJECTS.index(span.subject))
                relations.append(RELATIONS.index(span.relation) if is_known else _IGNORED)
    tagged = -log_likelihood(tagger.tags(words), tags, encoded.is_word)
    known = literal != _IGNORED
    quoted = binary_cross_entropy_with_logits(
        tagger.literal(words)[..., 0], literal * known, known.float(), reduction="none"
    ).sum(1)
    owners = torch.tensor([at for at, _, _ in places])
    for found, labels_ in zip(
        tagger.describe(words, places) if places else (), (subjects, relations), strict=False
    ):
        total = total.index_add(
            0, owners, cross_entropy(found, torch.tensor(labels_), reduction="none")
        )
    return total + 0.7 * tagged + 0.5 * quoted


def _label(line: Line, name: str) -> str:
    operations = [*line.operations, ""]
    return {"operation": operations[0], "second": operations[1]}.get(
        name, line.options.get(name, "")
    )


def _located(each: Message, line: Line) -> Iterable[tuple[Span, int, int, int]]:
    """Each span with its first character, its first word, and the word after its last."""
    start = 0
    for piece in line.pieces:
        end = start + len(piece if isinstance(piece, str) else piece.text)
        inside = [at for at, (a, b) in enumerate(each.words) if a < end and b > start]
        if isinstance(piece, Span) and inside:
            yield piece, start, inside[0], inside[-1] + 1
        start = end
