"""Rank, sign and value accuracy, exactly as He and Martens score a narrative.

These scores are lenient, and serve only to compare with theirs: a null, a decimal value, an
omitted feature and an invented one are never errors.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Claims = Mapping[str, Any]
"""For each feature, the "rank", "sign" and "value" that a reader found."""
ShapTable = Sequence[Mapping[str, Any]]
"""Rows of "feature", "shap_value" and "value", largest absolute SHAP value first."""


@dataclass(frozen=True)
class Accuracy:
    rank: float
    sign: float
    value: float
    unfaithful: int
    """Narratives with any error."""

    @property
    def overall(self) -> float:
        return (self.rank + self.sign + self.value) / 3


def errors(claims: Claims, table: ShapTable) -> Counter[str]:
    """How many ranks, signs and values are wrong in one narrative."""
    found: Counter[str] = Counter()
    for position, row in enumerate(table):
        if (claim := claims.get(row["feature"])) is None:
            continue
        rank, sign, value = claim["rank"], claim["sign"], claim["value"]
        comparable = isinstance(value, int) and isinstance(row["value"], int | float)
        found["rank"] += rank is not None and rank != position
        found["sign"] += sign is not None and sign * row["shap_value"] <= 0
        found["value"] += comparable and abs(value - row["value"]) >= 1
    return +found


def accuracy(readings: Iterable[tuple[Claims, ShapTable]], features: int) -> Accuracy:
    """Over one or more narratives that were each meant to cover `features` features."""
    each = [errors(claims, table) for claims, table in readings]
    total, slots = sum(each, Counter()), len(each) * features
    rank, sign, value = (1 - total[field] / slots for field in ("rank", "sign", "value"))
    return Accuracy(rank, sign, value, unfaithful=sum(map(bool, each)))
