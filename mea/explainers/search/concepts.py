"""The concept that a decision leans on most. There are few enough to try them all."""

from collections.abc import Sequence

import numpy as np

from mea.explainers.check import check, judge_effect
from mea.explainers.kinds import MostResponsible
from mea.explainers.search.base import Search
from mea.inputs.case import Parts
from mea.inputs.concepts.case import Concepts
from mea.metrics import faithfulness
from mea.models.decision import Floats
from mea.results import Claim


class Concept(MostResponsible):
    name = "concept"
    question = "Which {noun} pushes the model most towards {decided}?"


class ConceptSearch(Search):
    case: Concepts

    def __init__(self, case: Concepts) -> None:
        super().__init__(case, Concept())

    def run(self, seeds: Sequence[Parts], hints: Sequence[Floats] = ()) -> None:
        self.best = seeds[0]
        merit = self.kind.merit(self.case, self.case.singles, self.case.baselines.search)
        self.best = (int(merit.argmax()),)

    def check(self, parts: Parts, detailed: bool = True) -> Claim:
        """As for any part, but against random directions and not against other concepts."""
        case, kind = self.case, self.kind
        claim, chance_runs = check(case, kind, parts), case.at_random_directions()
        runs = case.run(case.masks([parts]), case.baselines.check)
        falls = np.array([kind.change(case, run)[0] for run in runs])
        chance = np.array([kind.score(case, run).mean() for run in chance_runs])
        flips = np.array([kind.flips(case, run)[0] for run in runs])
        if case.claims.allows(parts):
            claim.check.score = float(faithfulness.drop(falls - chance).mean())
            claim.check.verdict = judge_effect(case, self.kind, falls, chance, flips)
        claim.check.random = float(np.mean([case.target.value(run) for run in chance_runs]))
        return claim
