"""`mea bench`."""

import argparse
from importlib import import_module
from inspect import signature
from pathlib import Path

from mea.bench.studies import STUDIES
from mea.cli.source import settings
from mea.cli.suite import add_suite_options, each_agent
from mea.errors import MeaError
from mea.private import write_private

_ITEMS = 20
_STUDIES = {name: f"mea.bench.studies.{name}" for name in STUDIES} | {
    "training": "mea.trainer.study"
}


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, metavar="FOLDER", help="for the report (default: report); resumes")
    add("--items", type=int, metavar="N", help=f"of each kind (default: {_ITEMS})")
    add("--kinds", nargs="+", default=[], metavar="KIND", help="by default all that suit the model")
    add(
        "--methods", nargs="+", default=[], metavar="NAME", help="by default the quick ones; or all"
    )
    add("--seed", type=int, default=0, help="chooses the items")
    add("--study", choices=_STUDIES, metavar="NAME", help=f"with --suite: {', '.join(_STUDIES)}")
    add_suite_options(parser)


def run(options: argparse.Namespace) -> int:
    if (options.items is not None and options.items < 1) or options.seed < 0:
        raise MeaError("--items should be 1 or more, and --seed 0 or more.")
    if options.suite and not options.suite.is_dir():
        raise MeaError(f"There is no folder {options.suite}. docs/benchmarks.md gives its layout.")
    try:
        return _study(options) if options.study else _compare(options)
    except OSError as error:
        raise MeaError(
            f"{error.filename or 'A file'} cannot be used: {error.strerror or error}."
        ) from None


def _compare(options: argparse.Namespace) -> int:
    from mea.backbones import choose_backbone
    from mea.bench.folder import Folder
    from mea.bench.methods import AGENTS, chosen
    from mea.bench.report import write_report
    from mea.bench.run import Plan, measure

    given = vars(options) if options.suite else settings(options)
    llm, improve = given.get("llm") or "local", given.get("improve") is not False
    methods = chosen(options.methods, str(llm).casefold() != "none", improve)
    needs_llm = any(name in AGENTS for name in methods)
    backbone = choose_backbone(llm, given.get("llm_base_url")) if needs_llm else None
    plan = Plan(methods, backbone, options.kinds, options.items or _ITEMS, options.seed)
    folder = Folder(options.out or Path("report"))
    for name, agent in each_agent(options):
        measure(name, agent, plan, folder)
    print(f"Wrote {write_report(folder)}, with report.json and report.png beside it.")
    return 0


def _study(options: argparse.Namespace) -> int:
    if not options.suite:
        raise MeaError("--study needs --suite, the folder of benchmark data.")
    study, named = import_module(_STUDIES[options.study]), {}
    if options.llm:
        from mea.backbones import choose_backbone

        if "backbone" not in signature(study.run).parameters:
            raise MeaError(f"The study {options.study} takes no --llm.")
        named["backbone"] = choose_backbone(options.llm, options.llm_base_url)
    report = study.run(options.suite, options.items or study.ITEMS, **named)
    print(report)
    if options.out:
        options.out.mkdir(parents=True, exist_ok=True)
        write_private(options.out / f"{options.study}.md", report + "\n")
    return 0
