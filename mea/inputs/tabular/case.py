"""One row of a table, as a `Case` whose parts are its columns."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mea.errors import MeaError, unknown
from mea.inputs.case import Baseline, Baselines, Case, Masks, Parts, Source, Variations
from mea.inputs.tabular.background import Background, is_quantity
from mea.inputs.tabular.groups import Group
from mea.inputs.tabular.masker import Masker
from mea.inputs.tabular.value_grid import ValueGrid
from mea.inputs.text.edits import Rewording, rewritten, spans_of
from mea.inputs.text.spans import bare
from mea.models.budget import Budget
from mea.models.decision import Floats
from mea.models.schema import Schema
from mea.models.value_target import ValueTarget
from mea.request import Change, Direction, Request
from mea.results import Edit, Part

if TYPE_CHECKING:
    from mea.inputs.gradients import Gradients

# Real rows for each stage. The search needs only enough to find candidates.
_SEARCH, _FINALISTS, _CHECK = 24, 160, 200
MOST_DONORS = _FINALISTS + _CHECK
_ELSEWHERE = 100  # other rows in which a column is changed: of any decision, and of another


class TableSource(Source, Protocol):
    """What a row needs of its table."""

    features: pd.DataFrame
    schema: Schema
    groups: list[Group]
    favourable: int | None
    favourable_side: str | None
    frozen: set[str]
    directions: dict[Any, Direction]
    ranges: dict[Any, tuple[float, float]]

    @property
    def known(self) -> pd.DataFrame: ...
    @property
    def labels(self) -> dict[str, str]: ...
    @property
    def text_columns(self) -> list[str]: ...
    def part_named(self, name: str) -> int: ...
    def value_grid(self, part: int) -> ValueGrid: ...
    def against(self, decided: int, budget: Budget) -> Background | None: ...
    def case(self, position: int | None, budget: Budget, changes: Sequence[Change]) -> "Row": ...


class Columns(Case):
    """An input whose parts are a table's columns."""

    input_kind = "table"
    noun = "column"

    @property
    def most_alone(self) -> tuple[int, int]:
        return len(self.parts), len(self.parts)


