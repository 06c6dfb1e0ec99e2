"""Going through a marked-up conversation as if each message had been read rightly."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from mea.parser.asking import Unclear
from mea.parser.composing import Incomplete, compose
from mea.parser.context import context_of
from mea.parser.state import State
from mea.parser.training.corpus import Line, Model
from mea.parser.vocabulary import Vocabulary
from mea.request import Request
from mea.results import Answer, Finding


def replay(
    conversation: Sequence[Line], vocabulary: Vocabulary
) -> Iterator[tuple[Line, State, Request | Unclear]]:
    """Each line, with the state that it is read in and what it asks."""
    state = State()
    for line in conversation:
        if vocabulary.kind == "image" and line.options.get("about") == "new" and not state.own:
            state = state.with_upload()
        try:
            wanted = compose(line.parse(), vocabulary, state)
        except Incomplete as incomplete:  # The lines after it take it to have been completed.
            yield line, state, incomplete
            about_a_row = incomplete.partial.model_copy(update={"row_ids": [0]})
            state = _after(state, next(iter(incomplete.requests), about_a_row))
        except Unclear as unclear:
            yield line, state, unclear
        else:
            yield line, state, wanted
            state = _after(state, wanted)


def add_contexts(model: Model) -> None:
    for conversation in model.conversations:
        conversation[:] = [
            replace(line, context=context_of(state, model.vocabulary))
            for line, state, _ in replay(conversation, model.vocabulary)
        ]


def _after(state: State, request: Request) -> State:
    """No model is run here, so lists and options are made up."""
    is_list = {"mistakes", "ranking", "similar", "show"} & {*request.operations}
    rows = [{"row": row} for row in range(10)] if is_list and not request.row_ids else []
    options = [{"": n} for n in range(3)] if "flip" in request.operations else []
    finding = Finding(kind=request.operations[0], table=rows, options=options)
    return state.after(Answer(text="", request=request, findings=[finding]))
