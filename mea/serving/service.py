"""One agent shared among many people: its conversations, and the queue that they wait in."""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack

from fastapi import HTTPException

from mea.agent import Agent
from mea.backbones.local import Local
from mea.conversation import Conversation, Turn
from mea.errors import MeaError
from mea.io.pictures import Source
from mea.limits import PastLimit
from mea.progress import Progress
from mea.request import Request
from mea.results import Answer
from mea.words import count

USER = "mea.user"
"""In an ASGI scope: the name that the login gave, or None if it gave none."""
_RETRY_SECONDS = 5


class Service:
    """Few questions are worked on at once, since every busy thread slows the event loop."""

    def __init__(self, agent: Agent) -> None:
        self.agent, self.limits = agent, agent.dataset.limits
        self._depth = "waiting_local" if isinstance(agent.pipeline.backbone, Local) else "waiting"
        self._workers = ThreadPoolExecutor(self.limits.at_once, "mea")
        self._unfinished: set[Future[Answer]] = set()
        self._admitting = threading.Lock()

    def conversation(self, past: Iterable[Turn] = ()) -> Conversation:
        """Its stream raises `HTTPException` past a limit, or for a picture that cannot be used."""
        return _Queued(self, past)

    def submit(self, work: Callable[[], Answer], progress: Progress) -> Future[Answer]:
        wait = ExitStack()

        def after_the_wait() -> Answer:
            wait.close()
            return work()

        with self._admitting:
            ahead, depth = len(self._unfinished), getattr(self.limits, self._depth)
            if ahead >= self.limits.at_once + depth:
                raise HTTPException(
                    429,
                    f"MEA is busy, and its queue of {depth} is full (limits.{self._depth}). "
                    "Ask again in a few seconds.",
                    {"Retry-After": str(_RETRY_SECONDS)},
                )
            if ahead >= self.limits.at_once:
                step = wait.enter_context(progress.step("Queue"))
                step.output = f"Waited behind {count(ahead, 'question')}."
            self._unfinished.add(future := self._workers.submit(after_the_wait))
        future.add_done_callback(self._unfinished.discard)
        return future


class _Queued(Conversation):
    def __init__(self, service: Service, past: Iterable[Turn]) -> None:
        agent = service.agent
        super().__init__(agent.dataset, agent.pipeline, agent.parser, past)
        self._service = service

    def _start(self, work: Callable[[], Answer], progress: Progress) -> Future[Answer]:
        return self._service.submit(work, progress)

    def _take(self, image: Source) -> None:
        try:
            super()._take(image)
        except PastLimit:
            raise
        except MeaError as error:
            raise _BadPicture(*error.args) from None

    def _decline(self, request: Request, error: MeaError) -> Answer:
        if isinstance(error, PastLimit | _BadPicture):
            raise HTTPException(413 if isinstance(error, PastLimit) else 422, str(error))
        return super()._decline(request, error)


class _BadPicture(MeaError):
    pass
