"""The masking interface: one input as a list of parts, and the model as a function of masks.

Every tool, the search and the check reach the classifier through `Case.run`, so none of them
knows what kind of input it works on, and batching, caching and the budget live here alone.
"""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from mea.inputs.cache import Cache
from mea.inputs.cache import Masks as Masks
from mea.models.budget import Budget
from mea.models.decision import Floats, log_odds
from mea.results import Edit, Finding, InputKind, Outcome, Part, Unit
from mea.words import count

if TYPE_CHECKING:
    from mea.inputs.dataset import Dataset
    from mea.inputs.gradients import Gradients

Parts = tuple[int, ...]
"""Positions in `Case.parts`."""

_UNMASKED = ("predict", "change_effect", "flip")


def best_first(merit: Floats) -> Parts:
    return tuple(np.argsort(-merit, kind="stable").tolist())


@dataclass(frozen=True)
class Baseline:
    """One of the two masks: what takes the place of hidden parts.

    A draw is one replacement for every part, such as one real row. Results are averaged over them.
    """

    mask: Literal["paper", "second"]
    draws: range


@dataclass(frozen=True)
class Baselines:
    """The fills for each stage. Later ones are dearer, and have draws that earlier ones lack."""

    search: tuple[Baseline, ...]
    finalists: tuple[Baseline, ...]
    check: tuple[Baseline, ...]


