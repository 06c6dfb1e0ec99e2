"""Finding the few items that spoil a call for the rest."""

from collections.abc import Callable, Iterator
from typing import TypeVar

T = TypeVar("T")


def bisect_failures(
    attempt: Callable[[slice], T], count: int, most: int
) -> Iterator[tuple[slice, T | Exception]]:
    """Slices of at most `most` that cover `count` items in order, each with `attempt`'s result.

    A slice that raises is halved, so an error comes with the one item that caused it.
    """
    waiting = [slice(start, min(start + most, count)) for start in range(0, count, most)][::-1]
    while waiting:
        span = waiting.pop()
        try:
            result = attempt(span)
        except Exception as error:
            if span.stop - span.start == 1:
                yield span, error.with_traceback(None)  # whose frames would keep the inputs alive
            else:
                middle = (span.start + span.stop) // 2
                waiting += [slice(middle, span.stop), slice(span.start, middle)]
        else:
            yield span, result
