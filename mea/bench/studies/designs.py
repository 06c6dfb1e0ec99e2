"""The narrative paper's experiments: five designs, then changes to the best, one at a time."""

from dataclasses import replace
from pathlib import Path
from typing import get_args

from mea.agents.narrative import Brief
from mea.backbones import DEFAULT_LOCAL
from mea.backbones.local import local_backbone
from mea.backbones.protocol import Backbone
from mea.bench.studies.stories import Setting, report
from mea.story import Design

ITEMS = 2


def run(folder: Path, items: int, backbone: Backbone | None = None) -> str:
    """The ensemble is the rules, `backbone` and the default language model."""
    usual = Setting(Brief(), from_drafts=True)
    readers = [backbone, local_backbone(DEFAULT_LOCAL)] if backbone else []
    settings = [
        *(replace(usual, brief=Brief(design=design)) for design in get_args(Design)),
        *(replace(usual, readers=readers[: at + 1]) for at in range(len(readers))),
        replace(usual, from_drafts=False),
        replace(usual, brief=Brief(features=8)),
        replace(usual, brief=Brief(rounds=10)),
    ]
    return "\n".join(line for each in settings for line in report(folder, each, backbone, items))
