"""A backbone as the narrative agents call it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mea.agents.prompts import prompt
from mea.backbones.protocol import Backbone, Schema
from mea.limits import Limits
from mea.progress import Progress

_PROMPTS = Path(__file__).parent / "prompts"


@dataclass(frozen=True)
class Speaker:
    backbone: Backbone
    progress: Progress
    limits: Limits

    @property
    def name(self) -> str:
        return self.backbone.name

    def ask(self, file: str, schema: Schema, **values: object) -> dict[str, Any]:
        filled = prompt(_PROMPTS / file, schema, **values)
        return self.backbone.reply(filled, self.limits.llm_seconds, self.progress)
