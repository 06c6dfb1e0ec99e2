"""Putting the chat and the API inside a FastAPI app, behind that app's login."""

import os
from collections.abc import Callable, Sequence
from typing import Annotated, Any
from urllib.parse import parse_qs

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from mea.agent import Agent
from mea.chat.page import Page
from mea.errors import MeaError
from mea.serving.api import PATHS, create_api
from mea.serving.guard import Guard
from mea.serving.service import USER, Service

_METHODS = ["GET", "HEAD", "POST", "PUT", "DELETE"]
_OWNER = "owner"


def mount(
    app: FastAPI,
    agent: Agent,
    path: str = "/mea",
    *,
    user: Callable[..., Any] | None = None,
    origins: Sequence[str] = (),
    chat: bool = True,
    history: str | os.PathLike[str] | None = None,
) -> None:
    """Serve the chat at `path`, and the API below it. docs/embedding.md has the details.

    The app's middleware and its own dependencies guard both. `user` is one more dependency, which
    returns the name or id of whoever is asking; without it each browser has its own chats.
    `origins` are other sites that may call. `chat=False` mounts the API alone, which, unlike the
    chat, may be done for several agents. `history` is the SQLite file of the chats.
    """
    if not isinstance(app, FastAPI):
        raise MeaError(f"mount needs a FastAPI app, and was given a {type(app).__name__}.")
    if (path := path.rstrip("/")) and not path.startswith("/"):
        raise MeaError(f"The path should start with a slash, as in '/{path}'.")
    if path in (getattr(route, "path", None) for route in app.routes):
        raise MeaError(f"The app already has something at {path or '/'!r}. Choose another path.")
    service = Service(agent)
    site = _Site(app, create_api(service), user)
    guarded = Guard(site, agent.dataset, origins)
    site.page = Page(service, app, history) if chat else None  # last, since it cannot be undone
    app.mount(path, guarded)
    if agent.pipeline.backbone:
        agent.pipeline.backbone.prepare()  # after Chainlit's imports, which it would otherwise race


async def owner() -> str:
    """The `user` of a chat that serves one person and has no login."""
    return _OWNER


class _Site:
    """FastAPI runs no dependencies for a mount, so every request is taken through a route first."""

    def __init__(self, host: FastAPI, api: ASGIApp, user: Callable[..., Any] | None) -> None:
        self._api, self._is_open = api, user is owner
        self.page: Page | None = None
        self._login = APIRouter(
            dependencies=host.router.dependencies, dependency_overrides_provider=host
        )

        @self._login.api_route("/{mea_path:path}", methods=_METHODS)
        async def admit(name: Annotated[Any, Depends(user or _nobody)]) -> Response:
            if user and (name is None or name is False or name == ""):
                raise HTTPException(401, "Log in first.")
            if user and (isinstance(name, bool) or not isinstance(name, str | int)):
                # Its text might be the same for two people, who would then share their chats.
                raise MeaError(f"user returned a {type(name).__name__}. Return a name or an id.")
            return _Onward(self._route, None if name is None else str(name))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._login(scope, receive, send)
        # A login written for HTTP never sees a WebSocket. So one may only take over a session,
        # named by its secret id, that the page opened over HTTP.
        elif self.page and (self._is_open or b"sid" in parse_qs(scope["query_string"])):
            await self.page({**scope, USER: _OWNER if self._is_open else None}, receive, send)
        else:
            await WebSocketClose(1008)(scope, receive, send)

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_api = f"/{scope['path_params']['mea_path']}".startswith(PATHS)
        await (self._api if is_api or not self.page else self.page)(scope, receive, send)


class _Onward(Response):
    """Hands the request, with its body still unread, to another app."""

    def __init__(self, app: ASGIApp, user: str | None) -> None:
        super().__init__()
        self._app, self._user = app, user

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app({**scope, USER: self._user}, receive, send)


async def _nobody() -> None:
    return None
