"""OpenAI's chat protocol, so that any chat client can use MEA as its model."""

import base64
import hashlib
import json
import re
import threading
import time
from typing import Any, Literal
from uuid import uuid4

from cachetools import LRUCache
from fastapi import APIRouter, HTTPException, Request
from fastapi.sse import format_sse_event
from pydantic import BaseModel, Field

from mea.conversation import Turn
from mea.progress import Step
from mea.results import Answer
from mea.serving.login import USER
from mea.serving.replies import STREAMED, Failure, Text, streamed, whole
from mea.serving.service import Service

_MODEL = {"id": "mea", "object": "model", "created": 0, "owned_by": "mea"}
_MOST_REREAD = 100
_MOST_KEPT = 1000
_DATA_URL = re.compile(r"data:image/[\w.+-]+;base64,")


class Address(BaseModel):
    url: str


class Content(BaseModel):
    type: str
    text: Text = ""
    image_url: Address | None = None


class Message(BaseModel):
    role: str
    content: Text | list[Content] | None = None


class StreamOptions(BaseModel):
    include_usage: bool | None = None


class Chat(BaseModel):
    """Only the user's messages are read. Other fields, such as `temperature`, are ignored."""

    model: str = Field(examples=["mea"])
    messages: list[Message]
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    n: Literal[1] | None = None


class _Answers:
    """Recent answers, each under a digest of its user and of all that was asked up to it.

    A client sends back only an answer's words, which do not say how its question was understood.
    """

    def __init__(self) -> None:
        self._kept: LRUCache[bytes, Answer] = LRUCache(_MOST_KEPT)
        self._lock = threading.Lock()

    def recall(
        self, user: str | None, asked: list[tuple[str, bytes | None]]
    ) -> tuple[list[Turn], bytes]:
        """The turns before the last question, and the key under which to keep its answer."""
        digest, turns = hashlib.sha256(repr(user).encode()), []
        for question, image in asked:
            digest.update(repr((question, hashlib.sha256(image or b"").digest())).encode())
            with self._lock:
                answer = self._kept.get(digest.digest())
            if answer is None:
                turns.append(Turn(question, image))
            else:
                turns.append(Turn(None if answer.error else answer.request, image, answer))
        return turns[-_MOST_REREAD:-1], digest.digest()

    def keep(self, key: bytes, answer: Answer) -> None:
        with self._lock:
            self._kept[key] = answer


def routes(service: Service) -> APIRouter:
    router, answers = APIRouter(prefix="/v1"), _Answers()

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
        """The client holds the conversation, and sends its earlier questions again."""
        await model(chat.model)
        if not chat.messages or chat.messages[-1].role != "user":
            raise HTTPException(400, "The last message should be the user's question.")
        asked = [_read(message) for message in chat.messages if message.role == "user"]
        past, key = answers.recall(request.scope[USER], asked)
        events = service.conversation(past).stream(*asked[-1])
        head = {"id": f"chatcmpl-{uuid4().hex}", "created": int(time.time()), "model": "mea"}

        def write(event: Step | Answer | Failure) -> bytes:
            if isinstance(event, Step):
                return format_sse_event(comment="working")
            if isinstance(event, Failure):
                return format_sse_event(data_str=event.model_dump_json())
            answers.keep(key, event)
            is_counted = chat.stream_options and chat.stream_options.include_usage
            chunks = _chunks(event, _usage(asked, event) if is_counted else None)
            lines = [json.dumps(head | chunk) for chunk in chunks]
            return b"".join(format_sse_event(data_str=line) for line in [*lines, "[DONE]"])

        if chat.stream:
            return await streamed(request, events, write)
        answer = await whole(request, events)
        answers.keep(key, answer)
        return head | {
            "object": "chat.completion",
            "choices": [{"index": 0, "message": _said(answer), "finish_reason": "stop"}],
            "usage": _usage(asked, answer),
        }

    return router


def _said(answer: Answer) -> dict[str, str]:
    return {"role": "assistant", "content": answer.text}


def _chunks(answer: Answer, usage: dict[str, int] | None) -> list[dict[str, Any]]:
    """No word is sent before it has been checked, so the text comes in one piece."""
    chunks: list[dict[str, Any]] = [
        {"choices": [{"index": 0, "delta": _said(answer), "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]},
    ]
    if usage:
        chunks.append({"choices": [], "usage": usage})
    return [{"object": "chat.completion.chunk", "usage": None} | chunk for chunk in chunks]


def _usage(asked: list[tuple[str, bytes | None]], answer: Answer) -> dict[str, int]:
    """In words, since an answer is not written token by token."""
    read, written = sum(len(text.split()) for text, _ in asked), len(answer.text.split())
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}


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
