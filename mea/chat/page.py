"""The chat page: Chainlit's app, told by us who is asking."""

import hashlib
import os
import secrets
from typing import ClassVar

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import Message, Receive, Scope, Send

from mea.chat import panels
from mea.chat.archive import Archive
from mea.chat.history import File, History
from mea.chat.home import LOGIN_COOKIE, make_home
from mea.errors import MeaError
from mea.serving.guard import is_loopback
from mea.serving.login import OWNER, USER
from mea.serving.service import Service

_BROWSER = "mea_browser"
_YEAR = 365 * 24 * 3600
_ONLY_ONE = "A process can serve one chat page. Mount the other models with chat=False."


class Page:
    """Chainlit keeps its state in globals. A new app, as in a host's tests, takes it over."""

    _current: ClassVar["Page | None"] = None
    _host: object

    def __init__(self, service: Service, host: object, history: File, upgrades: bool) -> None:
        if Page._current and Page._current._host is host:
            raise MeaError(_ONLY_ONE)
        self._host = host
        self._archive = Archive(service.agent, History(history, service.agent.dataset))
        self._routes = panels.routes(service, self._archive)
        make_home()
        from chainlit.server import sio

        from mea.chat.handlers import register

        sio.eio.allow_upgrades = upgrades  # from polling to a WebSocket

        register(service, self._archive)
        Page._current = self

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        from chainlit import User
        from chainlit.auth import create_jwt
        from chainlit.server import app, sio

        if Page._current is not self:
            await PlainTextResponse(_ONLY_ONE, 503)(scope, receive, send)
            return
        self._archive.root = root = scope["root_path"]
        os.environ["CHAINLIT_ROOT_PATH"] = root  # from which it writes the page's links
        connection = HTTPConnection(scope)
        known = connection.cookies.get(_BROWSER)
        secret, name = known or secrets.token_urlsafe(24), scope[USER]
        browser = f"browser {hashlib.sha256(secret.encode()).hexdigest()}"
        user = f"user {name}" if name else browser
        session = sio.environ.get(connection.query_params.get("sid"))
        if name and session and session["asgi.scope"][USER] != user and scope["type"] == "http":
            await PlainTextResponse("Somebody else has logged in since.", 403)(scope, receive, send)
            return
        path = scope["path_params"]["mea_path"] if scope["type"] == "http" else None
        if name == OWNER and known and path == "":  # It may have given the token as a password.
            self._archive.history.hand_over(browser, user)

        # Chainlit's login is made anew for each request and never reaches the browser, where it
        # would outlive the host's.
        scope = {**scope, USER: user}
        headers = MutableHeaders(scope=scope)
        headers["cookie"] = f"{LOGIN_COOKIE}={create_jwt(User(user))}"
        del headers["authorization"]
        if is_loopback(connection.url.hostname or ""):
            del headers["accept-encoding"]  # It is quicker to send the scripts as they are.

        async def with_our_cookie_only(message: Message) -> None:
            if message["type"] == "http.response.start":
                sent = MutableHeaders(scope=message)
                del sent["set-cookie"]
                if not (name or known):
                    secure = "; Secure" if scope["scheme"] == "https" else ""
                    sent["set-cookie"] = (
                        f"{_BROWSER}={secret}; Path={root or '/'}; Max-Age={_YEAR}; HttpOnly; "
                        f"SameSite=Lax{secure}"
                    )
            await send(message)

        is_ours = path is not None and path.startswith(("chats/", "page/"))
        await (self._routes if is_ours else app)(scope, receive, with_our_cookie_only)
