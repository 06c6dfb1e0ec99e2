"""Timing a call."""

import time
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def timed(call: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    """Its result, and the seconds that it took."""
    start = time.perf_counter()
    return call(*arguments, **options), time.perf_counter() - start
