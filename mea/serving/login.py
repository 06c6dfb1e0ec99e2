"""Who is asking: the token of `mea chat`, and the name under which a request goes on."""

import secrets
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.responses import RedirectResponse
from fastapi.security import (
    HTTPAuthorizationCredentials,
    HTTPBasic,
    HTTPBasicCredentials,
    HTTPBearer,
)

from mea.errors import MeaError

USER = "mea.user"
"""In an ASGI scope: the name that the login gave, or None if it gave none."""
OWNER = "owner"
"""The name of whoever started `mea chat`."""

_SHORTEST_TOKEN = 16
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="MEA"'}

Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]
Basic = Annotated[HTTPBasicCredentials | None, Depends(HTTPBasic(realm="MEA", auto_error=False))]


class Login:
    """Lets in whoever has the token: in the address, as a bearer's, or as a password.

    With no `token` it makes one, which only the owner knows. One that was chosen may be shared, so
    a browser that gives it as a password is not taken for the owner, and has its own chats.
    """

    def __init__(self, token: str | None = None) -> None:
        if token is not None and len(token) < _SHORTEST_TOKEN:
            raise MeaError(
                f"MEA_TOKEN could be guessed. Give it {_SHORTEST_TOKEN} characters or more."
            )
        if token is not None and not token.isascii():
            raise MeaError("MEA_TOKEN travels in a header, so it may hold only ASCII characters.")
        self.is_chosen = token is not None
        self.token = token or secrets.token_urlsafe(24)
        # A browser sends a cookie to every port of a host. So ours is not the token, and is
        # worth nothing once this server has stopped.
        self._session = secrets.token_urlsafe(24)

    async def __call__(self, request: Request, bearer: Bearer, basic: Basic) -> str | None:
        """A FastAPI dependency. Returns `OWNER`, or None for somebody who shares the token."""
        if _same(request.cookies.get(_cookie(request)), self._session):
            return OWNER
        given = bearer.credentials if bearer else basic.password if basic else None
        if _same(given, self.token):
            return None if self.is_chosen else OWNER
        if request.scope["path"] == "/api/health":
            return None
        raise HTTPException(
            401,
            "Open the address that mea chat printed, or give its token as a password or a bearer "
            "token.",
            _CHALLENGE,
        )

    def enter(self, request: Request) -> RedirectResponse:
        """Swap the token in an address for a cookie, so that no page's address ever holds it."""
        response = RedirectResponse("/", 303, {"Cache-Control": "no-store"})
        if _same(request.query_params.get("token"), self.token):
            is_secure = request.url.scheme == "https"
            response.set_cookie(_cookie(request), self._session, httponly=True, secure=is_secure)
        return response


def _cookie(request: Request) -> str:
    """Named for the port that the browser sees, so that two chats do not sign each other out."""
    port = request.headers.get("host", "").rpartition(":")[2]
    return f"mea_session_{port}" if port.isdecimal() else "mea_session"


def _same(given: str | None, secret: str) -> bool:
    return given is not None and given.isascii() and secrets.compare_digest(given, secret)
