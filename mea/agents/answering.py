"""From a request to its answer."""

from typing import TYPE_CHECKING

from mea.agents.operations import OPERATIONS
from mea.agents.operations.job import Job
from mea.agents.team import Team
from mea.agents.wording import word
from mea.errors import MeaError, unknown
from mea.models.dataset import Dataset
from mea.progress import Progress
from mea.request import Request
from mea.results import Answer

if TYPE_CHECKING:
    from PIL.Image import Image


def answer(
    request: Request,
    dataset: Dataset,
    team: Team,
    progress: Progress,
    upload: "Image | None" = None,
) -> Answer:
    if request.unclear:
        raise MeaError(request.unclear)
    findings = []
    for name in request.operations:
        if name not in OPERATIONS:
            raise unknown("kind of question", name, OPERATIONS)
        findings += OPERATIONS[name](Job(name, request, dataset, team, progress, upload))
    return Answer(text=word(findings, request), request=request, findings=findings)
