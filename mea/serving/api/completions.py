"""OpenAI's chat protocol, so that any chat client can use MEA as its model."""

import base64
import json
import re
import time
from collections.abc import Iterator
from typing import Annotated, Any, Literal
from uuid import uuid4

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, Field

from mea.conversation import Turn
from mea.progress import Step
from mea.results import Answer
from mea.serving.api.replies import STREAMED, Failure, streamed, whole
from mea.serving.service import Service

_MODEL = {"id": "mea", "object": "model", "created": 0, "owned_by": "mea"}
_MOST_REREAD = 100
_DATA_URL = re.compile(r"data:image/[\w.+-]+;base64,")

Text = Annotated[str, Field(min_length=0)]  # With a constraint, half a surrogate pair is refused.


class Address(BaseModel):
    url: str


class Content(BaseModel):
    type: str
    text: Text = ""
    image_url: Address | None = None


class Message(BaseModel):
    role: str
    content: Text | list[Content] | None = None


class Chat(BaseModel):
    """Only the user's messages are read. Other fields, such as `temperature`, are ignored."""

    model: str = Field(examples=["mea"])
    messages: list[Message]
    stream: bool | None = None
    n: Literal[1] | None = None


def routes(service: Service) -> APIRouter:
    router = APIRouter(prefix="/v1")

    @router.get("/models")
    async def models() -> dict[str, Any]:
        return {"object": "list", "data": [_MODEL]}

    @router.get("/models/{name}")
    async def model(name: str) -> dict[str, Any]:
        if name != _MODEL["id"]:
            raise HTTPException(404, "There is no such model. The only one is called 'mea'.")
        return _MODEL

    @router.post("/chat/completions", response_model=dict[str, Any], responses=STREAMED)
    async def complete(chat: Chat, request: Request) -> Any:
        """The client holds the conversation, so its earlier questions are read again."""
        await model(chat.model)
        if not chat.messages or chat.messages[-1].role != "user":
            raise HTTPException(400, "The last message should be the user's question.")
        asked = [message for message in chat.messages if message.role == "user"]
        *past, (question, image) = map(_read, asked[-_MOST_REREAD:])
        events = service.conversation(Turn(*each) for each in past).stream(question, image)
        head = {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": "mea"}

        def body(kind: str, **choice: Any) -> dict[str, Any]:
            return head | {"object": kind, "choices": [{"index": 0, **choice}]}

        def write(event: Step | Answer | Failure) -> Iterator[str]:
            # No word is sent before it has been checked, so the text comes in one piece.
            if isinstance(event, Step):
                yield ": working\n\n"
            elif isinstance(event, Answer):
                for delta, end in ((_said(event), None), ({}, "stop")):
                    chunk = body("chat.completion.chunk", delta=delta, finish_reason=end)
                    yield f"data: {json.dumps(chunk)}\n\n"
                yield "data: [DONE]\n\n"
            else:
                yield f"data: {event.model_dump_json()}\n\n"

        if chat.stream:
            return await streamed(request, events, write)
        answer = await whole(request, events)
        return body("chat.completion", message=_said(answer), finish_reason="stop")

    return router


def _said(answer: Answer) -> dict[str, str]:
    return {"role": "assistant", "content": answer.text}


def _read(message: Message) -> tuple[str, bytes | None]:
    if not isinstance(message.content, list):
        return message.content or "", None
    texts = [part.text for part in message.content if part.type == "text"]
    images = [part.image_url.url for part in message.content if part.image_url]
    if len(images) > 1 or len(texts) + len(images) != len(message.content):
        raise HTTPException(400, "A message may hold text and one picture, and nothing else.")
    return "\n".join(texts), _decoded(images[0]) if images else None


def _decoded(url: str) -> bytes:
    try:
        if start := _DATA_URL.match(url):
            return base64.b64decode(url[start.end() :])
    except ValueError:
        pass
    raise HTTPException(400, "Send a picture as a data: URL in base 64. MEA fetches no address.")
