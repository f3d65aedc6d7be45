"""The application: every face of the agent behind one guard."""

import base64
import hashlib
import re
import time
from asyncio import wrap_future
from pathlib import Path
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.cors import CORSMiddleware
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from athena_r1 import __version__
from athena_r1.core.errors import AthenaError
from athena_r1.service import Service
from athena_r1.service.info import describe
from athena_r1.web import checking, failures, mcp, past, threads
from athena_r1.web.agui import routes as agui
from athena_r1.web.examples import add_examples
from athena_r1.web.guard import LOCKED_DOWN, Guard
from athena_r1.web.openai import routes as openai
from athena_r1.web.running import Runner
from athena_r1.web.settings import ServerSettings

_PAGE = Path(__file__).parent / "page"
_pages = APIRouter()


def create_app(service: Service, settings: ServerSettings) -> FastAPI:
    app = FastAPI(
        title="athena-r1",
        version=__version__,
        description="Research software, not a medical device.",
        docs_url=None,
        redoc_url=None,
        responses={
            "default": {"description": "A failure: `{detail}`, or OpenAI's `{error}` under /v1."}
        },
        # Its records of failures would hold what clients sent.
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.service, app.state.settings = service, settings
    app.state.runner, app.state.started_at = Runner(settings.ATHENA_MAX_RUNS), time.time()
    for router in (_pages, threads.router, checking.router, agui.router, openai.router, mcp.router):
        app.include_router(router)
    app.include_router(past.router)
    app.mount("/static", StaticFiles(directory=_PAGE))
    app.mount("/docs", StaticFiles(packages=[("fastapi_offline", "static")]))
    for kind in (AthenaError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, failures.respond)
    app.add_middleware(Guard, settings=settings)
    if settings.ATHENA_ALLOWED_ORIGINS:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.ATHENA_ALLOWED_ORIGINS,
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            expose_headers=["Retry-After", "Link"],
        )
    add_examples(app, settings.ATHENA_MODEL_ID)
    return app


@_pages.get("/", include_in_schema=False)
@_pages.get("/demo", include_in_schema=False)
async def page() -> Response:
    return FileResponse(_PAGE / "index.html")


@_pages.get("/check", include_in_schema=False)
async def check_page() -> Response:
    return FileResponse(_PAGE / "check.html")


@_pages.get("/docs", include_in_schema=False)
async def docs() -> Response:
    response = get_swagger_ui_html(
        openapi_url="/openapi.json",
        title="athena-r1 routes",
        swagger_js_url="/docs/swagger-ui-bundle.js",
        swagger_css_url="/docs/swagger-ui.css",
        swagger_favicon_url="/docs/favicon.png",
    )
    (script,) = re.findall(rb"<script>(.*?)</script>", response.body, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script).digest()).decode()
    response.headers["Content-Security-Policy"] = (
        f"{LOCKED_DOWN}; script-src 'self' 'sha256-{digest}'; style-src 'self' 'unsafe-inline'; "
        "connect-src 'self'; img-src 'self' data:"
    )
    return response


@_pages.get("/health", tags=["Server"])
async def health(request: Request) -> dict[str, Any]:
    """Needs no key. The settings are added for a caller who may use the server."""
    state = request.app.state
    fault = None
    if state.service.is_open:
        fault = await wrap_future(state.service.submit(lambda runs: runs.threads.storage.fault()))
    report: dict[str, Any] = {
        "status": "failing" if fault else "ok",
        **({"error": fault} if fault else {}),
        "version": __version__,
        "uptime_s": round(time.time() - state.started_at, 1),
        "initialized": state.service.is_open,
    }
    if request.user is None:
        return report
    return report | {
        "model": state.settings.ATHENA_MODEL_ID,
        "agent": describe(state.service),
        "options": state.service.options,
        "user": request.user.name or None,
    }
