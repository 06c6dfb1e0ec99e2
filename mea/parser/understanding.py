"""The path from a message to a validated request, or to a question back."""

import atexit
import os
import re
from concurrent.futures import Future, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING

from mea.backbones.protocol import Backbone, BackboneFailed
from mea.errors import MeaError
from mea.inputs.dataset import Dataset
from mea.operations.examples import examples
from mea.operations.reading import read_out
from mea.parser import numbers, weights
from mea.parser.asking import CANNOT, Reading
from mea.parser.prompted import PromptedParser
from mea.parser.state import State
from mea.parser.survey import survey
from mea.parser.validation import validate
from mea.parser.vocabulary import Vocabulary
from mea.progress import Progress, in_background
from mea.request import Choice, Request

if TYPE_CHECKING:
    from mea.parser.learned import LearnedParser

_NEAREST = 3
_SECONDS_AT_EXIT = 20


@dataclass(frozen=True)
class Understood:
    """If `request.unclear` is set, the message cannot be acted on, and `choices` are offered."""

    request: Request
    choices: list[Choice] = field(default_factory=list)
    note: str | None = None
    """Why the language model did not read it, if it failed."""


class Parser:
    """Reads questions about one dataset. It keeps no conversation, so threads may share it."""

    def __init__(
        self,
        dataset: Dataset,
        backbone: Backbone | None = None,
        base: str | os.PathLike[str] | None = None,
    ) -> None:
        self.dataset, self._base = dataset, base
        self._backbone = backbone if backbone and backbone.writes else None
        self._loading: Future[LearnedParser] | None = None

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return survey(self.dataset)

    @cached_property
    def _examples(self) -> list[Choice]:
        return examples(self.dataset)

    def prepare(self) -> None:
        """Start loading the encoder in the background, unless a language model will read."""
        if self._backbone is None:
            self._learned()

    def understand(self, question: str, state: State, progress: Progress) -> Understood:
        """Raises `MeaError` past a limit, or if no parser can be loaded."""
        limit = "text_characters" if self.vocabulary.text_columns else "question_characters"
        self.dataset.limits.enforce(limit, len(question), "The question has {} characters")
        if not re.search(r"[^\W_]", question):
            return Understood(Request(unclear="Please type a question."), self._nearest(""))
        if (picked := _picked(question, state, self._examples)) is not None:
            return Understood(picked)
        reading, note = self._read(question.strip(), state, progress)
        request = reading.request
        texts = (each.texts for each in (request, *reading.choices))
        asked = len(question) - max(sum(len(t) for t in each if t in question) for each in texts)
        self.dataset.limits.enforce("question_characters", asked, "The question has {} characters")
        if not request.unclear:
            try:
                self.validate(request)
            except MeaError as error:
                request = request.model_copy(update={"unclear": str(error)})
        choices = [self._choice(each) for each in reading.choices if self._is_valid(each)]
        if request.unclear == CANNOT or (request.unclear and reading.choices and not choices):
            request = Request(unclear=f"{CANNOT} These are the nearest things that I can answer:")
            choices = [*choices[-1:], *self._nearest(question)][:_NEAREST]
        return Understood(request, choices, note)

    def validate(self, request: Request) -> None:
        validate(request, self.dataset, self.vocabulary)

    def _read(self, question: str, state: State, progress: Progress) -> tuple[Reading, str | None]:
        note = None
        if backbone := self._backbone:
            parser = PromptedParser(backbone, self.vocabulary, self.dataset.limits.llm_seconds)
            try:
                backbone.wait_until_ready(progress)
                return parser.read(question, state, progress), None
            except BackboneFailed as failure:
                note = (
                    f"The language model ({backbone.name}) did not read this question: {failure}."
                )
            except MeaError as error:
                return Reading(Request(unclear=str(error))), None
        return progress.wait_for(self._learned()).read(question, state, progress), note

    def _learned(self) -> "Future[LearnedParser]":
        def load() -> "LearnedParser":
            from mea.parser.learned import LearnedParser  # It brings torch.

            parser = LearnedParser(weights.load(self._base), self.vocabulary, self.validate)
            parser.decoder.warm_up()
            return parser

        if self._loading is None or (self._loading.done() and self._loading.exception()):
            self._loading = loading = in_background(load)
            # To exit while a thread is inside torch aborts the process.
            finish = partial(wait, [loading], _SECONDS_AT_EXIT)
            atexit.register(finish)
            loading.add_done_callback(lambda _: atexit.unregister(finish))
        return self._loading

    def _is_valid(self, request: Request) -> bool:
        with suppress(MeaError):
            self.validate(request)
            return True
        return False

    def _choice(self, request: Request) -> Choice:
        return Choice(label=read_out(request, self.dataset), request=request)

    def _nearest(self, question: str) -> list[Choice]:
        """Of the operations' own examples."""
        offered = self._examples
        if question and self._loading and self._loading.done() and not self._loading.exception():
            nearness = self._loading.result().decoder.nearness(question, [c.label for c in offered])
            offered = [offered[at] for at in nearness.argsort(descending=True).tolist()]
        return offered[:_NEAREST]


def _picked(question: str, state: State, standing: list[Choice]) -> Request | None:
    """What was offered is never parsed again: it is picked by its label, or by its number."""
    text = question.strip().casefold()
    for choice in (*state.choices, *state.follow_ups, *standing):
        if text == choice.label.casefold():
            return choice.request
    if re.fullmatch(r"\d\.?", text) and 0 < int(text[0]) <= len(state.choices):
        return state.choices[numbers.place(text)].request
    return None
