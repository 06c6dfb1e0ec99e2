"""What the searches for a flip have in common, whatever they change."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from mea.explainers.counterfactuals.constraints import Constraints
from mea.explainers.kinds import MostResponsible
from mea.explainers.search.base import Search
from mea.inputs.case import Case, Parts
from mea.metrics import faithfulness
from mea.models.decision import Floats
from mea.results import Check, Claim, Edit

MOST_OPTIONS = 3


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

    @abstractmethod
    def realise(self, parts: Parts) -> Counterfactual:
        """The best that can be done by changing these parts alone."""

    @property
    def tried(self) -> Tried:
        return Tried([], self.case.claims.most, self.case.budget.calls)

    def check(self, parts: Parts, detailed: bool = True) -> Claim:
        return self.claim(
            self.found if self.found and parts == self.best else [self.realise(parts)]
        )

    def accepts(self, parts: Parts) -> bool:
        return not self.found

    def keep(self, found: list[Counterfactual]) -> None:
        """Of these and the ones so far, the best few that work and do not contain one another."""
        kept: list[Counterfactual] = []
        for one in sorted(
            [*self.found, *found], key=lambda one: (len(one.edits), -self.score(one))
        ):
            if self.score(one) and not any(self.repeats(one, other) for other in kept):
                kept.append(one)
        self.found = kept[:MOST_OPTIONS]
        self.best = self.found[0].parts if self.found else self.best

    def repeats(self, one: Counterfactual, other: Counterfactual) -> bool:
        return {*other.parts} <= {*one.parts}

    def score(self, one: Counterfactual) -> float:
        flips = bool(self.case.target.is_reached(one.outputs))
        return faithfulness.flip(one.allowed and flips, one.sizes)

    def claim(self, found: list[Counterfactual]) -> Claim:
        target, first = self.case.target, found[0]
        score = self.score(first)
        working = found if score else []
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
                verdict="confirmed" if score else "not found",
            ),
            options=[one.option for one in working],
            outcomes=[target.outcome(one.outputs, one.edits) for one in working],
        )
