"""A stand-in for unit tests."""

import json
from typing import Any

from mea.backbones.protocol import Backbone, BackboneFailed, Prompt, parse
from mea.progress import Progress


class Scripted(Backbone):
    """Gives these replies in turn, validated like any other, and keeps the prompts."""

    name = "scripted"

    def __init__(self, *replies: dict[str, Any], writes: bool = False) -> None:
        self.replies = list(replies)
        self.writes = writes
        self.prompts: list[Prompt] = []

    def reply(self, prompt: Prompt, seconds: float, progress: Progress) -> dict[str, Any]:
        self.prompts.append(prompt)
        if not self.replies:
            raise BackboneFailed("its script has run out")
        return parse(json.dumps(self.replies.pop(0)), prompt.schema)
