"""Which decisions a what-if changes among many rows, and which way."""

from collections import Counter
from typing import Self

from pydantic import BaseModel

from mea.inputs.dataset import Dataset
from mea.models.decision import Floats


class Way(BaseModel):
    before: str
    after: str
    rows: int


class Flips(BaseModel):
    tried: int
    ways: list[Way]
    """The commonest first."""

    @classmethod
    def of(cls, dataset: Dataset, before: Floats, after: Floats) -> Self:
        """From a classifier's outputs for the same rows."""
        names, decide = dataset.classifier.names, dataset.classifier.rule.decide
        pairs = Counter(zip(decide(before).tolist(), decide(after).tolist(), strict=True))
        ways = [
            Way(before=names[old], after=names[new], rows=rows)
            for (old, new), rows in pairs.most_common()
            if old != new
        ]
        return cls(tried=len(before), ways=ways)

    @property
    def total(self) -> int:
        return sum(way.rows for way in self.ways)
