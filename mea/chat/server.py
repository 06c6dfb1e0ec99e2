"""`mea chat`: a host app that holds nothing but MEA."""

import socket
import tempfile
import webbrowser
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

import uvicorn
from fastapi import FastAPI, HTTPException, Request
from starlette.types import ASGIApp, Receive, Scope, Send

from mea.agent import Agent
from mea.chat.history import File
from mea.chat.mounting import Site
from mea.errors import MeaError
from mea.private import write_private
from mea.progress import in_background
from mea.serving.guard import is_loopback
from mea.serving.login import OWNER, Login
from mea.serving.replies import refused

_LAUNCHER = """<!doctype html>
<title>MEA</title>
<meta http-equiv="refresh" content="0; url={address}">
<a href="{address}">Open the chat</a>
"""


def listen(host: str, port: int, login: Login | None) -> socket.socket:
    """Before the model is loaded, so that a mistake here costs no wait."""
    if login is None and not is_loopback(host):
        raise MeaError(f"Other machines can reach {host!r}, so it needs a token. Drop --no-token.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise MeaError(
            f"Port {port} of {host} cannot be used ({error}). Choose another with --port or --host."
        ) from None


def create_app(
    agent: Agent, login: Login | None = None, origins: Sequence[str] = (), history: File = None
) -> FastAPI:
    """With no `login`, whoever reaches it is the owner."""
    app = FastAPI(openapi_url=None, exception_handlers={HTTPException: refused})
    if login:
        app.add_middleware(_TokenInAddress, login=login)
        site = Site(app, agent, login, origins, True, history, websockets="upgrade")
    else:
        site = Site(app, agent, _owner, origins, True, history, websockets="open")
    app.mount("", site)
    return app


def serve(app: FastAPI, listener: socket.socket, login: Login | None, open_browser: bool) -> None:
    host, port = listener.getsockname()[:2]
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    address = shown = f"http://[{name}]:{port}/" if ":" in name else f"http://{name}:{port}/"
    if login:
        address += f"?token={quote(login.token, safe='')}"
        # A chosen token outlives this run, and what is printed may end up in a log.
        shown = f"{shown}?token=$MEA_TOKEN" if login.is_chosen else address
    print(f"The chat is at {shown}\nPress Ctrl+C to stop.", flush=True)
    with tempfile.TemporaryDirectory(prefix="mea-") as folder:
        if open_browser:
            target = _launcher(Path(folder), address) if login else address
            in_background(lambda: webbrowser.open(target))
        config = uvicorn.Config(
            app, log_level="warning", access_log=False, timeout_graceful_shutdown=2
        )
        uvicorn.Server(config).run([listener])


def _launcher(folder: Path, address: str) -> str:
    """A private page that leads to `address`. Any user can read a browser's command line."""
    write_private(file := folder / "open.html", _LAUNCHER.format(address=address))
    return file.as_uri()


class _TokenInAddress:
    def __init__(self, app: ASGIApp, login: Login) -> None:
        self._app, self._login = app, login

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["path"] == "/":
            request = Request(scope)
            if "token" in request.query_params:
                app = self._login.enter(request)
        await app(scope, receive, send)


async def _owner() -> str:
    return OWNER
