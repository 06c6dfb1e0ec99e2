"""Questions in a row, each read in the light of those before it."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator
from contextlib import suppress

from PIL.Image import Image

from mea.agents.desk import Desk
from mea.errors import MeaError
from mea.models.images import Images
from mea.models.photos import Source
from mea.progress import Progress, Step, in_background
from mea.request import Request
from mea.results import Answer
from mea.words import paragraph

_REMEMBERED = 20


class Conversation:
    """Safe to use from any thread or event loop. Its questions are answered one at a time."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self.upload: Image | None = None
        """The last picture given, which is the "new case" of later requests."""
        self._earlier: deque[Request] = deque(maxlen=_REMEMBERED)
        self._turn = threading.Lock()

    def ask(self, question: str, image: Source | None = None) -> Answer:
        """A question that cannot be answered sets `Answer.error`, and is not remembered."""
        return self._ask(question, image, Progress())

    async def ask_async(self, question: str, image: Source | None = None) -> Answer:
        """Cancelling the task stops the work."""
        *_, last = [event async for event in self.stream(question, image)]
        assert isinstance(last, Answer)
        return last

    async def stream(
        self, question: str, image: Source | None = None
    ) -> AsyncGenerator[Step | Answer, None]:
        """Each step as it starts and as it ends, then the answer. Closing this stops the work."""
        loop = asyncio.get_running_loop()
        events: asyncio.Queue[Step | None] = asyncio.Queue()

        def report(step: Step | None) -> None:
            with suppress(RuntimeError):  # the loop has closed, and nobody is listening
                loop.call_soon_threadsafe(events.put_nowait, step)

        progress = Progress(report)
        work = in_background(lambda: self._ask(question, image, progress))
        work.add_done_callback(lambda _: report(None))
        try:
            while step := await events.get():
                yield step
            yield work.result()
        finally:
            progress.cancel()

    def _ask(self, question: str, image: Source | None, progress: Progress) -> Answer:
        request = Request()
        with self._turn:
            try:
                if image is not None:
                    self._take(image)
                    question = question.strip() or "Why?"
                request = self._desk.understand(question, list(self._earlier), progress)
                reply = self._desk.answer(request, progress, was_typed=True, upload=self.upload)
            except MeaError as error:
                return Answer(text=paragraph(str(error)), request=request, error=str(error))
            self._earlier.append(request)
        return reply

    def _take(self, image: Source) -> None:
        if not isinstance(self._desk.dataset, Images):
            raise MeaError("This model does not read pictures.")
        self.upload = self._desk.dataset.upload(image)
        self._earlier.append(Request(operations=["most_responsible"], new_case=True))
