"""The masking interface: one input as a list of parts, and the model as a function of masks.

Every tool, the search and the check reach the classifier through `Case.run`, so none of them
knows what kind of input it works on, and batching, caching and the budget live here alone.
"""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mea.errors import MeaError
from mea.inputs.cache import Cache
from mea.inputs.cache import Masks as Masks
from mea.inputs.claims import ClaimSpace
from mea.inputs.claims import Parts as Parts
from mea.inputs.claims import best_first as best_first
from mea.inputs.row_ids import RowIds
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.models.model import Model
from mea.models.target import Target
from mea.request import Request
from mea.results import Edit, Finding, InputKind, MaskName, Outcome, Part
from mea.words import count

if TYPE_CHECKING:
    from PIL.Image import Image

    from mea.inputs.gradients import Gradients

_UNMASKED = ("similar", "sufficient", "predict", "change_effect", "flip")


class Source(Protocol):
    """What a case needs of the `Dataset` that made it, where each member is described."""

    classifier: Model
    frame: pd.DataFrame
    ids: RowIds
    descriptions: dict[str, str]
    input_columns: list[str]
    shuffled: NDArray[np.intp]
    for_model: Callable[[Any], Any]

    @property
    def most_rows(self) -> int: ...
    @property
    def has_truth(self) -> bool: ...
    @property
    def truth(self) -> NDArray[np.intp]: ...
    def target_of(self, outputs: Floats) -> Target: ...
    def inputs(self, positions: NDArray[np.intp]) -> Any: ...
    def run(self, inputs: Any, budget: Budget) -> Floats: ...
    def survey(self, budget: Budget) -> tuple[NDArray[np.intp], Floats]: ...
    def distances(self, position: int, others: NDArray[np.intp]) -> Floats: ...


@dataclass(frozen=True)
class Baseline:
    """One of the two masks: what takes the place of hidden parts.

    A draw is one replacement for every part, such as one real row. Results are averaged over them.
    """

    mask: MaskName
    draws: range


@dataclass(frozen=True)
class Baselines:
    """The baselines for each stage. Later ones cost more, and have draws that earlier ones lack."""

    search: tuple[Baseline, ...]
    finalists: tuple[Baseline, ...]
    check: tuple[Baseline, ...]

    @property
    def calls_a_mask(self) -> int:
        """In the search."""
        return sum(len(baseline.draws) for baseline in self.search)


@dataclass(frozen=True)
class Preview:
    """What the agents are shown of an input, besides its parts."""

    summary: str
    text: str | None = None
    image: "Image | None" = None


@dataclass(frozen=True)
class Variations:
    """The model's outputs as one part is changed."""

    here: Floats
    """For this input, with the part at other values."""
    elsewhere: list[tuple[Floats, Floats]]
    """For sets of other inputs, before and after the part is changed in them."""


