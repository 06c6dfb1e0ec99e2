"""One agent shared among many people: their conversations, and what they are told of errors."""

import asyncio
import logging
from collections.abc import Callable, Iterable
from typing import TypeVar

from fastapi import HTTPException

from mea.agent import Agent
from mea.conversation import BadPicture, Conversation, Turn, declined
from mea.errors import MeaError
from mea.limits import PastLimit
from mea.progress import Progress
from mea.request import Request
from mea.results import Answer
from mea.serving.queue import Queue

T = TypeVar("T")

_log = logging.getLogger("mea")


class Service:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self.queue = Queue(agent.dataset.limits, agent.pipeline.backbone)

    def conversation(self, past: Iterable[Turn] = ()) -> Conversation:
        """Its stream raises `HTTPException` for a question that the server will not work on."""
        agent = self.agent
        return Conversation(
            agent.dataset,
            agent.pipeline,
            agent.parser,
            past,
            start=self.queue.start,
            decline=_decline,
        )

    async def run(self, work: Callable[[Progress], T]) -> T:
        """Other work that may call the model waits in the same line. Raises `HTTPException`."""
        progress = Progress()
        try:
            return await asyncio.wrap_future(self.queue.start(lambda: work(progress), progress))
        except MeaError as error:
            raise HTTPException(422, _decline(Request(), error).error) from None
        except Exception as error:
            raise refusal_for(error) from None
        finally:
            progress.cancel()


def refusal_for(error: Exception) -> HTTPException:
    """What a remote asker is told. The error's own text may hold rows, and goes to the log."""
    if isinstance(error, HTTPException):
        return error
    _log.error("A question failed", exc_info=error)
    if isinstance(error, MeaError):
        return HTTPException(500, error.public)
    return HTTPException(500, "MEA failed on this question. The server's log says why.")


def _decline(request: Request, error: MeaError) -> Answer:
    message = error.public
    if error.private:
        _log.error("A question failed", exc_info=error)
        message += " The server's log has the cause."
    if isinstance(error, PastLimit | BadPicture):
        raise HTTPException(413 if isinstance(error, PastLimit) else 422, message)
    return declined(request, MeaError(message) if error.private else error)
