"""Keeping other web pages away from a chat on this machine, and the chat away from other hosts."""

from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

LOOPBACK = ("127.0.0.1", "localhost", "::1")
# Markdown images are fetched, so without this a cell that slipped through could leak data.
_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
    "script-src 'self' 'unsafe-inline'; font-src 'self' data:; frame-ancestors 'self'"
)


class Guard:
    """Chainlit checks neither Host nor, on its WebSocket, Origin."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = _POLICY
            await send(message)

        if scope["type"] == "lifespan" or _is_ours(Headers(scope=scope)):
            await self.app(scope, receive, with_policy)
        elif scope["type"] == "websocket":
            await WebSocketClose(1008)(scope, receive, send)
        else:
            await PlainTextResponse("This host or origin is not allowed.", 403)(
                scope, receive, send
            )


def _is_ours(headers: Headers) -> bool:
    host = headers.get("host", "")
    try:
        is_local = urlsplit(f"//{host}").hostname in LOOPBACK
    except ValueError:
        return False
    return is_local and headers.get("origin") in (None, f"http://{host}")
