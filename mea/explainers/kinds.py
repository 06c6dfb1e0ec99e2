"""The kinds of question that are answered by naming parts, and what each one claims."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mea.metrics import faithfulness
from mea.models.case import Case, Fill, Masks, Parts
from mea.models.decision import Floats, log_odds

_REAL_CHANGE = 0.03  # in probability
_REAL_LOG_ODDS = 1.0


def is_real(case: Case, change: Floats) -> NDArray[np.bool_]:
    """Whether a fall in the decided class is large enough to tell a person about."""
    rule, least = case.rule, _REAL_CHANGE
    if rule.is_custom:  # Three points can be the whole way from a low cut-off to zero.
        cut_off = float(rule.bounded(np.asarray(rule.threshold)))
        least = min(least, cut_off / 4, (1 - cut_off) / 4)
    before = rule.bounded(case.before)[case.decided]
    in_odds = log_odds(before) - log_odds(before - change)
    return (change >= least) | ((case.effect_unit == "log-odds") & (in_odds >= _REAL_LOG_ODDS))


class Kind(ABC):
    """Methods that take a `run` (masks by draws by classes) return one number a mask."""

    name: str
    question: str
    """As the agents are asked it, with {decided}, {rival} and {noun}."""
    seeks_effect: bool
    """Whether the claim is that the parts matter, or that they do not."""

    @abstractmethod
    def change(self, case: Case, run: Floats) -> Floats:
        """What the claim is about, on the scale of a probability."""

    @abstractmethod
    def effect(self, case: Case, run: Floats) -> Floats:
        """The same for a person to read, in `case.effect_unit`."""

    @abstractmethod
    def score(self, case: Case, run: Floats) -> Floats:
        """The paper's formula."""

    @abstractmethod
    def merit(self, case: Case, masks: Masks, fills: Sequence[Fill]) -> Floats:
        """What the search maximises."""

    @abstractmethod
    def rank(self, case: Case, weights: Floats) -> Parts:
        """The parts that a tool's weights put forward, best first."""

    def flips(self, case: Case, run: Floats) -> NDArray[np.bool_]:
        return case.rule.decide(run.mean(1)) != case.decided


class MostResponsible(Kind):
    name = "most_responsible"
    question = "Which {noun}s push the model most towards {decided}?"
    seeks_effect = True

    def change(self, case: Case, run: Floats) -> Floats:
        bounded = case.rule.bounded
        return bounded(case.before[case.decided]) - bounded(run[..., case.decided].mean(1))

    def effect(self, case: Case, run: Floats) -> Floats:
        return case.scaled(case.before[case.decided]) - case.scaled(run[..., case.decided].mean(1))

    def score(self, case: Case, run: Floats) -> Floats:
        return faithfulness.drop(self.change(case, run))

    def merit(self, case: Case, masks: Masks, fills: Sequence[Fill]) -> Floats:
        # Unclipped, so that a part is not free to backfire under one of the masks.
        return np.mean([self.change(case, run) for run in case.run(masks, fills)], axis=0)

    def rank(self, case: Case, weights: Floats) -> Parts:
        order = np.argsort(-weights, kind="stable")
        return tuple(order[: max(1, int((weights > 0).sum()))].tolist())


class Distinctive(MostResponsible):
    name = "distinctive"
    question = "Which {noun}s make the model choose {decided} and not {rival}?"

    def change(self, case: Case, run: Floats) -> Floats:
        closed = self._gap(case, case.before) - self._gap(case, run.mean(1))
        return closed if case.rule.is_custom else closed / 2  # both classes move

    def effect(self, case: Case, run: Floats) -> Floats:
        if len(case.before) == 2:
            return super().effect(case, run)
        moved = case.scaled(case.before) - case.scaled(run.mean(1))
        return moved[:, case.decided] - moved[:, case.rival]

    def score(self, case: Case, run: Floats) -> Floats:
        before, after = self._gap(case, case.before), self._gap(case, run.mean(1))
        return faithfulness.gap_closed(float(before), after, self.flips(case, run))

    def merit(self, case: Case, masks: Masks, fills: Sequence[Fill]) -> Floats:
        # Past a full score more parts add nothing, though of two full scores the larger is first.
        scores = np.mean([self.score(case, run) for run in case.run(masks, fills)], axis=0)
        return scores + 1e-3 * super().merit(case, masks, fills)

    def flips(self, case: Case, run: Floats) -> NDArray[np.bool_]:
        return case.rule.prefers(run.mean(1), case.rival, case.decided)

    def _gap(self, case: Case, outputs: Floats) -> Floats:
        return case.rule.gap(outputs, case.decided, case.rival)


class LeastResponsible(Kind):
    """Changes count draw by draw. Averaged first, the rises and falls of a key column cancel."""

    name = "least_responsible"
    question = "Which {noun}s make the least difference to the model, for or against {decided}?"
    seeks_effect = False

    def change(self, case: Case, run: Floats) -> Floats:
        bounded = case.rule.bounded
        return np.abs(bounded(run[..., case.decided]) - bounded(case.before[case.decided])).mean(1)

    def effect(self, case: Case, run: Floats) -> Floats:
        moved = case.scaled(run[..., case.decided]) - case.scaled(case.before[case.decided])
        return np.abs(moved).mean(1)

    def score(self, case: Case, run: Floats) -> Floats:
        return faithfulness.stillness(self.change(case, run))

    def merit(self, case: Case, masks: Masks, fills: Sequence[Fill]) -> Floats:
        used = masks.any(0)
        runs = case.run(np.vstack([masks, case.singles[used]]), fills)
        swings = []
        for run in runs:
            together, alone = np.split(self.change(case, run), [len(masks)])
            swings.append(np.maximum(together, (masks[:, used] * alone).max(1, initial=0)))
        return -np.mean(swings, axis=0)

    def rank(self, case: Case, weights: Floats) -> Parts:
        inert = ~case.changes.any(0)
        return tuple(np.lexsort([np.abs(weights), inert]).tolist())


KINDS = {kind.name: kind for kind in (MostResponsible(), LeastResponsible(), Distinctive())}
