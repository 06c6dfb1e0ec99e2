"""The search over a short text for a slow model: whole claims, improved a word or two at a time.

Every call tries a claim that could be the answer, and the search ends as soon as one is enough.
"""

from collections.abc import Sequence

import numpy as np

from mea.explainers.kinds import Kind
from mea.explainers.search.spans import SpanSearch
from mea.explainers.search.surrogate import Surrogate
from mea.inputs.case import Parts
from mea.inputs.text.case import Text
from mea.models.decision import Floats

_OPTIMISM = 0.4  # Claims are too many to explore, so it stays near what has worked.
_LEADERS = 3
_AT_ONCE = 3


class SwapSearch(SpanSearch):
    few = 8

    @staticmethod
    def suits(case: Text, kind: Kind) -> bool:
        """Where every word can be tried alone, and a call costs more than choosing it well."""
        is_short = len(case.units) == len(case.parts)
        return is_short and kind.seeks_effect and case.classifier.is_expensive

    def run(self, seeds: Sequence[Parts], hints: Sequence[Floats] = ()) -> None:
        case, self.best = self.case, seeds[0]
        deleted = self.kind.pull(case, case.run(case.singles, case.baselines.search)[0])
        evidence = [each / (np.abs(each).max() or 1) for each in (deleted, self._leaning())]
        both = np.sum(evidence, axis=0)
        picks = [case.claims.pick(each, full=False) for each in (both, *evidence)]
        surrogate = Surrogate(case, self.kind, case.baselines.finalists, evidence, _OPTIMISM)
        surrogate.start([tuple(sorted(parts)) for parts in (*seeds, *picks)])
        calls = case.effort - len(case.parts)
        while True:
            best, merit = surrogate.best()
            self.best = tuple(sorted(best, key=lambda part: -both[part]))
            left = calls - surrogate.calls
            if self._is_enough(merit) or left <= 0 or not (claims := self._next(surrogate, left)):
                break
            surrogate.attempt(claims[: min(left, _AT_ONCE)])
        self.best = self._pruned(self.best)

    def _leaning(self) -> Floats:
        """How much more than most words each leans to the decision, as a text of its own."""
        places, outputs = self.case.alone()
        leans = -self.kind.pull(self.case, outputs[:, None])
        leaning = np.zeros(len(self.case.parts))
        for parts, lean in zip(places, leans - np.median(leans), strict=True):
            leaning[list(parts)] = lean
        return leaning

    def _next(self, surrogate: Surrogate, left: int) -> list[Parts]:
        """The most promising of the phrases, and of the claims within two swaps of the best."""
        words, most, pulls = len(self.case.parts), self.case.claims.most, surrogate.pulls
        leaders = sorted(pulls, key=lambda parts: -np.mean(pulls[parts]))[:_LEADERS]
        phrases = [tuple(range(start, start + most)) for start in range(words - most + 1)]
        swaps = [swap for parts in leaders for swap in self._swaps(parts)]
        near = surrogate.ranked([*pulls, *phrases, *swaps], left)[:_AT_ONCE]
        return surrogate.ranked([*near, *self._swaps(near[0])], left) if near else []

    def _swaps(self, parts: Parts) -> list[Parts]:
        """With one word put in another's place or, if there is room, added."""
        rests = [parts[:at] + parts[at + 1 :] for at in range(len(parts))]
        if len(parts) < self.case.claims.most:
            rests.append(parts)
        others = [part for part in range(len(self.case.parts)) if part not in parts]
        return [tuple(sorted((*rest, part))) for rest in rests for part in others]
