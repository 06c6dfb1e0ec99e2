"""How much of the classifier one finding may use."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mea.errors import MeaError
from mea.limits import Limits
from mea.progress import Progress


class BudgetSpent(MeaError):
    """Whoever can do without the work catches this, and the finding is then called rough."""


class Budget:
    """Counts the inputs that the classifier is given and the seconds that it takes."""

    def __init__(self, limits: Limits, progress: Progress | None = None) -> None:
        self.limits = limits
        self.progress = progress or Progress()
        self.calls = 0
        self.seconds = 0.0
        self.cut_short = False
        self._share = 1.0

    def affords(self, seconds_each: float) -> int:
        """How many inputs to plan for in all."""
        in_time = max(1, self.limits.model_seconds / max(seconds_each, 1e-9))
        # Rounding down to a power of two leaves slack, and hides the noise of the timing.
        return min(self.limits.model_calls, 2 ** int(math.log2(in_time)))

    @contextmanager
    def up_to(self, share: float) -> Iterator[None]:
        """Within this, `BudgetSpent` is raised once `share` of the budget has gone."""
        outer, self._share = self._share, min(share, self._share)
        try:
            yield
        except BudgetSpent:
            self.cut_short = True
            raise
        finally:
            self._share = outer

    def require(self, calls: int) -> None:
        """Refuse now, and not halfway, work that cannot fit."""
        if self.calls + calls > self._share * self.limits.model_calls:
            raise BudgetSpent(
                f"A checked answer needs more than the {self.limits.model_calls:,} model calls "
                "allowed. Raise limits.model_calls."
            )

    @contextmanager
    def spending(self, calls: int) -> Iterator[None]:
        """Wrap every call of the classifier in this."""
        self.progress.checkpoint()
        self.require(calls)
        if self.seconds > self._share * self.limits.model_seconds:
            raise BudgetSpent(
                f"The model is too slow for a checked answer in the {self.limits.model_seconds:g} "
                "seconds allowed. Raise limits.model_seconds."
            )
        start = time.perf_counter()
        yield
        self.calls += calls
        self.seconds += time.perf_counter() - start
