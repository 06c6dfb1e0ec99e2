"""Turning a conversation's stream into a reply, whole or streamed, or into a refusal."""

import asyncio
from collections.abc import AsyncGenerator, Awaitable, Callable, Mapping
from contextlib import aclosing
from typing import Annotated, Any, TypeVar

from fastapi import HTTPException, Request
from fastapi.responses import JSONResponse
from fastapi.sse import EventSourceResponse
from pydantic import BaseModel, Field

from mea.progress import Step
from mea.results import Answer
from mea.serving.service import refusal_for

T = TypeVar("T")
Events = AsyncGenerator[Step | Answer, None]
Text = Annotated[str, Field(min_length=0)]  # With a constraint, half a surrogate pair is refused.

STREAMED: dict[int | str, Any] = {200: {"content": {EventSourceResponse.media_type: {}}}}


class Reason(BaseModel):
    message: str
    code: int


class Failure(BaseModel):
    """In the form that OpenAI's clients read."""

    error: Reason


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    failure = Failure(error=Reason(message=message, code=status))
    return JSONResponse(failure.model_dump(), status, headers)


async def refused(_: Request, error: HTTPException) -> JSONResponse:
    """An app's handler for `HTTPException`."""
    return refusal(error.status_code, error.detail, error.headers)


async def whole(request: Request, events: Events) -> Answer:
    async def last() -> Any:
        return [event async for event in events][-1]

    return await _while_connected(request, last())


async def streamed(
    request: Request, events: Events, write: Callable[[Step | Answer | Failure], bytes]
) -> EventSourceResponse:
    """The status waits for the first event, so that a refusal can still be one."""
    first = await _while_connected(request, anext(events))

    async def chunks() -> AsyncGenerator[bytes, None]:
        async with aclosing(events):
            yield write(first)
            try:
                async for event in events:
                    yield write(event)
            except Exception as error:
                failed = refusal_for(error)
                reason = Reason(message=failed.detail, code=failed.status_code)
                yield write(Failure(error=reason))

    headers = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    return EventSourceResponse(chunks(), headers=headers)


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
        raise refusal_for(error) from None
    finally:
        task.cancel()
        gone.cancel()
