"""The masking interface: one input as a list of parts, and the model as a function of masks.

Every tool, the search and the check reach the classifier through `Case.run`, so none of them
knows what kind of input it works on, and batching, caching and the budget live here alone.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray

from mea.models.budget import Budget
from mea.models.classifier import Classifier
from mea.models.decision import Floats, log_odds
from mea.request import RowId
from mea.results import Finding, Part, Unit
from mea.words import count

if TYPE_CHECKING:
    from mea.models.gradients import Gradients

Masks = NDArray[np.bool_]
"""Masks by parts. True hides the part."""
Parts = tuple[int, ...]
"""Positions in `Case.parts`."""


@dataclass(frozen=True)
class Fill:
    """One of the two masks: what takes the place of hidden parts.

    A draw is one replacement for every part, such as one real row. Results are averaged over them.
    """

    mask: Literal["paper", "second"]
    draws: range


@dataclass(frozen=True)
class Fills:
    """The fills for each stage. Later ones are dearer, and have draws that earlier ones lack."""

    search: tuple[Fill, ...]
    finalists: tuple[Fill, ...]
    check: tuple[Fill, ...]


class Case(ABC):
    """One input under study. Not thread-safe: each finding makes its own."""

    noun: str
    """What a part is called."""

    parts: list[Part]
    fills: Fills
    changes: NDArray[np.bool_]
    """Draws by parts: whether the draw's replacement differs from the part."""

    def __init__(self, classifier: Classifier, budget: Budget, row_id: RowId | None) -> None:
        self.classifier = classifier
        self.rule = classifier.rule
        self.budget = budget
        self.row_id = row_id
        self.notes: list[str] = []
        self.rough = False
        self._cache: dict[int, int] = {}
        self._outputs: Floats = np.empty((0, len(classifier.classes)))

    @abstractmethod
    def render(self, masks: Masks, draws: NDArray[np.intp]) -> Any:
        """A batch for the model: the input with `masks[i]` filled from `draws[i]`."""

    @abstractmethod
    def standing_out(self) -> Floats:
        """How unusual each part is, from 0 to 1, judged without the model."""

    def neighbour(self) -> dict[int, str]:
        """The most similar input that got another decision: its values, where they differ."""
        return {}

    def against_others(self) -> "Case | None":
        """This input with fills taken only from inputs that got another decision, if it can be."""
        return None

    def gradients(self) -> "Gradients | None":
        """The model as a differentiable function of this input, if it is one."""
        return None

    @property
    def summary(self) -> str:
        """The input in a few words, for the Proposer."""
        return count(len(self.parts), self.noun)

    def finding(self, kind: str, **found: Any) -> Finding:
        """What was `found`, with the decision, its cost and its caveats."""
        return Finding(
            kind=kind,
            row_id=self.row_id,
            **self.classifier.describe(self.before, self.rival),
            effect_unit=self.effect_unit,
            rough=self.rough or self.budget.cut_short,
            model_calls=self.budget.calls,
            notes=[*self.notes, *self.classifier.notes],
            **found,
        )

    @property
    def most_parts(self) -> int:
        """The most that one claim may name."""
        return math.ceil(len(self.parts) / 4)

    def allows(self, parts: Parts) -> bool:
        within = all(0 <= part < len(self.parts) for part in parts)
        return within and 0 < len(set(parts)) == len(parts) <= self.most_parts

    @property
    def affordable(self) -> int:
        """How many model calls to plan for in all."""
        # The second bound is on our own work of building very wide inputs.
        return min(self.budget.affords(self.classifier.seconds_each), 10**8 // len(self.parts))

    @cached_property
    def before(self) -> Floats:
        """The output for each class on the input as it is."""
        return self.run(self.masks([()]), self.fills.check[:1])[0][0, 0]

    @cached_property
    def decided(self) -> int:
        return int(self.rule.decide(self.before))

    @cached_property
    def rival(self) -> int:
        """The runner-up, unless the question sets another class here."""
        return next(int(c) for c in np.argsort(-self.before, kind="stable") if c != self.decided)

    @cached_property
    def effect_unit(self) -> Literal[Unit, "log-odds"]:
        saturated = self.rule.unit == "probability" and 0.999 < self.before[self.decided] < 1
        return "log-odds" if saturated else self.rule.unit

    def scaled(self, outputs: Floats) -> Floats:
        """Outputs in `effect_unit`."""
        return log_odds(outputs) if self.effect_unit == "log-odds" else outputs

    @property
    def singles(self) -> Masks:
        """Each part hidden alone."""
        return np.eye(len(self.parts), dtype=bool)

    @cached_property
    def maskable(self) -> NDArray[np.intp]:
        """The parts that some mask changes. Nothing can be learnt about the others."""
        return np.flatnonzero(self.changes.any(0))

    def at_random(self, like: Parts, most: int) -> list[Parts]:
        """Up to `most` seeded claims of the same size as `like`, but not the same."""
        random = np.random.default_rng(0)
        drawn = (random.choice(len(self.parts), len(like), replace=False) for _ in range(4 * most))
        return [tuple(parts.tolist()) for parts in drawn if set(parts) != set(like)][:most]

    def masks(self, claims: Iterable[Parts]) -> Masks:
        claims = list(claims)
        masks = np.zeros((len(claims), len(self.parts)), dtype=bool)
        for mask, parts in zip(masks, claims, strict=True):
            mask[list(parts)] = True
        return masks

    def alters(self, masks: Masks, fill: Fill) -> NDArray[np.bool_]:
        """Whether each mask changes the input at all."""
        return (masks & self.changes[fill.draws].any(0)).any(1)

    def run(self, masks: Masks, fills: Sequence[Fill]) -> list[Floats]:
        """For each fill, the model's outputs as masks by draws by classes.

        No input is given to the model twice, even when different masks or draws lead to it.
        """
        draws = np.concatenate([fill.draws for fill in fills])
        keys = masks.astype(np.uint64) @ self._fingerprints[draws].T
        distinct, first, inverse = np.unique(keys.ravel(), return_index=True, return_inverse=True)
        new = first[[key not in self._cache for key in distinct.tolist()]]
        self.budget.require(len(new))
        for start in range(0, len(new), self._batch_size):
            batch = new[start : start + self._batch_size]
            inputs = self.render(masks[batch // len(draws)], draws[batch % len(draws)])
            self._remember(keys.ravel()[batch], self.classifier.predict(inputs, self.budget))
        rows = np.array([self._cache[key] for key in distinct.tolist()], dtype=np.intp)
        outputs = self._outputs[rows[inverse].reshape(keys.shape)]
        return np.split(outputs, np.cumsum([len(fill.draws) for fill in fills])[:-1], axis=1)

    def output(self, masks: Masks) -> Floats:
        """The decided class under each mask, in `effect_unit`: the function that tools explain."""
        runs = self.run(masks, self.fills.search)
        return np.mean([self.scaled(run[..., self.decided].mean(1)) for run in runs], axis=0)

    @property
    def calls_a_mask(self) -> int:
        return sum(len(fill.draws) for fill in self.fills.search)

    @property
    def _batch_size(self) -> int:
        return min(self.classifier.batch_size, max(16, 2_000_000 // len(self.parts)))

    @cached_property
    def _fingerprints(self) -> NDArray[np.uint64]:
        """A random number for each replacement. Their sum identifies a masked input."""
        numbers = np.random.default_rng(0).integers(2**64, size=self._codes.max() + 1, dtype="u8")
        return np.where(self.changes, numbers[self._codes], np.uint64(0))

    @cached_property
    def _codes(self) -> NDArray[np.intp]:
        """Draws by parts, equal only where two draws replace a part with the same thing."""
        return np.arange(self.changes.size).reshape(self.changes.shape)

    def _remember(self, keys: NDArray[np.uint64], outputs: Floats) -> None:
        start = len(self._outputs)
        self._cache.update(zip(keys.tolist(), range(start, start + len(keys)), strict=True))
        self._outputs = np.concatenate([self._outputs, outputs])
