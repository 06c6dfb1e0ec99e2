"""A count among some rows, which always carries its size and interval."""

from typing import Self

import numpy as np
from pydantic import BaseModel

from mea.metrics import estimates
from mea.metrics.intervals import LEVEL, Interval, proportion
from mea.words import percent


class Rate(BaseModel):
    events: int
    rows: int

    @classmethod
    def of(cls, events: np.ndarray) -> Self:
        return cls(events=int(events.sum()), rows=len(events))

    @property
    def share(self) -> float:
        return self.events / self.rows if self.rows else 0.0

    @property
    def estimate(self) -> estimates.Estimate | None:
        return estimates.rate(self.events, self.rows)

    def interval(self, level: float = LEVEL) -> Interval:
        return proportion(self.events, self.rows, level)

    def __str__(self) -> str:
        """For a sentence."""
        low, high = self.interval()
        return (
            f"{self.events:,} of {self.rows:,} ({percent(self.share)}, 95% interval "
            f"{low:.1%} to {high:.1%})"
        )

    def cell(self, sized: bool = True) -> str | None:
        """For a table. No rows give no figure."""
        low, high = self.interval()
        size = f" of {self.rows:,}" if sized else ""
        return f"{percent(self.share)}{size} ({low:.1%} to {high:.1%})" if self.rows else None
