"""One claim about several inputs: the same columns, or the same words, in each."""

import math
from collections.abc import Hashable, Sequence

import numpy as np

from mea.explainers.check import check
from mea.explainers.kinds import Kind
from mea.explainers.search.base import NOTHING, Search
from mea.explainers.together import together
from mea.inputs.case import Case, Parts, best_first
from mea.models.decision import Floats
from mea.results import Claim

_CANDIDATES = 12
_ROUNDS = 6

Keys = tuple[Hashable, ...]


class SharedSearch(Search):
    """The agents see the first input alone. Their claim is carried over to the rest by its keys."""

    def __init__(self, cases: Sequence[Case], kind: Kind) -> None:
        super().__init__(cases[0], kind)
        self.cases = cases
        shared = set.intersection(*({*case.keys} for case in cases))
        self.open = np.array([key in shared for key in self.case.keys])

    def preference(self, weights: Floats) -> Floats:
        return np.where(self.open, super().preference(weights), -np.inf)

    def check(self, parts: Parts, detailed: bool = True) -> Claim:
        keys = tuple(dict.fromkeys(self.case.keys[part] for part in parts))
        members = []
        for case in self.cases:
            own = self._parts(case, keys)
            claim = check(case, self.kind, own, detailed)
            if not {*keys} <= {*case.keys}:  # not shared after all
                claim.check = claim.check.model_copy(update={"score": 0, "verdict": "not found"})
            members.append(case.finding(self.kind.name, parts=claim.parts, check=claim.check))
        return together(members)

    def test(self, parts: Parts) -> float:
        keys = tuple(dict.fromkeys(self.case.keys[part] for part in parts))
        return float(self._together([keys], final=True)[0])

    def run(self, seeds: Sequence[Parts], hints: Sequence[Floats] = ()) -> None:
        self.best, lead = seeds[0], self.case
        order = [*seeds[0], *best_first(self.preference(lead.standing_out()))]
        candidates = list(dict.fromkeys(lead.keys[part] for part in order if self.open[part]))
        affordable = lead.effort // (2 * len(self.cases) * lead.baselines.calls_a_mask)
        candidates = candidates[: max(_CANDIDATES, affordable)]
        most = min(len(candidates), *(case.claims.most for case in self.cases))
        stride = math.ceil(most / _ROUNDS)
        claim: Keys = ()
        steps: list[Keys] = [tuple(dict.fromkeys(lead.keys[part] for part in seeds[0]))]
        while len(claim) < most and (len(steps) < 3 or not lead.classifier.is_expensive):
            merit = self._together([(*claim, key) for key in candidates], final=False)
            candidates = [candidates[at] for at in best_first(merit)]
            taken = min(stride, most - len(claim))
            claim, candidates = (
                (*claim, *candidates[:taken]),
                candidates[taken : taken + max(_CANDIDATES, most)],
            )
            steps.append(claim)
        steps.sort(key=len)
        merit = self._together(steps, final=True)
        self.best = self._parts(
            lead, steps[(merit >= merit.max() - NOTHING * abs(merit.max())).argmax()]
        )

    def _together(self, claims: Sequence[Keys], final: bool) -> Floats:
        merits = []
        for case in self.cases:
            masks = case.masks(self._parts(case, keys) for keys in claims)
            baselines = case.baselines.finalists if final else case.baselines.search
            merits.append(self.kind.merit(case, masks, baselines))
        return np.mean(merits, axis=0)

    def _parts(self, case: Case, keys: Keys) -> Parts:
        """Each key's first place before any second place, so that the budget cuts off no key."""
        places = [[at for at, own in enumerate(case.keys) if own == key] for key in keys]
        ordered = [each[0] for each in places if each] + [at for each in places for at in each[1:]]
        return tuple(ordered[: case.claims.most])
