"""A classifier together with the rows that people ask about."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_float_dtype, is_numeric_dtype

from mea.errors import MeaError, some
from mea.inputs.case import Case
from mea.inputs.concepts.labels import concept_labels
from mea.inputs.row_ids import RowIds
from mea.limits import Limits
from mea.models.adapters import Adapter, Output
from mea.models.budget import Budget
from mea.models.classes import ClassNames, find_class, name_classes
from mea.models.classifier import Classifier, ModelFailed, attempt
from mea.models.decision import Floats
from mea.models.outputs import MOST_LABELS
from mea.models.schema import find_column
from mea.results import InputKind

Positions = NDArray[np.intp]

_SURVEY = 5000
_QUICK = 1 / 30  # the share of limits.model_seconds that a table's group is given


class Dataset(ABC):
    """What tables, texts and images share. Safe to use from several threads."""

    input_kind: InputKind
    classifier: Classifier
    tried: Positions
    """The rows of `classifier.sample_decisions`."""
    for_model: Callable[[Any], Any]
    """Turns a batch of our inputs into the form that the model takes."""

    def __init__(
        self,
        frame: pd.DataFrame,
        *,
        limits: Limits,
        target: str | None = None,
        id_column: str | None = None,
        descriptions: Mapping[str, str] | None = None,
        concepts: Any = None,
        class_names: ClassNames | None = None,
        outcome_names: ClassNames | None = None,
        threshold: float | None = None,
        output: Output | None = None,
    ) -> None:
        limits.enforce("columns", frame.shape[1], "The table has {} columns")
        if frame.empty:
            raise MeaError("The data is empty. It needs a header and at least one row.")
        if frame.columns.has_duplicates:
            twice = frame.columns[frame.columns.duplicated()].unique()
            raise MeaError(f"Several columns are called {some(twice)}. Give each its own name.")
        if id_column is not None and id_column == frame.index.name and id_column not in frame:
            id_column = None
        self.limits = limits
        self.target = None if target is None else find_column(target, frame.columns)
        self.id_column = None if id_column is None else find_column(id_column, frame.columns)
        self.ids = RowIds(frame.index if self.id_column is None else frame[self.id_column])
        self.frame = frame.reset_index(drop=True)
        self.descriptions = dict(descriptions or {})
        self.concepts = concept_labels(concepts, self.frame, self.ids, self.target)
        """Rows by concepts: 1, 0, or NaN where it is not known."""
        self.input_columns: list[str] = []
        """The columns of `frame` that hold the texts or the images' paths."""
        self.shuffled = np.random.default_rng(0).permutation(len(frame))
        """Every sample of rows is a start of this order."""
        self._outputs: dict[str, Any] = {
            "class_names": class_names,
            "threshold": threshold,
            "output": output,
        }
        self._outcome_names = outcome_names
        self._known: dict[int, Floats] = {}

    @abstractmethod
    def case(self, position: int, budget: Budget) -> Case:
        """The row at `position`, ready to be masked."""

    @abstractmethod
    def inputs(self, positions: Positions) -> Any:
        """These rows as a batch, before `for_model`."""

    @abstractmethod
    def inputs_of(self, rows: pd.DataFrame) -> Any:
        """The same for any rows that have the columns of `frame`."""

    @abstractmethod
    def distances(self, position: int, others: Positions) -> Floats:
        """How unlike one row each of the others is, judged without the model."""

    def facts(self) -> dict[str, str]:
        """How the data was read, for `mea inspect`."""
        return {"Input": f"{self.input_kind}, from {some(self.input_columns)}"}

    def run(self, inputs: Any, budget: Budget) -> Floats:
        """The model's outputs for any number of inputs of the kind that `inputs` gives."""
        size = self.classifier.batch_size
        batches = (self.for_model(inputs[at : at + size]) for at in range(0, len(inputs), size))
        return np.concatenate([self.classifier.predict(batch, budget) for batch in batches])

    def outputs(self, positions: Positions, budget: Budget) -> Floats:
        """For rows as they are. Kept, and paid for apart, so no answer depends on the last."""
        apart, size = Budget(self.limits, budget.progress), self.classifier.batch_size
        new = np.array([at for at in positions.tolist() if at not in self._known], dtype=np.intp)
        for batch in (new[at : at + size] for at in range(0, len(new), size)):
            self._known.update(
                zip(batch.tolist(), self.run(self.inputs(batch), apart), strict=True)
            )
        return np.array([self._known[at] for at in positions.tolist()])

    @cached_property
    def most_rows(self) -> int:
        """How many rows an answer about a group may run the model on."""
        in_all = Budget(self.limits).affords(self.classifier.seconds_each)
        quick = Budget(self.limits).affords(self.classifier.seconds_each / _QUICK)
        return max(1, min(max(quick, _SURVEY // 2), in_all // 3))

    def survey(self, budget: Budget) -> tuple[Positions, Floats]:
        """A sample of all rows, and the model's outputs for them."""
        positions = self.shuffled[: min(_SURVEY, self.most_rows)]
        return positions, self.outputs(positions, budget)

    @cached_property
    def outcome_names(self) -> list[str]:
        """What each class is called where it is the true outcome, and not the decision."""
        if self._outcome_names is None:
            return self.classifier.names
        return name_classes(self.classifier.classes, self._outcome_names)

    @cached_property
    def has_truth(self) -> bool:
        try:
            return bool((self.truth >= 0).any())
        except MeaError:
            return False

    @cached_property
    def truth(self) -> Positions:
        """Each row's true class, by position, or -1 where it has none."""
        if self.target is None:
            raise MeaError("That needs the true labels. Name their column with target.")
        codes, labels = pd.factorize(self.frame[self.target])
        found = [self.classifier.position_of(label) for label in labels.tolist()]
        if strange := [label for label, at in zip(labels, found, strict=True) if at is None]:
            raise MeaError(
                f"The target holds {some(strange, 4)}, but the model's classes are "
                f"{some(self.classifier.names, 6)}. Make them agree, or name the classes with "
                "class_names."
            )
        return np.array([*found, -1])[codes]

    def _connect(
        self, adapter: Adapter, forms: Sequence[Callable[[Any], Any]], positions: Positions
    ) -> None:
        """Try the model on each form of input in turn, since a function does not say its own."""
        sample, labels, failures = self.inputs(positions), self._distinct_labels(), []
        for form in forms:
            try:
                batch = attempt(form, sample)
                self.classifier = Classifier(adapter, batch, labels=labels, **self._outputs)
                self.for_model, self.tried = (
                    form,
                    positions[: len(self.classifier.sample_decisions)],
                )
                break
            except ModelFailed as failure:
                failures.append(failure)
        else:
            raise self._misfit(failures[0].__cause__ or failures[0]) from failures[0]
        if self.target is not None and not adapter.classes and not adapter.names:
            self._doubt_the_order(positions)

    @abstractmethod
    def _misfit(self, error: BaseException) -> MeaError:
        """What to say when the model raises on the data."""

    def _doubt_the_order(self, positions: Positions) -> None:
        """A function's outputs were matched to the sorted labels. That was only a guess."""
        classifier, given = self.classifier, self.frame[self.target].iloc[positions]
        pairs = zip(given.tolist(), classifier.sample_decisions.tolist(), strict=False)
        right = [find_class(label, classifier.classes) == decided for label, decided in pairs]
        is_guess = classifier.output != "label" and isinstance(classifier.classes[0], str)
        if is_guess and len(right) >= 32 and np.mean(right) < 0.7 / len(classifier.classes):
            classifier.notes.append(
                f"The model's outputs were taken to be in the order {some(classifier.names, 6)}, "
                "and so it is wrong more often than chance. If the order is another, give it "
                "as a list in class_names."
            )

    def _distinct_labels(self) -> list[Any] | None:
        """The target's classes, in the order that scikit-learn would give them."""
        if self.target is None:
            return None
        column = self.frame[self.target].dropna()
        labels = column.unique().tolist()
        fractions = is_float_dtype(column) and (column % 1 != 0).any()
        many = is_numeric_dtype(column) and len(labels) > max(MOST_LABELS, len(column) / 2)
        if fractions or (many and self.input_kind == "table"):
            raise MeaError(
                f"The target {self.target!r} holds quantities, as for a regressor, and MEA "
                "explains classifiers only. Name the column of true classes, or leave target out."
            )
        return sorted(labels, key=lambda label: (isinstance(label, str), label))
