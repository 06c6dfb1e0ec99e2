"""Importing Chainlit, with a folder of its own to read its settings from and write its files to."""

import atexit
import json
import os
import re
import secrets
import shutil
import sys
import tempfile
from functools import cache, reduce
from operator import getitem
from pathlib import Path

from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse
from starlette.routing import Route

from mea.errors import MeaError

LOGIN_COOKIE = "mea_login"

_CHAT = Path(__file__).parent
# A host's own, which Chainlit's import would take as an order to serve the chat there.
_BOTS = ("SLACK_BOT_TOKEN", "TEAMS_APP_ID")
# theme.json names an empty font, since with none the Copilot widget would fetch Google's.
_REMOTE_LINK = re.compile(r'<link[^>]*href="(https|data):[^>]*>')
_WORDING = {
    ("chat", "watermark"): "Every reason shown was checked against the model.",
    ("chat", "input", "placeholder"): "Ask about the model, or type help",
    ("chat", "messages", "status", "using"): "",
    ("chat", "messages", "status", "used"): "",
    ("common", "status", "error", "serverConnection"): (
        "The chat cannot be reached, or you have been signed out. Reload the page."
    ),
    ("navigation", "header", "readme"): "How answers are checked",
    ("threadHistory", "sidebar", "empty"): "Your chats will be listed here.",
}


@cache
def make_home() -> None:
    """Call before Chainlit is imported, or it writes to the working directory and loads .env."""
    if "chainlit" in sys.modules:
        raise MeaError(
            "This program has imported Chainlit already, and a process can serve one of its pages. "
            "Mount MEA with chat=False."
        )
    home = Path(tempfile.mkdtemp(prefix="mea-chat-"))
    maker = os.getpid()  # A forked worker that ends must not take the others' folder with it.
    atexit.register(lambda: shutil.rmtree(home, True) if os.getpid() == maker else None)
    packaged = _CHAT / "config.toml"
    config = packaged if packaged.is_file() else _CHAT.parents[1] / ".chainlit" / "config.toml"
    (home / ".chainlit").mkdir()
    shutil.copy(config, home / ".chainlit")
    shutil.copytree(_CHAT / "public", home / "public")
    shutil.copy(_CHAT / "readme.md", home / "chainlit_en-US.md")
    os.environ.update(
        CHAINLIT_APP_ROOT=str(home),
        CHAINLIT_ENV_FILE=os.devnull,
        CHAINLIT_CUSTOM_AUTH="true",
        CHAINLIT_AUTH_SECRET=secrets.token_urlsafe(32),
        CHAINLIT_AUTH_COOKIE_NAME=LOGIN_COOKIE,
    )
    hidden = {name: os.environ.pop(name) for name in _BOTS if name in os.environ}
    try:
        _furnish(home)
    finally:
        os.environ.update(hidden)


def _furnish(home: Path) -> None:
    """Adjust what Chainlit's import has put in place, where it has no setting for it."""
    import chainlit.server

    file = home / ".chainlit" / "translations" / "en-US.json"
    wording = json.loads(file.read_bytes())
    for (*place, key), text in _WORDING.items():
        reduce(getitem, place, wording)[key] = text
    file.write_text(json.dumps(wording))
    # The page would ask another host for the styles of formulas, which are switched off.
    page = chainlit.server.get_html_template
    chainlit.server.get_html_template = lambda root_path: _REMOTE_LINK.sub("", page(root_path))
    routes = chainlit.server.app.router.routes  # So would FastAPI's /docs and /redoc.
    routes[:] = [route for route in routes if type(route) is not Route]

    @cache
    def widget() -> Path:
        """Chainlit's, and then what brings in our own script, which it has no setting for."""
        own = Path(chainlit.server.copilot_build_dir, "index.js").read_bytes()
        (file := home / "widget.js").write_bytes(own + b"\n" + (_CHAT / "widget.js").read_bytes())
        return file

    async def send_widget(request: Request) -> FileResponse:
        return FileResponse(widget())

    routes.insert(0, Route("/copilot/index.js", send_widget))

    @chainlit.server.app.exception_handler(ValueError)
    @chainlit.server.app.exception_handler(AssertionError)
    async def bad_upload(request: Request, error: Exception) -> JSONResponse:
        """Chainlit raises these for an upload with no content, no name or no type."""
        if not request.url.path.endswith("/project/file"):
            raise error
        return JSONResponse({"detail": "This file is empty, or is not a picture."}, 400)
