"""The kinds of question that are answered by naming parts, and what each one claims."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from mea.inputs.case import Baseline, Case, Masks
from mea.metrics import faithfulness
from mea.models.decision import Floats, log_odds
from mea.models.target import Target
from mea.models.value_target import ValueTarget

_SLACK = 0.01  # in probability


class Kind(ABC):
    """Methods that take a `run` (masks by draws by classes) return one number a mask."""

    name: str
    question: str
    """As the agents are asked it, with {decided}, {rival} and {noun}."""
    seeks_effect = True
    """Whether the claim is that the parts matter, or that they do not."""

    @abstractmethod
    def change(self, case: Case, run: Floats) -> Floats:
        """What the claim is about, on the scale of a probability."""

    @abstractmethod
    def effect(self, case: Case, run: Floats) -> Floats:
        """The same for a person to read, in the target's `effect_unit`."""

    @abstractmethod
    def pull(self, case: Case, run: Floats) -> Floats:
        """The same on the scale where the effects of parts come nearest to adding up."""

    @abstractmethod
    def score(self, case: Case, run: Floats) -> Floats:
        """The paper's formula."""

    def merit(self, case: Case, masks: Masks, baselines: Sequence[Baseline]) -> Floats:
        """What the search maximises."""
        # Unclipped, so that a part is not free to backfire under one of the masks.
        return np.mean([self.change(case, run) for run in case.run(masks, baselines)], axis=0)

    def ceiling(self, case: Case) -> float:
        """The `merit` that no claim can pass, where that is known."""
        return np.inf

    def preference(self, case: Case, weights: Floats) -> Floats:
        """How strongly a tool's weights put each part forward. Minus infinity bars a part."""
        return weights

    def watched(self, case: Case) -> Target:
        """Whose value the check reports."""
        return case.target

    def flips(self, case: Case, run: Floats) -> NDArray[np.bool_]:
        return case.target.is_changed(run.mean(1))

    def is_real(self, case: Case, change: Floats) -> NDArray[np.bool_]:
        """Whether a `change` is large enough to tell a person about."""
        return case.target.is_real(change)


def is_against_the_mean(case: Case) -> bool:
    """Whether what is explained is a distance from the mean prediction over real rows."""
    return isinstance(case.target, ValueTarget) and case.input_kind == "table"


class MostResponsible(Kind):
    name = "most_responsible"
    question = "Which {noun}s push the model most towards {decided}?"

    def change(self, case: Case, run: Floats) -> Floats:
        return case.target.fall(run.mean(1))

    def effect(self, case: Case, run: Floats) -> Floats:
        return case.target.effect(run.mean(1))

    def pull(self, case: Case, run: Floats) -> Floats:
        return case.target.pull(run.mean(1))

    def ceiling(self, case: Case) -> float:
        return float(case.target.bounded(case.before))

    def score(self, case: Case, run: Floats) -> Floats:
        return faithfulness.drop(case.target.share(self.change(case, run)))

    def merit(self, case: Case, masks: Masks, baselines: Sequence[Baseline]) -> Floats:
        if is_against_the_mean(case):  # The commonest category is no mean, and would mislead.
            baselines = baselines[-1:]
        return super().merit(case, masks, baselines)


class Distinctive(MostResponsible):
    name = "distinctive"
    question = "Which {noun}s make the model choose {decided} and not {rival}?"

    def change(self, case: Case, run: Floats) -> Floats:
        return case.target.gap_fall(run.mean(1))

    def effect(self, case: Case, run: Floats) -> Floats:
        return case.target.gap_effect(run.mean(1))

    def pull(self, case: Case, run: Floats) -> Floats:
        outputs = run.mean(1)
        return (case.target.pull(outputs) - case.target.reversed().pull(outputs)) / 2

    def score(self, case: Case, run: Floats) -> Floats:
        before, after = case.target.gap(case.before), case.target.gap(run.mean(1))
        return faithfulness.gap_closed(float(before), after, self.flips(case, run))

    def merit(self, case: Case, masks: Masks, baselines: Sequence[Baseline]) -> Floats:
        # Past a full score more parts add nothing, though of two full scores the larger is first.
        scores = np.mean([self.score(case, run) for run in case.run(masks, baselines)], axis=0)
        return scores + 1e-3 * super().merit(case, masks, baselines)

    def ceiling(self, case: Case) -> float:
        return 1

    def flips(self, case: Case, run: Floats) -> NDArray[np.bool_]:
        return case.target.is_overtaken(run.mean(1))


class Misleading(Kind):
    """The case must be aimed at its true class."""

    name = "misleading"
    question = "Which {noun}s mislead the model into {decided}, when the truth is {rival}?"

    def change(self, case: Case, run: Floats) -> Floats:
        return -self.watched(case).fall(run.mean(1))

    def effect(self, case: Case, run: Floats) -> Floats:
        return -self.watched(case).effect(run.mean(1))

    def pull(self, case: Case, run: Floats) -> Floats:
        return -self.watched(case).pull(run.mean(1))

    def score(self, case: Case, run: Floats) -> Floats:
        before = float(self.watched(case).bounded(case.before))
        return faithfulness.recovery(before, self.change(case, run))

    def ceiling(self, case: Case) -> float:
        return 1 - float(self.watched(case).bounded(case.before))

    def watched(self, case: Case) -> Target:
        return case.target.reversed()

    def flips(self, case: Case, run: Floats) -> NDArray[np.bool_]:
        return ~self.watched(case).is_changed(run.mean(1))


