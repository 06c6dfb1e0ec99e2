"""Reporting the steps of an answer while they run, and stopping them."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import TypeVar
from uuid import uuid4

T = TypeVar("T")


class Cancelled(Exception):
    """The person who asked no longer wants the answer."""


@dataclass
class Step:
    """A stage of the work on an answer. `Conversation.stream` yields it as it starts and ends."""

    name: str
    """What is being done."""
    output: str = ""
    """What it found, in Markdown, once it is done."""
    done: bool = False
    """Whether it has ended."""
    id: str = field(default_factory=lambda: str(uuid4()))
    """The same in both reports of one step."""


class Progress:
    """The link between the work on one question and whoever waits for it, in any thread."""

    def __init__(self, on_step: Callable[[Step], object] = lambda step: None) -> None:
        self._on_step = on_step
        self._cancelled = threading.Event()
        self._last_checkpoint = time.monotonic()

    @property
    def silent_seconds(self) -> float:
        """Since the last checkpoint. Work that is stuck inside a call passes none."""
        return time.monotonic() - self._last_checkpoint

    def restart_clock(self) -> None:
        self._last_checkpoint = time.monotonic()

    def cancel(self) -> None:
        self._cancelled.set()

    def checkpoint(self) -> None:
        """Raise `Cancelled` if the work should stop. Call it between slow operations."""
        self.restart_clock()
        if self._cancelled.is_set():
            raise Cancelled

    @contextmanager
    def step(self, name: str) -> Iterator[Step]:
        self.checkpoint()
        step = Step(name)
        self._on_step(replace(step))
        try:
            yield step
        finally:
            self._on_step(replace(step, output=step.output or "Did not finish.", done=True))

    def wait_for(self, future: Future[T]) -> T:
        """The result of work that cannot be interrupted, though the wait for it can."""
        while not wait([future], timeout=0.05).done:
            self.checkpoint()
        return future.result()


def in_background(work: Callable[[], T]) -> Future[T]:
    """Start `work` in a thread that, unlike an executor's, never keeps the program from exiting."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
