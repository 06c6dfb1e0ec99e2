"""The HTTP API, as an app of its own, so that a host's schema and handlers stay as they are."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException

from mea.serving import ask, completions
from mea.serving.replies import Failure, refusal, refused
from mea.serving.service import Service

PATHS = ("/api/", "/v1/", "/openapi.json")


def create_api(service: Service) -> FastAPI:
    # FastAPI's pages for the schema load their scripts from another host.
    api = FastAPI(
        title="MEA",
        version=version("mea"),
        docs_url=None,
        redoc_url=None,
        exception_handlers={HTTPException: refused},
        responses={"4XX": {"model": Failure, "description": "Refused. The message says why."}},
    )

    @api.get("/api/health", responses={503: {"description": "The model has stopped replying."}})
    async def health(response: Response) -> dict[str, str]:
        if service.queue.is_healthy:
            return {"status": "ok"}
        response.status_code = 503
        return {"status": "stuck"}

    @api.exception_handler(RequestValidationError)
    async def invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        first = error.errors()[0]  # FastAPI's own reply would repeat the whole body.
        place = ".".join(ascii(name).strip("'") for name in first["loc"])
        return refusal(422, f"{place} is not valid. {first['msg']}. Send JSON as in openapi.json.")

    api.include_router(ask.routes(service))
    api.include_router(completions.routes(service))
    return api
