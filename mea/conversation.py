"""Questions in a row, each read in the light of those before it."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple

from PIL.Image import Image

from mea.agents.pipeline import ExplanationPipeline
from mea.errors import MeaError
from mea.inputs.dataset import Dataset
from mea.io.pictures import Source
from mea.limits import PastLimit
from mea.operations import OPERATIONS
from mea.operations.answering import answer
from mea.operations.reading import in_focus
from mea.parser.state import State
from mea.parser.understanding import Parser, Understood
from mea.progress import Progress, Step, in_background
from mea.request import Request
from mea.results import Answer
from mea.words import escape, paragraph

Start = Callable[[Callable[[], Answer], Progress], Future[Answer]]
Decline = Callable[[Request, MeaError], Answer]


class BadPicture(MeaError):
    """An upload cannot be used."""


class Turn(NamedTuple):
    """Something asked before the conversation was made: in words, or as it was understood."""

    asked: str | Request | None
    image: Source | None = None
    answer: Answer | None = None
    """What it got, if that was kept."""


def declined(request: Request, error: MeaError) -> Answer:
    return Answer(text=paragraph(str(error)), request=request, error=str(error))


class Conversation:
    """A series of questions, each read in the light of those before it.

    Get one from `Agent.conversation`. It is safe to use from any thread or event loop, and its
    questions are answered one at a time.
    """

    def __init__(
        self,
        dataset: Dataset,
        pipeline: ExplanationPipeline,
        parser: Parser,
        past: Iterable[Turn] = (),
        start: Start = lambda work, progress: in_background(work),
        decline: Decline = declined,
    ) -> None:
        """A server passes `start` to queue the work, and `decline` to word its callers' errors."""
        self._dataset, self._pipeline, self._parser = dataset, pipeline, parser
        self._past, self._start, self._decline = deque(past), start, decline
        self._state = State()
        self._turn = threading.Lock()
        self.upload: Image | None = None
        """The last picture given, which is the "new case" of later requests."""

    @property
    def focus(self) -> str | None:
        """The case or group that follow-ups are about, and what is supposed of it, in one line."""
        return in_focus(self._state.subject, self._dataset)

    @property
    def subject(self) -> Request:
        """What `focus` names, as a request. If nothing, the case that "it" would still mean."""
        if self._past:
            with self._turn:
                self._catch_up(Progress())
        return self._state.subject if self.focus else self._state.case or Request()

    def ask(self, question: str | Request, image: Source | None = None) -> Answer:
        """Answer the next question.

        One that cannot be answered sets `Answer.error`, and leaves the focus as it was.

        Args:
            question: The question in English, or a `Request`, such as that of one of
                `Answer.choices` or `Answer.follow_ups`.
            image: For an image model, a new picture to ask about: a path, bytes, a PIL image or an
                array.
        """
        return self._ask(question, image, Progress())

    async def ask_async(self, question: str | Request, image: Source | None = None) -> Answer:
        """Answer the next question without blocking. Cancelling the task stops the work.

        Args:
            question: As for `ask`.
            image: As for `ask`.
        """
        *_, last = [event async for event in self.stream(question, image)]
        assert isinstance(last, Answer)
        return last

    async def stream(
        self, question: str | Request, image: Source | None = None
    ) -> AsyncGenerator[Step | Answer, None]:
        """Yield each `Step` as it starts and as it ends, and then the `Answer`.

        Closing the stream stops the work.

        Args:
            question: As for `ask`.
            image: As for `ask`.
        """
        loop = asyncio.get_running_loop()
        events: asyncio.Queue[Step | None] = asyncio.Queue()

        def report(step: Step | None) -> None:
            with suppress(RuntimeError):  # the loop has closed, and nobody is listening
                loop.call_soon_threadsafe(events.put_nowait, step)

        progress = Progress(report)
        work = self._start(lambda: self._ask(question, image, progress), progress)
        work.add_done_callback(lambda _: report(None))
        try:
            while step := await events.get():
                yield step
            yield work.result()
        finally:
            progress.cancel()
            work.cancel()

    def _ask(self, question: str | Request, image: Source | None, progress: Progress) -> Answer:
        understood = Understood(Request())
        with self._turn:
            self._catch_up(progress)
            try:
                understood = self._understand(question, image, progress)
                reply = self._answer(understood.request, self._pipeline, progress)
            except MeaError as error:
                reply = self._decline(understood.request, error)
            reply = _with_choices(reply, understood)
            progress.checkpoint()  # No follow-up may lean on an answer that nobody saw.
            self._state = self._state.after(reply)
        return reply

    def _understand(
        self, question: str | Request, image: Source | None, progress: Progress
    ) -> Understood:
        progress.checkpoint()
        if image is not None:
            self._take(image)
        if isinstance(question, Request):
            return Understood(question)
        if image is not None and not question.strip():
            return Understood(Request(operations=["most_responsible"], new_case=True))
        return self._parser.understand(question, self._state, progress)

    def _answer(
        self, request: Request, pipeline: ExplanationPipeline, progress: Progress
    ) -> Answer:
        return answer(
            request, self._dataset, pipeline, progress, was_typed=True, upload=self.upload
        )

    def _take(self, image: Source) -> None:
        try:
            self.upload = self._dataset.upload(image)
        except PastLimit:
            raise
        except MeaError as error:
            raise BadPicture(error.public, private=error.private) from None
        self._state = self._state.with_upload()

    def _catch_up(self, progress: Progress) -> None:
        """Bring the state to where the past turns left it. One that had no answer is dropped."""
        while self._past:
            asked, image, reply = self._past[0]
            with suppress(MeaError):
                if reply is None and asked is not None:
                    reply = self._again(self._understand(asked, image, progress), progress)
                elif image is not None:
                    self._take(image)
                if reply is not None and all(
                    row in self._dataset.ids for row in reply.request.row_ids
                ):
                    self._state = self._state.after(reply)
            self._past.popleft()

    def _again(self, understood: Understood, progress: Progress) -> Answer:
        """Only a list or a flip is worked out anew, since a follow-up may pick from it."""
        request = understood.request
        if request.unclear:
            return _with_choices(declined(request, MeaError(request.unclear)), understood)
        if any(OPERATIONS[name].lists for name in request.operations if name in OPERATIONS):
            return self._answer(request, ExplanationPipeline(None), progress)
        return Answer(text="", request=request)


def _with_choices(reply: Answer, understood: Understood) -> Answer:
    """They are numbered in the text too, for callers that have no buttons."""
    lines = [f"{n}. {escape(each.label)}" for n, each in enumerate(understood.choices, 1)]
    paragraphs = [reply.text, "\n".join(lines), understood.note and f"*{escape(understood.note)}*"]
    text = "\n\n".join(filter(None, paragraphs))
    return reply.model_copy(update={"text": text, "choices": understood.choices})
