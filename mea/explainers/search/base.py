"""What every search has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from mea.explainers.check import check
from mea.explainers.kinds import Kind
from mea.explainers.usage import Usage, usage
from mea.inputs.case import Baseline, Case, Parts
from mea.models.budget import BudgetSpent
from mea.models.decision import Floats
from mea.results import Claim

NOTHING = 0.005  # parts that add less than this share of the effect are left out
_ENOUGH = 0.98  # of the most that a claim could do


class Search(ABC):
    """Checks claims of one kind about one input, and looks for better ones.

    `best` is valid at every moment of `run`, so the budget may end it anywhere.
    """

    def __init__(self, case: Case, kind: Kind) -> None:
        self.case, self.kind = case, kind
        self.best: Parts = ()

    @abstractmethod
    def run(self, seeds: Sequence[Parts], hints: Sequence[Floats] = ()) -> None:
        """Start from these claims, and from the tools' preferences among the parts."""

    def check(self, parts: Parts, detailed: bool = True) -> Claim:
        """`detailed` also measures each piece alone, which only a claim that is shown needs."""
        return check(self.case, self.kind, parts, detailed)

    def test(self, parts: Parts) -> float:
        """A quick measure of a claim, on the scale of its score. Higher is better."""
        return float(self._merit([parts], self.case.baselines.finalists)[0])

    @property
    def usage(self) -> list[Usage]:
        """How the model uses each part of `best`, as far as the budget allows."""
        try:
            return usage(self.case, self.best)
        except BudgetSpent:
            return []

    def settle(self, parts: Parts) -> None:
        """End on this claim, whoever made it."""
        self.best = parts

    def preference(self, weights: Floats) -> Floats:
        """How strongly a tool's weights put each part forward. Minus infinity bars a part."""
        return self.kind.preference(self.case, weights)

    def accepts(self, parts: Parts) -> bool:
        """Whether a claim from elsewhere is as complete and as lean as the search's must be."""
        return self.kind.seeks_effect or self.case.claims.is_full(parts)

    def ties(self, parts: Parts) -> list[list[str]]:
        """Labels of parts whose effects are too close to rank."""
        return []

    def _is_enough(self, merit: float) -> bool:
        """Whether so little is left to gain that it is not worth more calls of the model."""
        return merit >= _ENOUGH * self.kind.ceiling(self.case)

    def _merit(self, claims: Sequence[Parts], baselines: Sequence[Baseline]) -> Floats:
        return self.kind.merit(self.case, self.case.masks(claims), baselines)

    def _pull(self, claims: Sequence[Parts]) -> Floats:
        case = self.case
        return self.kind.pull(case, case.run(case.masks(claims), case.baselines.search)[0])
