"""The principal reasons for a table's decision: the fewest columns that account for it.

Columns account for a decision if it changes when they take the values of most rows that got
another one, and for a regressor's prediction if other rows' values close most of its gap. No agent
or tool has a say, so every answer about a row gives the same reasons. Many models cost more by the
batch than by the row, so each step is one batch.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mea.explainers.reasons import as_reason
from mea.inputs.case import Baseline, Parts, best_first
from mea.inputs.tabular.background import Background, typical_row
from mea.inputs.tabular.case import MOST_DONORS, Row
from mea.metrics import faithfulness
from mea.models.budget import Budget, BudgetSpent
from mea.models.decision import Floats
from mea.models.value_target import ValueTarget, of_values
from mea.results import Check, MaskName, Part, Principal, Verdict

MOST_REASONS = 4
# Other rows for each step. The check's are used by no other step.
_RANKING, _SETS, _FINALISTS, _CHECK = 12, 24, 80, 120
_SHARE = 0.25  # of the model calls that a finding may make
_FEWEST_CALLS = 250
_FEWEST_TO_SPLIT = 20  # of fewer, the check takes them all, and has no sampling error
_SPARE = 2  # candidates beyond the size of a set
_SWAPS, _SWAP_CANDIDATES, _SWAP_FINALISTS = 3, 16, 6
_NEGLIGIBLE = 0.02  # of the effect of all the reasons together


def principal(row: Row, top: int | None = None, rival: int | None = None) -> Principal | None:
    """None if there is no other decision or no gap, or if the limits allow too few model calls.

    With a `rival`, the reasons are those why the row did not get that class. `top` keeps only the
    strongest so many, or adds lesser ones in `further`.
    """
    if _SHARE * row.affordable < max(_FEWEST_CALLS, 4 * len(row.parts)):
        return None
    # A budget of its own, so that work done earlier on the row cannot alter the reasons.
    budget = Budget(row.budget.limits, row.budget.progress)
    try:
        if isinstance(row.target, ValueTarget):
            has_gap = row.target.has_gap
            return _ValueSearch(row, row.background, None, budget).run(top) if has_gap else None
        if len(row.before) == 2 or rival == row.target.of_classes().decided:
            rival = None
        background = _other_rows(row, rival, budget)
        return _Search(row, background, rival, budget).run(top) if background else None
    except BudgetSpent:
        return None
    finally:
        row.budget.calls += budget.calls
        row.budget.seconds += budget.seconds


def _other_rows(row: Row, rival: int | None, budget: Budget) -> Background | None:
    table = row.table
    if rival is None:
        return table.against(row.target.of_classes().decided, budget)
    positions, outputs = table.survey(budget)
    rows = table.inputs(positions[row.classifier.rule.decide(outputs) == rival])
    if rows.empty:
        return None
    typical = typical_row(rows, table.groups, table.schema.encoded)
    return Background(typical, rows.head(MOST_DONORS), others_only=True)


class _Search:
    enough = 0.56  # a margin over a half, so that fresh rows agree
    clearly_alone, worth_a_check = 0.7, 0.5  # shares of the few rows in the first two steps

    def __init__(self, row: Row, background: Background, rival: int | None, budget: Budget) -> None:
        self.case = row.compared_with(background)
        self.case.budget, self.rival = budget, rival
        self.target = row.target if rival is None else row.target.against(rival)
        draws = range(1, len(background.donors) + 1)
        calls = _SHARE * row.affordable
        if len(draws) >= _FEWEST_TO_SPLIT:
            held_out = min(_CHECK, len(draws) // 2)
            searched, checked = draws[:-held_out], draws[-held_out:]
        else:
            searched = checked = draws
        self.can_swap = calls >= _SWAPS * MOST_REASONS * _SWAP_CANDIDATES * _SETS * 2
        # A step's part of the calls, over the number of sets that it tries.
        self.for_ranking = _first(searched, _RANKING, 0.3 * calls / (2 * len(row.parts)))
        self.for_sets = _first(searched, _SETS, 0.2 * calls / 34)
        self.for_finalists = _first(searched, _FINALISTS, 0.15 * calls / 3)
        self.for_check = _first(checked, _CHECK, 0.35 * calls / 7)

    def run(self, top: int | None) -> Principal:
        ranking = self._ranking()
        tried = []
        for candidate in self._candidates(ranking):
            parts, found = self._checked(candidate)
            share = self._changes(self._outputs([parts], self.for_finalists)).mean()
            tried.append((parts, found))
            if min(share, (share + found.changed) / 2) >= self.enough and found.changed > 0.5:
                break
        else:  # None is enough by a margin. A later one is larger, or better.
            confirmed = [each for each in tried if each[1].changed > 0.5]
            parts, found = (confirmed or tried)[-1]
        if top and top < len(parts):
            return self._checked(parts[:top], keep_order=True)[1]
        if top and top > len(parts) and found.check.verdict != "not found":
            found.further = self._further(parts, ranking, top - len(parts))
        return found

    def _outputs(self, sets: Sequence[Parts], draws: range) -> Floats:
        """Sets by draws by classes."""
        return self.case.run(self.case.masks(sets), [Baseline("second", draws)])[0]

    def _changes(self, outputs: Floats) -> NDArray[Any]:
        target = self.target
        return target.is_changed(outputs) if self.rival is None else target.is_overtaken(outputs)

    def _closed(self, outputs: Floats) -> Floats:
        """How far the decision has given way, on the scale of a probability."""
        return self.target.fall(outputs) if self.rival is None else self.target.gap_fall(outputs)

    def _ranking(self) -> Parts:
        """By the effect of each column as the first to be replaced, and as the last.

        Where two rules each bar a row, mending either alone shows nothing.
        """
        case, singles = self.case, self.case.singles
        masks = np.vstack([singles, ~singles, singles.any(0)])
        closed = self._closed(case.run(masks, [Baseline("second", self.for_ranking)])[0]).mean(1)
        first, all_but, everything = np.split(closed, [len(singles), 2 * len(singles)])
        merit = first + everything - all_but
        return best_first(np.where(case.changes[1:].any(0), merit, -np.inf))

    def _candidates(self, ranking: Parts) -> Iterator[Parts]:
        """Sets that may be enough, smallest first. The last is the best that was found."""
        if (
            self._changes(self._outputs([ranking[:1]], self.for_ranking)).mean()
            >= self.clearly_alone
        ):
            yield ranking[:1]
        sizes = range(1, min(MOST_REASONS, len(ranking)) + 1)
        sets = [each for size in sizes for each in combinations(ranking[: size + _SPARE], size)]
        ranked = self._ranked(sets, self.for_sets)
        for size in sizes:
            best = next(each for each in ranked if len(each) == size)
            if self._changes(self._outputs([best], self.for_sets)).mean() >= self.worth_a_check:
                yield self._chosen([each for each in ranked if len(each) == size])
        yield self._swapped(best, ranking) if self.can_swap else best

    def _chosen(self, ranked: Sequence[Parts]) -> Parts:
        return ranked[0]

    def _ranked(self, sets: Sequence[Parts], draws: range) -> list[Parts]:
        outputs = self._outputs(sets, draws)
        merit = self._changes(outputs).mean(1) + 2 * self._closed(outputs).mean(1)
        return [sets[at] for at in best_first(merit)]

    def _swapped(self, best: Parts, ranking: Parts) -> Parts:
        """Among columns that say much the same, the strongest alone are seldom the best team."""
        for _ in range(_SWAPS):
            joining = [part for part in ranking if part not in best][:_SWAP_CANDIDATES]
            rests = combinations(best, len(best) - 1)
            swaps = [(*rest, part) for rest in rests for part in joining]
            leaders = self._ranked([best, *swaps], self.for_sets)[:_SWAP_FINALISTS]
            if (better := self._ranked([best, *leaders], self.for_finalists)[0]) == best:
                break
            best = better
        return best

    def _checked(self, parts: Parts, keep_order: bool = False) -> tuple[Parts, Principal]:
        """The parts that help, strongest first, and what fresh rows make of them."""
        subsets = [each for size in range(1, len(parts) + 1) for each in combinations(parts, size)]
        typical = [Baseline("paper", range(1))]
        self.case.fetch(
            (self.case.masks(subsets), [Baseline("second", self.for_check), *typical]),
            (self.case.masks([parts]), [Baseline("second", self.for_finalists)]),
        )
        outputs = self._outputs(subsets, self.for_check)
        gains = _shapley(parts, subsets, self._closed(outputs))
        order = best_first(gains.mean(1))
        helping = [at for at in order if gains[at].mean() > _NEGLIGIBLE * abs(gains.mean(1).sum())]
        if 0 < len(helping) < len(parts) and not keep_order:
            return self._checked(tuple(parts[at] for at in helping))
        order = tuple(range(len(parts))) if keep_order else order
        effects = _shapley(parts, subsets, self.target.effect(outputs.mean(1)))
        reasons = [self._reason(parts[at], gains[at], effects[at]) for at in order]
        on_typical = self.case.run(self.case.masks([parts]), typical)[0][0, 0]
        found = self._claim(reasons, outputs[-1], on_typical)
        return tuple(parts[at] for at in order), found

    def _further(self, parts: Parts, ranking: Parts, most: int) -> list[Part]:
        """Other columns that count towards the decision by themselves."""
        others = [part for part in ranking if part not in parts][: most + _SPARE]
        if not others:
            return []
        outputs = self._outputs([(part,) for part in others], self.for_check)
        gains, effects = self._closed(outputs), self.target.effect(outputs.mean(1))
        helping = [at for at in best_first(gains.mean(1)) if _is_steady(gains[at])]
        return [self._reason(others[at], gains[at], effects[at]) for at in helping[:most]]

    def _reason(self, part: int, gains: Floats, effect: float) -> Part:
        reason = as_reason(self.case, part, self.for_check, gains)
        return reason.model_copy(update={"effect": float(effect)})

    def _claim(self, reasons: list[Part], on_rows: Floats, on_typical: Floats) -> Principal:
        target = self.target
        changed, mean = float(self._changes(on_rows).mean()), on_rows.mean(0)
        verdict: Verdict = "weak" if target.is_real(self._closed(mean)) else "not found"
        flips: dict[MaskName, bool] = {
            "paper": bool(self._changes(on_typical) > 0.5),
            "second": changed > 0.5,
        }
        return Principal(
            parts=reasons,
            check=Check(
                before=float(target.value(target.before)),
                after=float(target.value(on_typical)),
                after_second=float(target.value(mean)),
                effect=float(target.effect(mean)),
                rests_on=["second"],
                flips=[mask for mask, flipped in flips.items() if flipped],
                score=float(faithfulness.drop(target.share(target.fall(mean)))),
                paper_score=float(faithfulness.drop(target.share(target.fall(on_typical)))),
                verdict="confirmed" if changed > 0.5 else verdict,
            ),
            rows=len(on_rows),
            changed=changed,
            **self._standing(),
        )

    def _standing(self) -> dict[str, Any]:
        """The fields of a `Principal` that say what the decision is set against."""
        names, wanted = self.case.classifier.names, self.case.table.favourable
        decided = self.target.of_classes().decided
        other = 1 - decided if len(names) == 2 else self.rival
        return {
            "compared_with": None if other is None else names[other],
            "favourable": None if wanted is None else wanted == decided,
        }


class _ValueSearch(_Search):
    """A gap closes by degrees, so it goes on to a set that leaves little of it."""

    enough = 0.8
    clearly_alone, worth_a_check = 1.0, 0.7

    def _changes(self, outputs: Floats) -> Floats:
        return self.target.share(self.target.fall(outputs))

    def _chosen(self, ranked: Sequence[Parts]) -> Parts:
        """Effects that are close together take more rows to tell apart."""
        return self._ranked(ranked[:3], self.for_finalists)[0]

    def _standing(self) -> dict[str, Any]:
        side, wanted = of_values(self.target).side, self.case.table.favourable_side
        return {"side": side, "favourable": None if wanted is None else wanted == side}


def _first(draws: range, most: int, affordable: float) -> range:
    return draws[: int(np.clip(affordable, 1, most))]


def _is_steady(gains: Floats) -> bool:
    """Whether their mean is above zero by more than the choice of rows explains."""
    return bool(gains.mean() > max(2 * gains.std() / math.sqrt(len(gains)), 1e-3))


def _shapley(parts: Parts, subsets: Sequence[Parts], values: Floats) -> Floats:
    """Each part's share of the value of them all, from the values of the non-empty subsets."""
    size = len(parts)

    def weight(part: int, subset: Parts) -> float:
        if part in subset:
            return 1 / (size * math.comb(size - 1, len(subset) - 1))
        return -1 / (size * math.comb(size - 1, len(subset)))

    return np.array([[weight(part, each) for each in subsets] for part in parts]) @ values
