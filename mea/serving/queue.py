"""The line that questions wait in, and the watch for a model that has stopped replying."""

import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar

from fastapi import HTTPException

from mea.backbones.local import Local
from mea.backbones.protocol import Backbone
from mea.limits import Limits
from mea.progress import Progress, in_background
from mea.results import Answer
from mea.words import count

T = TypeVar("T")

GRACE_SECONDS = 10.0  # for MEA's own work between two calls, such as importing an explainer
_MOST_STUCK = 32  # Python cannot end a thread, so each is kept, with its memory, until it returns.
_RETRY = {"Retry-After": "5"}
_log = logging.getLogger("mea")


@dataclass
class _Job:
    work: Callable[[], Any]
    progress: Progress
    future: Future[Any] = field(default_factory=Future)
    waiting: ExitStack = field(default_factory=ExitStack)
    """Holds the step that shows the wait."""


class Queue:
    """Few questions are worked on at once, since every busy thread slows the event loop.

    Its threads, unlike an executor's, never keep the program from exiting.
    """

    def __init__(self, limits: Limits, backbone: Backbone | None) -> None:
        self._limits = limits
        self._depth = "waiting_local" if isinstance(backbone, Local) else "waiting"
        self._longest_call = max(limits.model_seconds, limits.llm_seconds if backbone else 0)
        # One at a time is the setting for a model that must never be called from two threads.
        self._most_stuck = 1 if limits.at_once == 1 else _MOST_STUCK
        self._lock = threading.RLock()
        self._line: deque[_Job] = deque()
        self._workers = 0
        self._stuck: set[Future[Any]] = set()
        self._has_replied = True  # the model, since it was last given up on

    @property
    def is_healthy(self) -> bool:
        """False from a timeout until the stuck calls return or the model answers another."""
        return not self._stuck or (self._has_replied and len(self._stuck) < self._most_stuck)

    def start(self, work: Callable[[], T], progress: Progress) -> Future[T]:
        """Raises `HTTPException` if the line is full. Cancelling the future gives up its place."""
        job = _Job(work, progress)
        with self._lock:
            if self._workers < self._limits.at_once:
                self._workers += 1
                threading.Thread(target=self._work_from, args=[job], daemon=True).start()
                return job.future
            self._line = deque(each for each in self._line if not each.future.cancelled())
            if len(self._line) >= (depth := getattr(self._limits, self._depth)):
                raise HTTPException(
                    429,
                    f"MEA is busy, and its queue of {depth} is full (limits.{self._depth}). "
                    "Ask again in a few seconds.",
                    _RETRY,
                )
            step = job.waiting.enter_context(progress.step("Queue"))
            step.output = f"Waited behind {count(self._workers + len(self._line), 'question')}."
            self._line.append(job)
        return job.future

    def _work_from(self, job: _Job | None) -> None:
        while job:
            outcome = None
            if job.future.set_running_or_notify_cancel():
                job.waiting.close()
                outcome = self._watch(job)
            # The place is given up first, so that whoever gets an answer can ask again at once.
            finished, job = job.future, self._next()
            if isinstance(outcome, Exception):
                finished.set_exception(outcome)
            elif not finished.cancelled():
                finished.set_result(outcome)

    def _next(self) -> _Job | None:
        with self._lock:
            if self._line:
                return self._line.popleft()
            self._workers -= 1
            return None

    def _watch(self, job: _Job) -> Any:
        """The work's result or its error. Its thread is left behind if it falls silent."""
        if len(self._stuck) >= self._most_stuck:
            return HTTPException(
                503, "The model is stuck on an earlier question. Ask again later.", _RETRY
            )
        job.progress.restart_clock()
        running = in_background(job.work)
        patience = self._longest_call + GRACE_SECONDS
        while not wait([running], patience - job.progress.silent_seconds).done:
            if job.progress.silent_seconds >= patience:
                return self._give_up(running, job.progress)
        try:
            result = running.result()
        except Exception as error:
            return error
        if isinstance(result, Answer) and any(finding.model_calls for finding in result.findings):
            self._has_replied = True
        return result

    def _give_up(self, running: Future[Any], progress: Progress) -> HTTPException:
        progress.cancel()
        self._has_replied = False
        self._stuck.add(running)
        running.add_done_callback(self._stuck.discard)
        message = (
            f"The model did not reply in {self._limits.model_seconds:g} seconds "
            "(limits.model_seconds), so this question was given up."
        )
        _log.error("%s Calls that are still stuck: %d.", message, len(self._stuck))
        return HTTPException(504, message)
