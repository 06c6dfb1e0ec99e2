"""`mea chat`."""

import argparse
import os

from mea.cli.source import open_agent
from mea.errors import MeaError


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
    parser.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    parser.add_argument(
        "--allow-origin",
        action="append",
        default=[],
        metavar="URL",
        help="a site that may call or embed the chat, or a proxy's address; may be repeated",
    )
    parser.add_argument(
        "--history",
        metavar="FILE",
        help="where chats are kept, or :memory: (default: in your data folder)",
    )
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument(
        "--no-token",
        action="store_true",
        help="let in every user of this machine (default: ask for $MEA_TOKEN, or a new token)",
    )


def run(options: argparse.Namespace) -> int:
    from mea.chat.server import create_app, listen, serve
    from mea.serving.login import Login

    token = os.environ.get("MEA_TOKEN") or None
    if token and options.no_token:
        raise MeaError("MEA_TOKEN is set, and --no-token was given. Drop one of the two.")
    login = None if options.no_token else Login(token)
    with listen(options.host, options.port, login) as listener:
        app = create_app(open_agent(options), login, options.allow_origin, options.history)
        serve(app, listener, login, open_browser=not options.no_browser)
    return 0
