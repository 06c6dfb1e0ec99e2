"""`mea chat`: a host app that holds nothing but MEA."""

import base64
import secrets
import socket
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.responses import JSONResponse

from mea.agent import Agent
from mea.chat.mounting import mount, owner
from mea.errors import MeaError
from mea.progress import in_background
from mea.serving.api.replies import refusal
from mea.serving.guard import is_loopback

_SHORTEST_TOKEN = 16


def listen(host: str, port: int, token: str | None) -> socket.socket:
    """Before the model is loaded, so that a mistake here costs no wait."""
    if token is None and not is_loopback(host):
        raise MeaError(
            f"Other machines can reach {host!r}, so it needs a token. Set MEA_TOKEN to a secret, "
            f"such as {secrets.token_urlsafe(24)}"
        )
    if token is not None and len(token) < _SHORTEST_TOKEN:
        raise MeaError(f"MEA_TOKEN could be guessed. Give it {_SHORTEST_TOKEN} characters or more.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise MeaError(
            f"Port {port} of {host} cannot be used ({error}). Choose another with --port or --host."
        ) from None


def create_app(agent: Agent, token: str | None = None, **options: Any) -> FastAPI:
    """`options` are those of `mount`. People who share a token do not share their chats."""
    app = FastAPI(openapi_url=None, dependencies=[Depends(_requiring(token))] if token else [])

    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> JSONResponse:
        return refusal(error.status_code, error.detail, error.headers)

    mount(app, agent, "", user=None if token else owner, **options)
    return app


def serve(app: FastAPI, listener: socket.socket, open_browser: bool) -> None:
    host, port = listener.getsockname()[:2]
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
    login = " Its password is the token." * bool(app.router.dependencies)
    print(f"The chat is at {url}.{login} Press Ctrl+C to stop.", flush=True)
    if open_browser:
        in_background(lambda: webbrowser.open(url))
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])


def _requiring(token: str) -> Callable[[Request], Any]:
    async def login(request: Request) -> None:
        """A program sends the token as a bearer's, and a browser asks for it as a password."""
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        secret = given.encode("latin-1")
        if scheme.lower() == "basic":
            with suppress(ValueError):
                secret = base64.b64decode(given).partition(b":")[2]
        is_health = request.scope["path"] == "/api/health"
        if not (is_health or secrets.compare_digest(secret, token.encode())):
            challenge = {"WWW-Authenticate": 'Basic realm="MEA", charset="UTF-8"'}
            raise HTTPException(401, "Give the token, as a password or a bearer token.", challenge)

    return login
