"""The command line. Anything slow to import is imported by the command that needs it."""

import argparse
import io
import sys
from collections.abc import Sequence

from mea.cli import ask, audit, batch, bench, chat, download, inspect, mcp, train
from mea.cli.source import add_source_options
from mea.errors import MeaError

_COMMANDS = {
    "chat": (chat, "open a chat in the browser, and serve the API"),
    "ask": (ask, "answer one question"),
    "mcp": (mcp, "serve the model to an MCP client, over stdio"),
    "inspect": (inspect, "show how the model and data were understood"),
    "audit": (audit, "check the whole model, and write a report"),
    "batch": (batch, "explain many rows into a file"),
    "bench": (bench, "measure how faithful each tool and language model is"),
    "train": (train, "fine-tune the language model with GRPO"),
    "download": (download, "fetch the pretrained models that an offline machine needs"),
}


def main(argv: Sequence[str] | None = None) -> int:
    options = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A Windows pipe has no "−" or "“" of its own.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        return options.run(options)
    except MeaError as error:
        print(f"mea: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def parser() -> argparse.ArgumentParser:
    root = argparse.ArgumentParser(
        prog="mea",
        description="Ask your own model about its predictions. Each claim is checked "
        "against the model before you see it.",
        epilog="Try: mea chat --demo loans",
    )
    commands = root.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for name, (module, summary) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        command.set_defaults(run=module.run)
        if module is not download:
            add_source_options(command)
        module.add_options(command)
    return root
