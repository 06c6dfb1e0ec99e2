"""Questions in a row, each read in the light of those before it."""

import asyncio
import threading
from collections import deque
from collections.abc import AsyncGenerator, Callable
from contextlib import suppress

from mea.agents.router import Router
from mea.errors import MeaError
from mea.progress import Progress, Step, in_background
from mea.request import Request
from mea.results import Answer
from mea.words import escape

_REMEMBERED = 20


class Conversation:
    """Safe to use from any thread or event loop. Its questions are answered one at a time."""

    def __init__(self, router: Router, answer: Callable[[Request, Progress], Answer]) -> None:
        self._router, self._answer = router, answer
        self._earlier: deque[Request] = deque(maxlen=_REMEMBERED)
        self._turn = threading.Lock()

    def ask(self, question: str) -> Answer:
        """A question that cannot be answered sets `Answer.error`, and is not remembered."""
        return self._ask(question, Progress())

    async def ask_async(self, question: str) -> Answer:
        """Cancelling the task stops the work."""
        *_, answer = [event async for event in self.stream(question)]
        assert isinstance(answer, Answer)
        return answer

    async def stream(self, question: str) -> AsyncGenerator[Step | Answer, None]:
        """Each step as it starts and as it ends, then the answer. Closing this stops the work."""
        loop = asyncio.get_running_loop()
        events: asyncio.Queue[Step | None] = asyncio.Queue()

        def report(step: Step | None) -> None:
            with suppress(RuntimeError):  # the loop has closed, and nobody is listening
                loop.call_soon_threadsafe(events.put_nowait, step)

        progress = Progress(report)
        work = in_background(lambda: self._ask(question, progress))
        work.add_done_callback(lambda _: report(None))
        try:
            while step := await events.get():
                yield step
            yield work.result()
        finally:
            progress.cancel()

    def _ask(self, question: str, progress: Progress) -> Answer:
        request = Request()
        with self._turn:
            try:
                request = self._router.understand(question, list(self._earlier))
                answer = self._answer(request, progress)
            except MeaError as error:
                return Answer(text=escape(str(error)), request=request, error=str(error))
            self._earlier.append(request)
        return answer