class Row(Columns):
    """Draw 0 is the typical row, and those after it are real rows. The masker ends with this."""

    def __init__(
        self,
        table: TableSource,
        row: pd.DataFrame,
        background: Background,
        budget: Budget,
        position: int | None = None,
    ) -> None:
        super().__init__(table, budget, position)
        self.table, self.row, self.background = table, row, background
        self.masker = Masker([background.typical, background.donors, row], table.groups)
        codes = self.masker.codes
        self._codes = codes[:-1] + np.arange(len(table.groups)) * len(codes)
        self.changes = codes[:-1] != codes[-1]
        self.parts = [self._part(group) for group in table.groups]
        self.baselines = self._plan(len(background.donors))

    def render(self, masks: Masks, draws: NDArray[np.intp]) -> Any:
        return self.table.for_model(self.rows(masks, draws))

    def rows(self, masks: Masks, draws: NDArray[np.intp]) -> pd.DataFrame:
        return self.masker.mixed(masks, np.full(len(masks), -1), draws)

    @cached_property
    def frozen(self) -> NDArray[np.bool_]:
        names = [{group.name, *map(str, group.columns)} for group in self.table.groups]
        return np.array([bool(each & self.table.frozen) for each in names])

    def assume_all_but(self, given: Sequence[Change]) -> None:
        """For a typed case: mark the columns that were left to hold their typical values."""
        named = {self.table.part_named(change.feature) for change in given}
        self.parts = [
            part.model_copy(update={"assumed": at not in named})
            for at, part in enumerate(self.parts)
        ]

    def compared_with(self, background: Background) -> "Row":
        """The same row, with masks that draw on other rows."""
        row = Row(self.table, self.row, background, self.budget, self.position)
        row.notes, row.edits, row.original = self.notes, self.edits, self.original
        row._assume_as(self)
        if isinstance(target := vars(self).get("target"), ValueTarget):  # with its reference
            row.target = target
        return row

    def keeping(self, parts: Parts) -> "Row":
        """The same row, with masks that leave these parts alone, so that no claim rests on them."""
        names = [name for part in parts for name in self.table.groups[part].columns]

        def kept(rows: pd.DataFrame) -> pd.DataFrame:
            rows = rows.copy()
            for name in names:
                rows[name] = self.row[name].repeat(len(rows)).set_axis(rows.index)
            return rows

        typical, donors = kept(self.background.typical), kept(self.background.donors)
        row = self.compared_with(replace(self.background, typical=typical, donors=donors))
        row.about_masks = self.about_masks
        return row

    def _assume_as(self, other: "Row") -> None:
        for part, theirs in zip(self.parts, other.parts, strict=True):
            part.assumed = theirs.assumed and part.value == theirs.value

    def named(self, request: Request) -> Parts:
        return tuple(dict.fromkeys(map(self.table.part_named, request.features)))

    def hiding(self, request: Request) -> "Row | None":
        return None if request.words else self  # A mask takes a whole cell.

    def altered(self, request: Request, parts: Callable[[], Parts]) -> "Row":
        in_cells, word_edits = self._reworded(request)
        if changes := [*request.changes, *in_cells]:
            new = self.table.case(self.position, self.budget, changes)
        else:
            typical = self.rows(self.masks([parts()]), np.zeros(1, dtype=np.intp))
            new = Row(self.table, typical, self.background, self.budget, self.position)
        new._assume_as(self)
        reworded = {change.feature for change in in_cells}
        new.edits = word_edits + [
            Edit(part=was, to=now.value)
            for was, now in zip(self.parts, new.parts, strict=True)
            if was.value != now.value and was.feature not in reworded
        ]
        return new

    def variations(self, parts: Parts) -> dict[int, Variations]:
        for part in parts:
            if ("variations", part) not in self.memo:
                self.memo["variations", part] = self._variations(part)
        return {part: self.memo["variations", part] for part in parts}

    def against_others(self) -> "Row | None":
        if self.background.others_only or isinstance(self.target, ValueTarget):
            return None
        decided = self.target.of_classes().decided
        background = self.table.against(decided, self.budget)
        if background is None:
            return None
        row = self.compared_with(background)
        note = "Typical and other rows here are those that the model classes as "
        note += self._other_decision
        if not self.classifier.rule.is_custom:
            note += ", since against all rows, no column counts towards this decision"
        row.about_masks.append(f"{note}.")
        return row

    def beside(self, other: "Row") -> "Row":
        """This row, with `other`'s values as the only mask."""
        row = Row(
            self.table, self.row, Background(other.row, other.row), self.budget, self.position
        )
        only = row.baselines.check[:1]
        row.baselines, row.rough = Baselines(only, only, only), False
        return row

    def standing_out(self) -> Floats:
        rarity = self.changes[1:].mean(0)
        for part, group in enumerate(self.table.groups):
            column = self.masker.frame[group.columns[0]].iloc[1:]
            if len(group.columns) == 1 and is_quantity(column) and pd.notna(column.iloc[-1]):
                rarity[part] = abs(2 * column.rank(pct=True).iloc[-1] - 1)
        return rarity

    def neighbour(self) -> dict[int, str]:
        others = self if self.background.others_only else self.against_others()
        if others is None:
            return {}
        distance = others.changes[1:].astype(float)
        for part, group in enumerate(self.table.groups):
            if is_quantity(column := others.masker.frame[group.columns[0]]) and not group.one_hot:
                ranks = column.rank(pct=True).fillna(-1).to_numpy(float)
                distance[:, part] = np.abs(ranks[1:-1] - ranks[-1]).clip(0, 1)
        nearest = 1 + int(distance.sum(1).argmin())
        differing = np.flatnonzero(others.changes[nearest]).tolist()
        return {part: others._show(self.table.groups[part], nearest) for part in differing}

    @cached_property
    def gradients(self) -> "Gradients | None":
        network = self.classifier.adapter.network
        if network is None or network.has("Embedding"):  # A category's code has no gradient.
            return None
        from mea.inputs.gradients import Gradients

        values = self.masker.frame.to_numpy(float)
        scale = np.nan_to_num(np.nanstd(values, axis=0), nan=1.0) + 1e-12
        parts = [self.masker.part_of[name] for name in self.masker.frame]
        return Gradients(
            self.classifier,
            self.target,
            self.budget,
            inputs=network.tensor(values[-1:] / scale),
            baseline=network.tensor(values[:1] / scale),
            run=lambda scaled: network(scaled * network.tensor(scale)),
            to_parts=lambda cells: np.bincount(parts, cells.ravel()).astype(float),
        )

    def _shown(self, weights: Floats | None) -> dict[str, Any]:
        return {
            "assumed": [part for part in self.parts if part.assumed],
            "compared_with": self._other_decision if self.background.others_only else None,
        }

    @property
    def _other_decision(self) -> str:
        names = self.classifier.names
        return names[1 - self.target.of_classes().decided] if len(names) == 2 else "something else"

    def _reworded(self, request: Request) -> tuple[list[Change], list[Edit]]:
        """The request's words, edited wherever they stand in a cell of free text."""
        if not request.words and not request.place:
            return [], []
        named = {self.table.groups[part].columns[0] for part in self.named(request)}
        columns = [name for name in self.table.text_columns if name in named]
        if not (columns := columns or self.table.text_columns):
            raise MeaError("The model reads no column of free text, so it has no words to change.")
        texts = [str(plain_value(self.row[name].iloc[0]) or "") for name in columns]
        for phrase in request.words:
            if not spans_of(texts, phrase):
                known = dict.fromkeys(map(bare, " ".join(texts).split()))
                raise unknown("word in this row like", phrase, known)
        edit = Rewording.of(request)
        if not (rewrite := edit.rewrite(texts)):
            raise MeaError(f"There is no text to add to. Set {columns[0]} to those words instead.")
        changes = [
            Change(feature=str(name), action="set", value=new)
            for name, old, new in zip(columns, texts, rewritten(texts, rewrite), strict=True)
            if new != old
        ]
        edits = []
        for field, start, end in rewrite:
            text = texts[field][start:end]
            part = Part(label=text, feature=str(columns[field]), text=text, start=start, end=end)
            edits.append(edit.edit(part))
        return changes, edits

    def _variations(self, part: int) -> Variations:
        """Here, the part takes real rows' values and every category. Elsewhere, rows swap theirs.

        Rows that got another decision also take this row's value. They pass every rule that it
        fails, so they show a failing rule that a second one hides.
        """
        masker, before, others = self._other_rows
        grid, single = self.table.value_grid(part), self.singles[[part]]
        values = grid.values if grid.numbers is None else grid.values.iloc[list(grid.landmarks)]
        values = values.head(4 * len(before))
        own = np.full(len(values), -1)
        rows = np.arange(len(before))
        sources = np.append(np.roll(rows, 1), np.full(len(others), -1))
        batch = [
            masker.rows(own, {name: values[name].array for name in values}),
            masker.mixed(single.repeat(len(sources), 0), np.append(rows, others), sources),
        ]
        outputs = self.table.run(pd.concat(batch, ignore_index=True), self.budget)
        on_grid, swapped, carried = np.split(outputs, [len(values), len(values) + len(rows)])
        with_real_values = self.run(single, self.baselines.check[-1:])[0][0]
        elsewhere = [(before, swapped)]
        if len(others):
            elsewhere.append((before[others], carried))
        return Variations(np.vstack([with_real_values, on_grid]), elsewhere)

    @cached_property
    def _other_rows(self) -> tuple[Masker, Floats, NDArray[np.intp]]:
        """Real rows and then this one; their outputs; and which of them got another decision."""
        count = int(np.clip(self.affordable // (24 * len(self.parts)), 2, _ELSEWHERE))
        positions, outputs = self.table.survey(self.budget)
        differs = self.target.is_changed(outputs)
        chosen = np.union1d(np.arange(len(positions))[:count], np.flatnonzero(differs)[:count])
        masker = Masker([self.table.inputs(positions[chosen]), self.row], self.table.groups)
        return masker, outputs[chosen], np.flatnonzero(differs[chosen])

    def _plan(self, donors: int) -> Baselines:
        """Share out the real rows, taking fewer where the budget or the table's width demands."""
        parts = len(self.table.groups)
        search = int(np.clip(self.affordable // (16 * parts) - 1, 1, _SEARCH))
        check = int(np.clip(self.affordable // (2 * parts + 40), 2, _CHECK))
        self.rough = search < min(_SEARCH // 3, donors) or check < min(_CHECK // 4, donors)
        finalists = max(search, min(check, _FINALISTS))
        if donors >= 2 * _SEARCH + _CHECK // 2:
            check = min(check, max(donors // 2, donors - finalists))
            finalists = min(finalists, donors - check)
        # Otherwise there are so few that the check takes them all, and has no sampling error.
        rows, typical = range(1, donors + 1), Baseline("paper", range(1))
        return Baselines(
            search=(typical, Baseline("second", rows[:search])),
            finalists=(typical, Baseline("second", rows[:finalists])),
            check=(typical, Baseline("second", rows[-check:])),
        )

    def _part(self, group: Group) -> Part:
        return Part(
            label=self.table.labels[group.name],
            feature=group.name,
            columns=[str(name) for name in group.columns],
            value=self._show(group, -1),
            typical=self._show(group, 0),
        )

    def _show(self, group: Group, position: int) -> str:
        return group.show(
            [plain_value(self.masker.arrays[name][position]) for name in group.columns]
        )


def plain_value(value: Any) -> object:
    if pd.isna(value) is True or pd.isna(value) is np.True_:
        return None
    return value.item() if isinstance(value, np.generic) else value
