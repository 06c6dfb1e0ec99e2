"""Which words the model relies on over many texts: a method that several operations share."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from mea.errors import MeaError
from mea.explainers.groups import influence
from mea.explainers.groups.columns import SIDES
from mea.explainers.groups.flips import Flips
from mea.explainers.groups.influence import WordEffect, ends, slight
from mea.operations.definition import CLASS, ROWS, Method
from mea.operations.job import Job
from mea.rendering import charts, figures
from mea.rendering.groups import about, flipped, tabulate
from mea.rendering.values import side_name
from mea.request import HIGH, Request
from mea.results import Result
from mea.words import count, escape, listing, sentences

_LISTED, _MOST_CLASSES, _NAMED_WORDS = 10, 4, 5


class Words(Result):
    in_figures = ("named",)

    lines: list[WordEffect]
    named: int | None = None
    flips: Sequence[Flips] = ()
    """For each word that was named, if the model is a classifier."""


def run(job: Job) -> Words:
    rows, request, dataset = job.group(), job.request, job.dataset
    if dataset.is_regression:
        side = HIGH if request.words else job.named_side()
        watched = SIDES.index(side) if side else None
    else:
        watched = job.class_towards()
    if words := request.words:
        found = [influence.named_word(rows, word, watched) for word in words[: request.top]]
        lines, flips = [line for line, _ in found], [each for _, each in found if each]
        return job.result(Words, [rows], lines=lines, named=len(lines), flips=flips)
    if request.side == "against" and watched is None:
        which = "a high value, or a low one" if dataset.is_regression else "which class"
        raise MeaError(f"Against {which}? Name one, or a single text.")
    if watched is not None:
        classes = [watched]
    else:
        classes = [0, 1] if dataset.is_regression else job.classes([rows.decisions])[:_MOST_CLASSES]
    most, sign = job.listed(_LISTED), -1 if request.side == "against" else 1
    lines = influence.telling_words(rows, classes, sign, most)
    unit = dataset.classifier.rule.unit
    result = job.result(
        Words,
        [rows],
        ran=True,
        lines=[],
        effect_unit="log-odds" if unit == "probability" else unit,
        side="against" if sign < 0 else "for",
        towards=None if watched is None else ends(dataset)[watched],
    )
    result.lines = [line for line in lines if line.effect > slight(result)][:most]
    return result


def word(result: Words, request: Request) -> list[str]:
    _, unit = figures.effect_scale(result)
    if result.named:
        told = [_word_named(result, *each) for each in zip_longest(result.lines, result.flips)]
        return [_strongest(result), *told] if told[1:] and result.kind == "importance" else told
    way = "away from" if result.side == "against" else "towards"
    if not result.lines:
        named = "a high or a low value" if result.quantity else "any class"
        if result.towards:
            named = f"**{side_name(result, result.towards)}**"
        return [f"In {about(result)}, no single word was found that pushes {way} {named}."]
    by_class: dict[str, list[str]] = {}
    for line in result.lines:
        by_class.setdefault(line.class_, []).append(f"“**{escape(line.word)}**”")
    first, *others = (
        (side_name(result, name), listing(words[: _NAMED_WORDS if result.towards else 3]))
        for name, words in by_class.items()
    )
    lead = f"In {about(result)}, the model is pushed most {way} **{first[0]}** by {first[1]}"
    lead += "".join(f"; {way} **{name}** by {words}" for name, words in others[:2]) + "."
    columns = {
        "Word": lambda line: line.word,
        "Value" if result.quantity else "Class": lambda line: line.class_,
        "Texts tried": lambda line: line.rows,
        f"Effect ({unit})": lambda line: figures.effect(result, line.effect),
    }
    what, moves = "a class", f"that class {'rises' if result.side == 'against' else 'falls'}"
    if result.quantity:
        what, moves = "high or low predictions", "the prediction moves"
    return [
        lead,
        tabulate(result.lines, columns),
        f"The words tried are those that go most with {what}. The effect is how far {moves} each "
        "time that the word is deleted from a text that has it.",
    ]


def _word_named(result: Words, line: WordEffect, flips: Flips | None) -> str:
    deleting, measure = f"Deleting “**{escape(line.word)}**”", figures.measure(result, line.class_)
    size = (
        f"**{figures.effect(result, abs(line.effect))}** {escape(figures.effect_scale(result)[1])}"
    )
    does = f"{'lowers' if line.effect >= 0 else 'raises'} the {measure} by {size}"
    if not line.effect:
        does = "makes **no difference**"
    if result.rows == 1:
        effect = f"{deleting} from {about(result)} {does}."
    else:
        effect = (
            f"{deleting} {does}, on average over {count(line.rows, 'text')} that "
            f"{'have' if line.rows > 1 else 'has'} it, among {about(result)}."
        )
    return sentences(effect, f"Without it, {flipped(flips)}." if flips else None)


def _strongest(result: Words) -> str:
    first, second, *_ = sorted(result.lines, key=lambda line: -abs(line.effect))
    if abs(first.effect) - abs(second.effect) < slight(result):
        return f"“{escape(first.word)}” and “{escape(second.word)}” move the model about equally."
    return f"Of these, “**{escape(first.word)}**” moves the model most."


def chart(result: Words) -> "charts.Figure | None":
    bars = [(charts.named(line.class_, line.word), line.effect) for line in result.lines]
    return charts.effects(result, "How much the model relies on each word", bars)


OF_WORDS = Method(
    about="group",
    inputs=["text"],
    takes=ROWS | CLASS | {"words", "top"},
    result=Words,
    run=run,
    word=word,
    chart=chart,
)
OF_SIDED_WORDS = replace(OF_WORDS, takes={*OF_WORDS.takes, "side", "towards"})