class Case(ABC):
    """One input under study. Not thread-safe: each finding makes its own."""

    input_kind: InputKind
    noun: str
    """What a part is called."""

    any_rival = False
    """Whether a flip may be to any class, unless the question names one."""

    parts: list[Part]
    baselines: Baselines
    changes: NDArray[np.bool_]
    """Draws by parts: whether the draw's replacement differs from the part."""

    def __init__(self, dataset: "Dataset", budget: Budget, position: int | None) -> None:
        self.dataset, self.classifier = dataset, dataset.classifier
        self.rule = self.classifier.rule
        self.budget = budget
        self.position = position
        self.row_id = None if position is None else dataset.ids.values[position]
        self.notes: list[str] = []
        self.about_masks: list[str] = []
        """Notes that only a finding which rests on masks needs."""
        self.edits: list[Edit] = []
        self.original: Outcome | None = None
        self.rough = False
        self.memo: dict[Hashable, Any] = {}
        """Results that follow from the input alone, such as a tool's."""

    def again(self, budget: Budget) -> Self:
        """For another finding about this input. The two share all that the model has said."""
        _ = self._cache
        twin = copy.copy(self)
        twin.budget, twin.notes, twin.about_masks = budget, [*self.notes], [*self.about_masks]
        return twin

    @abstractmethod
    def render(self, masks: Masks, draws: NDArray[np.intp]) -> Any:
        """A batch for the model: the input with `masks[i]` filled from `draws[i]`."""

    @abstractmethod
    def standing_out(self) -> Floats:
        """How unusual each part is, from 0 to 1, judged without the model."""

    def neighbour(self) -> dict[int, str]:
        """The most similar input that got another decision: its values, where they differ."""
        return {}

    def nearest_other(self) -> int | None:
        """The position of the most similar row that got another decision."""
        if self.position is None:
            return None
        positions, outputs = self.dataset.survey(self.budget)
        others = positions[self.rule.decide(outputs) != self.decided]
        if not len(others):
            return None
        return int(others[self.dataset.distances(self.position, others).argmin()])

    def against_others(self) -> "Case | None":
        """This input with fills taken only from inputs that got another decision, if it can be."""
        return None

    @cached_property
    def gradients(self) -> "Gradients | None":
        """The model as a differentiable function of this input, if it is one."""
        return None

    @property
    def summary(self) -> str:
        """The input in a few words, for the Proposer."""
        return count(len(self.parts), self.noun)

    @property
    def shown(self) -> dict[str, Any]:
        """The fields of a `Finding` that let the input be drawn."""
        return {}

    def finding(self, kind: str, **found: Any) -> Finding:
        """What was `found`, with the decision, its cost and its caveats."""
        return Finding(
            kind=kind,
            input_kind=self.input_kind,
            row_id=self.row_id,
            **self.shown,
            **self.classifier.describe(self.before, self.rival),
            effect_unit=self.effect_unit,
            rough=self.rough or self.budget.cut_short,
            model_calls=self.budget.calls,
            notes=[
                *self.notes,
                *(() if kind in _UNMASKED else self.about_masks),
                *self.classifier.notes,
            ],
            edits=self.edits,
            original=self.original,
            **found,
        )

    def outcome(self, outputs: Floats, edits: Sequence[Edit] = ()) -> Outcome:
        told = self.classifier.describe(outputs, also=self.decided)
        return Outcome(edits=list(edits), predicted=told["predicted"], outputs=told["outputs"])

    @property
    def keys(self) -> Sequence[Hashable]:
        """For each part, what makes it the same part in another input."""
        return range(len(self.parts))

    @cached_property
    def frozen(self) -> NDArray[np.bool_]:
        """The parts that a flip may not change."""
        return np.zeros(len(self.parts), dtype=bool)

    @cached_property
    def most_parts(self) -> int:
        """The most that one claim may name, unless the question sets fewer here."""
        return math.ceil(len(self.parts) / 4)

    def allows(self, parts: Parts) -> bool:
        within = all(0 <= part < len(self.parts) for part in parts)
        return within and 0 < len(set(parts)) == len(parts) <= self.most_parts

    def is_full(self, parts: Parts) -> bool:
        return len(parts) == self.most_parts

    def pick(self, preference: Floats, fill: bool) -> Parts:
        """The claim made of the most preferred parts: only those above 0, unless it must `fill`."""
        wanted = (preference > (-np.inf if fill else 0)).sum()
        return best_first(preference)[: int(np.clip(wanted, 1, self.most_parts))]

    def pieces(self, parts: Parts) -> list[Parts]:
        """A claim in the pieces that a person sees."""
        return [(part,) for part in parts]

    def describe(self, piece: Parts) -> Part:
        return self.parts[piece[0]]

    @property
    def seconds_each(self) -> float:
        return self.classifier.seconds_each

    @property
    def affordable(self) -> int:
        """How many model calls the limits allow in all."""
        # The second bound is on our own work of building very wide inputs.
        return min(self.budget.affords(self.seconds_each), 10**8 // len(self.parts))

    @property
    def effort(self) -> int:
        """How many of them are worth a person's wait, for the search."""
        return self.affordable

    @property
    def units(self) -> Masks:
        """What tools hide one by one: the parts or, where those are too many, runs of them."""
        return self.singles

    @cached_property
    def before(self) -> Floats:
        """The output for each class on the input as it is."""
        return self.run(self.masks([()]), self.baselines.check[:1])[0][0, 0]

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

    def alters(self, masks: Masks, fill: Baseline) -> NDArray[np.bool_]:
        """Whether each mask changes the input at all."""
        return (masks & self.changes[fill.draws].any(0)).sum(1) > 0

    def run(self, masks: Masks, baselines: Sequence[Baseline]) -> list[Floats]:
        """For each fill, the model's outputs as masks by draws by classes.

        No input is given to the model twice, even when different masks or draws lead to it.
        """
        self.fetch((masks, baselines))
        outputs = self._cache.look_up(masks, _draws(baselines))
        return np.split(outputs, np.cumsum([len(fill.draws) for fill in baselines])[:-1], axis=1)

    def fetch(self, *wanted: tuple[Masks, Sequence[Baseline]]) -> None:
        """Fill the cache for several runs at once, since many models cost most by the call."""
        masks, positions, draws = self._cache.missing(
            [(m, _draws(baselines)) for m, baselines in wanted]
        )
        self.budget.require(len(draws))
        for start in range(0, len(draws), size := self.batch_size):
            batch = masks[positions[start : start + size]], draws[start : start + size]
            self._cache.store(*batch, self._predict(*batch))

    def output(self, masks: Masks) -> Floats:
        """The decided class under each mask, in `effect_unit`: the function that tools explain."""
        runs = self.run(masks, self.baselines.search)
        return np.mean([self.scaled(run[..., self.decided].mean(1)) for run in runs], axis=0)

    @property
    def calls_a_mask(self) -> int:
        return sum(len(fill.draws) for fill in self.baselines.search)

    @property
    def batch_size(self) -> int:
        return min(self.classifier.batch_size, max(16, 2_000_000 // len(self.parts)))

    @cached_property
    def _cache(self) -> Cache:
        return Cache(self.changes, self._codes, self._origins, len(self.classifier.classes))

    @cached_property
    def _codes(self) -> NDArray[np.intp]:
        """As `Cache` takes them. By default no two draws replace a part alike."""
        return np.arange(self.changes.size).reshape(self.changes.shape)

    @cached_property
    def _origins(self) -> NDArray[np.intp]:
        return np.zeros(len(self.changes), dtype=np.intp)

    def _predict(self, masks: Masks, draws: NDArray[np.intp]) -> Floats:
        return self.classifier.predict(self.render(masks, draws), self.budget)


def _draws(baselines: Sequence[Baseline]) -> NDArray[np.intp]:
    return np.array([draw for fill in baselines for draw in fill.draws], dtype=np.intp)
