"""One operation of one request, and the inputs that it is about."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from mea.agents.pipeline import ExplanationPipeline
from mea.errors import MeaError
from mea.explainers.groups.columns import class_position
from mea.explainers.groups.performance import leading
from mea.explainers.groups.selection import Rows, select
from mea.explainers.what_if import altered
from mea.inputs.case import Case
from mea.inputs.dataset import Dataset
from mea.inputs.tabular.changes import beyond_the_data, changed, stopped_at_zero
from mea.inputs.tabular.dataset import Table
from mea.inputs.text.dataset import Texts
from mea.models.budget import Budget
from mea.progress import Progress
from mea.rendering.conditions import changes, conditions, in_band, which_rows
from mea.request import Request
from mea.results import Line, Result
from mea.words import count, percent

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_ROWS = 10
LISTED, _MOST_LISTED = 5, 50

C = TypeVar("C", bound=Case)
L = TypeVar("L", bound=Line)
R = TypeVar("R", bound=Result)


@dataclass(frozen=True)
class Job:
    operation: str
    request: Request
    dataset: Dataset
    pipeline: ExplanationPipeline
    progress: Progress
    upload: "Image | None" = None
    story: Mapping[str, Any] = field(default_factory=dict)
    """Settings of a narrative that no question can express."""
    open_case: Callable[[int, Budget], Case] | None = None
    """In place of `dataset.case`, for a caller that keeps what the model has said about a row."""
    most_listed: int = _MOST_LISTED

    def budget(self) -> Budget:
        return Budget(self.dataset.limits, self.progress)

    @property
    def table(self) -> Table:
        """The dataset, for a method whose only input is a table."""
        assert isinstance(self.dataset, Table)
        return self.dataset

    def named_class(self, assumed: bool = True, against: bool = True) -> int | None:
        """The position of a class that the question names in one of these ways."""
        name = (against and self.request.against) or (assumed and self.request.assumed)
        return class_position(self.dataset, name) if name else None

    def named_side(self) -> str | None:
        """The same for a regressor: `HIGH` or `LOW`."""
        return self.request.towards or self.request.against or self.request.assumed

    def class_towards(self) -> int | None:
        """The class that parts are said to push towards, or else one that is named."""
        towards = self.request.towards
        return class_position(self.dataset, towards) if towards else self.named_class()

    def classes(self, seen: Sequence[np.ndarray]) -> list[int]:
        """Those worth listing: the one that was named, and then the commonest of those `seen`."""
        total = len(self.dataset.classifier.names)
        return leading(np.concatenate(seen), total, self.named_class(), self.request.top)

    def listed(self, usually: int = LISTED) -> int:
        return min(self.request.top or usually, self.most_listed)

    # Inputs, one at a time

    def positions(self) -> list[int]:
        """Of the rows that were named."""
        ids = self.request.row_ids
        if len(ids) > MOST_ROWS:
            raise MeaError(f"That is {len(ids)} rows. Ask about {MOST_ROWS} or fewer at a time.")
        return [self.dataset.ids.position(row_id) for row_id in ids]

    def case(self, position: int, budget: Budget | None = None) -> Case:
        return (self.open_case or self.dataset.case)(position, budget or self.budget())

    def pasted(self) -> list[Case]:
        """One case for each text or, if the model reads pairs, for each two."""
        dataset, texts = self.dataset, self.request.texts
        assert isinstance(dataset, Texts)
        starts = range(0, len(texts), width := len(dataset.input_columns))
        if len(starts) > MOST_ROWS:
            raise MeaError(
                f"That is {len(starts)} texts. Ask about {MOST_ROWS} or fewer at a time."
            )
        return [dataset.pasted(texts[at : at + width], self.budget()) for at in starts]

    def originals(self) -> Iterator[Case]:
        """The inputs that were named, pasted, typed in or uploaded, each with its own budget."""
        dataset, request = self.dataset, self.request
        if request.texts:
            yield from self.pasted()
        elif new := dataset.new_case(request, self.budget(), self.upload):
            yield new
        elif request.row_ids:
            yield from map(self.case, self.group().positions.tolist())
        elif request.filters:
            raise MeaError(
                f"Which rows? I answer that for up to {MOST_ROWS} named rows at a time, so ask to "
                "see the group and name some. For letters, stories or reasons in bulk, there is "
                "the command mea batch."
            )
        else:
            row = dataset.ids.values[0]
            raise MeaError(f"Which row? Name one, as in 'row {row}'{dataset.how_to_give}.")

    def cases(self) -> Iterator[Case]:
        """The same, after any what-if. Words or an area with no replacement are taken away."""
        request = self.request
        edits = request.words or request.replacement or request.place or request.box
        is_what_if = edits or (request.changes and not request.new_case)
        return (altered(case, request) if is_what_if else case for case in self.originals())

    def aimed(self, case: C) -> C:
        """The case, with the class that the question set against its decision as its rival."""
        if self.dataset.is_regression:
            return case
        for position in (self.named_class(against=False), self.named_class(assumed=False)):
            if position is not None:
                case.aim(position)
        return case

    # Groups of rows

    @property
    def compares(self) -> bool:
        return bool(self.request.by or self.request.versus)

    def groups(self, may_be_empty: bool = False) -> list[Rows]:
        """The rows that the question selects, or the groups that it sets side by side.

        They are chosen as the data stands, and then take the question's what-if.
        """
        request, budget, among = self.request, self.budget(), self.positions()
        selections = [request.filters, request.versus] if request.versus else [request.filters]
        groups = [
            select(self.dataset, filters, among, budget, conditions(filters, self.dataset))
            for filters in selections
        ]
        for rows in groups:
            if not rows.size and not may_be_empty:
                named = "of those named " if among else ""
                sample = " in the sample that was tried" if rows.scale > 1 else ""
                raise MeaError(
                    f"There are no rows {named}where {rows.name}{sample}. Try a wider condition."
                )
        if request.by and any(rows.size for rows in groups):
            groups = [part for rows in groups if rows.size for part in self._split(rows)]
        return [replace(rows, changes=request.changes) for rows in groups]

    def group(self) -> Rows:
        return self.groups()[0]

    def labelled(self) -> list[Rows]:
        """As `groups`, with only the rows that have a true label."""
        known = [each for rows in self.groups() if (each := rows.labelled()).size]
        if not known:
            raise MeaError(f"None of those rows has a true {self._truth}.")
        return known

    @property
    def _truth(self) -> str:
        return "value" if self.dataset.is_regression else "label"

    def lines(self, groups: Sequence[Rows], measure: Callable[[Rows], Sequence[L]]) -> list[L]:
        """Each group's lines, with its name where groups are set side by side."""
        return [
            line.model_copy(update={"group": rows.name}) if self.compares else line
            for rows in groups
            for line in measure(rows)
        ]

    def result(
        self,
        kind: type[R],
        groups: Sequence[Rows],
        *,
        ran: bool = False,
        ran_on: int | None = None,
        notes: Sequence[str] = (),
        **own: Any,
    ) -> R:
        """A result about groups, from its `own` fields, with their sizes, cost and caveats.

        `ran` says that the model was run on each group's sample, and `ran_on` that it was run on
        only so many rows.
        """
        dataset, size = self.dataset, sum(rows.size for rows in groups)
        if ran:
            ran_on = sum(len(rows.sample) for rows in groups)
        notes = [*notes, *self.supposing(groups), *(dataset.classifier.notes if ran_on else ())]
        if not self.request.row_ids and not self.request.new_case:
            notes += dataset.notes
        if (scale := max(rows.scale for rows in groups)) > 1:
            notes.append(
                f"Sizes are estimated from a random {percent(1 / scale)} of the rows in question."
            )
        is_named = self.request.row_ids and size == len(groups[0].positions) == 1
        shared: dict[str, Any] = {
            "kind": self.operation,
            "input_kind": dataset.input_kind,
            "row_id": dataset.ids.values[groups[0].positions[0]] if is_named else None,
            "unit": dataset.classifier.rule.unit,
            "effect_unit": dataset.classifier.rule.unit,
            "quantity": dataset.quantity if dataset.is_regression else None,
            "rows": size,
            "sampled": ran_on if ran_on and ran_on < size else None,
            "model_calls": groups[0].budget.calls,
            "estimated": scale > 1,
            "notes": notes,
        }
        return kind(**shared | self.naming() | own)

    def labelled_result(self, kind: type[R], groups: Sequence[Rows], **own: Any) -> R:
        """As `result`, for what `labelled` gave. It says how many rows that left out."""
        result = self.result(kind, groups, **own)
        if left := sum(rows.size for rows in self.groups()) - sum(rows.size for rows in groups):
            result.notes.append(f"This leaves out {count(left, 'row')} with no true {self._truth}.")
            result.group = f"{result.group} (leaving out those with no {self._truth})"
        return result

    def naming(self) -> dict[str, Any]:
        """The fields of a finding that say which rows it is about, and under which what-if."""
        request, dataset = self.request, self.dataset
        group = which_rows(request.filters, dataset)
        if request.versus:
            group = "in the two groups"
        elif request.row_ids:
            group = f"that you named, {group}" if request.filters else "that you named"
        return {"group": group, "supposed": changes(request.changes, dataset) or None}

    def supposing(self, groups: Sequence[Rows]) -> list[str]:
        """What a reader should know of a what-if."""
        if not (edits := groups[0].changes):
            return []
        before = self.table.inputs(np.unique(np.concatenate([rows.sample for rows in groups])))
        beyond = beyond_the_data(self.table, changed(self.table, before, edits), edits)
        return [*beyond, *stopped_at_zero(self.table, before, edits)]

    def _split(self, rows: Rows) -> Iterator[Rows]:
        by = str(self.request.by)
        for part in rows.split(by, self.request.bands):
            name = in_band(self.dataset, by, part.name)
            yield replace(part, name=f"{rows.name} and {name}" if self.request.versus else name)
