"""A language model in this process, loaded once and shared by every agent that names it."""

import threading
import time
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary

from mea.backbones.protocol import Backbone, BackboneFailed, Prompt, parse
from mea.errors import MeaError, logged
from mea.progress import Cancelled, Progress, in_background

if TYPE_CHECKING:
    from mea.backbones.decoder import Decoder

_RETRY_SECONDS = 300  # a failed download is slow, so not every question repeats it
_WRITER_PARAMETERS = 10**9

_loaded: WeakValueDictionary[str, "Local"] = WeakValueDictionary()


def local_backbone(source: str) -> "Local":
    return _loaded.setdefault(source, Local(source))


class Local(Backbone):
    def __init__(self, source: str) -> None:
        self.name = source
        self.writes = False
        self._loading: Future[Decoder] | None = None
        self._failed_at = float("inf")
        self._starting, self._turn = threading.Lock(), threading.Lock()

    @property
    def sees(self) -> bool:
        return self._load_once().result().weights.processor is not None

    @property
    def tests(self) -> int:
        return self._load_once().result().weights.habits.tests

    def prepare(self) -> None:
        self._load_once()

    def wait_until_ready(self, progress: Progress) -> None:
        if not self._load_once().done():
            with progress.step("Language model") as step:
                progress.wait_for(self._load_once())
                step.output = "Loaded. The first time, this includes a download."

    def reply(self, prompt: Prompt, seconds: float, progress: Progress) -> dict[str, Any]:
        decoder = progress.wait_for(self._load_once())
        while not self._turn.acquire(timeout=0.05):
            progress.checkpoint()
        deadline = time.monotonic() + seconds

        def checkpoint() -> None:
            progress.checkpoint()
            if time.monotonic() > deadline:
                raise BackboneFailed(f"it timed out after {seconds:g} s (limits.llm_seconds)")

        try:
            return parse(decoder.write(prompt, checkpoint), prompt.schema)
        except (BackboneFailed, Cancelled):
            raise
        except Exception as error:  # out of memory, or a template or architecture that misfits
            raise BackboneFailed(f"it raised {logged(error)}") from error
        finally:
            self._turn.release()

    def _load_once(self) -> Future["Decoder"]:
        with self._starting:
            if self._loading is None or time.monotonic() > self._failed_at + _RETRY_SECONDS:
                self._failed_at = float("inf")
                self._loading = in_background(self._load)
            return self._loading

    def _load(self) -> "Decoder":
        try:
            from mea.backbones.decoder import Decoder

            decoder = Decoder(self.name)
        except Exception as error:
            self._failed_at = time.monotonic()
            if isinstance(error, MeaError):
                raise BackboneFailed(error.public.rstrip(".")) from error
            why = "" if isinstance(error, OSError) else f" ({logged(error)})"
            raise BackboneFailed(
                f"it could not be downloaded or loaded{why}; check the name and the connection, "
                "or use llm='hf/<folder>' or llm='none'"
            ) from error
        # Smaller models misstate the facts, and a CPU writes a few words a second.
        large = decoder.weights.size >= _WRITER_PARAMETERS
        self.writes = large and decoder.weights.device != "cpu"
        return decoder
