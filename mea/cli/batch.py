"""`mea batch`."""

import argparse
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from mea.cli.source import settings
from mea.errors import MeaError


class _Kinds:
    """The operations that a batch can run. They are slow to import, so only when it is asked."""

    def __iter__(self) -> Iterator[str]:
        from mea.operations import OPERATIONS

        return (name for name, operation in OPERATIONS.items() if operation.in_batch)


KINDS = _Kinds()


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "--out",
        type=Path,
        required=True,
        metavar="FILE",
        help=".csv, .xlsx, .jsonl or .parquet; a run there is resumed",
    )
    add(
        "--kind",
        choices=KINDS,
        default="most_responsible",
        metavar="KIND",
        help="%(choices)s (default: %(default)s)",
    )
    add("--where", metavar="WORDS", help="only these rows, as in 'predicted declined, over 40'")
    add("--reader", choices=("customer", "analyst"), help="whom a narrative is for")
    add("--engine", choices=("joblib", "ray"), default="joblib", help="default: joblib")
    add("--jobs", type=int, metavar="N", help="processes (default: one a core)")
    parser.epilog = "Here the default --llm is none."


def run(options: argparse.Namespace) -> int:
    if options.jobs is not None and options.jobs < 1:
        raise MeaError("--jobs should be 1 or more.")
    if options.reader and options.kind != "narrative":
        raise MeaError("--reader is for --kind narrative.")
    from mea.batch.run import Batch

    chosen = {name: getattr(options, name) for name in ("where", "reader", "engine", "jobs")}
    batch = Batch(partial(_arguments, options), options.out.expanduser(), options.kind, **chosen)
    batch.carry_out(partial(print, file=sys.stderr))
    return 0


def _arguments(options: argparse.Namespace) -> dict[str, Any]:
    """No answer about one row reads a reference or a challenger."""
    given = {"llm": "none"} | settings(options)
    return {name: each for name, each in given.items() if name not in ("reference", "challenger")}
