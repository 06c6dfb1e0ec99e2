"""The search over a text: from sentences down to words, and then word by word up to a claim.

Model calls are expensive, so it runs on the paper's mask, and only the finalists are tried on both.
"""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np

from mea.explainers.kinds import Kind
from mea.explainers.search.base import NOTHING, Search
from mea.inputs.case import Case, Parts, best_first
from mea.inputs.text.case import Text
from mea.models.decision import Floats

_FOR_SPLITTING = 0.7  # of the effort
_FOR_CHOOSING = 12  # calls kept for the finalists and for pruning
_ROUNDS = 6


class SpanSearch(Search):
    case: Text
    few = 5
    """In a claim of so many words, each is worth a try at leaving out."""

    def __init__(self, case: Case, kind: Kind) -> None:
        super().__init__(case, kind)
        self.left = case.effort

    def run(self, seeds: Sequence[Parts], hints: Sequence[Floats] = ()) -> None:
        self.best = seeds[0]
        ranked = self.rank_spans()
        # A word that was never tried alone may pull the other way, so spans are taken whole.
        wanted = [span for span, pull in ranked if pull > 0 or not self.kind.seeks_effect]
        finalists = [self._filled(wanted or [ranked[0][0]]), *seeds]
        if self.kind.seeks_effect:
            leaning = self.by_themselves()
            finalists[:0] = [
                self.grow([span for span, _ in ranked], leaning),
                self._filled(leaning),
            ]
        else:
            finalists = [parts for parts in finalists if self.case.claims.is_full(parts)]
        self.best = finalists[self._merit(finalists, self.case.baselines.finalists).argmax()]
        if self.kind.seeks_effect:
            self.best = self._pruned(self.best)

    def accepts(self, parts: Parts) -> bool:
        return super().accepts(parts) and len(parts) <= len(self.best)

    def rank_spans(self) -> list[tuple[Parts, float]]:
        """Spans that cover the text, by their pull for each word. The strongest are cut finest."""
        pulls = self._pull_a_word([tuple(np.flatnonzero(u).tolist()) for u in self.case.units])
        while self.left > (1 - _FOR_SPLITTING) * self.case.effort:
            # Long spans first among the strong ones, where the most can be gained.
            long = [span for span in pulls if len(span) > 1]
            worth = [pulls[span] * len(span) ** 0.5 for span in long]
            if not long or (self.kind.seeks_effect and max(worth) <= 0):
                break
            chosen = [long[at] for at in best_first(np.array(worth))[: 1 + self.case.effort // 40]]
            halves = [h for s in chosen for h in (s[: len(s) // 2], s[len(s) // 2 :])]
            pulls = {span: pull for span, pull in pulls.items() if span not in chosen}
            pulls |= self._pull_a_word(halves)
        return sorted(pulls.items(), key=lambda item: item[1], reverse=True)

    def by_themselves(self) -> list[Parts]:
        """Words by how far each leans to the decision alone.

        Where several say the same thing, deleting any one of them shows nothing.
        """
        places, outputs = self.case.alone()
        order = best_first(-self.kind.pull(self.case, outputs[:, None]))
        return [(part,) for at in order for part in places[at]]

    def grow(self, *rankings: list[Parts]) -> Parts:
        """Add the best spans round by round, measuring them anew beside those already taken."""
        first, *candidates = dict.fromkeys(
            filter(None, chain.from_iterable(zip_longest(*rankings)))
        )
        most, claim = self.case.claims.most, first[: self.case.claims.most]
        reached = float(self._pull([claim])[0])
        best = (reached, claim)
        rounds = min(_ROUNDS, most - len(claim))
        for remaining in range(rounds, 0, -1):
            taken = {*claim}
            rests = (tuple(part for part in span if part not in taken) for span in candidates)
            candidates = [
                span for span in dict.fromkeys(rests) if 0 < len(span) <= most - len(claim)
            ]
            width = (self.left - _FOR_CHOOSING) // remaining - 1
            if not candidates or width < 2:
                break
            tried, candidates = candidates[:width], candidates[width:]
            self.left -= len(tried) + 1
            gains = (self._pull([claim + span for span in tried]) - reached) / [*map(len, tried)]
            order = [tried[at] for at in best_first(gains)]
            helpful = order[: max(1, int((gains > 0).sum()))]
            # As many words as keep pace with the budget, and at least the best span.
            claim += self._filled(helpful, max(len(order[0]), (most - len(claim)) // remaining))
            # Those that did worst go to the back, which lets untried spans in.
            candidates = [*order[: width // 2], *candidates, *order[width // 2 :]]
            best = max(best, (reached := float(self._pull([claim])[0]), claim))
        return best[1]

    def _pull_a_word(self, spans: list[Parts]) -> dict[Parts, float]:
        self.left -= len(spans)
        return dict(zip(spans, (self._pull(spans) / [*map(len, spans)]).tolist(), strict=True))

    def _filled(self, spans: Sequence[Parts], most: int | None = None) -> Parts:
        return tuple(dict.fromkeys(chain.from_iterable(spans)))[: most or self.case.claims.most]

    def _pruned(self, parts: Parts) -> Parts:
        """As little of the claim as does about as well as all of it."""
        baselines = self.case.baselines.finalists
        enough = (merit := self._merit([parts], baselines)[0]) - NOTHING * abs(merit)
        sizes = np.unique(np.geomspace(1, len(parts), 12).round().astype(int)).tolist()
        passes = bisect_left(
            sizes, True, key=lambda n: self._merit([parts[:n]], baselines)[0] >= enough
        )
        parts = parts[: sizes[passes]]
        if len(parts) > self.few:
            return parts
        for part in parts[-2::-1]:
            fewer = tuple(each for each in parts if each != part)
            # The first mask alone rules out most, at half the cost.
            if fewer and all(
                self._merit([fewer], baselines[:n])[0] >= enough for n in (1, len(baselines))
            ):
                parts = fewer
        return parts
