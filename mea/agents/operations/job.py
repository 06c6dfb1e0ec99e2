"""One operation of one request, and the inputs that it is about."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from mea.agents.team import Team
from mea.errors import MeaError, unknown
from mea.explainers.what_if import altered
from mea.models.budget import Budget
from mea.models.case import Case
from mea.models.dataset import Dataset
from mea.models.images import Images
from mea.models.picture import Picture
from mea.models.table import Table
from mea.models.texts import Texts
from mea.progress import Progress
from mea.request import Request

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_ROWS = 10


@dataclass(frozen=True)
class Job:
    operation: str
    request: Request
    dataset: Dataset
    team: Team
    progress: Progress
    upload: "Image | None" = None

    def budget(self) -> Budget:
        return Budget(self.dataset.limits, self.progress)

    @property
    def names_an_input(self) -> bool:
        request = self.request
        is_upload = self.upload is not None and not request.filters
        return bool(request.row_ids or request.texts or request.new_case or is_upload)

    def positions(self) -> list[int]:
        """Of the rows that were named."""
        ids = self.request.row_ids
        if len(ids) > MOST_ROWS:
            raise MeaError(f"That is {len(ids)} rows. Ask about {MOST_ROWS} or fewer at a time.")
        return [self.dataset.ids.position(row_id) for row_id in ids]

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
            yield from (dataset.case(position, self.budget()) for position in self.positions())
        elif self.upload is not None and isinstance(dataset, Images):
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

    def aimed(self, case: Case) -> Case:
        """The case, with the class that the question set against its decision as its rival."""
        for name in filter(None, (self.request.assumed, self.request.against)):
            if (position := case.classifier.position_of(name)) is None:
                raise unknown("class", name, case.classifier.names)
            if position != case.decided:
                case.rival, case.any_rival = position, False
        return case
