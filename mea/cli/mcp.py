"""`mea mcp`."""

import argparse
import asyncio
import os
from importlib.util import find_spec
from typing import BinaryIO

from mea.cli.source import open_agent
from mea.errors import MeaError


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--tools",
        nargs="+",
        default=[],
        metavar="NAME",
        help="offer only these, such as: ask flip (default: ask, and every operation that applies)",
    )


def run(options: argparse.Namespace) -> int:
    if find_spec("mcp") is None:
        raise MeaError("This needs the MCP SDK. In MEA's folder, run: pip install '.[mcp]'")
    output = _take_stdout()  # before the model is loaded, which may print
    from mea.serving.mcp.server import serve

    agent = open_agent(options)
    if agent.pipeline.backbone:
        agent.pipeline.backbone.prepare()
    asyncio.run(serve(agent, output, options.tools))
    return 0


def _take_stdout() -> BinaryIO:
    """From now on whatever is printed, by C libraries and child processes too, goes to stderr."""
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    return output
