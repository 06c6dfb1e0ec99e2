"""A tabular classifier and its data."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from itertools import product
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import is_integer_dtype, is_string_dtype

from mea.errors import MeaError, cause, some, unknown
from mea.inputs.connecting import Form
from mea.inputs.dataset import Dataset, Positions
from mea.inputs.frames import Native
from mea.inputs.tabular.background import (
    Background,
    balanced,
    is_free_text,
    is_quantity,
    typical_row,
)
from mea.inputs.tabular.case import MOST_DONORS, Row
from mea.inputs.tabular.categories import ANY, ReasonCodes, read_allowed, read_reason_codes
from mea.inputs.tabular.cells import BadCell, Takes, bad_cells, extremes, without_strays
from mea.inputs.tabular.changes import beyond_the_data, changed, unread
from mea.inputs.tabular.dependence import Dependence
from mea.inputs.tabular.groups import Group, group_columns
from mea.inputs.tabular.value_grid import ValueGrid, value_grid
from mea.models.adapters import adapt
from mea.models.base import Adapter, ModelFailed
from mea.models.budget import Budget
from mea.models.caller import Caller
from mea.models.decision import Floats
from mea.models.outputs import as_array, by_label
from mea.models.schema import (
    Schema,
    conform,
    find_column,
    numbers_only,
    plain_name,
    schema_of,
    strangers,
)
from mea.request import Change, Direction, Request, Value

_SAMPLE = 512  # rows on which the model is first tried
_MOST_BALANCED = 5000  # rows from which the donors of a regressor are drawn
_PROBES = 256
_MOST_COMPARED = 20_000  # rows from which to learn what values go together
_MOST_CELLS = 1_000_000  # in one call; a pipeline's dummies may be ten times as many
_FIRST_TRIES = 8  # single rows, to tell a model that fails on some from one that fails on all
_MOST_UNUSABLE = 0.2  # beyond this share, the other rows no longer stand for the data


class Table(Dataset):
    """`features` holds exactly what the model is given; `groups` are the parts of a row."""

    input_kind = "table"
    noun, new_noun = "row", "this case"
    groups: list[Group]

    def __init__(
        self,
        model: Any,
        frame: pd.DataFrame,
        *,
        native: Native | None = None,
        features: Sequence[str] | None = None,
        groups: Mapping[str, Sequence[str]] | None = None,
        frozen: Sequence[str] = (),
        directions: Mapping[str, Direction] | None = None,
        ranges: Mapping[str, tuple[float, float]] | None = None,
        allowed: Mapping[str, Sequence[Value]] | None = None,
        reason_codes: ReasonCodes | None = None,
        **shared: Any,
    ) -> None:
        super().__init__(frame, **shared)
        adapter = self.output_choice.of(adapt(model))
        self.schema, self._caller = schema_of(model), Caller()
        readable, self._strays = without_strays(self.frame, self.schema)
        self.features = self._select(readable, adapter, features)
        self._open(self._forms(adapter, native))
        fits = _MOST_CELLS // self.features.shape[1]
        self.classifier.batch_size = min(self.classifier.batch_size, fits)
        read = self.known.drop(columns=list(self.schema.dropped))
        self.groups = group_columns(read, groups or {})
        names = list(dict.fromkeys([*self.features, *(group.name for group in self.groups)]))
        names += [name for name in self.frame if name not in names]
        described = [*names, *self.classifier.names] if self.is_regression else names
        described = list(dict.fromkeys([*described, *self.output_choice.names]))
        self.descriptions = {
            str(find_column(name, described)): text for name, text in self.descriptions.items()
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
        self.allowed = read_allowed(self, allowed or {})
        """By part, the only categories that a counterfactual may move to."""
        self._reason_codes = read_reason_codes(self, reason_codes or {})

    def reason_code(self, feature: str, value: str | None, way: str | None = None) -> str | None:
        """The owner's wording, if any, for a `Part`. `way` is "low" or "high"."""
        keys = ((feature, key) for key in (value, way, ANY))
        return next((self._reason_codes[key] for key in keys if key in self._reason_codes), None)

    def with_rows(self, rows: pd.DataFrame) -> Self:
        twin, known = super().with_rows(rows), self.base.features
        readable, strays = without_strays(self._flat(rows), self.schema, share=1)
        twin._strays = {len(known) + at: bad for at, bad in strays.items()}
        added = self.inputs_of(readable)
        for name, column in known.select_dtypes("category").items():
            if added[name].dropna().isin(column.cat.categories).all():
                added[name] = added[name].astype(object).astype(column.dtype)
        twin.features = pd.concat([known, added], ignore_index=True)
        return twin

    def among(self, positions: Positions) -> Self:
        twin = super().among(positions)
        twin.known = self.features.iloc[np.sort(positions)]
        twin._against, twin._value_grids = {}, {}
        return twin

    @cached_property
    def unusable(self) -> dict[int, str]:
        """The base's are found at the start. Those of `with_rows` cost a call, when first asked."""
        added = self.features.iloc[len(self.base.frame) :].drop(index=list(self._strays))
        found = bad_cells(added, _sample_and_extremes, self._takes(), self.known[:1])
        return self.base.unusable | self._worded(self._strays | found)

    @cached_property
    def known(self) -> pd.DataFrame:
        """The rows of the background that the model can take, in their own order."""
        if self.base is not self:
            return self.base.known
        return self.features.drop(index=list(self.unusable)) if self.unusable else self.features

    def new_case(self, request: Request, budget: Budget, upload: Any = None) -> Row | None:
        if not request.new_case:
            return None
        row = self.case(None, budget, request.changes)
        row.assume_all_but(request.changes)
        return row

    def is_coded(self, name: str) -> bool:
        return name in self.schema.encoded

    @property
    def is_protected(self) -> NDArray[np.bool_]:
        """For each part. One that holds a protected column is protected as a whole."""
        protected = {*map(plain_name, self.protected)}
        names = ({*map(plain_name, (group.name, *group.columns))} for group in self.groups)
        return np.array([bool(each & protected) for each in names])

    @cached_property
    def text_columns(self) -> list[str]:
        sample = self.known.head(_SAMPLE)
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
        if self.unusable and (refused := self.unusable.keys() & np.asarray(positions).tolist()):
            raise MeaError(self.unusable[min(refused)])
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
            "Left out": " ".join(self.notes),
        }
        return {name: text for name, text in facts.items() if text}

    def case(self, position: int | None, budget: Budget, changes: Sequence[Change] = ()) -> Row:
        """With no position, `changes` are made to the typical row."""
        own = self.background.typical if position is None else self.inputs(np.array([position]))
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
        return self.background_of(self.shuffled)

    @cached_property
    def dependence(self) -> Dependence:
        if self.base is not self:
            return self.base.dependence
        most = min(_MOST_COMPARED, max(1000, _MOST_CELLS // len(self.groups)))
        rows = self.inputs(self.shuffled[:most])
        return Dependence(rows, self.groups, self.value_grid, self.text_columns)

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
            self._value_grids[part] = value_grid(self.known, group, is_category, bounds)
        return self._value_grids[part]

    def against(self, decided: int, budget: Budget) -> Background | None:
        """The background of rows that did not get `decided`, if there are any."""
        if decided not in self._against:
            positions, outputs = self.survey(budget)
            others = positions[self.classifier.rule.decide(outputs) != decided]
            self._against[decided] = self.background_of(others, True) if len(others) else None
        return self._against[decided]

    def background_of(self, positions: Positions, others_only: bool = False) -> Background:
        """`positions` are in a random order."""
        rows = self.features.iloc[np.sort(positions)]
        typical = typical_row(rows, self.groups, self.schema.encoded)
        donors = positions[:MOST_DONORS]
        if self.is_regression:
            pool = positions[: min(_MOST_BALANCED, self.most_rows)]
            traits = self.features.iloc[pool]
            if not self.classifier.is_expensive:
                predictions = self.outputs(pool, Budget(self.limits))[:, 0]
                traits = pd.concat([traits, pd.Series(predictions, traits.index)], axis=1)
            donors = pool[balanced(traits, MOST_DONORS)] if len(pool) >= len(donors) else donors
        return Background(typical, self.features.iloc[donors], others_only)

    def _quantity(self, name: str) -> Any:
        column = find_column(name, self.features.columns)
        if not is_quantity(self.features[column]):
            raise MeaError(f"{name!r} is not a number, so it has no direction or range.")
        return column

    def _select(
        self, frame: pd.DataFrame, adapter: Adapter, features: Sequence[str] | None
    ) -> pd.DataFrame:
        if self.schema.columns:
            return conform(frame, self.schema)
        if features:
            chosen = conform(frame, Schema(list(features)))
        else:
            concepts = [] if self.concepts is None else self.concepts.columns
            others = [self.target, self.id_column, *self.index_columns, *concepts]
            others += self.output_choice.names
            chosen = frame.drop(columns=others, errors="ignore")
        if self.schema.width or (adapter.network and not features):
            chosen = numbers_only(chosen, self.schema.width)
        if chosen.empty:
            raise MeaError("The data has no columns that the model could read. Check the file.")
        return chosen

    def _forms(self, adapter: Adapter, native: Native | None) -> list[Form]:
        """The ways in which the model may want its rows, the likeliest first."""
        if network := adapter.network:
            network.encode = lambda array: array
            forms: list[Form] = [(adapter, lambda rows: rows.to_numpy(float))]
            if all(map(is_integer_dtype, self.features.dtypes)):  # for embedded categories
                forms.append((adapter, lambda rows: rows.to_numpy(np.int64)))
            return forms
        frame: Form = (adapter, _as_it_is)
        array: Form = (adapter, lambda rows: rows.to_numpy())
        # An array of objects keeps the codes of categories whole beside columns of floats.
        objects: Form = (adapter, lambda rows: rows.to_numpy(object))
        own = [(adapter.converting(native.convert), _as_it_is)] if native else []
        if self.schema.columns:
            return [frame, *own]
        forms = [array, objects] if self.schema.width else [frame, array]
        return [*own, *forms] if native and native.is_sparse else [forms[0], *own, forms[1]]

    def _open(self, forms: list[Form]) -> None:
        """Connect the model, and set aside the rows that it cannot take."""
        self.unusable = {}
        self._set_aside(self._strays)
        try:
            self._connect(forms, self.shuffled[:_SAMPLE])
        except ModelFailed:
            if not self._set_aside_failures(forms):
                raise
            self._connect(forms, self.shuffled[:_SAMPLE])
        if len(self.tried) < len(self.shuffled):
            suspects = partial(extremes, only_missing=self.classifier.is_expensive)
            rows, sound = self.features.iloc[np.sort(self.shuffled)], self.inputs(self.tried[:1])
            self._set_aside(bad_cells(rows, suspects, self._takes(), sound))

    def _set_aside_failures(self, forms: list[Form]) -> bool:
        """Whether any were found. None is, where the model takes no row at all."""
        rows = self.features.iloc[self.shuffled]
        for form, first in product(forms, range(min(_FIRST_TRIES, len(rows)))):
            takes, sound = self._takes(form), rows[first : first + 1]
            if takes(sound):
                self._set_aside(found := bad_cells(rows, _sample_and_extremes, takes, sound))
                return bool(found)
        return False

    def _set_aside(self, found: Mapping[int, BadCell]) -> None:
        self.unusable |= self._worded(found)
        if len(self.unusable) > max(1, _MOST_UNUSABLE * len(self.frame)):
            raise MeaError(
                f"{self.unusable[min(self.unusable)]} It fails on {len(self.unusable):,} of the "
                f"{len(self.frame):,} rows. Prepare the data as it was when the model was fitted."
            )
        if found:
            self.shuffled = self.shuffled[~np.isin(self.shuffled, list(found))]

    def _worded(self, found: Mapping[int, BadCell]) -> dict[int, str]:
        return {
            position: f"The model cannot take row {self.ids.values[position]}: {bad}."
            for position, bad in found.items()
        }

    def _takes(self, form: Form | None = None) -> Takes:
        adapter, convert = form or (self.classifier.adapter, self.for_model)

        def takes(rows: pd.DataFrame) -> bool:
            try:
                raw = self._caller(lambda batch: adapter.call(convert(batch)), rows)
                if by_label(raw) is None:
                    as_array(raw, len(rows))
            except MeaError:
                return False
            return True

        return takes

    def _misfit(self, error: BaseException) -> str:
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
        return f"The model failed on this data ({cause(error)}). {advice}."


def _as_it_is(rows: pd.DataFrame) -> pd.DataFrame:
    return rows


def _sample_and_extremes(rows: pd.DataFrame) -> Positions:
    return np.union1d(np.arange(min(len(rows), _SAMPLE)), extremes(rows))