class Away(MostResponsible):
    """`Misleading` for a regressor, whose reference must be its true value."""

    name = "misleading"


class Side(Kind):
    """What counts for, or against, the decided class or the rival that the case is aimed at."""

    name = "most_responsible"

    def __init__(self, is_for: bool, of_rival: bool) -> None:
        self.sign, self.of_rival = 1 if is_for else -1, of_rival
        way, named = "towards" if is_for else "away from", "{rival}" if of_rival else "{decided}"
        self.question = f"Which {{noun}}s push the model most {way} {named}?"

    def change(self, case: Case, run: Floats) -> Floats:
        """What the pull is worth at even odds. A sure decision leaves no room to show it."""
        return expit(self.pull(case, run)) - 0.5

    def effect(self, case: Case, run: Floats) -> Floats:
        return self.sign * self.watched(case).effect(run.mean(1))

    def pull(self, case: Case, run: Floats) -> Floats:
        watched = self.watched(case)
        # Without this, one tree of a forest would be the whole way from 99% to certainty.
        slack = 1e-15 if watched.effect_unit == "log-odds" else _SLACK
        before, after = (
            log_odds((watched.bounded(outputs) + slack) / (1 + 2 * slack))
            for outputs in (case.before, run.mean(1))
        )
        return self.sign * (before - after)

    def score(self, case: Case, run: Floats) -> Floats:
        return faithfulness.drop(self.sign * self.watched(case).fall(run.mean(1)))

    def preference(self, case: Case, weights: Floats) -> Floats:
        return -self.sign * weights if self.of_rival else self.sign * weights

    def watched(self, case: Case) -> Target:
        return case.target.reversed() if self.of_rival else case.target

    def is_real(self, case: Case, change: Floats) -> NDArray[np.bool_]:
        return case.target.is_large(change)


class Swap(MostResponsible):
    """For a row whose only mask is another row: how much of the gap between them closes."""

    name = "contrast"
    question = "Which {noun}s most set this input, which got {decided}, apart from the other?"

    def change(self, case: Case, run: Floats) -> Floats:
        return np.sign(self._gap(case)) * super().change(case, run)

    def effect(self, case: Case, run: Floats) -> Floats:
        return np.sign(self._gap(case)) * super().effect(case, run)

    def score(self, case: Case, run: Floats) -> Floats:
        return faithfulness.share_closed(abs(self._gap(case)), self.change(case, run))

    def merit(self, case: Case, masks: Masks, baselines: Sequence[Baseline]) -> Floats:
        gap = abs(self._gap(case))
        return gap - np.abs(gap - super().merit(case, masks, baselines))

    def ceiling(self, case: Case) -> float:
        return abs(self._gap(case))

    def preference(self, case: Case, weights: Floats) -> Floats:
        return np.where(case.changes.any(0), np.sign(self._gap(case)) * weights, -np.inf)

    def _gap(self, case: Case) -> float:
        everything = np.ones((1, len(case.parts)), dtype=bool)
        return float(super().change(case, case.run(everything, case.baselines.check)[0])[0])


class LeastResponsible(Kind):
    """Changes count draw by draw. Averaged first, the rises and falls of a key column cancel."""

    name = "least_responsible"
    question = "Which {noun}s make the least difference to the model, for or against {decided}?"
    seeks_effect = False

    def change(self, case: Case, run: Floats) -> Floats:
        return np.abs(case.target.fall(run)).mean(1)

    def effect(self, case: Case, run: Floats) -> Floats:
        return np.abs(case.target.effect(run)).mean(1)

    def pull(self, case: Case, run: Floats) -> Floats:
        return -np.abs(case.target.pull(run.mean(1)))

    def score(self, case: Case, run: Floats) -> Floats:
        return faithfulness.stillness(self.change(case, run))

    def merit(self, case: Case, masks: Masks, baselines: Sequence[Baseline]) -> Floats:
        # Words and cells are too many to try alone here. The check tries them in bundles.
        used = masks.any(0) & (case.most_alone[0] >= len(case.parts))
        runs = case.run(
            np.vstack([masks, case.masks(zip(np.flatnonzero(used).tolist()))]), baselines
        )
        swings = []
        for run in runs:
            together, alone = np.split(self.change(case, run), [len(masks)])
            swings.append(np.maximum(together, (masks[:, used] * alone).max(1, initial=0)))
        return -np.mean(swings, axis=0)

    def preference(self, case: Case, weights: Floats) -> Floats:
        inert = ~case.changes.any(0)  # Nothing can be learnt about these, so they come last.
        return -np.abs(weights) - inert * (1 + np.abs(weights).max())


KINDS: dict[str, Kind] = {
    kind.name: kind for kind in (MostResponsible(), LeastResponsible(), Distinctive(), Misleading())
}
