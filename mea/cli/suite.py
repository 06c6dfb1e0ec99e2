"""What `mea bench` and `mea train` run on: the paper's suite, or the user's own model."""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from mea.cli.source import open_agent
from mea.errors import MeaError

if TYPE_CHECKING:
    from mea.agent import Agent


def add_suite_options(parser: argparse.ArgumentParser) -> None:
    suite = parser.add_argument_group("the paper's suite, in place of a model and data")
    suite.add_argument("--suite", type=Path, metavar="FOLDER", help="the benchmark data")
    suite.add_argument("--pairs", nargs="+", metavar="NAME", help="only these, such as adult-mlp")


def each_agent(options: argparse.Namespace) -> Iterator[tuple[str, "Agent"]]:
    """The suite's pairs by name, loaded in turn, or else the user's own model."""
    if options.suite is None:
        if options.pairs:
            raise MeaError("--pairs needs --suite, the folder of benchmark data.")
        return iter([("model", open_agent(options))])
    if options.model or options.data or options.demo or options.config:
        raise MeaError("Give either --suite or a model and its data, and not both.")
    from mea.environment.suite import PAIRS, open_pair

    return ((name, open_pair(name, options.suite)) for name in options.pairs or PAIRS)
