"""An input seen through a network's last hidden layer, as a `Case` whose parts are concepts."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from mea.errors import MeaError
from mea.inputs.case import Baseline, Baselines, Case, Masks
from mea.inputs.claims import ClaimSpace
from mea.inputs.dataset import Dataset
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.results import Part
from mea.words import count

if TYPE_CHECKING:
    from mea.models.network import Network

_MOST_ROWS, _FEWEST_EXAMPLES = 2000, 5
_READABLE = 0.7  # the AUC that a probe must reach on held-out rows
_RANDOM_DIRECTIONS = 32


@dataclass(frozen=True)
class Probes:
    names: list[str]
    directions: Floats
    """Concepts by hidden units, each of length 1."""
    cuts: Floats
    """How far along its direction a concept counts as present."""
    mean: Floats


_probes: WeakKeyDictionary[Dataset, Probes] = WeakKeyDictionary()


class Concepts(Case):
    """Draw 0 projects a concept's direction out, and draw 1 sets it to the data's mean."""

    noun = "concept"
    masks_combine = False
    dataset: Dataset

    def __init__(self, case: Case) -> None:
        super().__init__(case.dataset, case.budget, case.position)
        self.input_kind, self.network = case.input_kind, require_concepts(self.dataset)
        if self.dataset not in _probes:
            with self.budget.progress.step("Probes") as step:
                _probes[self.dataset] = _fit(
                    self.dataset, Budget(self.budget.limits, self.budget.progress)
                )
                step.output = (
                    f"The network encodes {count(len(_probes[self.dataset].names), 'concept')}."
                )
        self.notes, self.edits, self.original = case.notes, case.edits, case.original
        self.probes = probes = _probes[self.dataset]
        self.input = case.render(case.masks([()]), np.zeros(1, dtype=np.intp))
        self.hidden = self.network.last_hidden(self.input)[0]
        self._present = probes.directions @ self.hidden > probes.cuts
        self.parts = [
            Part(label=name, feature=name, value="present" if present else "absent")
            for name, present in zip(probes.names, self._present, strict=True)
        ]
        both = Baseline("paper", range(1)), Baseline("second", range(1, 2))
        self.baselines = Baselines(both, both, both)
        self.changes = np.ones((2, len(self.parts)), dtype=bool)

    def render(self, masks: Masks, draws: NDArray[np.intp]) -> Floats:
        return self._without(masks @ self.probes.directions, draws)

    def at_random_directions(self) -> list[Floats]:
        """As `run` would give for each mask, had the directions no meaning."""
        directions = np.random.default_rng(0).normal(size=(_RANDOM_DIRECTIONS, len(self.hidden)))
        draws = (np.full(len(directions), draw) for draw in range(2))
        return [self._outputs_for(self._without(directions, each))[:, None] for each in draws]

    def standing_out(self) -> Floats:
        return self._present.astype(float)

    @cached_property
    def claims(self) -> ClaimSpace:
        return ClaimSpace(self.probes.names, most=1)

    @property
    def _seconds_each(self) -> float:
        return 1e-5  # only the last layer runs for each

    @property
    def _batch_size(self) -> int:
        return 4096

    def _predict(self, masks: Masks, draws: NDArray[np.intp]) -> Floats:
        return self._outputs_for(self.render(masks, draws))

    def _without(self, directions: Floats, draws: NDArray[np.intp]) -> Floats:
        units = directions / np.maximum(np.linalg.norm(directions, axis=1, keepdims=True), 1e-12)
        offsets = self.hidden - draws[:, None] * self.probes.mean
        return self.hidden - (offsets * units).sum(1, keepdims=True) * units

    def _outputs_for(self, hidden: Floats) -> Floats:
        with self.budget.spending(len(hidden)):
            return self.classifier.interpret(self.network.finish(self.input, hidden), len(hidden))


def require_concepts(dataset: Dataset) -> "Network":
    network = dataset.classifier.adapter.network
    if network is None:
        raise MeaError(
            f"Concepts are read from a network's hidden layer, and a "
            f"{dataset.classifier.adapter.name} has none. Ask why a row got its decision instead."
        )
    if dataset.concepts is None:
        raise MeaError("That needs labelled concepts. Pass them as concepts.")
    return network


def _fit(dataset: Dataset, budget: Budget) -> Probes:
    """One linear probe a concept. One that fails on held-out rows is left out."""
    from sklearn.linear_model import Ridge
    from sklearn.metrics import roc_auc_score

    assert dataset.concepts is not None
    labelled = dataset.shuffled[dataset.concepts.notna().any(axis=1).to_numpy()[dataset.shuffled]]
    rows = labelled[: min(_MOST_ROWS, budget.affords(dataset.classifier.seconds_each) // 2)]
    batches: list[Any] = []
    for start in range(0, len(rows), size := dataset.classifier.batch_size):
        budget.progress.checkpoint()
        inputs = dataset.for_model(dataset.inputs(rows[start : start + size]))
        batches.append(require_concepts(dataset).last_hidden(inputs))
    hidden, labels = np.concatenate(batches), dataset.concepts.iloc[rows]
    labels = labels.loc[:, np.minimum((labels == 1).sum(), (labels == 0).sum()) >= _FEWEST_EXAMPLES]
    if labels.empty:
        raise MeaError(f"A concept needs {_FEWEST_EXAMPLES} rows with it and as many without.")
    held, targets = np.arange(len(rows)) % 4 == 0, labels.fillna(labels.mean()).to_numpy()
    probe = Ridge(alpha=hidden.var(0).sum()).fit(hidden[~held], targets[~held])
    weights = probe.coef_.reshape(labels.shape[1], -1)
    names, directions, cuts = [], [], []
    for (name, column), direction in zip(labels.items(), weights, strict=True):
        unit = direction / (np.linalg.norm(direction) or 1)
        along, tested = hidden @ unit, held & column.notna().to_numpy()
        if (
            column[tested].nunique() == 2
            and roc_auc_score(column[tested], along[tested]) >= _READABLE
        ):
            names.append(str(name))
            directions.append(unit)
            cuts.append((along[column == 1].mean() + along[column == 0].mean()) / 2)
    if not names:
        raise MeaError("None of the concepts can be read from the network's last hidden layer.")
    return Probes(names, np.array(directions), np.array(cuts), hidden.mean(0))
