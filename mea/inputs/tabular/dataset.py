"""A tabular classifier and its data."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api.types import is_integer_dtype, is_string_dtype

from mea.errors import MeaError, cause, some, unknown
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.tabular.background import Background, is_free_text, is_quantity, typical_row
from mea.inputs.tabular.case import MOST_DONORS, Row
from mea.inputs.tabular.changes import beyond_the_data, changed, unread
from mea.inputs.tabular.groups import Group, group_columns
from mea.inputs.tabular.value_grid import ValueGrid, value_grid
from mea.models.adapters import Adapter, adapt
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.models.schema import (
    Schema,
    conform,
    find_column,
    numbers_only,
    plain_name,
    schema_of,
    strangers,
)
from mea.request import Change, Direction, Request

_SAMPLE = 512  # rows on which the model is first tried
_PROBES = 256


class Table(Dataset):
    """`features` holds exactly what the model is given; `groups` are the parts of a row."""

    input_kind = "table"
    noun, new_noun = "row", "this case"

    def __init__(
        self,
        model: Any,
        frame: pd.DataFrame,
        *,
        features: Sequence[str] | None = None,
        groups: Mapping[str, Sequence[str]] | None = None,
        frozen: Sequence[str] = (),
        directions: Mapping[str, Direction] | None = None,
        ranges: Mapping[str, tuple[float, float]] | None = None,
        **shared: Any,
    ) -> None:
        super().__init__(frame, **shared)
        adapter = adapt(model)
        self.schema = schema_of(model)
        self.features = self._select(adapter, features)
        self._connect(adapter, self._forms(adapter), self.shuffled[:_SAMPLE])
        read = self.features.drop(columns=list(self.schema.dropped))
        self.groups = group_columns(read, groups or {})
        names = list(dict.fromkeys([*self.features, *(group.name for group in self.groups)]))
        names += [name for name in self.frame if name not in names]
        self.descriptions = {
            str(find_column(name, names)): text for name, text in self.descriptions.items()
        }
        frozen = [frozen] if isinstance(frozen, str) else frozen
        self.frozen = {str(find_column(name, names)) for name in frozen}
        self.directions = {self._quantity(name): way for name, way in (directions or {}).items()}
        self.ranges = {self._quantity(name): span for name, span in (ranges or {}).items()}
        for way in {*self.directions.values()} - {"increase", "decrease"}:
            raise unknown("direction", way, ["increase", "decrease"])
        for name, span in self.ranges.items():
            if len(span) != 2 or not span[0] <= span[1]:
                raise MeaError(f"The range of {name!r} should be its lowest and highest value.")
        self._against: dict[int, Background | None] = {}
        self._value_grids: dict[int, ValueGrid] = {}

    def with_rows(self, rows: pd.DataFrame) -> Self:
        twin, known = super().with_rows(rows), self.base.features
        added = self.inputs_of(self._flat(rows))
        for name, column in known.select_dtypes("category").items():
            if added[name].dropna().isin(column.cat.categories).all():
                added[name] = added[name].astype(object).astype(column.dtype)
        twin.features = pd.concat([known, added], ignore_index=True)
        return twin

    def new_case(self, request: Request, budget: Budget, upload: Any = None) -> Row | None:
        if not request.new_case:
            return None
        row = self.case(None, budget, request.changes)
        row.notes.append("Columns that you did not give hold their typical values.")
        return row

    def is_coded(self, name: str) -> bool:
        return name in self.schema.encoded

    @property
    def dummies(self) -> list[Group]:
        return [group for group in self.groups if group.one_hot]

    @cached_property
    def text_columns(self) -> list[str]:
        sample = self.base.features.head(_SAMPLE)
        return [name for name in sample if not self.is_coded(name) and is_free_text(sample[name])]

    def probes(self) -> pd.DataFrame:
        """Real rows and mixed ones: on the rows they were fitted to, any two full trees agree."""
        rows = self.inputs(self.shuffled[:_PROBES])
        random, mixed = np.random.default_rng(0), rows.copy()
        for group in self.groups:
            order = random.permutation(len(rows))
            for column in group.columns:
                mixed[column] = rows[column].array[order]
        return pd.concat([rows, mixed], ignore_index=True)

    def inputs(self, positions: Positions) -> pd.DataFrame:
        return self.features.iloc[positions]

    def inputs_of(self, rows: pd.DataFrame) -> pd.DataFrame:
        return conform(rows, replace(self.schema, columns=list(self.features)))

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

    def case(self, position: int | None, budget: Budget, changes: Sequence[Change] = ()) -> Row:
        """With no position, `changes` are made to the typical row."""
        own = self.background.typical if position is None else self.features.iloc[[position]]
        own = changed(self, own, changes) if changes else own
        row = Row(self, own, self.background, budget, position)
        row.notes += strangers(own, self.schema) + beyond_the_data(self, own, changes)
        # Under a low cut-off, a declined row can beat the average on every column.
        return (self.classifier.rule.is_custom and row.against_others()) or row

    def distances(self, position: int, others: Positions) -> Floats:
        """The mean over columns: of the difference in rank, or else of whether they differ."""
        rows, apart = self.features.iloc[np.append(position, others)], []
        for group in self.groups:
            column = rows[group.columns[0]]
            if len(group.columns) == 1 and is_quantity(column):
                ranks = column.rank(pct=True).fillna(-1).to_numpy(float)
                apart.append(np.abs(ranks[1:] - ranks[0]).clip(0, 1))
            else:
                codes = group.encode(rows)
                apart.append(codes[1:] != codes[0])
        return np.mean(apart, axis=0)

    @cached_property
    def labels(self) -> dict[str, str]:
        """What answers call each part: its description, if that is short and its own."""
        texts = {name: text.strip().rstrip(".") for name, text in self.descriptions.items()}
        uses = Counter([*texts.values(), *(group.name for group in self.groups)])
        fitting = {n: text for n, text in texts.items() if 0 < len(text) <= 60 and uses[text] == 1}
        return {group.name: fitting.get(group.name, group.name) for group in self.groups}

    @cached_property
    def background(self) -> Background:
        if self.base is not self:
            return self.base.background
        return self._background(self.shuffled, others_only=False)

    def part_named(self, name: str) -> int:
        """By its own name or by that of a column in it."""
        parts = {
            key: at for at, group in enumerate(self.groups) for key in (*group.columns, group.name)
        }
        if name in self.frame and plain_name(name) not in map(plain_name, parts):
            raise unread(name)
        return parts[find_column(name, list(parts))]

    def value_grid(self, part: int) -> ValueGrid:
        if part not in self._value_grids:
            group = self.groups[part]
            name = group.columns[0]
            is_category, bounds = name in self.schema.encoded, self.ranges.get(name)
            self._value_grids[part] = value_grid(self.base.features, group, is_category, bounds)
        return self._value_grids[part]

    def against(self, decided: int, budget: Budget) -> Background | None:
        """The background of rows that did not get `decided`, if there are any."""
        if decided not in self._against:
            positions, outputs = self.survey(budget)
            others = positions[self.classifier.rule.decide(outputs) != decided]
            self._against[decided] = self._background(others, True) if len(others) else None
        return self._against[decided]

    def _background(self, positions: Positions, others_only: bool) -> Background:
        rows = self.features.iloc[np.sort(positions)]
        typical = typical_row(rows, self.groups, self.schema.encoded)
        return Background(typical, self.features.iloc[positions[:MOST_DONORS]], others_only)

    def _quantity(self, name: str) -> Any:
        column = find_column(name, self.features.columns)
        if not is_quantity(self.features[column]):
            raise MeaError(f"{name!r} is not a number, so it has no direction or range.")
        return column

    def _select(self, adapter: Adapter, features: Sequence[str] | None) -> pd.DataFrame:
        if self.schema.columns:
            return conform(self.frame, self.schema)
        if features:
            chosen = conform(self.frame, Schema(list(features)))
        else:
            chosen = self.frame.drop(columns=list({self.target, self.id_column} - {None}))
            chosen = chosen.drop(columns=self.index_columns)
            concepts = [] if self.concepts is None else self.concepts.columns
            chosen = chosen.drop(columns=concepts, errors="ignore")
        if self.schema.width or (adapter.network and not features):
            chosen = numbers_only(chosen, self.schema.width)
        if chosen.empty:
            raise MeaError("The data has no columns that the model could read. Check the file.")
        return chosen

    def _forms(self, adapter: Adapter) -> list[Callable[[pd.DataFrame], Any]]:
        if network := adapter.network:
            # Whole numbers stay whole only as a second try, for a network of embedded categories.
            network.encode = lambda array: array
            floats: list[Any] = [lambda rows: rows.to_numpy(float, copy=True)]
            is_whole = all(map(is_integer_dtype, self.features.dtypes))
            return floats + [lambda rows: rows.to_numpy(np.int64, copy=True)] * is_whole
        frame, array = (lambda rows: rows), (lambda rows: rows.to_numpy())
        return [frame] if self.schema.columns else [array] if self.schema.width else [frame, array]

    def _misfit(self, error: BaseException) -> MeaError:
        text = [name for name in self.features if is_string_dtype(self.features[name].dropna())]
        advice = "Check that the data holds the same kinds of values as when the model was fitted"
        if text := [name for name in text if name not in self.schema.encoded]:
            advice += f"; these columns were read as text: {some(text, 6)}"
        if not self.schema.columns:
            advice += (
                f". It was given {self.features.shape[1]} columns ({some(self.features, 6)}); "
                "set target, id_column or features if it takes others, or text_columns or "
                "image_column if it reads those"
            )
        return MeaError(f"The model failed on this data ({cause(error)}). {advice}.")
