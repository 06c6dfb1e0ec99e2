"""Turning resolved spans into conditions, changes, columns and classes."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, Literal

from mea import request
from mea.errors import some
from mea.parser import numbers, quantities
from mea.parser.asking import Contradictory, Unclear, Unmatched
from mea.parser.labels import Link, Span
from mea.parser.vocabulary import Class, Column, Level, Vocabulary
from mea.parser.words import spaced, stems
from mea.request import Bracket, Change, Condition, Filter, leaves

WRONG = Filter(on="feature", feature=request.CORRECT, op="==", value=False)

_OFFERED_LEVELS = 3
_COMPUTED = {
    "decision": request.DECISION,
    "outcome": request.OUTCOME,
    "score": request.SCORE,
    "confidence": request.CONFIDENCE,
    "length": request.LENGTH,
    **dict.fromkeys(("right", "wrong", "false positive", "false negative"), request.CORRECT),
}
_OF_A_REGRESSOR = {
    **dict.fromkeys(("decision", "score", "class score"), request.SCORE),
    "outcome": request.OUTCOME,
    **dict.fromkeys(("right", "wrong", "false positive", "false negative"), request.ERROR),
}
"""A false positive is an overestimate, and a false negative an underestimate."""


def class_of(span: Span, vocabulary: Vocabulary) -> tuple[Class, bool]:
    """And whether it is negated, which one of two classes never is."""
    link, classes = span.link, vocabulary.classes
    if link is None or link.cls is None:
        instead = {c.decision: replace(span, link=Link(cls=c)) for c in classes[:3]}
        known = some((each.decision for each in classes), 8)
        text = f"I could not match “{span.text}” to a class. The model decides between {known}."
        if vocabulary.predicted:
            text = f"Does “{span.text}” mean a higher prediction, or a lower one?"
        raise Unmatched(text, span, instead if len(classes) <= 3 else {})
    if link.negated and len(classes) == 2:
        return next(each for each in classes if each != link.cls), False
    return link.cls, link.negated


def column_of(span: Span, vocabulary: Vocabulary) -> Column:
    """A column of the data, or a computed one."""
    if vocabulary.predicted and (name := _OF_A_REGRESSOR.get(span.subject)):
        return _like(vocabulary.predicted, name, vocabulary)
    if span.subject == "class score":
        name = f"{request.SCORE}:{class_of(span, vocabulary)[0].decision}"
        return Column(name, "number", high=1, quartiles=(0.25, 0.5, 0.75))
    if span.subject == "length":
        return Column(request.LENGTH, "number", high=1e6, quartiles=vocabulary.lengths)
    if span.subject in _COMPUTED:
        return Column(_COMPUTED[span.subject], "number", high=1, quartiles=(0.6, 0.75, 0.9))
    if span.subject == "text" and vocabulary.text_columns:
        return Column(vocabulary.text_columns[0], "text")
    if span.link is None or span.link.column is None:
        known = some((column.name for column in vocabulary.columns), 8)
        has = f"It has {known}." if known else "It has no columns to ask about."
        raise Unmatched(f"I could not match “{span.text}” to anything in the data. {has}")
    if span.link.column is vocabulary.predicted:
        return _like(span.link.column, request.OUTCOME, vocabulary)
    return span.link.column


def _like(predicted: Column, name: str, vocabulary: Vocabulary) -> Column:
    """A computed column in the unit of the prediction."""
    about = f"{predicted.description} {spaced(predicted.name)}"
    if name == request.ERROR:
        return Column(name, "number", about, high=predicted.high)
    # "Houses over 300k" can only be about predictions where nothing else is known.
    return replace(predicted, name=name if vocabulary.target else request.SCORE, description=about)


def conditions(spans: Sequence[Span], vocabulary: Vocabulary) -> list[Condition]:
    """The rows that these spans pick together. They may include an "or" and an "except"."""
    if left_out := [at for at, span in enumerate(spans) if span.role == "except"]:
        kept, rest = spans[: left_out[0]], spans[left_out[0] + 1 :]
        excepted = conditions([span for span in rest if span.role != "except"], vocabulary)
        return both(conditions(kept, vocabulary), [complement(excepted)] if excepted else [])
    runs = [list(run) for is_or, run in groupby(spans, lambda s: s.role == "or") if not is_or]
    sides = [[_condition(span, vocabulary) for span in run] for run in runs]
    if len(sides) < 2 or (len(sides[0]) > 1 and len(sides[-1]) > 1):
        return either([_together(side, vocabulary) for side in sides])
    # In "women who smoke or drink", the "or" joins only what is next to it.
    joined = either([sides[0][-1], *(_together(s, vocabulary) for s in sides[1:-1]), sides[-1][0]])
    return both(joined, _together([*sides[0][:-1], *sides[-1][1:]], vocabulary))


def both(*groups: Sequence[Condition]) -> list[Condition]:
    """Conditions apply from left to right, so only the first group may hold a bare "or"."""
    first, *others = sorted(groups, key=lambda group: not _has_or(group))
    joined = [*first]
    for group in others:
        joined += [Bracket(filters=[*group])] if _has_or(group) else group
    return joined


def either(groups: Sequence[Sequence[Condition]]) -> list[Condition]:
    joined = [*groups[0]] if groups else []
    for group in groups[1:]:
        one = group[0] if len(group) == 1 else Bracket(filters=[*group])
        joined.append(one.model_copy(update={"join": "or"}))
    return joined


def complement(group: Sequence[Condition]) -> Bracket:
    return Bracket(filters=[*group], negated=True)


def narrowed(
    earlier: Sequence[Condition], later: Sequence[Condition], vocabulary: Vocabulary
) -> list[Condition]:
    """ "And for women?": a condition takes the place of those on the same column."""
    columns = subjects(later, vocabulary)
    if _has_or(earlier):
        last_or = max(at for at, each in enumerate(earlier) if each.join == "or")
        groups = [earlier[: last_or + 1], *([each] for each in earlier[last_or + 1 :])]
    else:
        groups = [[each] for each in earlier]
    return both(*(group for group in groups if not subjects(group, vocabulary) & columns), later)


def within(group: Sequence[Condition], later: Sequence[Condition]) -> list[Condition]:
    """ "And how many of them are in Hull?": both hold, unless no row could meet both."""
    if _has_or(group) or _has_or(later):
        return both(group, later)
    plain = [each for each in later if isinstance(each, Filter)]
    kept = (
        old
        for old in group
        if isinstance(old, Bracket) or not any(_exclude([old], [new]) for new in plain)
    )
    return both([*kept], later)


def subjects(group: Sequence[Condition], vocabulary: Vocabulary) -> set[str]:
    names = (each.feature or each.on for each in leaves(group))
    return {column.name if (column := vocabulary.column(name)) else name for name in names}


def changes(span: Span, vocabulary: Vocabulary) -> list[Change]:
    column, link = column_of(span, vocabulary), span.link
    if span.subject != "column" or link is None or link.column is vocabulary.predicted:
        raise Contradictory(
            f"“{span.text}” is not an input of the model, so it cannot be supposed."
        )
    _require_one_statement(span, column, vocabulary)
    if span.relation == "missing":
        return [Change(feature=column.name, action="set", value=None)]
    if column.kind == "text":
        return [Change(feature=column.name, action="set", value=_literal(span, column))]
    if column.kind in ("number", "date") and link.level is None:
        return [quantities.change(span, column)]
    level, negated = _level(span, column)
    if negated:
        others = [each for each in column.levels if each != level]
        raise _which_level(f"What should {column.name} be instead?", span, column, others)
    return [Change(feature=level.feature, action="set", value=level.value)]


def _condition(span: Span, vocabulary: Vocabulary) -> list[Condition]:
    if vocabulary.predicted and _OF_A_REGRESSOR.get(span.subject) == request.ERROR:
        return _misses(span, column_of(span, vocabulary))
    if span.subject in ("decision", "outcome") and not vocabulary.predicted:
        named, negated = class_of(span, vocabulary)
        on: Any = "prediction" if span.subject == "decision" else "label"
        return [Filter(on=on, op="!=" if negated else "==", value=named.label)]
    if span.subject in ("right", "wrong"):
        return [*quantities.filters(request.CORRECT, [("==", span.subject == "right")])]
    if span.subject in ("false positive", "false negative"):
        return _errors(span, vocabulary)
    column = column_of(span, vocabulary)
    _require_one_statement(span, column, vocabulary)
    span = _as_written(span, column)
    if span.relation in ("missing", "recorded"):
        op: Any = "==" if span.relation == "missing" else "!="
        return [Filter(on="feature", feature=column.name, op=op, value=None)]
    if column.kind == "text":
        return _in_texts(span, column, vocabulary)
    if column.kind in ("number", "date") and not (span.link and span.link.level):
        held: list[Condition] = [*quantities.filters(column.name, quantities.bounds(span, column))]
        return [complement(held)] if span.relation == "out" else held
    level, negated = _level(span, column)
    op = "!=" if negated else "=="
    return [Filter(on="feature", feature=level.feature, op=op, value=level.value)]


def _require_one_statement(span: Span, column: Column, vocabulary: Vocabulary) -> None:
    """A span such as "smokers over 70" holds two, and to read it as one would drop the other."""
    if column.kind == "text" or span.subject != "column":
        return
    own = {*stems(f"{column.name} {column.description}")}
    own |= {word for level in column.levels for word in stems(f"{level.label} {level.value}")}
    rest = [word for word in stems(span.text) if word not in own]
    classes = (stems(name) for each in vocabulary.classes for name in (each.decision, each.outcome))
    has_number = any(word[0].isdigit() for word in rest)
    if span.role == "where" and any(_is_telling(name, rest[-1:]) for name in classes):
        is_two = not vocabulary.predicted and len(stems(span.text)) > 2
    elif span.link and span.link.level:
        is_named = column.kind == "category" and not re.search(r"\d", span.link.level.label)
        is_two = has_number and bool(is_named or numbers.comparison(span.text))
    else:
        others = (each for each in vocabulary.columns if each.kind == "category")
        labels = (stems(level.label) for each in others for level in each.levels[:30])
        is_two = any(_is_telling(label, rest[:1]) for label in labels)
    if is_two:
        raise Contradictory(
            f"“{span.text}” seems to say two things. Please put 'and' between them."
        )


def _is_telling(name: Sequence[str], words: Sequence[str]) -> bool:
    return [*name] == words and len(name) == 1 and len(name[0]) > 3


def _as_written(span: Span, column: Column) -> Span:
    """Where the words spell out a relation that the encoder may have missed."""
    is_negated = bool(numbers.NEGATION.search(span.text))
    if re.search(r"(?:\bnot|n't)(?: \w+)? between\b|\boutside\b.*\d", span.text.casefold()):
        return replace(span, relation="out")
    if column.kind in ("number", "date") and not numbers.amounts(span.text):
        is_own_word = numbers.IS_NULL.search(
            f"{column.name} {column.description}".replace("_", " ")
        )
        if numbers.IS_NULL.search(span.text) and not is_own_word:
            return replace(span, relation="recorded" if is_negated else "missing")
    return span


def _errors(span: Span, vocabulary: Vocabulary) -> list[Condition]:
    if len(vocabulary.classes) != 2:
        raise Unclear(f"With more than two classes, say which class “{span.text}” is about.")
    said = vocabulary.positive if span.subject == "false positive" else 1 - vocabulary.positive
    return [
        Filter(on="prediction", op="==", value=vocabulary.classes[said].label),
        Filter(on="label", op="==", value=vocabulary.classes[1 - said].label),
    ]


def _misses(span: Span, error: Column) -> list[Condition]:
    """How far off a regressor is, and to which side."""
    held: list[Filter] = []
    if span.subject.startswith("false"):
        side = "<" if span.subject == "false positive" else ">"
        held += quantities.filters(request.RESIDUAL, [(side, 0)])
    amounts = numbers.amounts(span.text)
    if any(numbers.is_percent(each.unit) for each in amounts) > numbers.is_percent(error.unit):
        raise Unclear(f"Give “{span.text}” in the unit of the prediction, and not in percent.")
    if span.relation == "in" and len(amounts) == 1:  # "within 20"
        span = replace(span, relation="<=")
    if amounts:
        held += quantities.filters(error.name, quantities.bounds(span, error))
    return [*(held or quantities.filters(request.CORRECT, [("==", span.subject == "right")]))]


def _in_texts(span: Span, column: Column, vocabulary: Vocabulary) -> list[Condition]:
    op: Literal["has", "lacks"] = "lacks" if span.relation in ("lacks", "none", "!=") else "has"
    names = vocabulary.text_columns if span.subject == "text" else [column.name]
    found = [[Filter(on="feature", feature=n, op=op, value=_literal(span, column))] for n in names]
    return either(found) if op == "has" else both(*found)


def _literal(span: Span, column: Column) -> str:
    if not span.literal:
        raise Unclear(f"Which words do you mean for {column.name}? Put them in quotes.")
    return span.literal


def _level(span: Span, column: Column) -> tuple[Level, bool]:
    link = span.link
    is_loose = span.relation in ("several", "up", "down", "name") and column.kind != "flag"
    if link is None or link.level is None or is_loose:
        text = f"Which values of {column.name} do you mean by “{span.text}”?"
        raise _which_level(text, span, column, column.levels)
    if link.negated and len(column.levels) == 2:
        return next(each for each in column.levels if each != link.level), False
    return link.level, link.negated or (len(column.levels) > 30 and span.relation == "!=")


def _which_level(text: str, span: Span, column: Column, levels: Sequence[Level]) -> Unclear:
    instead = {
        level.label: replace(span, relation="=", link=Link(column, level))
        for level in levels
        if len(levels) <= _OFFERED_LEVELS
    }
    return Unclear(f"{text} It can be {some(level.label for level in levels)}.", span, instead)


def _together(each: Sequence[list[Condition]], vocabulary: Vocabulary) -> list[Condition]:
    """All must hold, but two that no row could meet at once are alternatives: "York and Hull"."""
    groups: list[list[list[Condition]]] = []
    for new in each:
        rivals = next((group for group in groups if _exclude(group[0], new)), None)
        if rivals is None:
            groups += [] if [new] in groups else [[new]]
        elif new not in rivals:
            rivals.append(new)
    for (first, *_), *others in groups:
        if (
            isinstance(first, Filter)
            and first.on != "feature"
            and len(others) + 1 == len(vocabulary.classes)
        ):
            raise Contradictory(
                "Which of those is the model's decision, and which really happened?"
            )
    return both(*map(either, groups)) if groups else []


def _exclude(one: list[Condition], other: list[Condition]) -> bool:
    for a in leaves(one):
        for b in leaves(other):
            if (a.on, a.feature) != (b.on, b.feature) or None in (a.value, b.value):
                continue
            if a.op == b.op == "==":
                return len(one) == len(other) == 1 and a.value != b.value
            for low, high in ((a, b), (b, a)):
                is_apart = low.op in ("<", "<=") and high.op in (">", ">=")
                is_shared = (low.op, high.op) == ("<=", ">=") and low.value == high.value
                if is_apart and not is_shared and low.value <= high.value:  # type: ignore[operator]
                    return True
    return False


def _has_or(group: Sequence[Condition]) -> bool:
    return any(each.join == "or" for each in group[1:])
