"""What the Actor's tests are worth without its choices. The plan is still the backbone's."""

import zlib
from typing import Any

import numpy as np

from mea.agents.testing import TEST
from mea.backbones.protocol import Backbone, Prompt
from mea.progress import Progress


class RandomMoves(Backbone):
    """Spends every test at random. Then it commits at random or, by rule, to the best result."""

    writes = False

    def __init__(self, backbone: Backbone, keeps_best: bool = False) -> None:
        self.backbone, self.name, self._keeps_best = backbone, backbone.name, keeps_best

    @property
    def sees(self) -> bool:
        return self.backbone.sees

    @property
    def tests(self) -> int:
        return self.backbone.tests

    def wait_until_ready(self, progress: Progress) -> None:
        self.backbone.wait_until_ready(progress)

    def reply(self, prompt: Prompt, seconds: float, progress: Progress) -> dict[str, Any]:
        if "move" not in prompt.schema["properties"]:
            return self.backbone.reply(prompt, seconds, progress)
        moves = prompt.schema["properties"]["move"]["items"]["enum"]
        tests = [move for move in moves if move.startswith(TEST)]
        if self._keeps_best and not tests:
            return {"move": [max(moves, key=prompt.cues.__getitem__)]}  # A cue is its grade.
        random = np.random.default_rng(zlib.crc32(prompt.user.encode()))
        return {"move": [str(random.choice(tests or moves))]}
