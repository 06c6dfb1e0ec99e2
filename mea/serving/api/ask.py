"""`POST /api/ask`."""

import secrets
import threading
from collections.abc import Iterator
from typing import Any

from cachetools import LRUCache
from fastapi import APIRouter, HTTPException, Request
from pydantic import Base64Bytes, BaseModel, ConfigDict, Field, TypeAdapter

from mea.conversation import Conversation
from mea.progress import Step
from mea.results import Answer
from mea.serving.api.replies import STREAMED, Events, Failure, streamed, whole
from mea.serving.service import USER, Service

_MOST_KEPT = 1000
_PIXELS_A_PLACE = 200_000  # A conversation that holds a picture takes up the places of several.
_STEP = TypeAdapter(Step)


class Question(BaseModel):
    model_config = ConfigDict(extra="forbid")  # A misspelt `conversation` would lose the context.

    question: str = Field(min_length=0, examples=["Why was row 12 declined?"])
    conversation: str | None = Field(None, description="From an earlier reply, to follow it up.")
    image: Base64Bytes | None = Field(None, description="A picture to ask about, in base 64.")
    stream: bool = Field(False, description="Send `step` events, then an `answer` or an `error`.")


class Reply(Answer):
    conversation: str


def routes(service: Service) -> APIRouter:
    router, lock = APIRouter(), threading.Lock()
    kept: LRUCache[tuple[str | None, str], Conversation] = LRUCache(_MOST_KEPT, _places)

    @router.post("/api/ask", response_model=Reply, responses=STREAMED)
    async def ask(asked: Question, request: Request) -> Any:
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
            return Reply(**dict(answer), conversation=name)

        def write(event: Step | Answer | Failure) -> Iterator[str]:
            if isinstance(event, Step):
                yield f"event: step\ndata: {_STEP.dump_json(event).decode()}\n\n"
            elif isinstance(event, Answer):
                yield f"event: answer\ndata: {reply(event).model_dump_json()}\n\n"
            else:
                yield f"event: error\ndata: {event.model_dump_json()}\n\n"

        events: Events = conversation.stream(asked.question, asked.image)
        if asked.stream:
            return await streamed(request, events, write)
        return reply(await whole(request, events))

    return router


def _places(conversation: Conversation) -> int:
    width, height = conversation.upload.size if conversation.upload else (0, 0)
    return min(1 + width * height // _PIXELS_A_PLACE, _MOST_KEPT)
