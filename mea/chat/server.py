"""Serving the chat on this machine."""

import socket
import webbrowser

import uvicorn
from fastapi import FastAPI

from mea.agents.agent import Agent
from mea.chat.guard import Guard
from mea.chat.home import furnish, make_home
from mea.errors import MeaError
from mea.progress import in_background


def create_app(agent: Agent) -> FastAPI:
    """Chainlit keeps its state in globals, so this works once in a process."""
    home = make_home()
    from chainlit.utils import mount_chainlit

    from mea.chat.handlers import register

    app = FastAPI(title="MEA", docs_url=None, redoc_url=None)
    app.add_middleware(Guard)

    @app.get("/api/health")
    async def health() -> dict[str, str]:
        return {"status": "ok"}

    furnish(home)
    register(agent)
    mount_chainlit(app, str(home / "app.py"), path="")
    return app


def serve(agent: Agent, port: int, open_browser: bool) -> None:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise MeaError(
            f"Port {port} cannot be used ({error}). Choose another with --port."
        ) from None
    app = create_app(agent)
    if agent.team.backbone:
        agent.team.backbone.prepare()  # after the imports above, which it would otherwise race
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    print(f"The chat is at {url}. Press Ctrl+C to stop.", flush=True)
    if open_browser:
        in_background(lambda: webbrowser.open(url))
    config = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])
