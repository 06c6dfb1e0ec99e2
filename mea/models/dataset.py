"""A classifier together with the rows that people ask about."""

from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import is_float_dtype, is_numeric_dtype

from mea.errors import MeaError, some
from mea.limits import Limits
from mea.models.budget import Budget
from mea.models.case import Case
from mea.models.classifier import Classifier
from mea.models.decision import Floats
from mea.models.outputs import MOST_LABELS
from mea.models.row_ids import RowIds
from mea.models.schema import find_column


class Dataset(ABC):
    """What tables, texts and images share. Safe to use from several threads."""

    input_kind: Literal["table", "text", "image"]
    classifier: Classifier

    def __init__(
        self, frame: pd.DataFrame, target: str | None, id_column: str | None, limits: Limits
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
        self.descriptions: dict[str, str] = {}
        self.input_columns: list[str] = []
        """The columns of `frame` that hold the texts or the images' paths."""
        self.shuffled = np.random.default_rng(0).permutation(len(frame))
        """Every sample of rows is a start of this order."""

    @abstractmethod
    def case(self, position: int, budget: Budget) -> Case:
        """The row at `position`, ready to be masked."""

    @abstractmethod
    def inputs(self, positions: np.ndarray) -> Any:
        """These rows as a batch for the model."""

    def facts(self) -> dict[str, str]:
        """How the data was read, for `mea inspect`."""
        return {"Input": f"{self.input_kind}, from {some(self.input_columns)}"}

    def predict(self, positions: np.ndarray, budget: Budget) -> Floats:
        size = self.classifier.batch_size
        batches = (positions[start : start + size] for start in range(0, len(positions), size))
        return np.concatenate([self.classifier.predict(self.inputs(b), budget) for b in batches])

    def distinct_labels(self) -> list[Any] | None:
        """The target's classes, in the order that scikit-learn would give them."""
        if self.target is None:
            return None
        column = self.frame[self.target].dropna()
        labels = column.unique().tolist()
        fractions = is_float_dtype(column) and (column % 1 != 0).any()
        many = is_numeric_dtype(column) and len(labels) > max(MOST_LABELS, len(column) / 2)
        if fractions or many:
            raise MeaError(
                f"The target {self.target!r} holds quantities, as for a regressor, and MEA "
                "explains classifiers only. Name the column of true classes, or leave target out."
            )
        return sorted(labels, key=lambda label: (isinstance(label, str), label))
