"""What a check hands to the audit."""

from typing import Literal, get_args

from pydantic import BaseModel

from mea.request import Check, Choice
from mea.results import Result

FlagKind = Literal[
    "leak",
    "shortcut",
    "disparity",
    "proxy",
    "miscalibration",
    "weak_segment",
    "drift",
    "overfitting",
    "instability",
    "data_quality",
]
Severity = Literal["high", "medium", "low"]

KINDS: tuple[FlagKind, ...] = get_args(FlagKind)

FLAG_LEVEL = 0.005
"""How often chance alone may raise each kind of flag. Ten kinds then raise one in 5% of audits.

A kind that makes several tests divides this among them.
"""


class Flag(BaseModel):
    """A fault that is too large to ignore, and too clear to be chance. Its texts are plain."""

    kind: FlagKind
    """Such as "leak" or "drift". docs/audit.md#flags lists them."""
    features: list[str] = []
    """The columns or words that it is about."""
    text: str
    """One sentence that says what is wrong."""
    severity: Severity
    """"high", "medium" or "low"."""
    evidence: str
    """The figures, with their rows and intervals."""
    question: Choice
    """What to ask next."""

    @property
    def rank(self) -> tuple[int, int]:
        """A key that sorts the worst first."""
        return get_args(Severity).index(self.severity), KINDS.index(self.kind)


class Flagging(Result):
    """The result of a check that can raise flags."""

    only: Check | None = None
    """The one part of the check that was asked for, and made."""

    def flags(self) -> list[Flag]:
        """Made from the result's own fields, without the model."""
        raise NotImplementedError

    def unchecked(self) -> dict[FlagKind, str]:
        """The kinds of flag that this check could not look for here, each with the reason."""
        return {}
