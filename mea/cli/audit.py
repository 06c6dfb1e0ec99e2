"""`mea audit`."""

import argparse
import sys
from pathlib import Path

from mea.cli.source import settings
from mea.errors import MeaError, unknown
from mea.progress import Progress, Step

FLAGGED = 3  # 1 is an error, and 2 a mistake in the command


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, default="audit.html", metavar="FILE", help="default: %(default)s")
    add(
        "--fail-on",
        action="extend",
        nargs="+",
        default=[],
        metavar="KIND",
        help=f"exit with {FLAGGED} on a flag of this kind, such as leak or drift, or on 'any'",
    )


def run(options: argparse.Namespace) -> int:
    from mea.agent import Agent
    from mea.audit import run_audit
    from mea.audit.audit import report_path
    from mea.operations.flags import KINDS

    named = {kind.strip() for given in options.fail_on for kind in given.split(",")}
    for kind in named - {"any", *KINDS}:
        raise unknown("kind of flag", kind, ["any", *KINDS])
    file = report_path(options.out)
    arguments = settings(options)
    arguments["llm"] = "none"  # No check uses a language model.
    agent = Agent(**arguments)
    audit = run_audit(agent.dataset, agent.pipeline, Progress(_show))
    print(audit)
    print(f"The report is in {audit.save(file)}.")
    if any(named & {"any", flag.kind} for flag in audit.flags):
        return FLAGGED
    if unchecked := named & audit.unchecked:
        raise MeaError(
            f"--fail-on names what could not be checked: {', '.join(sorted(unchecked))}."
        )
    return 0


def _show(step: Step) -> None:
    if not step.done:
        print(f"Checking: {step.name}", file=sys.stderr, flush=True)
