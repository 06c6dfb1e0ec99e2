"""Whether a named column mattered to one decision, in agreement with its principal reasons."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from pydantic import BaseModel

from mea.explainers.kinds import Side
from mea.explainers.principal import principal
from mea.explainers.reasons import word_reason
from mea.explainers.usage import usage
from mea.inputs.tabular.case import Row
from mea.results import Part

_ROUNDING = 1e-9


class Role(BaseModel):
    part: Part
    reason: str | None
    """Its wording, if it is a principal reason."""
    way: Literal["towards", "against"] | None
    """How its own value counts for the decision, beside other rows' values, if it clearly does."""
    moves: bool
    """Some other value moves the output."""
    values_tried: int
    flips: float
    """The share of those that change the decision."""
    is_used_elsewhere: bool


def roles(row: Row, parts: Sequence[int]) -> list[Role]:
    reasons = {}
    if (claim := principal(row)) and claim.check.verdict != "not found":
        reasons = {part.feature: word_reason(part, claim) for part in claim.parts}
    kind = Side(is_for=True, of_rival=False)
    run = row.run(row.singles[list(parts)], row.baselines.check[-1:])[0]
    # Draw by draw: from a sure decision, even an average value lowers the mean probability.
    leans = np.array([kind.change(row, draws[:, None]).mean() for draws in run])
    ways = np.where(leans > 0, "towards", "against").tolist()
    is_real = kind.is_real(row, np.abs(leans))
    variations, uses = row.variations(tuple(parts)), usage(row, tuple(parts))
    return [
        Role(
            part=row.parts[part],
            reason=reasons.get(row.parts[part].feature),
            way=ways[at] if is_real[at] else None,
            moves=np.abs(row.target.fall(variations[part].here)).max() > _ROUNDING,
            values_tried=uses[at].values_tried,
            flips=uses[at].flips,
            is_used_elsewhere=not uses[at].is_unused,
        )
        for at, part in enumerate(parts)
    ]
