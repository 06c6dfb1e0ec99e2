"""`mea train`."""

import argparse
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Literal, get_args, get_origin

from pydantic import ValidationError

from mea.cli.source import settings
from mea.cli.suite import add_suite_options, each_agent
from mea.errors import MeaError
from mea.trainer.settings import PRESETS, Settings

if TYPE_CHECKING:
    from mea.agent import Agent
    from mea.inputs.dataset import Dataset


def add_options(parser: argparse.ArgumentParser) -> None:
    add_suite_options(parser)
    run = parser.add_argument_group("the run")
    run.add_argument(
        "--out", required=True, metavar="FOLDER", help="for the adapter; a run there is resumed"
    )
    run.add_argument(
        "--backbone",
        metavar="NAME",
        help="a hub name or folder, or an earlier run to go on from (default: that of --llm)",
    )
    run.add_argument(
        "--max-minutes",
        type=float,
        default=math.inf,
        metavar="N",
        help="stop training after so long, and then evaluate; 0 only evaluates",
    )
    run.add_argument(
        "--made-up",
        action="store_true",
        help="train on made-up tables, texts and pictures, in place of a model and data",
    )
    run.add_argument("--kinds", nargs="+", metavar="KIND", help="only these kinds of question")
    run.add_argument(
        "--test-items",
        type=int,
        default=10,
        metavar="N",
        help="held-out questions of each kind for each model, or 0 for none (default: 10)",
    )
    grpo = parser.add_argument_group("GRPO, with the defaults on a CPU")
    grpo.add_argument("--preset", choices=PRESETS, help="default: gpu if there is one, else cpu")
    for name, field in Settings.model_fields.items():
        named = get_args(field.annotation) if get_origin(field.annotation) is Literal else None
        default = "" if field.default is None else f" (default: {field.default})"
        grpo.add_argument(
            _flag(name),
            choices=named,
            metavar=None if named else "N",
            help=f"{field.description}{default}",
        )


def run(options: argparse.Namespace) -> int:
    if not (options.max_minutes >= 0 and options.test_items >= 0):
        raise MeaError("--max-minutes and --test-items must be 0 or more.")
    chosen, backbone = _settings(options), _backbone(options)
    datasets = {name: agent.dataset for name, agent in _agents(options)}
    held_out = {name: datasets.pop(name) for name in _held_out(options, datasets)}

    from mea.trainer.folder import Folder
    from mea.trainer.run import Run

    kinds, folder = _kinds(options, datasets), Folder(options.out)
    backbone, chosen = _as_begun(folder.earlier(), backbone, chosen)
    whole = Run(
        backbone, datasets, held_out, kinds, chosen, folder, options.max_minutes, options.test_items
    )
    if told := whole.carry_out():
        print(told)
    return 0


def _agents(options: argparse.Namespace) -> Iterator[tuple[str, "Agent"]]:
    if not options.made_up:
        return each_agent(options)
    if options.suite or options.model or options.data or options.demo or options.config:
        raise MeaError("--made-up brings its own models and data, so give no others.")
    from mea.environment.made_up import made_up_pairs

    return made_up_pairs()


def _as_begun(earlier: dict[str, Any], backbone: str, chosen: Settings) -> tuple[str, Settings]:
    """Defaults are settled when a run begins, and a run that is resumed keeps its own."""
    from mea.backbones.adapters import DEFAULT_LOCAL, base_and_adapter, habits_of

    if earlier:
        settled = earlier.keys() & {"tests", "warm_up", "learning_rate"}
        kept = {name: earlier[name] for name in settled if chosen.is_open(name)}
        is_bare = backbone == "local" and earlier.get("backbone") == DEFAULT_LOCAL
        return DEFAULT_LOCAL if is_bare else backbone, chosen.model_copy(update=kept)
    adapter = base_and_adapter(backbone)[1]
    return backbone, chosen.starting_from(habits_of(adapter) if adapter else None)


def _settings(options: argparse.Namespace) -> Settings:
    from mea.models.network import best_device

    preset = PRESETS[options.preset or ("gpu" if best_device() == "cuda" else "cpu")]
    given = {name: value for name in Settings.model_fields if (value := getattr(options, name))}
    try:
        return Settings(**preset | given)
    except ValidationError as error:
        first = error.errors()[0]
        flag = _flag(str(first["loc"][0]))
        raise MeaError(f"{flag} {first['input']} is not valid. {first['msg']}.") from None


def _backbone(options: argparse.Namespace) -> str:
    from mea.backbones import choose_backbone
    from mea.backbones.local import Local

    if options.backbone and not options.llm_base_url:
        llm = options.backbone
        llm = llm if llm == "local" or llm.startswith("hf/") else f"hf/{llm}"
    else:
        llm = (
            options.llm if options.suite or options.made_up else settings(options).get("llm")
        ) or "local"
    if options.llm_base_url or not isinstance(backbone := choose_backbone(llm), Local):
        raise MeaError(
            f"{options.llm_base_url or llm} cannot be trained, since its weights are not in this "
            "process. Give --backbone, with a hub name or a folder."
        )
    return backbone.name


def _held_out(options: argparse.Namespace, datasets: dict[str, "Dataset"]) -> list[str]:
    if not options.suite:
        return []
    from mea.environment.suite import PAIRS

    names = [name for name in datasets if PAIRS[name].unseen or PAIRS[name].planted]
    if len(names) == len(datasets):
        raise MeaError("Those pairs are only ever evaluated. Add one to train on, as adult-mlp.")
    return names


def _kinds(options: argparse.Namespace, datasets: dict[str, "Dataset"]) -> list[str]:
    """A kind that was asked for by name must suit at least one model."""
    from mea.environment.items import KINDS, build_items, usable_kinds

    for kind in options.kinds or ():
        if not any(kind in usable_kinds(dataset) for dataset in datasets.values()):
            build_items(next(iter(datasets.values())), [kind], 1)  # which says what is lacking
    return [kind for kind in KINDS if kind in (options.kinds or KINDS)]


def _flag(name: str) -> str:
    return f"--{name.replace('_', '-')}"
