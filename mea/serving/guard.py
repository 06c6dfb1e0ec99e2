"""Keeping other web pages and oversized requests out, and the chat away from other hosts."""

import ipaddress
from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from mea.errors import MeaError
from mea.inputs.dataset import Dataset
from mea.serving.replies import refusal

# Markdown images are fetched, so without this a cell that slipped through could leak data.
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "script-src 'self' 'unsafe-inline'; font-src 'self' data:; frame-ancestors 'self'"
)
_TRANSCRIPT_BYTES = 1_000_000  # of earlier messages, which a chat client sends again each time
_BYTES_A_CHARACTER = 12  # at worst, in JSON


class Guard:
    """Chainlit checks neither Host nor, on its WebSocket, Origin, and reads any body whole."""

    def __init__(self, app: ASGIApp, dataset: Dataset, origins: Sequence[str]) -> None:
        listed = [origins] if isinstance(origins, str) else origins
        self._origins = [_origin(text) for text in listed]
        self._most_bytes, self._limit = largest_body(dataset)
        self._app = CORSMiddleware(
            RequestBodyLimitMiddleware(app, self._most_bytes),
            allow_origins=self._origins,
            allow_methods=["*"],
            allow_headers=["*"],
            allow_credentials=True,
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = " ".join([_POLICY, *self._origins])
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Referrer-Policy"] = "same-origin"
            await send(message)

        if not (objection := self._objection(scope)):
            await self._app(scope, receive, with_policy)
        elif scope["type"] == "websocket":
            await WebSocketClose(1008)(scope, receive, send)
        else:
            await refusal(*objection)(scope, receive, send)

    def _objection(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host, length = headers.get("host", ""), headers.get("content-length", "")
        advice = "is not allowed. Whoever runs MEA can list it with --allow-origin, or `origins`."
        # Any site can point its own name at 127.0.0.1. Other addresses have a login instead.
        is_listed = host in (urlsplit(origin).netloc for origin in self._origins)
        arrived_at = str((scope.get("server") or [""])[0])
        if is_loopback(arrived_at) and not (is_listed or is_loopback(_name(host))):
            return 403, f"This host name {advice}"
        scheme = scope["scheme"].replace("ws", "http")
        own = (None, f"{scheme}://{host}", f"https://{host}")  # A proxy may have taken TLS off.
        if headers.get("origin") not in (*own, *self._origins):
            return 403, f"This origin {advice}"
        if length.isdecimal() and int(length) > self._most_bytes:
            return 413, (
                f"The request has {int(length):,} bytes, and the limit is {self._most_bytes:,}, "
                f"which follows from limits.{self._limit}."
            )
        return None


def is_loopback(name: str) -> bool:
    try:
        return ipaddress.ip_address(name.removeprefix("::ffff:")).is_loopback
    except ValueError:
        return name == "localhost"


def _name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _origin(text: str) -> str:
    """As a browser would send it."""
    scheme, _, host = text.lower().removesuffix("/").partition("://")
    if scheme not in ("http", "https") or not _name(host) or {*host} & {*"*/?#@; "}:
        raise MeaError(f"{text!r} is not an origin. Write each in full: https://example.com:8443.")
    return f"{scheme}://{host}".removesuffix(":80" if scheme == "http" else ":443")


def largest_body(dataset: Dataset) -> tuple[int, str]:
    """In bytes, and the limit that accounts for it."""
    limits = dataset.limits
    question = _TRANSCRIPT_BYTES + _BYTES_A_CHARACTER * limits.question_characters
    return {
        "table": (question, "question_characters"),
        "text": (question + _BYTES_A_CHARACTER * limits.text_characters, "text_characters"),
        "image": (question + limits.upload_bytes * 4 // 3, "upload_bytes"),  # in base 64
    }[dataset.input_kind]