class Case(ABC):
    """One input under study. Not thread-safe: each finding makes its own."""

    input_kind: InputKind
    noun: str
    """What a part is called."""

    masks_combine = True
    """Whether several parts can be hidden at once."""

    parts: list[Part]
    baselines: Baselines
    changes: NDArray[np.bool_]
    """Draws by parts: whether the draw's replacement differs from the part."""

    def __init__(self, dataset: Source, budget: Budget, position: int | None) -> None:
        self.dataset, self.classifier = dataset, dataset.classifier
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

    # The model as a function of masks.

    @abstractmethod
    def render(self, masks: Masks, draws: NDArray[np.intp]) -> Any:
        """A batch for the model: the input with `masks[i]` filled from `draws[i]`."""

    def masks(self, claims: Iterable[Parts]) -> Masks:
        claims = list(claims)
        masks = np.zeros((len(claims), len(self.parts)), dtype=bool)
        for mask, parts in zip(masks, claims, strict=True):
            mask[list(parts)] = True
        return masks

    @property
    def singles(self) -> Masks:
        """Each part hidden alone."""
        return np.eye(len(self.parts), dtype=bool)

    @property
    def units(self) -> Masks:
        """What tools hide one by one: the parts or, where those are too many, runs of them."""
        return self.singles

    def alters(self, masks: Masks, baseline: Baseline) -> NDArray[np.bool_]:
        """Whether each mask changes the input at all."""
        return (masks & self.changes[baseline.draws].any(0)).sum(1) > 0

    def run(self, masks: Masks, baselines: Sequence[Baseline]) -> list[Floats]:
        """For each baseline, the model's outputs as masks by draws by classes.

        No input is given to the model twice, even when different masks or draws lead to it.
        """
        self.fetch((masks, baselines))
        outputs = self._cache.look_up(masks, _draws(baselines))
        return np.split(outputs, np.cumsum([len(each.draws) for each in baselines])[:-1], axis=1)

    def fetch(self, *wanted: tuple[Masks, Sequence[Baseline]]) -> None:
        """Fill the cache for several runs at once, since many models cost most by the call."""
        masks, positions, draws = self._cache.missing(
            [(m, _draws(baselines)) for m, baselines in wanted]
        )
        self.budget.require(len(draws))
        for start in range(0, len(draws), size := self._batch_size):
            batch = masks[positions[start : start + size]], draws[start : start + size]
            self._cache.store(*batch, self._predict(*batch))

    @cached_property
    def gradients(self) -> "Gradients | None":
        """The model as a differentiable function of this input, if it is one."""
        return None

    @property
    def affordable(self) -> int:
        """How many model calls the limits allow in all."""
        # The second bound is on our own work of building very wide inputs.
        return min(self.budget.affords(self._seconds_each), 10**8 // len(self.parts))

    @property
    def effort(self) -> int:
        """How many of them are worth a person's wait, for the search."""
        return self.affordable

    # What is explained, and what may be claimed about it.

    @cached_property
    def before(self) -> Floats:
        """The model's outputs for the input as it is."""
        return self.run(self.masks([()]), self.baselines.check[:1])[0][0, 0]

    @cached_property
    def target(self) -> Target:
        return self.dataset.target_of(self.before)

    def aim(self, rival: int) -> Self:
        """From here on, explain the decision against this class and not the runner-up."""
        self.target = self.target.against(rival)
        return self

    @cached_property
    def claims(self) -> ClaimSpace:
        return ClaimSpace([part.label for part in self.parts], math.ceil(len(self.parts) / 4))

    def limit_claims(self, most: int) -> Self:
        """From here on, a claim may name this many parts."""
        self.claims = replace(self.claims, most=most)
        return self

    @property
    def keys(self) -> Sequence[Hashable]:
        """For each part, what makes it the same part in another input."""
        return range(len(self.parts))

    def pieces(self, parts: Parts) -> list[Parts]:
        """A claim in the pieces that a person sees."""
        return [(part,) for part in parts]

    def describe(self, piece: Parts) -> Part:
        return self.parts[piece[0]]

    @property
    def most_alone(self) -> tuple[int, int]:
        """How many pieces of a claim a check can try alone, and in how many bundles all of it."""
        most = max(4, self.effort // 16)
        return most, most

    def finding(self, kind: str, weights: Floats | None = None, **found: Any) -> Finding:
        """What was `found`, with the decision, its cost and its caveats.

        `weights` are a tool's, for an input on which they can be drawn.
        """
        about_masks = [] if kind in _UNMASKED else self.about_masks
        return Finding(
            kind=kind,
            input_kind=self.input_kind,
            row_id=self.row_id,
            **self._shown(weights),
            **self.target.describe(),
            rough=self.rough or self.budget.cut_short,
            model_calls=self.budget.calls,
            notes=[*self.notes, *about_masks, *self.classifier.notes],
            edits=self.edits,
            original=self.original,
            **found,
        )

    # What the agents may look at.

    @property
    def preview(self) -> Preview:
        return Preview(count(len(self.parts), self.noun))

    @abstractmethod
    def standing_out(self) -> Floats:
        """How unusual each part is, from 0 to 1, judged without the model."""

    def neighbour(self) -> dict[int, str]:
        """The most similar input that got another decision: its values, where they differ."""
        return {}

    # Other inputs that are made from this one.

    def named(self, request: Request) -> Parts:
        """The parts that a question points to, if it points to any."""
        return ()

    def hiding(self, request: Request) -> "Case | None":
        """This input with masks that hide just what a question names, if masks can."""
        return self

    def altered(self, request: Request, parts: Callable[[], Parts]) -> "Case":
        """The input with the request's changes or, if it gives no new value, without `parts`."""
        raise MeaError("That change can only be made to a single row, text or picture.")

    def variations(self, parts: Parts) -> dict[int, Variations]:
        """For each part, if parts mean the same in other inputs."""
        return {}

    def against_others(self) -> "Case | None":
        """This input with baselines only from inputs that got another decision, if it can be."""
        return None

    def _shown(self, weights: Floats | None) -> dict[str, Any]:
        """The fields of a `Finding` that let the input be drawn."""
        return {}

    @property
    def _seconds_each(self) -> float:
        return self.classifier.seconds_each

    @property
    def _batch_size(self) -> int:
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


def nearest_other(case: Case) -> int | None:
    """The position of the most similar row that got another decision."""
    if case.position is None:
        return None
    positions, outputs = case.dataset.survey(case.budget)
    others = positions[case.target.is_changed(outputs)]
    if not len(others):
        return None
    return int(others[case.dataset.distances(case.position, others).argmin()])


def refuse_columns(request: Request) -> None:
    if request.changes:
        raise MeaError("This model reads no columns, so changing one changes nothing.")


def _draws(baselines: Sequence[Baseline]) -> NDArray[np.intp]:
    return np.array([draw for each in baselines for draw in each.draws], dtype=np.intp)
