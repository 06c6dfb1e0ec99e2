"""Putting the chat and the API inside a FastAPI app, behind that app's login."""

import os
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Literal
from urllib.parse import parse_qs

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Response
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from mea.agent import Agent
from mea.chat.history import File
from mea.chat.page import Page
from mea.errors import MeaError
from mea.serving.api import PATHS, create_api
from mea.serving.guard import Guard
from mea.serving.login import OWNER, USER
from mea.serving.service import Service

_METHODS = ["GET", "HEAD", "POST", "PUT", "DELETE"]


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
    """Serve the chat and the API inside a FastAPI app.

    The app's middleware and its app-wide dependencies guard both, and MEA adds no login of its own.
    See docs/embedding.md#inside-a-fastapi-app.

    Args:
        app: Your FastAPI app.
        agent: The agent that answers.
        path: Where the page is served. The API is below it.
        user: A FastAPI dependency that returns the name or id of whoever is asking, or raises to
            refuse. Without it, each browser has its own chats.
        origins: Other sites that may call or frame the chat.
        chat: With False the API is mounted alone, which, unlike the chat, may be done for several
            agents.
        history: The SQLite file of the chats. By default it is in your data folder.
    """
    if not isinstance(app, FastAPI):
        raise MeaError(f"mount needs a FastAPI app, and was given a {type(app).__name__}.")
    if (path := path.rstrip("/")) and not path.startswith("/"):
        raise MeaError(f"The path should start with a slash, as in '/{path}'.")
    if path in (getattr(route, "path", None) for route in app.routes):
        raise MeaError(f"The app already has something at {path or '/'!r}. Choose another path.")
    login = _naming(user) if user else _nobody
    app.mount(path, Site(app, agent, login, origins, chat, history))


class Site:
    """The page and the API, behind the guard and a login.

    `login` is a dependency that returns a name, or None where each browser is a user.

    A login written for HTTP never sees a WebSocket, which would stay open after signing out. So
    `websockets` are by default "refused", and the page polls. With "upgrade", one may take over a
    session, named by its secret id, that was opened over HTTP. With "open", anyone may open one.
    """

    def __init__(
        self,
        host: FastAPI,
        agent: Agent,
        login: Callable[..., Any],
        origins: Sequence[str],
        chat: bool,
        history: File,
        websockets: Literal["refused", "upgrade", "open"] = "refused",
    ) -> None:
        service = Service(agent)
        self._api, self._websockets = create_api(service), websockets
        self._guard = Guard(self._admit, agent.dataset, origins)

        # FastAPI runs no dependencies for a mount, so every request is taken through a route.
        self._login = APIRouter(
            dependencies=host.router.dependencies, dependency_overrides_provider=host
        )

        @self._login.api_route("/{mea_path:path}", methods=_METHODS)
        async def admit(name: Annotated[str | None, Depends(login)]) -> Response:
            return _Onward(self._route, name)

        # Last, since it cannot be undone.
        self._page = Page(service, host, history, websockets != "refused") if chat else None
        # After Chainlit's imports, which these would otherwise race.
        agent.parser.prepare()
        if agent.pipeline.backbone:
            agent.pipeline.backbone.prepare()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._guard(scope, receive, send)

    async def _admit(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._login(scope, receive, send)
        elif self._page and self._websockets == "open":
            await self._page({**scope, USER: OWNER}, receive, send)
        elif self._page and self._websockets == "upgrade" and _names_a_session(scope):
            await self._page({**scope, USER: None}, receive, send)
        else:
            await WebSocketClose(1008)(scope, receive, send)

    async def _route(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_api = f"/{scope['path_params']['mea_path']}".startswith(PATHS)
        await (self._api if is_api or not self._page else self._page)(scope, receive, send)


class _Onward(Response):
    """Hands the request, with its body still unread, to another app."""

    def __init__(self, app: ASGIApp, user: str | None) -> None:
        super().__init__()
        self._app, self._user = app, user

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app({**scope, USER: self._user}, receive, send)


def _names_a_session(scope: Scope) -> bool:
    return b"sid" in parse_qs(scope["query_string"])


def _naming(user: Callable[..., Any]) -> Callable[..., Any]:
    """The host's `user`, as a dependency that gives a name or refuses."""

    async def named(name: Annotated[Any, Depends(user)]) -> str:
        if name is None or name is False or name == "":
            raise HTTPException(401, "Log in first.")
        if isinstance(name, bool) or not isinstance(name, str | int):
            # Its text might be the same for two people, who would then share their chats.
            raise MeaError(f"user returned a {type(name).__name__}. Return a name or an id.")
        return str(name)

    return named


async def _nobody() -> None:
    return None
