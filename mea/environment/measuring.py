"""Time and memory, and figures as Markdown."""

import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

import pandas as pd

from mea.words import escape

T = TypeVar("T")


def timed(call: Callable[..., T], *arguments: Any, **options: Any) -> tuple[T, float]:
    """Its result, and the seconds that it took."""
    start = time.perf_counter()
    return call(*arguments, **options), time.perf_counter() - start


def peak_gigabytes() -> float:
    import resource  # which Windows lacks

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def table(frame: pd.DataFrame) -> str:
    """Without its index. Cells may hold a user's text, so they are escaped."""

    def cell(value: object) -> str:
        if pd.isna(value):
            return ""
        return f"{value:.3f}" if isinstance(value, float) else escape(str(value))

    rows = [frame.columns, ["---"] * frame.shape[1], *frame.itertuples(index=False)]
    lines = (row if at == 1 else map(cell, row) for at, row in enumerate(rows))
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def with_error(mean: float, error: float) -> str:
    return f"{mean:.3f}" if pd.isna(error) else f"{mean:.3f} ± {error:.3f}"


def gain(before: pd.Series, after: pd.Series, digits: int = 0) -> str:
    """In per cent. The error is that of a ratio of paired means."""
    if not before.mean():
        return ""
    ratio = after.mean() / before.mean()
    error = (after - ratio * before).sem() / before.mean()
    return f"{ratio - 1:+.{digits}%}" + (f" ± {error:.{digits}%}" if len(before) > 1 else "")
