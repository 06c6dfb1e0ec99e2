"""`mea chat`."""

import argparse
import os

from mea.cli.source import open_agent


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="any but loopback needs a secret in $MEA_TOKEN (default: %(default)s)",
    )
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


def run(options: argparse.Namespace) -> int:
    from mea.chat.server import create_app, listen, serve

    token = os.environ.get("MEA_TOKEN") or None
    with listen(options.host, options.port, token) as listener:
        agent = open_agent(options)
        app = create_app(agent, token, origins=options.allow_origin, history=options.history)
        serve(app, listener, open_browser=not options.no_browser)
    return 0
