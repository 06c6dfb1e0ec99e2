"""A model together with the rows that people ask about."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_float_dtype

from mea.errors import MeaError, some, unknown
from mea.inputs.case import Case
from mea.inputs.concepts.labels import concept_reader
from mea.inputs.connecting import Form, favourable_side, first_that_fits, refuse_class_settings
from mea.inputs.row_ids import RowIds
from mea.inputs.tabular.groups import Group
from mea.inputs.truth import distinct_labels, true_classes, true_values
from mea.limits import Limits
from mea.models.base import NO_CLASSES, Adapter, Output
from mea.models.budget import Budget
from mea.models.choosing import OutputChoice
from mea.models.classes import ClassNames
from mea.models.classifier import Classifier
from mea.models.decision import Floats, Rule
from mea.models.labels import Labels
from mea.models.model import Model, Predictor
from mea.models.regressor import Regressor
from mea.models.schema import find_column, plain_name
from mea.models.target import ClassTarget, Target
from mea.models.value_target import ValueTarget
from mea.quantity import Quantity, read_description
from mea.request import Request
from mea.results import InputKind
from mea.words import count

Positions = NDArray[np.intp]

_SURVEY = 5000
_TYPICAL = 64  # pictures, or a slow model's inputs, that give the typical prediction
_LABELS_TRIED = 32  # rows on which a slow model is run to see whether the labels fit it
_QUICK = 1 / 30  # the share of limits.model_seconds that a table's group is given


@dataclass(frozen=True)
class Reference:
    """Rows to compare the data with, such as those that the model was trained on."""

    dataset: "Dataset"
    """The data, and after it these rows."""
    positions: Positions
    """Of those that the model can take, shuffled."""
    absent: list[str]
    """The columns of the data that it lacks."""
    can_run: bool
    """False if the model needs one of those, or fails on many of the rows."""
    left_out: int

    @cached_property
    def alone(self) -> "Dataset":
        """These rows in place of the data."""
        if not self.can_run:
            lacks = f" It lacks {some(self.absent)}." if self.absent else ""
            raise MeaError(
                f"The model cannot be run on the reference data.{lacks} Ask about drift, which "
                "compares the columns that it has."
            )
        twin = self.dataset.among(self.positions)
        twin.frame = twin.frame.drop(columns=self.absent)
        twin.protected = [name for name in twin.protected if name not in self.absent]
        twin.target = None if twin.target in self.absent else twin.target
        return twin


@dataclass(frozen=True)
class Challenger:
    """Another model of the same rows."""

    dataset: "Dataset"
    order: list[int]
    """For each class of the first model, its position among this one's."""
    rule: Rule
    """For outputs that have been put in that order."""


