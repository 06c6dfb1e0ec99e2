"""Matching the target's labels to the model's classes, and asking where that is in doubt."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mea.errors import MeaError, some
from mea.models.classes import ClassNames, find_all, find_class, name_classes
from mea.models.classifier import Classifier

_SURE = 2.8  # standard errors: eight rows out of eight, or 60% of 200
_MOST_SHOWN = 12


class Labels:
    """The target's distinct `labels`, with the position of the class that each stands for.

    All labels are read in one way, so that grade 1 is never class 1 while grade 3 is class 2.
    """

    def __init__(
        self, labels: list[Any], classifier: Classifier, outcome_names: ClassNames | None
    ) -> None:
        self.labels, self._classifier = labels, classifier
        self._given = outcome_names
        self._stated = self._stated_by_names()
        self.positions = self._stated or self._implied()
        """None where the labels cannot be matched."""
        self.names = self._outcome_names()
        """What each class is called as an outcome."""

    def position_of(self, value: Any) -> int | None:
        """Of the class that a label, an outcome's name or a class's name stands for."""
        if self.positions and (at := find_class(value, self.labels)) is not None:
            return self.positions[at]
        position = find_class(value, self.names)
        return self._classifier.position_of(value) if position is None else position

    def doubt(self, codes: NDArray[np.intp], decisions: NDArray[np.intp]) -> MeaError | None:
        """The question to ask, given some rows' decisions and their places in `labels`."""
        if self._stated or not self.labels:
            return None
        from scipy.optimize import linear_sum_assignment

        counts = np.zeros((len(self.labels), len(self._classifier.classes)))
        np.add.at(counts, (codes, decisions), 1)
        if len(self.labels) > counts.shape[1]:
            return None if self.positions else self._unmatched(None)
        best = linear_sum_assignment(counts, maximize=True)[1]
        if not self.positions:
            return self._unmatched(best.tolist())
        if not _fits_better(counts, best, np.array(self.positions)):
            return None
        right, instead = (
            counts[np.arange(len(counts)), each].sum() for each in (self.positions, best)
        )
        return MeaError(
            f"The target may be coded otherwise than the model's classes: as it stands the model "
            f"is right on {right:.0f} of {len(codes)} rows, and with the labels matched another "
            f"way on {instead:.0f}. If that way is right, pass {self._argument(best.tolist())}. "
            f"If the labels are right as they stand, pass {self._as_outcomes(self.positions)}."
        )

    def _stated_by_names(self) -> list[int] | None:
        """`outcome_names` can give each label the name of its class, which settles the matter."""
        if not isinstance(self._given, Mapping):
            return None
        keys, names = list(self._given), list(self._given.values())
        places = find_all(self.labels, keys)
        return find_all([names[at] for at in places], self._classifier.names) if places else None

    def _implied(self) -> list[int] | None:
        classifier = self._classifier
        spellings = [classifier.names, classifier.classes, classifier.adapter.names or []]
        if self._given is not None and not self._is_keyed_by_labels():
            spellings.insert(0, self._by_class())
        for names in spellings:
            if positions := find_all(self.labels, names):
                return positions
        if not all(isinstance(label, str) for label in self.labels):
            return None
        loosely = [classifier.position_of(label) for label in self.labels]  # "tabby_cat"
        return None if None in loosely else loosely  # type: ignore[return-value]

    def _is_keyed_by_labels(self) -> bool:
        return isinstance(self._given, Mapping) and bool(find_all(self._given, self.labels))

    def _by_class(self) -> list[str]:
        classifier = self._classifier
        return name_classes(classifier.classes, self._given, classifier.names, "outcome_names")

    def _outcome_names(self) -> list[str]:
        classifier = self._classifier
        if self._stated:
            return classifier.names
        if not self._is_keyed_by_labels():
            return self._by_class()
        assert isinstance(self._given, Mapping)
        if not self.positions:
            return classifier.names
        keys = [self.positions[at] for at in find_all(self._given, self.labels) or []]
        by_class = dict(
            zip([classifier.classes[at] for at in keys], self._given.values(), strict=True)
        )
        return name_classes(classifier.classes, by_class, classifier.names, "outcome_names")

    def _unmatched(self, likeliest: list[int] | None) -> MeaError:
        advice = "Make them agree, or give each label its class with outcome_names={label: class}"
        if likeliest:
            advice = (
                f"Say which is which. The model's decisions suggest {self._argument(likeliest)}; "
                "check that, and pass it"
            )
        return MeaError(
            f"The target holds {some(self.labels, 6)}, but the model's classes are "
            f"{some(self._classifier.names, 6)}. {advice}."
        )

    def _argument(self, positions: list[int]) -> str:
        """What to pass so that the labels stand for these classes."""
        classifier = self._classifier
        is_unnamed = classifier.names == [str(label) for label in classifier.classes]
        if not is_unnamed or len(self.labels) != len(classifier.classes):
            return self._as_outcomes(positions)
        in_order = [self.labels[at] for at in np.argsort(positions)]
        if classifier.guessed_order:
            return f"class_names={[str(label) for label in in_order]}"
        if all(isinstance(label, str) for label in self.labels) and not self.positions:
            return f"class_names={_as_dict(classifier.classes, in_order)}"
        return self._as_outcomes(positions)

    def _as_outcomes(self, positions: list[int]) -> str:
        names = [self._classifier.names[position] for position in positions]
        return f"outcome_names={_as_dict(self.labels, names)}"


def _fits_better(counts: np.ndarray, other: np.ndarray, own: np.ndarray) -> bool:
    """Whether another matching of labels to classes agrees far better with the decisions.

    Under a low cut-off a sound model is wrong on most rows, so recall by class must agree too.
    """
    labels, rows = np.arange(len(counts)), counts.sum()
    moved = (other != own) & (counts.sum(1) > 0)
    gained, lost = counts[labels, other][moved], counts[labels, own][moved]
    if gained.sum() - lost.sum() <= _SURE * np.sqrt(gained.sum() + lost.sum()):
        return False
    recall_gained = np.mean((gained - lost) / counts.sum(1)[moved])
    is_far_below_chance = counts[labels, own].sum() < rows / 4
    is_good = counts[labels, other].sum() >= rows / 2
    return bool(is_good and recall_gained > (-0.02 if is_far_below_chance else 0.1))


def _as_dict(keys: Sequence[Any], values: Sequence[Any]) -> str:
    pairs = [f"{key!r}: {value!r}" for key, value in zip(keys, values, strict=True)]
    return "{" + ", ".join(pairs[:_MOST_SHOWN]) + (", ...}" if len(pairs) > _MOST_SHOWN else "}")
