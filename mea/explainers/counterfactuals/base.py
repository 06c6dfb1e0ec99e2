"""What the searches for a flip have in common, whatever they change."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from mea.explainers.kinds import Distinctive
from mea.explainers.search.base import Search
from mea.inputs.case import Case, Parts
from mea.metrics import faithfulness
from mea.models.decision import Floats, log_odds
from mea.results import Check, Claim, Edit

MOST_OPTIONS = 3
_CLEAR = 0.0005  # past the cut-off, in probability: a flip that rests on a tie may not repeat


class Flip(Distinctive):
    """Towards the case's rival or, among an image's many classes, towards any other."""

    name = "flip"
    question = "Which {noun}s should change for the model to choose {rival} and not {decided}?"

    def preference(self, case: Case, weights: Floats) -> Floats:
        return np.where(case.frozen, -np.inf, weights)

    def pull(self, case: Case, run: Floats) -> Floats:
        return self.lead(case, run.mean(1)) - self.lead(case, case.before)

    def flips(self, case: Case, run: Floats) -> np.ndarray:
        rule, outputs = case.rule, run.mean(1)
        decisions = rule.decide(outputs)
        flipped = decisions != case.decided if case.any_rival else decisions == case.rival
        if rule.is_custom:
            past = -rule.gap(outputs, case.decided, case.rival)
            return flipped & (
                past > min(_CLEAR, float(rule.bounded(np.array(rule.threshold))) / 100)
            )
        return flipped & (self.lead(case, outputs) > 8 * _CLEAR)

    def lead(self, case: Case, outputs: Floats) -> Floats:
        """How far the wanted class is ahead of the best other, in log-odds."""
        odds = log_odds(case.rule.bounded(outputs))
        pivot, sign = (case.decided, -1) if case.any_rival else (case.rival, 1)
        return sign * (odds[..., pivot] - np.delete(odds, pivot, axis=-1).max(-1))


FLIP = Flip()


@dataclass(frozen=True)
class Way:
    """Changes, and the model's outputs when it was run on exactly those."""

    parts: Parts
    edits: list[Edit]
    option: dict[str, Any]
    sizes: list[float]
    outputs: Floats
    allowed: bool = True


class FlipSearch(Search):
    """The agents name the parts to change. Code finds the values, so as to keep them small."""

    def __init__(self, case: Case) -> None:
        super().__init__(case, FLIP)
        self.ways: list[Way] = []

    @abstractmethod
    def realise(self, parts: Parts) -> Way:
        """The best that can be done by changing these parts alone."""

    def check(self, parts: Parts, detailed: bool = True) -> Claim:
        return self.claim(self.ways if self.ways and parts == self.best else [self.realise(parts)])

    def accepts(self, parts: Parts) -> bool:
        return not self.ways

    def keep(self, ways: list[Way]) -> None:
        """Of these and the ones so far, the best few that work and do not contain one another."""
        kept: list[Way] = []
        for way in sorted([*self.ways, *ways], key=lambda way: (len(way.edits), -self.score(way))):
            if self.score(way) and not any(self.repeats(way, other) for other in kept):
                kept.append(way)
        self.ways = kept[:MOST_OPTIONS]
        self.best = self.ways[0].parts if self.ways else self.best

    def repeats(self, way: Way, other: Way) -> bool:
        return {*other.parts} <= {*way.parts}

    def score(self, way: Way) -> float:
        flips = FLIP.flips(self.case, way.outputs[None, None])[0]
        return faithfulness.flip(way.allowed and flips, way.sizes)

    def claim(self, ways: list[Way]) -> Claim:
        case, first = self.case, ways[0]
        score, run = self.score(first), first.outputs[None, None]
        risen = case.rule.bounded(first.outputs) - case.rule.bounded(case.before)
        gain = np.delete(risen, case.decided).max() if case.any_rival else risen[case.rival]
        working = ways if score else []
        return Claim(
            parts=[edit.part for edit in first.edits],
            check=Check(
                before=case.before[case.decided],
                after=first.outputs[case.decided],
                after_second=None,
                effect=(case.scaled(case.before) - case.scaled(first.outputs))[case.decided],
                rests_on=["paper"],
                flips=["paper"] if FLIP.flips(case, run)[0] else [],
                score=score,
                paper_score=float(faithfulness.drop(gain)),
                verdict="confirmed" if score else "not found",
            ),
            options=[way.option for way in working],
            outcomes=[case.outcome(way.outputs, way.edits) for way in working],
        )
