"""Questions that fit the loaded model."""

from mea.operations.definition import Example, Method, Operation
from mea.operations.examples import examples
from mea.operations.job import Job
from mea.request import Choice, Request
from mea.results import Line, Result
from mea.words import escape

_NEW_INPUT = {
    "table": "You can also type a case of your own: write “New case:” and the values you know.",
    "text": "You can also paste a text of your own, in quotes, and ask about that.",
    "image": "You can also upload a picture of your own, and ask about that.",
}


class Question(Line):
    question: str


class Help(Result):
    lines: list[Question]
    choices: tuple[Choice, ...] = ()


def run(job: Job) -> Help:
    choices = tuple(each for each in examples(job.dataset) if "help" not in each.request.operations)
    lines = [Question(question=choice.label) for choice in choices]
    return Help(kind="help", input_kind=job.dataset.input_kind, lines=lines, choices=choices)


def word(result: Help, request: Request) -> list[str]:
    questions = "\n".join(f"- {escape(line.question)}" for line in result.lines)
    return ["You can ask, for example:", questions, _NEW_INPUT[result.input_kind]]


OPERATION = Operation(
    name="help",
    meaning="what can be asked",
    examples=[
        Example("What can I ask?"),
        Example("Help"),
        Example("What can you do?"),
        Example("How do I use this?"),
        Example("Give me some example questions"),
        Example("Where do I start?"),
    ],
    methods=[
        Method(
            about="group",
            takes=(),
            result=Help,
            run=run,
            word=word,
            follow_ups=lambda result, request: [*result.choices],
        )
    ],
    finds_its_rows=True,
)
