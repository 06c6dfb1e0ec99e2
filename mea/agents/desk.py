"""From a request to its answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mea.agents.operations import OPERATIONS
from mea.agents.operations.job import Job
from mea.agents.router import Router
from mea.agents.suggestions import suggestions
from mea.agents.team import Team
from mea.agents.wording import word
from mea.backbones.protocol import BackboneFailed
from mea.errors import MeaError, unknown
from mea.models.dataset import Dataset
from mea.progress import Progress
from mea.request import Request
from mea.results import Answer

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class Desk:
    """All that it takes to answer. Typed questions and named kinds both go through it."""

    dataset: Dataset
    router: Router
    team: Team

    def understand(self, question: str, earlier: Sequence[Request], progress: Progress) -> Request:
        if not self.team.backbone:
            return self.router.understand(question, earlier)
        try:
            return self.router.understand_with(self.team.backbone, question, earlier, progress)
        except BackboneFailed as failure:
            # Its help is sought only where the rules would ask back, so they still do.
            request = self.router.understand(question, earlier)
            request.unclear = f"{request.unclear} (The language model could not help: {failure}.)"
            return request

    def answer(
        self,
        request: Request,
        progress: Progress,
        *,
        was_typed: bool = False,
        upload: "Image | None" = None,
        story: Mapping[str, Any] | None = None,
    ) -> Answer:
        if request.unclear:
            raise MeaError(request.unclear)
        findings = []
        for name in request.operations:
            if name not in OPERATIONS:
                raise unknown("kind of question", name, OPERATIONS)
            about = self.dataset, self.team, progress, upload, self.router.conditions, story or {}
            findings += OPERATIONS[name](Job(name, request, *about))
        reading = self.router.reading(request) if was_typed else None
        return Answer(
            text=word(findings, request, reading),
            request=request,
            findings=findings,
            reading=reading,
            suggestions=suggestions(findings[-1], request, self.dataset),
        )
