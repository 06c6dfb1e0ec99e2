"""What the searches for a flip have in common, whatever they change."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from mea.explainers.counterfactuals.constraints import Constraints
from mea.explainers.counterfactuals.personal import is_personal
from mea.explainers.kinds import MostResponsible
from mea.explainers.search.base import Search
from mea.inputs.case import Case, Parts
from mea.metrics import faithfulness
from mea.models.decision import Floats
from mea.results import Check, Claim, Edit

MOST_OPTIONS = 3
MOST_CHANGES = 5  # columns
_WORTH_A_CHANGE = 0.005  # in `Target.progress`
SHORT = 3
"""The search goes on until it has a counterfactual of so few changes."""


class Flip(MostResponsible):
    """Towards the target's goal."""

    name = "flip"
    question = "Which {noun}s should change for the model to choose {rival} and not {decided}?"

    def pull(self, case: Case, run: Floats) -> Floats:
        return case.target.progress(run.mean(1)) - case.target.progress(case.before)

    def flips(self, case: Case, run: Floats) -> np.ndarray:
        return case.target.is_reached(run.mean(1))


FLIP = Flip()


@dataclass(frozen=True)
class Counterfactual:
    """Changes, and the model's outputs when it was run on exactly those."""

    parts: Parts
    edits: list[Edit]
    option: dict[str, Any]
    sizes: list[float]
    outputs: Floats
    allowed: bool = True
    at_odds: Parts = ()
    """Parts whose values then go together in no real row. Such a change is never offered."""

    @property
    def is_personal(self) -> bool:
        return any(is_personal(edit.part) for edit in self.edits)


@dataclass(frozen=True)
class Tried:
    """How far a search looked, which is all that "none found" says."""

    columns: list[str]
    """The labels of a table's columns that were free to change."""
    most_changes: int
    inputs: int
    """How many the model was run on."""
    real_rows: int = 0
    """How many real rows that reach the goal were started from."""
    complete_to: int = 0
    """Every set of up to so many columns was tried: on every category, and on several numbers."""


class CounterfactualSearch(Search):
    """The agents name the parts to change. Code finds the values, so as to keep them small."""

    def __init__(self, case: Case, constraints: Constraints | None = None) -> None:
        super().__init__(case, FLIP)
        self.constraints = constraints or Constraints()
        self.found: list[Counterfactual] = []
        self.unrealistic: Counterfactual | None = None
        """The best change that works on the model, but that no real row is like."""
        self.nearest: Counterfactual | None = None
        """Of the realistic changes that fall short, the one that came nearest."""

    @abstractmethod
    def realise(self, parts: Parts) -> Counterfactual:
        """The best that can be done by changing these parts alone."""

    @property
    def tried(self) -> Tried:
        return Tried([], self.case.claims.most, self.case.budget.calls)

    def check(self, parts: Parts, detailed: bool = True) -> Claim:
        if self.found and parts == self.best:
            return self.claim(self.found)
        if self.unrealistic and parts == self.unrealistic.parts:
            return self.claim([self.unrealistic])
        one = self.realise(parts)
        self.note_misses([one])
        if one.at_odds:
            self.keep([one])
        return self.claim([one])

    def test(self, parts: Parts) -> float:
        return self.score(self.realise(parts))

    def unusual(self, option: dict[str, Any]) -> Parts:
        """Two parts that it combines as real rows do not, if any, though it is not impossible."""
        return ()

    def accepts(self, parts: Parts) -> bool:
        return not self.found

    def keep(self, found: list[Counterfactual]) -> None:
        """Of these and the ones so far, the best few that work and do not contain one another."""
        self.note_misses(found)
        known = [*self.found, self.unrealistic] if self.unrealistic else self.found
        working = sorted(filter(self.score, [*known, *found]), key=self.rank)
        self.unrealistic = next((one for one in working if one.at_odds), None)
        kept: list[Counterfactual] = []
        for one in working:
            if not one.at_odds and not any(self.repeats(one, other) for other in kept):
                kept.append(one)
        self.found = kept[:MOST_OPTIONS]
        short = [one for one in kept if len(one.edits) <= SHORT]
        if short and not any(one is short[0] for one in self.found):
            self.found[-1] = short[0]  # A short one is always told, even if it is personal.
        if first := self.found[0] if self.found else self.unrealistic:
            self.best = first.parts

    def note_misses(self, tried: list[Counterfactual]) -> None:
        """A longer change is nearer only by a margin."""
        target = self.case.target

        def merit(one: Counterfactual) -> float:
            gained = target.progress(one.outputs) - target.progress(target.before)
            return float(gained) - _WORTH_A_CHANGE * (len(one.edits) + sum(one.sizes) / 10)

        misses = [one for one in (*tried, self.nearest) if one and one.allowed and not one.at_odds]
        misses = [one for one in misses if merit(one) > 0 and not target.is_reached(one.outputs)]
        self.nearest = max(misses, key=merit, default=None)

    def rank(self, one: Counterfactual) -> tuple[bool, bool, bool, bool, int, float]:
        """The least is the best."""
        score = self.score(one)
        flaws = not score, bool(one.at_odds), one.is_personal, bool(self.unusual(one.option))
        return *flaws, len(one.edits), -score

    def repeats(self, one: Counterfactual, other: Counterfactual) -> bool:
        return {*other.parts} <= {*one.parts}

    def score(self, one: Counterfactual) -> float:
        flips = bool(self.case.target.is_reached(one.outputs))
        return faithfulness.flip(one.allowed and flips, one.sizes)

    def claim(self, found: list[Counterfactual]) -> Claim:
        target, first = self.case.target, found[0]
        score = self.score(first)
        working = found if score and not first.at_odds else []
        return Claim(
            parts=[edit.part for edit in first.edits],
            check=Check(
                before=float(target.value(target.before)),
                after=float(target.value(first.outputs)),
                after_second=None,
                effect=float(target.effect(first.outputs)),
                rests_on=["paper"],
                flips=["paper"] if target.is_reached(first.outputs) else [],
                score=score,
                paper_score=float(faithfulness.drop(target.gain(first.outputs))),
                verdict="confirmed" if working else "weak" if score else "not found",
            ),
            options=[one.option for one in working],
            outcomes=[target.outcome(one.outputs, one.edits) for one in working],
        )
