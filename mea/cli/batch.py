"""`mea batch`."""

import argparse
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mea.cli.source import settings
from mea.errors import MeaError

if TYPE_CHECKING:
    from mea.request import Goal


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
    add("--at-least", type=float, metavar="N", help="for a regressor's flips, the value to reach")
    add("--at-most", type=float, metavar="N", help="the same from above; with both, a range")
    add("--move-by", metavar="N", help="or how far to move each prediction: 50, or --move-by=-10%%")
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
    chosen["goal"] = _goal(options)
    batch = Batch(partial(_arguments, options), options.out.expanduser(), options.kind, **chosen)
    batch.carry_out(partial(print, file=sys.stderr))
    return 0


def _goal(options: argparse.Namespace) -> "Goal | None":
    from mea.request import Goal

    low, high, by = options.at_least, options.at_most, options.move_by
    if low is high is by is None:
        return None
    if options.kind != "flip":
        raise MeaError("--at-least, --at-most and --move-by are for --kind flip.")
    if by is not None and (low, high) != (None, None):
        raise MeaError("Give either --move-by, or --at-least and --at-most.")
    if low is not None and high is not None and low > high:
        raise MeaError(f"No value is both at least {low:g} and at most {high:g}.")
    try:
        distance = None if by is None else float(by.removesuffix("%"))
        goal = Goal(at_least=low, at_most=high, by=distance, percent=bool(by) and by[-1] == "%")
    except ValueError:
        goal = None
    if goal is None or goal.by == 0:
        raise MeaError(
            "A goal is a finite number, and --move-by is one such as 50 or -10%, but not 0."
        )
    return goal


def _arguments(options: argparse.Namespace) -> dict[str, Any]:
    """No answer about one row reads a reference or a challenger."""
    given = {"llm": "none"} | settings(options)
    return {name: each for name, each in given.items() if name not in ("reference", "challenger")}
