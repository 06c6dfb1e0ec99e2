"""Prompting styles: the Actor writes out its thinking, in bounded fields, before it answers."""

from dataclasses import replace
from typing import Any

from mea.backbones.protocol import Backbone, Prompt, form, prose
from mea.progress import Progress

_CHARACTERS = 240  # in all, so that no style wins by thinking for longer

STYLES = {
    "chain-of-thought": ("First work through the evidence one step at a time.", ["steps"]),
    "react": (
        "First say what you need to know, then what the evidence shows, then what follows.",
        ["thought", "observation", "reflection"],
    ),
    "tree-of-thoughts": (
        "First sketch two different answers, then judge which the evidence supports.",
        ["first_idea", "second_idea", "judgement"],
    ),
}


class Styled(Backbone):
    writes = False

    def __init__(self, backbone: Backbone, style: str) -> None:
        self.backbone, self.name = backbone, backbone.name
        self.advice, self.fields = STYLES[style]

    @property
    def sees(self) -> bool:
        return self.backbone.sees

    def wait_until_ready(self, progress: Progress) -> None:
        self.backbone.wait_until_ready(progress)

    def reply(self, prompt: Prompt, seconds: float, progress: Progress) -> dict[str, Any]:
        wanted = prompt.schema["properties"]
        if wanted.keys() & {"parts", "answer"}:
            thinking = dict.fromkeys(self.fields, prose(_CHARACTERS // len(self.fields)))
            system = f"{prompt.system} {self.advice}"
            prompt = replace(prompt, system=system, schema=form(**thinking, **wanted), brief=None)
        reply = self.backbone.reply(prompt, seconds, progress)
        return {name: reply[name] for name in wanted}
