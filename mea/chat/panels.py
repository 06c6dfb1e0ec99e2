"""The routes behind the first screen, the list of rows and the form. Only the page calls them."""

import io
from collections.abc import Callable
from functools import cache
from typing import Annotated, Any, TypeVar

import fastapi
from fastapi import APIRouter, HTTPException, Query, Response
from pydantic import ValidationError

from mea.agents.pipeline import ExplanationPipeline
from mea.chat import form
from mea.chat.archive import Archive
from mea.chat.overview import overview
from mea.chat.rows import Listing
from mea.errors import MeaError
from mea.inputs.image.dataset import Images
from mea.operations.answering import answer
from mea.operations.job import Job
from mea.operations.reading import read_out
from mea.progress import Progress
from mea.rendering import figures
from mea.request import Request
from mea.results import Finding
from mea.serving.service import Service
from mea.words import class_label

T = TypeVar("T")

_THUMBNAIL = (320, 320)


def routes(service: Service, archive: Archive) -> APIRouter:
    router, dataset = APIRouter(), service.agent.dataset
    no_agents = ExplanationPipeline(None)
    introduction = cache(lambda: overview(dataset))

    async def listed(request: Request, search: str, written: Callable[[Listing], T]) -> T:
        return await service.run(
            lambda progress: written(Listing.of(request, dataset, progress).matching(search))
        )

    async def download(request: Request, search: str) -> Response:
        name = "mistakes" if request.operations == ["mistakes"] else f"{dataset.noun}s"
        headers = {"Content-Disposition": f'attachment; filename="{name}.csv"'}
        content = await listed(request, search, Listing.csv)
        # Excel reads UTF-8 only after its mark.
        return Response(content.encode("utf-8-sig", "replace"), 200, headers, "text/csv")

    @router.get("/page/overview")
    async def introduce() -> Any:
        if introduction.cache_info().currsize:  # Then it need not wait behind any question.
            return introduction()
        return await service.run(lambda _: introduction())

    @router.get("/page/rows")
    async def rows(
        request: str,
        search: Annotated[str, Query(max_length=200)] = "",
        start: Annotated[int, Query(ge=0)] = 0,
        size: Annotated[int, Query(ge=1, le=100)] = 10,
    ) -> Any:
        return await listed(_parsed(request), search, lambda found: found.page(start, size))

    @router.get("/page/rows.csv")
    async def all_rows(request: str, search: Annotated[str, Query(max_length=200)] = "") -> Any:
        return await download(_parsed(request), search)

    @router.get("/chats/{chat}/{id}/rows.csv")
    async def rows_of_an_answer(chat: str, id: str, request: fastapi.Request) -> Any:
        return await download(archive.still_true(chat, id, request).request, "")

    @router.get("/chats/{chat}/{id}/list")
    def list_of_an_answer(chat: str, id: str, request: fastapi.Request) -> Any:
        whole = archive.still_true(chat, id, request).request.model_copy(update={"top": None})
        return {
            "label": read_out(whole, dataset),
            "request": whole.model_dump(exclude_defaults=True),
        }

    @router.get("/page/pictures/{position}")
    def thumbnail(position: int) -> Response:
        if not (isinstance(dataset, Images) and 0 <= position < len(dataset.frame)):
            raise HTTPException(404, "There is no such picture.")
        try:
            (picture := dataset.photo(position).copy()).thumbnail(_THUMBNAIL)
        except MeaError:
            raise HTTPException(404, "This picture cannot be read.") from None
        picture.save(file := io.BytesIO(), "JPEG", quality=85)
        return Response(file.getvalue(), 200, {"Cache-Control": "no-store"}, "image/jpeg")

    @router.post("/page/form")
    async def fields(subject: Request) -> Any:
        return await service.run(
            lambda progress: form.fields(Job("predict", subject, dataset, no_agents, progress))
        )

    @router.post("/page/preview")
    async def preview(subject: Request) -> Any:
        """What the model makes of the form as it stands."""
        request = subject.model_copy(update={"operations": ["predict"]})

        def predict(progress: Progress) -> str:
            return _predicted(answer(request, dataset, no_agents, progress).findings[0])

        return {"text": await service.run(predict)}

    router.include_router(archive.routes)
    return router


def _parsed(request: str) -> Request:
    try:
        return Request.model_validate_json(request)
    except ValidationError:
        raise HTTPException(422, "That is not a request.") from None


def _predicted(finding: Finding) -> str:
    if finding.quantity and finding.value is not None:
        return finding.quantity.show(finding.value)
    decision = class_label(finding.predicted)
    if finding.unit == "label":
        return decision
    watched = finding.threshold[0] if finding.threshold else str(finding.predicted)
    what = f"{finding.unit} of {class_label(watched)}" if finding.threshold else finding.unit
    return f"{decision} ({what}: {figures.output(finding, finding.outputs[watched])})"
