"""Holding a user's own backbone to the protocol, on which the agents rely."""

import logging
from typing import Any

from mea.backbones.protocol import Backbone, BackboneFailed, Prompt, validated
from mea.progress import Cancelled, Progress

_log = logging.getLogger("mea")


class Custom(Backbone):
    """Its replies are validated, and its errors cost an answer only the language model's part."""

    def __init__(self, own: Backbone) -> None:
        self.own = own
        self.name = getattr(own, "name", type(own).__name__)

    @property
    def writes(self) -> bool:  # type: ignore[override]
        return self.own.writes

    @property
    def sees(self) -> bool:
        return self.own.sees

    def prepare(self) -> None:
        self.own.prepare()

    def wait_until_ready(self, progress: Progress) -> None:
        self.own.wait_until_ready(progress)

    def reply(self, prompt: Prompt, seconds: float, progress: Progress) -> dict[str, Any]:
        try:
            return validated(self.own.reply(prompt, seconds, progress), prompt.schema)
        except (BackboneFailed, Cancelled):
            raise
        except Exception as error:  # Its text may hold a key or a row, so only the log has it.
            _log.error("The language model %s failed", self.name, exc_info=error)
            raise BackboneFailed(f"it raised {type(error).__name__}; the log says more") from error
