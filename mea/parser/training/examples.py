"""The operations' own example questions, filled in for made-up models as training lines."""

import random
from collections import Counter
from collections.abc import Sequence
from string import Formatter

from mea.operations import OPERATIONS
from mea.operations.definition import Example
from mea.parser.labels import OPTIONS, Link, Span
from mea.parser.training.corpus import Line, Model
from mea.parser.vocabulary import Vocabulary

_FEWEST_LINES = 400  # for each operation, so that a new one is not drowned out
_TIMES = 2


def add_examples(models: Sequence[Model]) -> None:
    chooser = random.Random(0)
    written = Counter(line.operations[0] for model in models for line in model.lines)
    usable = [m for m in models if m.vocabulary.kind != "table" or len(_amounts(m.vocabulary)) > 1]
    for operation in OPERATIONS.values():
        # One that fixes any other field has words for it that no placeholder marks.
        examples = [each for each in operation.examples if each.fixed.keys() <= OPTIONS.keys()]
        times = max(_TIMES, (_FEWEST_LINES - written[operation.name]) // max(len(examples), 1))
        for example in examples:
            needs = {*operation.needs, *example.needs}
            fitting = [
                m
                for m in usable
                if example in operation.examples_for(m.vocabulary.kind)
                and ("values" in needs) == bool(m.vocabulary.predicted)
                and _spans(m.vocabulary, chooser).keys() >= {*example.placeholders}
            ]
            if not fitting:
                continue
            for model in chooser.choices(fitting, k=times):
                line = _line(operation.name, example, _spans(model.vocabulary, chooser))
                model.conversations.append([line])


def _line(operation: str, example: Example, spans: dict[str, Span]) -> Line:
    pieces: list[str | Span] = []
    for filler, name, _, _ in Formatter().parse(example.question):
        pieces += [filler, spans[name]] if name else [filler]
    return Line((operation,), dict(example.fixed), (*pieces, ""))


def _amounts(vocabulary: Vocabulary) -> list[Link]:
    return [Link(column) for column in vocabulary.columns if column.kind == "number"]


def _spans(vocabulary: Vocabulary, chooser: random.Random) -> dict[str, Span]:
    """For each placeholder that this model can fill."""
    decided, other = chooser.sample(list(vocabulary.classes), 2)
    spans = {
        "row": Span("row", str(chooser.randrange(1000))),
        "other_row": Span("row", str(chooser.randrange(1000))),
        "decision": Span("was", decided.decision, link=Link(cls=decided)),
        "class": Span("for", decided.decision, link=Link(cls=decided)),
        "other_decision": Span("not", other.decision, link=Link(cls=other)),
        "number": Span("top", str(chooser.randint(2, 10))),
        "word": Span("word", "boring"),
        "replacement": Span("into", "fine"),
        "area": Span("area", "the top left"),
        "term": Span("term", "recall"),
        "cut_off": Span("cutoff", f"0.{chooser.randint(1, 9)}"),
    }
    if predicted := vocabulary.predicted:
        low, high = sorted(round(chooser.uniform(predicted.low, predicted.high)) for _ in range(2))
        spans["goal"] = Span("limit", f"at least {low}", "score", ">=")
        spans["band"] = Span("limit", f"between {low} and {high}", "score", "in")
    if len(amounts := _amounts(vocabulary)) > 1:
        one, second = chooser.sample(amounts, 2)
        assert one.column and second.column
        value = f"{chooser.uniform(second.column.low, second.column.high):.0f}"
        spans |= {
            "column": Span("col", one.column.name, link=one),
            "other_column": Span("col", second.column.name, link=second),
            "by": Span("by", second.column.name, link=second),
            "condition": Span(
                "where", f"{second.column.name} over {value}", relation=">", link=second
            ),
            "change": Span("set", f"{second.column.name} were {value}", link=second),
        }
    return spans
