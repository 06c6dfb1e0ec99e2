"""From a request to its answer. The chat, the API and batch all come through here."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from mea.agents.pipeline import ExplanationPipeline
from mea.errors import MeaError, unknown
from mea.inputs.dataset import Dataset
from mea.operations import OPERATIONS
from mea.operations.job import Job
from mea.operations.reading import conditions, read_out
from mea.operations.suggestions import suggestions
from mea.progress import Progress
from mea.rendering import word
from mea.request import Request
from mea.results import Answer

if TYPE_CHECKING:
    from PIL.Image import Image


def answer(
    request: Request,
    dataset: Dataset,
    pipeline: ExplanationPipeline,
    progress: Progress,
    *,
    was_typed: bool = False,
    upload: "Image | None" = None,
    story: Mapping[str, Any] | None = None,
) -> Answer:
    """Raises `MeaError` if it cannot be answered."""
    if request.unclear:
        raise MeaError(request.unclear)
    findings = []
    for name in request.operations:
        if name not in OPERATIONS:
            raise unknown("kind of question", name, OPERATIONS)
        about = (
            dataset,
            pipeline,
            progress,
            upload,
            partial(conditions, dataset=dataset),
            story or {},
        )
        findings += OPERATIONS[name](Job(name, request, *about))
    reading = read_out(request, dataset) if was_typed else None
    return Answer(
        text=word(findings, request, reading),
        request=request,
        findings=findings,
        reading=reading,
        suggestions=suggestions(findings[-1], request, dataset),
    )
