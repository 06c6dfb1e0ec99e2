"""A tabular classifier and its data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_string_dtype

from mea.errors import MeaError, cause, some
from mea.limits import Limits
from mea.models.adapters import Adapter, adapt
from mea.models.background import Background, typical_row
from mea.models.budget import Budget
from mea.models.classifier import Classifier, ModelFailed
from mea.models.dataset import Dataset
from mea.models.groups import group_columns
from mea.models.row import MOST_DONORS, Row
from mea.models.schema import Schema, conform, find_column, numbers_only, plain_name, schema_of

_SAMPLE = 512  # rows on which the model is first tried
_SURVEY = 5000  # rows among which those with another decision are looked for


class Table(Dataset):
    """`features` holds exactly what the model is given; `groups` are the parts of a row."""

    input_kind = "table"

    def __init__(
        self,
        model: Any,
        frame: pd.DataFrame,
        *,
        target: str | None = None,
        id_column: str | None = None,
        features: Sequence[str] | None = None,
        groups: Mapping[str, Sequence[str]] | None = None,
        descriptions: Mapping[str, str] | None = None,
        frozen: Sequence[str] = (),
        limits: Limits,
        **outputs: Any,
    ) -> None:
        super().__init__(frame, target, id_column, limits)
        adapter = adapt(model)
        self.schema = schema_of(model)
        self.features = self._select(adapter, features)
        self.as_array = self.schema.columns is None and self.schema.width is not None
        self.classifier = self._connect(
            partial(Classifier, adapter, labels=self.distinct_labels(), **outputs), adapter
        )
        read = self.features.drop(columns=list(self.schema.dropped))
        self.groups = group_columns(read, groups or {})
        names = list(dict.fromkeys([*self.features, *(group.name for group in self.groups)]))
        names += [name for name in self.frame if name not in names]
        self.descriptions = {
            str(find_column(name, names)): text for name, text in (descriptions or {}).items()
        }
        self.frozen = {str(find_column(name, names)) for name in frozen}
        self._against: dict[int, Background | None] = {}
        self._decisions: np.ndarray | None = None

    def inputs(self, positions: np.ndarray) -> Any:
        return self.for_model(self.features.iloc[positions])

    def for_model(self, rows: pd.DataFrame) -> Any:
        return rows.to_numpy() if self.as_array else rows

    def facts(self) -> dict[str, str]:
        read = {plain_name(column) for group in self.groups for column in group.columns}
        unread = [name for name in self.frame if plain_name(name) not in read]
        merged = [group.name for group in self.groups if len(group.columns) > 1]
        facts = {
            "Columns": f"{len(self.groups)}: {some(group.name for group in self.groups)}",
            "Grouped": some(merged),
            "Not read": some(name for name in unread if name != self.target),
        }
        return {name: text for name, text in facts.items() if text}

    def case(self, position: int, budget: Budget) -> Row:
        row = Row(self, self.features.iloc[[position]], self.background, budget, position)
        # Under a low cut-off, a declined row can beat the average on every column.
        return (self.classifier.rule.is_custom and row.against_others()) or row

    @cached_property
    def labels(self) -> dict[str, str]:
        """What answers call each part: its description, if that is short and its own."""
        texts = {name: text.strip().rstrip(".") for name, text in self.descriptions.items()}
        uses = Counter([*texts.values(), *(group.name for group in self.groups)])
        fitting = {n: text for n, text in texts.items() if 0 < len(text) <= 60 and uses[text] == 1}
        return {group.name: fitting.get(group.name, group.name) for group in self.groups}

    @cached_property
    def background(self) -> Background:
        return self._background(self.features, self.shuffled)

    def against(self, decided: int, budget: Budget) -> Background | None:
        """The background of rows that did not get `decided`, if there are any."""
        if decided not in self._against:
            decisions = self._survey(budget)
            others = self.shuffled[: len(decisions)][decisions != decided]
            rows = self.features.iloc[others]
            self._against[decided] = self._background(rows, others, True) if len(rows) else None
        return self._against[decided]

    def _background(
        self, rows: pd.DataFrame, order: np.ndarray, others: bool = False
    ) -> Background:
        typical = typical_row(rows, self.groups, self.schema.encoded)
        return Background(typical, self.features.iloc[order[:MOST_DONORS]], others)

    def _survey(self, budget: Budget) -> np.ndarray:
        """The decisions on a sample of rows.

        Made once and paid for apart, so that the first answer is the same as later ones.
        """
        if self._decisions is None:
            apart = Budget(self.limits, budget.progress)
            size = min(_SURVEY, max(1, apart.affords(self.classifier.seconds_each) // 4))
            self._decisions = self.classifier.rule.decide(self.predict(self.shuffled[:size], apart))
        return self._decisions

    def _select(self, adapter: Adapter, features: Sequence[str] | None) -> pd.DataFrame:
        if self.schema.columns:
            return conform(self.frame, self.schema)
        if features:
            chosen = conform(self.frame, Schema(list(features)))
        else:
            chosen = self.frame.drop(columns=list({self.target, self.id_column} - {None}))
        if self.schema.width or (adapter.network and not features):
            chosen = numbers_only(chosen, self.schema.width)
        if chosen.empty:
            raise MeaError("The data has no columns that the model could read. Check the file.")
        return chosen

    def _connect(self, connect: partial[Classifier], adapter: Adapter) -> Classifier:
        sample = self.shuffled[:_SAMPLE]
        try:
            return connect(self.inputs(sample))
        except ModelFailed as failure:
            if not self.as_array and not self.schema.columns and not adapter.network:
                self.as_array = True  # A plain function may be written for either.
                try:
                    return connect(self.inputs(sample))
                except ModelFailed:
                    pass
            raise self._misfit(failure) from failure

    def _misfit(self, failure: ModelFailed) -> MeaError:
        assert failure.__cause__ is not None
        text = [name for name in self.features if is_string_dtype(self.features[name].dropna())]
        advice = "Check that the data holds the same kinds of values as when the model was fitted"
        if text := [name for name in text if name not in self.schema.encoded]:
            advice += f"; these columns were read as text: {some(text, 6)}"
        if not self.schema.columns:
            advice += (
                f". It was given {self.features.shape[1]} columns ({some(self.features, 6)}); "
                "set target, id_column or features if it takes others"
            )
        return MeaError(f"The model failed on this data ({cause(failure.__cause__)}). {advice}.")