class Dataset(ABC):
    """What tables, texts and images share. Safe to use from several threads."""

    input_kind: InputKind
    noun: str
    """What one input is called."""
    new_noun: str
    """What an input is called that a question brings with it."""
    how_to_give = ""
    """How a person brings one, to follow "Name a row"."""
    takes_uploads = False
    base: Self
    """The dataset that the background is taken from: this one, except after `with_rows`."""
    groups: Sequence[Group] = ()
    """The parts of a row, where the model reads columns."""
    classifier: Model
    """A `Classifier` or a `Regressor`."""
    tried: Positions
    """The rows of `classifier.sample_decisions`."""
    for_model: Callable[[Any], Any]
    """Turns a batch of our inputs into the form that the model takes."""
    open_reference: Callable[[], Reference] | None = None
    open_challenger: Callable[[], Challenger] | None = None
    """Both wait for the first question that needs them, so that no other pays for them."""

    def __init__(
        self: Self,
        frame: pd.DataFrame,
        *,
        limits: Limits,
        target: str | None = None,
        id_column: str | None = None,
        about: str | None = None,
        descriptions: Mapping[str, str] | None = None,
        concepts: Any = None,
        class_names: ClassNames | None = None,
        outcome_names: ClassNames | None = None,
        favourable: str | int | None = None,
        protected: Sequence[str] = (),
        threshold: float | None = None,
        output: Output | None = None,
        output_name: str | int | None = None,
        output_names: Sequence[str] = (),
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
        self.output_choice = OutputChoice(output_name, [*map(str, output_names)])
        if target is None and isinstance(output_name, str) and output_name in frame:
            target = output_name
        self.target = None if target is None else find_column(target, frame.columns)
        self.id_column = None if id_column is None else find_column(id_column, frame.columns)
        self.base = self
        self.index_columns = [
            name for name in frame.index.names if name is not None and name not in frame
        ]
        """Named levels of the index. They are columns of `frame` too, to filter and split by."""
        self.ids = self.ids_of(frame)
        self.frame = self._flat(frame)
        self.about = about
        """What the model is for and what a row is, in its owner's words."""
        self.descriptions = dict(descriptions or {})
        self._concepts_of = concept_reader(concepts, self.frame, self.ids, self.target)
        self.concepts = self._concepts_of(self.frame, self.ids)
        """Rows by concepts: 1, 0, or NaN where it is not known."""
        self.input_columns: list[str] = []
        """The columns of `frame` that hold the texts or the images' paths."""
        self.shuffled = np.random.default_rng(0).permutation(len(frame))
        """The rows of `base`. Every sample of rows is a start of this order."""
        self._outputs: dict[str, Any] = {
            "class_names": class_names,
            "threshold": threshold,
            "output": output,
        }
        self._outcome_names, self._favourable = outcome_names, favourable
        self.favourable: int | None = None
        """The position of the class that a person wants, if it was named."""
        self.favourable_side: str | None = None
        """The same for a regressor: `HIGH` or `LOW`."""
        self.protected = [protected] if isinstance(protected, str) else list(protected)
        """Columns that are audited and never offered as a change. The model need not read them."""

    def as_shown(self, column: pd.Series) -> pd.Series:
        """A column of `frame`, as answers show it and conditions test it."""
        return column

    def with_rows(self, rows: pd.DataFrame) -> Self:
        """For explaining other rows, with the same model and background. The model is not run.

        They are the last `len(rows)` positions, and their ids hide any equal ones in `base`. No
        sample, typical value or grid draws on them, so no answer depends on what else is there.
        """
        base, added = self.base, self._flat(rows)
        twin = copy.copy(self)
        for name in ("truth", "true_values", "has_truth", "unusable", "size", "_known"):
            vars(twin).pop(name, None)
        twin.ids = RowIds(self.ids_of(rows).given, after=base.ids)
        twin.frame = pd.concat([base.frame, added], ignore_index=True)
        if base.concepts is not None:
            labels = self._concepts_of(added, self.ids_of(rows))
            twin.concepts = pd.concat([base.concepts, labels], ignore_index=True)
        return twin

    def without_ids(self) -> Self:
        """The same, for adding rows from elsewhere, which have no ids or concepts."""
        twin = copy.copy(self)
        twin.base, twin.id_column, twin.index_columns, twin.concepts = twin, None, [], None
        return twin

    def among(self, positions: Positions) -> Self:
        """The same, with every group, sample and typical value drawn from these rows alone."""
        twin = copy.copy(self)
        for name in vars(self):
            if isinstance(getattr(type(self), name, None), cached_property):
                del vars(twin)[name]
        twin.base, twin.shuffled, twin.size, twin.unusable = twin, positions, len(positions), {}
        return twin

    @cached_property
    def size(self) -> int:
        """How many rows a share of all the data is a share of."""
        return len(self.frame)

    @property
    def has_reference(self) -> bool:
        return self.open_reference is not None

    @property
    def has_challenger(self) -> bool:
        return self.open_challenger is not None

    @cached_property
    def reference(self) -> Reference:
        if self.open_reference is None:
            raise MeaError(
                "There is no reference data to compare with. Pass the training data as reference, "
                "or name a column that splits the rows, such as a date."
            )
        return self.open_reference()

    @cached_property
    def challenger(self) -> Challenger:
        if self.open_challenger is None:
            raise MeaError("There is no other model to compare with. Pass one as challenger.")
        return self.open_challenger()

    def with_predictor(self, predictor: Predictor) -> Self:
        """The same, with each budgeted call of the model going through `predictor`.

        The survey of the background is made once for all, and so does not.
        """
        twin = copy.copy(self)
        twin.classifier = self.classifier.with_predictor(predictor)
        return twin

    @cached_property
    def unusable(self) -> dict[int, str]:
        """By position, why the model cannot take a row. No sample or group holds such a row."""
        return {}

    @property
    def notes(self) -> list[str]:
        """What an answer about many rows must add."""
        if not (unusable := self.base.unusable):
            return []
        verb = "is" if len(unusable) == 1 else "are"
        return [f"{count(len(unusable), 'row')} {verb} left out. {unusable[min(unusable)]}"]

    def ids_of(self, rows: pd.DataFrame) -> RowIds:
        return RowIds(rows.index if self.id_column is None else rows[self.id_column])

    @abstractmethod
    def new_case(self, request: Request, budget: Budget, upload: Any = None) -> Case | None:
        """The input that a question types in, pastes or uploads, if it does."""

    def upload(self, source: Any) -> Any:
        """A file that a person attached, opened for `new_case`."""
        raise MeaError(
            f"This model reads {self.input_kind}s, so it cannot be asked about a picture."
        )

    @property
    def text_columns(self) -> list[str]:
        """The columns of `frame` that hold free text."""
        return []

    def is_unread(self, name: str) -> bool:
        """Whether the data has this column and the model does not read it."""
        parts = (key for group in self.groups for key in (*group.columns, group.name))
        read = {*map(plain_name, [*self.input_columns, *parts])}
        return plain_name(name) not in read and plain_name(name) in map(plain_name, self.frame)

    def is_coded(self, name: str) -> bool:
        """Whether the model treats this column as categories, even if it holds numbers."""
        return False

    @property
    def dummies(self) -> list[Group]:
        """The sets of one-hot columns."""
        return [group for group in self.groups if group.one_hot]

    @abstractmethod
    def probes(self) -> Any:
        """A batch that tells models apart. Its size is fixed, whatever the model's speed."""

    def contents(self, name: str) -> Iterator[Any]:
        """What a column holds, for the fingerprint of the data."""
        column = self.frame[name]
        cells = column.map(repr) if column.dtype == object else column
        if is_float_dtype(cells):
            cells = cells + 0.0  # which turns -0.0 into 0.0: pandas hashes them alike only from 3.1
        yield pd.util.hash_pandas_object(cells, index=False).to_numpy()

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
        outputs, is_known = self._known
        new = pd.unique(positions[~is_known[positions]])
        for start in range(0, len(new), size):
            batch = new[start : start + size]
            outputs[batch] = self.run(self.inputs(batch), apart)
            is_known[batch] = True
        return outputs[positions]

    @cached_property
    def _known(self) -> tuple[Floats, NDArray[np.bool_]]:
        rows = len(self.frame)
        return np.empty((rows, len(self.classifier.classes))), np.zeros(rows, dtype=bool)

    @cached_property
    def most_rows(self) -> int:
        """How many rows an answer about a group may run the model on."""
        in_all = Budget(self.limits).affords(self.classifier.seconds_each)
        quick = Budget(self.limits).affords(self.classifier.seconds_each / _QUICK)
        return max(1, min(max(quick, _SURVEY // 2), in_all // 3))

    def survey(self, budget: Budget) -> tuple[Positions, Floats]:
        """A sample of all rows, and the model's outputs for them."""
        positions = self.shuffled[: min(_SURVEY, self.most_rows)]
        return positions, self.base.outputs(positions, budget)

    @property
    def is_regression(self) -> bool:
        return self.classifier.output == "value"

    @cached_property
    def quantity(self) -> Quantity:
        """What a regressor predicts."""
        if self.base is not self:
            return self.base.quantity
        assert self.is_regression
        is_slow = self.classifier.is_expensive or self.input_kind == "image"
        positions = self.shuffled[: min(_TYPICAL if is_slow else _SURVEY, self.most_rows)]
        try:
            values = self.outputs(positions, Budget(self.limits))
        except MeaError:  # such as a damaged picture; the first sample must do
            values = self.outputs(self.tried, Budget(self.limits))
        name = self.classifier.names[0]
        described = {plain_name(key): text for key, text in self.descriptions.items()}
        description = described.get(plain_name(name))
        label, units = read_description(name, description)
        return Quantity(
            name=name,
            label=label,
            description=description,
            units=units,
            typical=values.mean(),
            spread=values.std() if np.ptp(values) else 1.0,
            rows=len(values),
        )

    def target_of(self, outputs: Floats) -> Target:
        """What is explained about an input that got these outputs."""
        if self.is_regression:
            return ValueTarget.of(self.quantity, outputs, self.classifier.noise)
        return ClassTarget.of(self.classifier, outputs)

    @cached_property
    def true_values(self) -> Floats:
        """For a regressor, each row's true value, or NaN where it has none."""
        if self.target is None:
            raise MeaError("That needs the true values. Name their column with target.")
        return true_values(self.frame[self.target])

    @property
    def outcome_names(self) -> list[str]:
        """What each class is called where it is the true outcome, and not the decision."""
        return self.classifier.names if self.is_regression else self._labels.names

    def outcome_position(self, value: Any) -> int | None:
        """Of the class that a label of the target, an outcome's name or a class's stands for."""
        if self.is_regression:
            raise MeaError(NO_CLASSES)
        return self._labels.position_of(value)

    @cached_property
    def has_truth(self) -> bool:
        try:
            known = ~np.isnan(self.true_values) if self.is_regression else self.truth >= 0
            return bool(known.any())
        except MeaError:
            return False

    @cached_property
    def truth(self) -> Positions:
        """Each row's true class, by position, or -1 where it has none."""
        if self.is_regression:
            raise MeaError(NO_CLASSES)
        if self.target is None:
            raise MeaError("That needs the true labels. Name their column with target.")
        if doubt := self.base._doubt:
            raise MeaError(doubt.public)
        return true_classes(self.frame[self.target], self._labels, self.classifier.names)

    @cached_property
    def _doubt(self) -> MeaError | None:
        """The question to ask if the labels may be coded otherwise than the model's classes."""
        labels, decisions = self._labels, self.classifier.sample_decisions
        codes = pd.Index(labels.labels, dtype=object).get_indexer(self.frame[self.target])
        positions = self.tried
        truth = np.array([*(labels.positions or [-1] * len(labels.labels)), -1])[codes[positions]]
        if len(positions) < _LABELS_TRIED and np.mean(truth == decisions) < 0.5:
            with suppress(MeaError):  # such as a damaged picture; the first sample must do
                more = self.shuffled[: min(_LABELS_TRIED, self.most_rows)]
                outputs = self.outputs(more, Budget(self.limits))
                positions, decisions = more, self.classifier.rule.decide(outputs)
        known = codes[positions] >= 0
        return labels.doubt(codes[positions][known], decisions[known])

    def _flat(self, rows: pd.DataFrame) -> pd.DataFrame:
        flat = rows.reset_index(drop=True)
        for name in self.index_columns:
            flat[name] = rows.index.get_level_values(name)
        return flat

    def _connect(self, forms: Sequence[Form], positions: Positions) -> None:
        is_regression = (self._outputs["output"] or forms[0][0].output) == "value"
        if is_regression:
            refuse_class_settings(self._outputs | {"outcome_names": self._outcome_names})
            self.favourable_side = favourable_side(self._favourable)
        labels = None
        if self.target is not None and not is_regression:
            labels = distinct_labels(self.frame[self.target], may_be_many=bool(self.input_columns))

        def model(adapter: Adapter, batch: Any) -> Model:
            if is_regression:
                return Regressor(adapter, batch, str(self.target or adapter.output_name or "value"))
            return Classifier(adapter, batch, labels=labels, **self._outputs)

        sample = self.inputs(positions)
        self.classifier, self.for_model = first_that_fits(forms, sample, model, self._misfit)
        self.tried = positions[: len(self.classifier.sample_decisions)]
        if isinstance(self.classifier, Classifier):
            self._match_classes(self.classifier, labels)

    def _match_classes(self, classifier: Classifier, labels: list[Any] | None) -> None:
        self._labels = Labels(labels or [], classifier, self._outcome_names)
        if self._favourable is not None:
            self.favourable = classifier.position_of(self._favourable)
            if self.favourable is None:
                raise unknown("class", self._favourable, classifier.names)
        if classifier.guessed_order and self._doubt:  # Then a decision's name is in doubt too.
            classifier.notes.append(
                f"The model's outputs were taken to be in the order {some(classifier.names, 6)}, "
                "and so it is wrong more often than chance. If the order is another, give it "
                "as a list in class_names."
            )

    @abstractmethod
    def _misfit(self, error: BaseException) -> str:
        """What to say when the model raises on the data."""
