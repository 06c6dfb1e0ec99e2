"""`POST /api/ask`."""

import secrets
import threading
from contextlib import aclosing
from typing import Any, Literal, Self

import fastapi
from cachetools import LRUCache
from fastapi import APIRouter, HTTPException
from fastapi.sse import format_sse_event
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from mea.conversation import Conversation
from mea.limits import Limits, PastLimit
from mea.operations import OPERATIONS
from mea.progress import Step
from mea.request import Request
from mea.results import Answer
from mea.serving.login import USER
from mea.serving.replies import STREAMED, Events, Failure, Text, streamed, whole
from mea.serving.service import Service

_MOST_KEPT = 1000
_PIXELS_A_PLACE = 200_000  # A conversation that holds a picture takes up the places of several.
_STEP = TypeAdapter(Step)


class StrictRequest(Request):
    """A question as it is understood, such as the `request` of a choice or a follow-up."""

    model_config = ConfigDict(extra="forbid")  # A misspelt `row_ids` would ask about every row.

    operations: list[Literal[*OPERATIONS]] = Field(  # type: ignore[valid-type]
        min_length=1,
        description="\n".join(f"- `{name}`: {each.meaning}" for name, each in OPERATIONS.items()),
    )


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt `conversation` would lose the context.

    question: Text | None = Field(None, examples=["Why was row 12 declined?"])
    request: StrictRequest | None = Field(None, description="In place of `question`.")
    conversation: str | None = Field(None, description="From an earlier reply, to follow it up.")
    image: Base64Bytes | None = Field(None, description="A picture to ask about, in base 64.")
    stream: bool = Field(False, description="Send `step` events, then an `answer` or an `error`.")

    @model_validator(mode="after")
    def _asks_once(self) -> Self:
        if (self.question is None) == (self.request is None):
            raise ValueError("give either a question or a request")
        return self


class Reply(Answer):
    conversation: str
    focus: str | None = Field(None, description="What the next question is taken to be about.")


def routes(service: Service) -> APIRouter:
    router, lock = APIRouter(), threading.Lock()
    kept: LRUCache[tuple[str | None, str], Conversation] = LRUCache(_MOST_KEPT, _places)

    @router.post("/api/ask", response_model=Reply, responses=STREAMED)
    async def ask(asked: Question, request: fastapi.Request) -> Any:
        """A question that has no answer is a 200, with `error` set."""
        name = asked.conversation or secrets.token_urlsafe(16)
        key = request.scope[USER], name
        with lock:
            conversation = kept.get(key) if asked.conversation else service.conversation()
        if conversation is None:
            raise HTTPException(
                404, "There is no such conversation, or it has lapsed. Leave it out to start one."
            )

        def reply(answer: Answer) -> Reply:
            with lock:
                kept[key] = conversation
            return Reply(**dict(answer), conversation=name, focus=conversation.focus)

        def write(event: Step | Answer | Failure) -> bytes:
            if isinstance(event, Step):
                return format_sse_event(event="step", data_str=_STEP.dump_json(event).decode())
            if isinstance(event, Answer):
                return format_sse_event(event="answer", data_str=reply(event).model_dump_json())
            return format_sse_event(event="error", data_str=event.model_dump_json())

        async def events() -> Events:
            question = _question(asked, service.agent.dataset.limits)
            try:
                async with aclosing(conversation.stream(question, asked.image)) as stream:
                    async for event in stream:
                        yield event
            except HTTPException as error:
                if error.status_code == 504:  # The stuck call holds this conversation's turn.
                    with lock:
                        kept.pop(key, None)
                raise

        if asked.stream:
            return await streamed(request, events(), write)
        return reply(await whole(request, events()))

    return router


def _question(asked: Question, limits: Limits) -> str | Request:
    if asked.request is None:
        return asked.question or ""
    # A request may ask for no more work than a question could. A text has a limit of its own.
    size = len(asked.request.model_dump_json(exclude={"texts"}, exclude_defaults=True))
    try:
        limits.enforce("question_characters", size, "The request has {} characters")
    except PastLimit as error:
        raise HTTPException(413, error.public) from None
    return Request(**dict(asked.request))


def _places(conversation: Conversation) -> int:
    width, height = conversation.upload.size if conversation.upload else (0, 0)
    return min(1 + width * height // _PIXELS_A_PLACE, _MOST_KEPT)
