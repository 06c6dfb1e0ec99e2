"""The options that name a model and its data, which every command takes."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mea.demos import DEMOS
from mea.errors import MeaError

if TYPE_CHECKING:
    from mea.agent import Agent

_DEFAULT_CONFIG = Path("mea.toml")
_SOURCE = (
    *("model", "data", "target", "id_column", "output_name"),
    *("favourable", "protected", "reference", "challenger"),
)
_OPTIONS = (*_SOURCE, "llm", "llm_base_url", "improve")


def add_source_options(parser: argparse.ArgumentParser) -> None:
    source = parser.add_argument_group("model and data")
    start = source.add_mutually_exclusive_group()
    start.add_argument("--demo", choices=DEMOS, help="a ready-made model")
    start.add_argument(
        "--config",
        metavar="FILE",
        help="settings that other options override (default without --model: ./mea.toml)",
    )
    source.add_argument(
        "--model", help="a joblib file or module:attribute, which run code, or a hub name"
    )
    source.add_argument("--data", metavar="PATH", help="a table, or a folder of images")
    source.add_argument("--target", metavar="COLUMN", help="the true labels or values")
    source.add_argument("--id-column", metavar="COLUMN", help="what 'row 12' means")
    source.add_argument(
        "--regressor",
        action="store_true",
        help="the model predicts a number, and does not say so itself",
    )
    source.add_argument(
        "--output-name", metavar="NAME", help="which of a model's several outputs to explain"
    )
    source.add_argument(
        "--favourable", metavar="CLASS", help="the decision that a person wants, or high or low"
    )
    source.add_argument(
        "--protected", action="append", metavar="COLUMN", help="a column to audit; may be repeated"
    )
    source.add_argument("--reference", metavar="PATH", help="data to compare with, for drift")
    source.add_argument("--challenger", metavar="MODEL", help="a model to compare with")
    source.add_argument(
        "--file-format",
        action="append",
        type=_key_and_value,
        metavar="KEY=VALUE",
        help="what the table itself cannot tell: encoding, separator, sheet, decimal or dates",
    )
    agents = parser.add_argument_group("agents")
    agents.add_argument(
        "--llm", help="local (the default), none, hf/<name or folder>, or a LiteLLM name"
    )
    agents.add_argument("--llm-base-url", metavar="URL", help="where a LiteLLM model is served")
    agents.add_argument(
        "--no-improve",
        dest="improve",
        action="store_const",
        const=False,
        help="report the agents' own claim, checked but not improved",
    )


def _key_and_value(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not value:
        raise argparse.ArgumentTypeError("write it as KEY=VALUE, such as encoding=cp1252")
    return key.strip(), "\t" if value == r"\t" else value


def open_agent(options: argparse.Namespace) -> "Agent":
    from mea.agent import Agent

    agent = Agent(**settings(options))
    agent.source_options = _as_typed(options)
    return agent


def _as_typed(options: argparse.Namespace) -> list[str]:
    """Without the language model, whose address may hold a key."""
    given = [(name, getattr(options, name)) for name in ("demo", "config", *_SOURCE)]
    given += [("file_format", "=".join(pair)) for pair in options.file_format or ()]
    return (["--regressor"] if options.regressor else []) + [
        f"--{name.replace('_', '-')}={each}"
        for name, value in given
        for each in (value if isinstance(value, list) else [value])
        if each is not None
    ]


def settings(options: argparse.Namespace) -> dict[str, Any]:
    """The arguments for an `Agent`."""
    from mea.cli.config import read_config

    given = {name: value for name in _OPTIONS if (value := getattr(options, name)) is not None}
    found: dict[str, Any] = {}
    if options.demo:
        found = DEMOS[options.demo]()
    elif options.config or (not options.model and _DEFAULT_CONFIG.is_file()):
        found = read_config(options.config or _DEFAULT_CONFIG, overridden=given)
    found |= given | ({"output": "value"} if options.regressor else {})
    if options.file_format:
        found["file_format"] = {**(found.get("file_format") or {}), **dict(options.file_format)}
    if absent := [f"--{name}" for name in ("model", "data") if name not in found]:
        raise MeaError(
            f"Give {' and '.join(absent)}, or a mea.toml with --config, or try --demo loans."
        )
    return found
