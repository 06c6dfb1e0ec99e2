"""When a rule may be called sufficient."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from mea.models.decision import Floats

TARGET = 0.95
_ASSURED = 0.9  # the least that the precision may plausibly be; 25 rows of 25 show that much
_ONE_SIDED = 1.645

Standing = Literal["sufficient", "short", "too few"]


@dataclass(frozen=True)
class Evidence:
    """Of `tested` inputs that meet a rule, `kept` got the decision."""

    kept: int
    tested: int

    @property
    def precision(self) -> float | None:
        return self.kept / self.tested if self.tested else None

    @property
    def is_ample(self) -> bool:
        """Whether so many could show a rule to be sufficient."""
        return bool(bound(self.tested, self.tested, -_ONE_SIDED) >= _ASSURED)

    @property
    def is_contrary(self) -> bool:
        """Whether they show, few as they may be, that the rule falls short."""
        return self.tested > 0 and bool(bound(self.kept, self.tested, _ONE_SIDED) < TARGET)

    @property
    def standing(self) -> Standing:
        if self.kept < TARGET * self.tested:
            return "short" if self.is_ample or self.is_contrary else "too few"
        return "sufficient" if bound(self.kept, self.tested, -_ONE_SIDED) >= _ASSURED else "too few"


def bound(kept: ArrayLike, tested: ArrayLike, z: float) -> Floats:
    """An end of Wilson's interval, for many shares at once: the lower one if `z` is negative."""
    size = np.maximum(tested, 1e-9)
    share = np.divide(kept, size)
    spread = np.sqrt(share * (1 - share) / size + (z / size) ** 2 / 4)
    return (share + z**2 / (2 * size) + z * spread) / (1 + z**2 / size)
