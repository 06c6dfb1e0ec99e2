"""What programs are written against. public.txt may gain lines, and must never lose one."""

import argparse
import inspect
import re
import shlex
import tomllib
import typing
from pathlib import Path

from pydantic import BaseModel

import mea
from mea.batch.records import columns_of
from mea.cli.config import read_config
from mea.cli.main import parser
from mea.conversation import Conversation
from mea.operations import OPERATIONS
from mea.serving.api import create_api
from mea.serving.service import Service
from mea.story import Report
from tests import known
from tests.conftest import ROOT

PINNED = Path(__file__).with_name("public.txt")


def arguments(name, function):
    yield name
    for at, each in enumerate(inspect.signature(function).parameters.values()):
        place = "" if each.kind == each.KEYWORD_ONLY else f"{at}: "
        default = "" if each.default is each.empty else f"={each.default!r}"
        yield f"{name}({place}{each.name}{default})"


def fields(model, seen):
    if inspect.isclass(model) and issubclass(model, BaseModel) and model not in seen:
        seen.add(model)
        for name, hint in typing.get_type_hints(model).items():
            if name in model.model_fields:
                yield f"{model.__name__}.{name}"
                yield from fields(hint, seen)
    for inner in typing.get_args(model):
        yield from fields(inner, seen)


def surface():
    seen = set()
    for name in mea.__all__:
        yield f"mea.{name}"
        yield from fields(value := getattr(mea, name), seen)
        if inspect.isfunction(value) or name in ("Agent", "Step"):
            yield from (line for line in arguments(name, value) if "<factory>" not in line)
    yield from fields(Report, seen)
    for owner in mea.Agent, Conversation:
        for name, method in vars(owner).items():
            if isinstance(method, property):
                yield f"{owner.__name__}.{name}"
            elif not name.startswith("_"):
                yield from arguments(f"{owner.__name__}.{name}", method)
    for owner in mea.Answer, mea.Audit, mea.Backbone:
        own = (name for name in vars(owner) if not name.startswith(("_", "model_")))
        yield from (f"{owner.__name__}.{name}" for name in own)
    yield from (f"kind {name}" for name in OPERATIONS)
    yield from (f"batch column {name}" for name in columns_of("letter"))
    (commands,) = (a for a in parser()._actions if isinstance(a, argparse._SubParsersAction))
    for name, command in commands.choices.items():
        for action in command._actions:
            flag = f"mea {name} {(action.option_strings or [action.dest])[-1]}"
            yield from (flag, *(f"{flag} {choice}" for choice in action.choices or ()))
    for path, methods in create_api(Service(known.agent())).openapi()["paths"].items():
        yield from (f"{method.upper()} {path}" for method in methods)


def test_nothing_public_is_gone_and_nothing_new_is_unpinned():
    now, pinned = {*surface()}, {*PINNED.read_text().splitlines()}
    assert not pinned - now, "Released programs may rely on these."
    # A new operation is one file, so its kind is pinned only when it is released.
    unpinned = {line for line in now - pinned if "kind " not in line}
    assert not unpinned, f"Add these to {PINNED.name}, or keep them private."


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL)


def test_the_readmes_python(capsys):
    data = known.loans().assign(risk=known.declined)
    (code,) = blocks("README.md", "python")
    exec(
        code.replace("mea.Agent(", "Agent("),
        {"model": known.risk, "data": data, "Agent": known.agent},
    )
    assert "**declined**" in capsys.readouterr().out


def test_every_command_in_the_manual_has_real_options():
    pages = ["README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(block for page in pages for block in blocks(page, "sh")).replace("\\\n", "")
    commands = re.findall(
        r"\bmea ((?:chat|ask|inspect|batch|bench|train|audit|download|mcp) .*)", text
    )
    for command in commands:
        parser().parse_args(shlex.split(command, comments=True))
    assert len(commands) > 20


def test_the_manuals_settings_file_which_is_of_version_1(tmp_path):
    (text,) = blocks("docs/models.md", "toml")
    (file := tmp_path / "mea.toml").write_text(text.replace("model.joblib", "tests.known:risk"))
    known.loans().assign(risk=known.declined).to_csv(tmp_path / "loans.csv", index=False)
    known.loans().to_csv(tmp_path / "training.csv", index=False)
    finding = known.why(mea.Agent(**read_config(file), llm="none"))
    assert tomllib.loads(text)["version"] == 1
    assert finding.threshold == ("declined", 0.03) and finding.parts[0].label == "debt in thousands"
