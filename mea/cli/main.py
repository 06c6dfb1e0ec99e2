"""The command line. Anything slow to import is imported by the command that needs it."""

import argparse
import io
import sys
from collections.abc import Callable, Sequence

from mea.cli.source import add_source_options, open_agent
from mea.errors import MeaError


def main(argv: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A Windows pipe has no "−" or "“" of its own.
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        return options.run(options)
    except MeaError as error:
        print(f"mea: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mea",
        description="Ask your own classifier about its predictions. Each claim is checked "
        "against the classifier before you see it.",
        epilog="Try: mea chat --demo cancer",
    )
    commands = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")

    def command(run: Callable[[argparse.Namespace], int], summary: str) -> argparse.ArgumentParser:
        name = run.__name__.lstrip("_")
        sub = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        sub.set_defaults(run=run)
        add_source_options(sub)
        return sub

    chat = command(_chat, "open a chat in the browser")
    chat.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    chat.add_argument("--no-browser", action="store_true", help="only print the address")
    ask = command(_ask, "answer one question")
    ask.add_argument("question")
    ask.add_argument("--image", metavar="FILE", help="a picture to ask about")
    ask.add_argument("--json", action="store_true", help="print the whole Answer as JSON")
    command(_inspect, "show how the model and data were understood")
    return parser


def _chat(options: argparse.Namespace) -> int:
    from mea.chat.server import serve

    serve(open_agent(options), options.port, open_browser=not options.no_browser)
    return 0


def _ask(options: argparse.Namespace) -> int:
    answer = open_agent(options).ask(options.question, options.image)
    if options.json:
        print(answer.model_dump_json(indent=2))
    if answer.error:
        raise MeaError(answer.error)
    if not options.json:
        print(answer.text)
    return 0


def _inspect(options: argparse.Namespace) -> int:
    from mea.cli.inspection import inspection

    print(inspection(open_agent(options)))
    return 0
