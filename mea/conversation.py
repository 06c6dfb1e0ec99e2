"""Questions in a row, each read in the light of those before it."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import NamedTuple

from PIL.Image import Image

from mea.agents.pipeline import ExplanationPipeline
from mea.errors import MeaError
from mea.inputs.dataset import Dataset
from mea.inputs.image.dataset import Images
from mea.io.pictures import Source
from mea.limits import PastLimit
from mea.operations.answering import answer
from mea.progress import Progress, Step, in_background
from mea.request import Request, RowId
from mea.results import Answer
from mea.router import Router
from mea.router.memory import by_place
from mea.words import paragraph

_REMEMBERED = 20


class BadPicture(MeaError):
    """An upload cannot be used."""


def declined(request: Request, error: MeaError) -> Answer:
    return Answer(text=paragraph(str(error)), request=request, error=str(error))


class Turn(NamedTuple):
    """Something asked before the conversation was made: in words, or as it was understood."""

    asked: str | Request | None
    image: Source | None = None
    answer: Answer | None = None
    """What it got, if that was kept."""


def listed_in(answer: Answer) -> list[RowId]:
    rows = [each["row"] for finding in answer.findings for each in finding.table if "row" in each]
    return rows if len(rows) > 1 else []


class Conversation:
    """Safe to use from any thread or event loop. Its questions are answered one at a time."""

    def __init__(
        self,
        dataset: Dataset,
        pipeline: ExplanationPipeline,
        parser: Router,
        past: Iterable[Turn] = (),
        start: Callable[[Callable[[], Answer], Progress], Future[Answer]] | None = None,
        decline: Callable[[Request, MeaError], Answer] | None = None,
    ) -> None:
        self._start = start or self._start  # type: ignore[method-assign]
        self._decline = decline or self._decline  # type: ignore[method-assign]
        self.focus: str | None = None
        self._dataset, self._pipeline, self._parser = dataset, pipeline, parser
        self.upload: Image | None = None
        """The last picture given, which is the "new case" of later requests."""
        self._past = deque(past)
        self._earlier: deque[Request] = deque(maxlen=_REMEMBERED)
        self._listed: Sequence[RowId] = ()
        self._turn = threading.Lock()

    def ask(self, question: str | Request, image: Source | None = None) -> Answer:
        """A question that cannot be answered sets `Answer.error`, and is not remembered."""
        return self._ask(question, image, Progress())

    async def ask_async(self, question: str | Request, image: Source | None = None) -> Answer:
        """Cancelling the task stops the work."""
        *_, last = [event async for event in self.stream(question, image)]
        assert isinstance(last, Answer)
        return last

    async def stream(
        self, question: str | Request, image: Source | None = None
    ) -> AsyncGenerator[Step | Answer, None]:
        """Each step as it starts and as it ends, then the answer. Closing this stops the work."""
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

    def _start(self, work: Callable[[], Answer], progress: Progress) -> Future[Answer]:
        return in_background(work)

    def _ask(self, question: str | Request, image: Source | None, progress: Progress) -> Answer:
        request = Request()
        with self._turn:
            self._catch_up(progress)
            try:
                request = self._understand(question, image, progress)
                reply = answer(
                    request,
                    self._dataset,
                    self._pipeline,
                    progress,
                    was_typed=True,
                    upload=self.upload,
                )
            except MeaError as error:
                return self._decline(request, error)
            progress.checkpoint()  # No follow-up may lean on an answer that nobody saw.
            self._earlier.append(request)
            self._listed = listed_in(reply) or self._listed
        return reply

    def _decline(self, request: Request, error: MeaError) -> Answer:
        return Answer(text=paragraph(str(error)), request=request, error=str(error))

    def _understand(
        self, question: str | Request, image: Source | None, progress: Progress
    ) -> Request:
        progress.checkpoint()
        if image is not None:
            try:
                self._take(image)
            except PastLimit:
                raise
            except MeaError as error:
                raise BadPicture(*error.args) from None
        if isinstance(question, Request):
            return question
        if image is not None:
            question = question.strip() or "Why?"
        return self._parser.understand(by_place(question, self._listed), [*self._earlier])

    def _take(self, image: Source) -> None:
        if not isinstance(self._dataset, Images):
            raise MeaError("This model does not read pictures.")
        self.upload = self._dataset.upload(image)
        self._earlier.append(Request(operations=["most_responsible"], new_case=True))

    def _catch_up(self, progress: Progress) -> None:
        """Read the past turns without answering them, and drop those that plainly had no answer."""
        while self._past:
            asked, image, reply = self._past[0]
            self._listed = (reply and listed_in(reply)) or self._listed
            with suppress(MeaError):
                if isinstance(asked, str):
                    asked = self._understand(asked, image, progress)
                elif image is not None:
                    self._take(image)
                ids = self._dataset.ids
                if asked and not asked.unclear and all(row in ids for row in asked.row_ids):
                    self._earlier.append(asked)
            self._past.popleft()
