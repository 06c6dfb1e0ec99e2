"""Turning a conversation's stream into a reply, whole or streamed, or into a refusal."""

import asyncio
import logging
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Mapping
from contextlib import aclosing
from typing import Any, TypeVar

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import BaseModel

from mea.progress import Step
from mea.results import Answer

T = TypeVar("T")
Events = AsyncGenerator[Step | Answer, None]

STREAMED: dict[int | str, Any] = {200: {"content": {"text/event-stream": {}}}}
_log = logging.getLogger("mea")


class Reason(BaseModel):
    message: str
    code: int


class Failure(BaseModel):
    """In the form that OpenAI's clients read."""

    error: Reason


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    failure = Failure(error=Reason(message=message, code=status))
    return JSONResponse(failure.model_dump(), status, headers)


async def whole(request: Request, events: Events) -> Answer:
    async def last() -> Any:
        return [event async for event in events][-1]

    return await _while_connected(request, last())


async def streamed(
    request: Request, events: Events, write: Callable[[Step | Answer | Failure], Iterable[str]]
) -> StreamingResponse:
    """The status waits for the first event, so that a refusal can still be one."""
    first = await _while_connected(request, anext(events))

    async def chunks() -> AsyncGenerator[str, None]:
        async with aclosing(events):
            yield "".join(write(first))
            try:
                async for event in events:
                    yield "".join(write(event))
            except Exception as error:
                failed = _as_http(error)
                reason = Reason(message=failed.detail, code=failed.status_code)
                yield "".join(write(Failure(error=reason)))

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return StreamingResponse(chunks(), media_type="text/event-stream", headers=headers)


async def _while_connected(request: Request, work: Awaitable[T]) -> T:
    """A client that gives up must not keep its place in the queue."""
    # The body has been read, so the next message can only be the disconnection.
    task, gone = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([task, gone], return_when=asyncio.FIRST_COMPLETED)
        if not task.done():
            raise HTTPException(499, "The client has gone.")
        return task.result()
    except Exception as error:
        raise _as_http(error) from None
    finally:
        task.cancel()
        gone.cancel()


def _as_http(error: Exception) -> HTTPException:
    if isinstance(error, HTTPException):
        return error
    _log.error("A question failed", exc_info=error)
    return HTTPException(500, "MEA failed on this question. The server's log says why.")
