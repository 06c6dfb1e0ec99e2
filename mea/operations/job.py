"""One operation of one request, and the inputs that it is about."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar

from mea.agents.pipeline import ExplanationPipeline
from mea.errors import MeaError, unknown
from mea.explainers.groups.selection import Rows, select
from mea.explainers.what_if import altered
from mea.inputs.case import Case
from mea.inputs.dataset import Dataset
from mea.inputs.image.case import Picture
from mea.inputs.image.dataset import Images
from mea.inputs.tabular.dataset import Table
from mea.inputs.text.dataset import Texts
from mea.models.budget import Budget
from mea.progress import Progress
from mea.request import Filter, Request

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_ROWS = 10

C = TypeVar("C", bound=Case)


@dataclass(frozen=True)
class Job:
    operation: str
    request: Request
    dataset: Dataset
    pipeline: ExplanationPipeline
    progress: Progress
    upload: "Image | None" = None
    name_rows: Callable[[Sequence[Filter]], str] = lambda filters: "the rows"
    """A group's conditions in words."""
    story: Mapping[str, Any] = field(default_factory=dict)
    """Settings of a narrative that no question can express."""

    def budget(self) -> Budget:
        return Budget(self.dataset.limits, self.progress)

    @property
    def names_an_input(self) -> bool:
        request = self.request
        return bool(request.row_ids or request.texts or request.new_case)

    def positions(self) -> list[int]:
        """Of the rows that were named."""
        ids = self.request.row_ids
        if len(ids) > MOST_ROWS:
            raise MeaError(f"That is {len(ids)} rows. Ask about {MOST_ROWS} or fewer at a time.")
        return [self.dataset.ids.position(row_id) for row_id in ids]

    def groups(self, may_be_empty: bool = False) -> list[Rows]:
        """The rows that the question selects; or the groups that it sets side by side."""
        request, budget, among = self.request, self.budget(), self.positions()
        groups = [
            select(self.dataset, filters, among, budget, self.name_rows(filters))
            for filters in (request.filters, *[request.versus] * bool(request.versus))
        ]
        for rows in () if may_be_empty else groups:
            if not rows.size:
                named = "of those named " * bool(among)
                raise MeaError(
                    f"There are no rows {named}where {rows.name}. Try a wider condition."
                )
        if request.by and groups[0].size:
            both = len(groups) > 1
            return [
                replace(part, name=f"{rows.name} and " * both + f"{request.by} is {part.name}")
                for rows in groups
                for part in rows.split(request.by)
            ]
        return groups

    def group(self) -> Rows:
        groups = self.groups()
        if len(groups) > 1:
            raise MeaError("That can be answered for one group at a time. Ask about each in turn.")
        return groups[0]

    def originals(self) -> Iterator[Case]:
        """The inputs that were named, pasted, typed in or uploaded, each with its own budget."""
        dataset, request = self.dataset, self.request
        if request.new_case and isinstance(dataset, Table):
            case = dataset.case(None, self.budget(), request.changes)
            case.notes.append("Columns that you did not give hold their typical values.")
            yield case
        elif request.texts and isinstance(dataset, Texts):
            yield dataset.pasted(request.texts, self.budget())
        elif request.row_ids:
            positions = self.group().positions.tolist()
            yield from (dataset.case(position, self.budget()) for position in positions)
        elif request.new_case and self.upload is not None and isinstance(dataset, Images):
            yield Picture(dataset, self.upload, self.budget())
        else:
            other = {"text": ", or paste a text in quotes", "image": ", or upload a picture"}
            raise MeaError(
                f"Which row? Name one, as in 'row {dataset.ids.values[0]}'"
                f"{other.get(dataset.input_kind, '')}."
            )

    def cases(self) -> Iterator[Case]:
        """The same, after any what-if."""
        request = self.request
        is_what_if = (request.changes and not request.new_case) or request.replacement
        return (altered(case, request) if is_what_if else case for case in self.originals())

    def named_class(self, assumed: bool = True, against: bool = True) -> int | None:
        """The position of a class that the question names in one of these ways."""
        classifier, request = self.dataset.classifier, self.request
        name = (against and request.against) or (assumed and request.assumed)
        if name and classifier.position_of(name) is None:
            raise unknown("class", name, classifier.names)
        return classifier.position_of(name) if name else None

    def aimed(self, case: C) -> C:
        """The case, with the class that the question set against its decision as its rival."""
        for position in (self.named_class(against=False), self.named_class(assumed=False)):
            if position is not None and position != case.decided:
                case.rival, case.any_rival = position, False
        return case
