"""The search over a table's columns.

A beam search on a few draws finds candidates, and more draws choose among them. The check's draws
are used by neither, so the search cannot fit them. Many models cost more by the batch than by the
row, so steps share batches where they can.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from mea.explainers.check import find_ties
from mea.explainers.kinds import KINDS, Kind, is_against_the_mean
from mea.explainers.search.base import NOTHING, Search
from mea.explainers.usage import usage
from mea.inputs.case import Baseline, Case, Masks, Parts, best_first
from mea.models.budget import BudgetSpent
from mea.models.decision import Floats

_BEAM = 2
_ROUNDS = 7  # on wide tables, each round adds several parts
_SPARE = 8  # candidates kept beyond the places left to baseline
_FINALISTS = 6
_FEW = 4
_SETS_A_PART, _COMPANY_SHARE, _COMPANY_DRAWS = 6, 0.4, 3
_SWAPS = 3
_IDLE = 1e-3
_LOOKING_SHARE = 0.2  # of the budget


def with_something_to_find(case: Case) -> Case:
    """The case itself, unless no mask lowers its decision: then the case against other rows."""
    try:
        with case.budget.up_to(_LOOKING_SHARE):
            if _lowers(case, np.vstack([case.singles, case.singles.any(0)])):
                return case
            return case.against_others() or case
    except BudgetSpent:
        return case


class ColumnSearch(Search):
    def __init__(self, case: Case, kind: Kind) -> None:
        super().__init__(case, kind)
        self.size = case.claims.most
        self.seeds: list[Parts] = []
        self.anchor: Parts = ()
        self.tried: dict[Parts, float] = {}

    def run(self, seeds: Sequence[Parts], hints: Sequence[Floats] = ()) -> None:
        self.seeds, self.best = list(seeds), seeds[0]
        ranking, in_company = self._rank_parts(), Parts()
        if self.kind.seeks_effect:
            company = self._random_sets()
            self.anchor = self._strongest_under_real_values(ranking, company)
            in_company = self._rank_in_company(*company)
        self.seeds = [self._completed(seed) for seed in (*self.seeds, ranking, in_company) if seed]
        grown = self._grow(ranking)
        if in_company and {*self.best} in [
            {*seed} for seed in self.seeds if {*seed} != {*grown[0]}
        ]:
            self._swap(in_company)
        self._choose()
        if self.kind.seeks_effect:
            self.best = self._pruned(self.best)
        else:
            self._prefer_unused(ranking)

    def accepts(self, parts: Parts) -> bool:
        if not self.kind.seeks_effect:
            return super().accepts(parts) and len(self._used(parts)) <= len(self._used(self.best))
        if is_against_the_mean(self.case):  # Any claim that closes the gap has a full score.
            own, best = self._merit([parts, self.best], self.case.baselines.finalists)
            if own < best:
                return False
        return {*self.anchor} <= {*parts} and len(self._pruned(parts)) == len(parts)

    def ties(self, parts: Parts) -> list[list[str]]:
        return find_ties(self.case, self.kind, parts) if self.kind.seeks_effect else []

    def _rank_parts(self) -> Parts:
        case = self.case
        merit = self.kind.merit(case, case.singles, case.baselines.search)
        if self.kind.seeks_effect and not _lowers(case, case.singles):
            # Parts that stand in for each other do nothing alone. Each shows when only it is left.
            self.seeds.append(
                best_first(-self.kind.merit(case, ~case.singles, case.baselines.search))
            )
        return best_first(np.where(case.changes.any(0), merit, -np.inf))

    def _random_sets(self) -> tuple[Masks, list[Baseline]]:
        """None, where too few can be afforded to tell the parts apart."""
        case, parts = self.case, len(self.case.parts)
        sets = min(_SETS_A_PART * parts, case.affordable // (16 * (1 + _COMPANY_DRAWS)))
        if sets < 2 * parts or self.size == 1:
            sets = 0
        baselines = [
            replace(baseline, draws=baseline.draws[:_COMPANY_DRAWS])
            for baseline in case.baselines.search
        ]
        return np.random.default_rng(0).random((sets, parts)) < _COMPANY_SHARE, baselines

    def _rank_in_company(self, masks: Masks, baselines: list[Baseline]) -> Parts:
        """By a linear fit to random sets. Parts that back each other up do little one by one."""
        if not len(masks):
            return ()
        merit = self.kind.merit(self.case, masks, baselines)
        weights = np.linalg.lstsq(masks - masks.mean(0), merit - merit.mean())[0]
        return best_first(np.where(self.case.changes.any(0), weights, -np.inf))

    def _swap(self, ranking: Parts) -> None:
        """Adding parts one by one did worse than a whole set. Improve that, a part at a time."""
        for _ in range(_SWAPS):
            start = self.best
            leaving = [part for part in ranking[::-1] if part in start and part not in self.anchor]
            joining = [part for part in ranking if part not in start][:_SPARE]
            rests = [tuple(part for part in start if part != gone) for gone in leaving[:_FEW]]
            self._try([start, *((*rest, part) for rest in rests for part in joining)])
            if self.best == start:
                return

    def _strongest_under_real_values(
        self, ranking: Parts, later: tuple[Masks, list[Baseline]]
    ) -> Parts:
        """Always named, since the paper's mask is blind to a part that holds the typical value."""
        case, kind = self.case, self.kind
        rough = kind.change(case, case.run(case.singles, case.baselines.search[-1:])[0])
        few = list(best_first(rough)[:_FEW])
        likely, real = (
            case.singles[list(ranking[: min(self.size, _FEW) + 2])],
            case.baselines.finalists[-1:],
        )
        # The likely parts are not looked at here. The check and the ties will want them.
        case.fetch((case.singles[few], real), (likely, case.baselines.check), later)
        fine = kind.change(case, case.run(case.singles[few], real)[0])
        return (few[fine.argmax()],) if fine.max() > 1e-12 else ()

    def _completed(self, parts: Parts) -> Parts:
        return tuple(dict.fromkeys(self.anchor + parts))[: self.size]

    def _try(self, claims: Sequence[Parts]) -> Floats:
        merit = self._merit(claims, self.case.baselines.search)
        for claim, value in zip(claims, merit.tolist(), strict=True):
            if self.kind.seeks_effect or len(claim) == self.size:
                self.tried[tuple(sorted(claim))] = value
        self.best = max(self.tried, key=self.tried.__getitem__, default=self.best)
        return merit

    def _grow(self, ranking: Parts) -> list[Parts]:
        """Add the best parts round by round, keeping the few best sets and the likely parts."""
        maskable = np.any(self.case.changes, axis=0)
        suggested = [part for seed in self.seeds for part in seed]
        candidates = list(dict.fromkeys([*ranking[: 2 * self.size + _SPARE], *suggested]))
        candidates = [part for part in candidates if maskable[part]] or candidates
        stride = math.ceil((self.size - len(self.anchor)) / _ROUNDS)
        beam = [self.anchor]
        while (room := self.size - len(beam[0])) > 0:
            pairs = [(claim, part) for claim in beam for part in candidates if part not in claim]
            if not pairs:
                break
            merit = self._try([*((*claim, part) for claim, part in pairs), *self.seeds])
            order = best_first(merit[: len(pairs)])
            candidates = list(dict.fromkeys(pairs[index][1] for index in order))[
                : 2 * room + _SPARE // 2
            ]
            if stride > 1:
                beam = [(*beam[0], *candidates[: min(stride, room)])]
            else:
                grown = (tuple(sorted((*pairs[index][0], pairs[index][1]))) for index in order)
                beam = list(dict.fromkeys(grown))[:_BEAM]
        self._try([*beam, *self.seeds])
        return beam

    def _choose(self) -> None:
        leaders = sorted(self.tried, key=self.tried.__getitem__, reverse=True)[:_FINALISTS]
        seeds = [seed for seed in self.seeds if tuple(sorted(seed)) in self.tried]
        finalists = [*leaders, *seeds]
        self.best = finalists[self._merit(finalists, self.case.baselines.finalists).argmax()]

    def _used(self, parts: Parts) -> Parts:
        """Those that the model is seen to use, here or in other rows."""
        uses = zip(parts, usage(self.case, parts), strict=False)
        return tuple(part for part, each in uses if not each.is_unused)

    def _prefer_unused(self, ranking: Parts) -> None:
        """Where a model is flat, columns that do nothing here tie with those that it never uses."""
        singles = self.kind.merit(self.case, self.case.singles, self.case.baselines.search)
        idle = [part for part in ranking if singles[part] >= -_IDLE and part not in self.best]
        if not idle or not self._used(self.best):
            return
        field = (*self.best, *idle[: 3 * self.size + _SPARE])
        uses = usage(self.case, field)
        order = sorted(range(len(field)), key=lambda at: (uses[at].matters, not uses[at].is_unused))
        other = tuple(field[at] for at in order[: self.size])
        now, then = self._merit([self.best, other], self.case.baselines.finalists)
        if then >= now - _IDLE:
            self.best = other

    def _pruned(self, parts: Parts) -> Parts:
        """Order the parts by what each adds to the rest, and cut the tail that adds nothing."""
        baselines = self.case.baselines.finalists
        rest = [part for part in parts if part not in self.anchor]
        if not rest:
            return parts
        if len(rest) <= _FEW:  # One batch then serves both of the steps below.
            subsets = (each for size in range(len(rest)) for each in combinations(rest, size))
            self.case.fetch((self.case.masks(self.anchor + each for each in subsets), baselines))
        without = self._merit([tuple(p for p in parts if p != part) for part in rest], baselines)
        order = (*self.anchor, *(rest[index] for index in best_first(-without)))
        starts = [order[:size] for size in range(1, len(order) + 1)]
        merit = self._merit(starts, baselines)
        return starts[(merit >= merit.max() - NOTHING * abs(merit.max())).argmax()]


def _lowers(case: Case, masks: np.ndarray) -> bool:
    change = KINDS["most_responsible"].change
    runs = case.run(masks, case.baselines.search)
    return any(case.target.is_real(change(case, run)).any() for run in runs)
