"""Finding the few items that spoil a call for the rest."""

from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def sift(attempt: Callable[[slice], Iterable[T]], count: int, most: int) -> list[T | Exception]:
    """For each of `count` items, its result, or the error that it raises when it is tried alone.

    `attempt` gives one result for each item of a slice, which holds at most `most`.
    """

    def halving(start: int, stop: int) -> list[T | Exception]:
        try:
            return list(attempt(slice(start, stop)))
        except Exception as error:
            if stop - start == 1:
                return [error.with_traceback(None)]  # whose frames would keep the inputs alive
        middle = (start + stop) // 2
        return halving(start, middle) + halving(middle, stop)

    return [each for at in range(0, count, most) for each in halving(at, min(at + most, count))]
