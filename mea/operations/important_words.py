"""Which words the model relies on over many texts: a method that several operations share."""

from dataclasses import replace

from mea.errors import MeaError
from mea.explainers.groups import influence
from mea.explainers.groups.influence import SLIGHT, WordEffect
from mea.operations.definition import CLASS, ROWS, Method
from mea.operations.job import Job
from mea.rendering import charts, figures
from mea.rendering.figures import class_name
from mea.rendering.groups import about, tabulate
from mea.request import Request
from mea.results import Result
from mea.words import count, escape, listing

_LISTED, _MOST_CLASSES, _NAMED_WORDS = 10, 4, 5


class Words(Result):
    in_figures = ("named",)

    lines: list[WordEffect]
    named: int | None = None


def run(job: Job) -> Words:
    rows, request, watched = job.group(), job.request, job.class_towards()
    if words := request.words:
        lines = [influence.named_word(rows, word, watched) for word in words[: request.top]]
        return job.result(Words, [rows], lines=lines, named=len(lines))
    if request.side == "against" and watched is None:
        raise MeaError("Against which class? Name one, or a single text.")
    classes = job.classes([rows.decisions])[:_MOST_CLASSES] if watched is None else [watched]
    most, sign = job.listed(_LISTED), -1 if request.side == "against" else 1
    lines = influence.telling_words(rows, classes, sign, most)
    unit = job.dataset.classifier.rule.unit
    return job.result(
        Words,
        [rows],
        ran=True,
        lines=[line for line in lines if line.effect > SLIGHT][:most],
        effect_unit="log-odds" if unit == "probability" else unit,
        side="against" if sign < 0 else "for",
        towards=None if watched is None else job.dataset.classifier.names[watched],
    )


def word(result: Words, request: Request) -> list[str]:
    _, unit = figures.effect_scale(result)
    if result.named:
        return [
            f"Among {about(result)}, deleting “**{escape(line.word)}**” "
            f"{'lowers' if line.effect >= 0 else 'raises'} the "
            f"{figures.measure(result, line.class_)} by "
            f"**{figures.effect(result, abs(line.effect))}** {unit}, on average over "
            f"{count(line.rows, 'text')} in which it stands."
            for line in result.lines
        ]
    way = "away from" if result.side == "against" else "towards"
    if not result.lines:
        named = f"**{class_name(result.towards)}**" if result.towards else "any class"
        return [f"In {about(result)}, no single word was found that pushes {way} {named}."]
    by_class: dict[str, list[str]] = {}
    for line in result.lines:
        by_class.setdefault(line.class_, []).append(f"“**{escape(line.word)}**”")
    first, *others = (
        (class_name(name), listing(words[: _NAMED_WORDS if result.towards else 3]))
        for name, words in by_class.items()
    )
    lead = f"In {about(result)}, the model is pushed most {way} **{first[0]}** by {first[1]}"
    lead += "".join(f"; {way} **{name}** by {words}" for name, words in others[:2]) + "."
    columns = {
        "Word": lambda line: line.word,
        "Class": lambda line: line.class_,
        "Texts tried": lambda line: line.rows,
        f"Effect ({unit})": lambda line: figures.effect(result, line.effect),
    }
    return [
        lead,
        tabulate(result.lines, columns),
        "The words tried are those that go most with a class. The effect is how far that class "
        f"{'rises' if result.side == 'against' else 'falls'} each time that the word is deleted "
        "from a text that has it.",
    ]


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
