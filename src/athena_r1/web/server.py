"""The application on uvicorn: its socket, its log and its shutdown."""

import asyncio
import logging
import signal
import socket
import traceback
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, closing
from pathlib import Path
from types import FrameType
from typing import Any

import uvicorn
from fastapi import FastAPI
from uvicorn.server import HANDLED_SIGNALS

from athena_r1.core.configuration import Layer, load_settings
from athena_r1.core.errors import InputError
from athena_r1.models.traits import TRAITS
from athena_r1.service import Service
from athena_r1.web.app import create_app
from athena_r1.web.running import Runner, spread_clients
from athena_r1.web.settings import ServerSettings

# As published: the server may delegate one level down unless it is told otherwise.
_DEFAULTS: Layer = {"max_agent_level": 1}


def service_for(layers: Sequence[Layer]) -> Service:
    """All that a child gains is a context of its own. So a backend whose context never fills
    delegates only where a request, or a depth that the user set, asks for it."""
    settings = load_settings(layers)
    delegates = settings.max_agent_level > 0 or TRAITS[settings.backend].needs_compaction
    return Service([*layers, _DEFAULTS], {"call_agent": delegates})


class Server(uvicorn.Server):
    """The server in one process."""

    def __init__(self, service: Service, settings: ServerSettings) -> None:
        self.app = create_app(service, settings)
        super().__init__(configured(self.app))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Pause the runs first, because uvicorn waits for their streams to end."""
        self.app.state.runner.stop()
        await super().shutdown(sockets)


def worker_app(layers: Sequence[Layer], settings: ServerSettings, places: Path) -> FastAPI:
    """The application of one worker among several, with a service of its own."""
    service = service_for(layers)
    service.open()
    app = create_app(service, settings)
    app.state.runner = runner = Runner(settings.ATHENA_MAX_RUNS, places)
    app.add_middleware(spread_clients, runner)
    own_lifespan = app.router.lifespan_context

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[Any]:
        _on_stop_signal(runner.stop)
        with closing(service):
            async with own_lifespan(app) as state:
                yield state

    app.router.lifespan_context = lifespan
    return app


def _on_stop_signal(callback: Callable[[], None]) -> None:
    """For `Server.shutdown`'s purpose, since uvicorn's workers take no other class of server."""
    loop = asyncio.get_running_loop()
    uvicorns = {int(number): signal.getsignal(number) for number in HANDLED_SIGNALS}

    def handle(number: int, frame: FrameType | None) -> None:
        loop.call_soon_threadsafe(callback)
        if callable(handler := uvicorns[number]):
            handler(number, frame)

    for number in uvicorns:
        signal.signal(number, handle)


def configured(app: Callable[..., Any], **options: Any) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        log_config=None,
        access_log=False,  # a client chooses what its paths say
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=5,
        **options,
    )


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error}. Give another --host or --port."
        ) from error


def address_of(listening: socket.socket) -> str:
    host, port = listening.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


class DiscreetFormatter(logging.Formatter):
    """Tells where something failed but not with what, since values can be a patient's."""

    def format(self, record: logging.LogRecord) -> str:
        ours = record.name.startswith("athena_r1")
        what = record.getMessage() if ours else f"at {record.filename}:{record.lineno}"
        line = f"{self.formatTime(record)} {record.levelname} {record.name}: {what}"
        error = record.exc_info[1] if record.exc_info else None
        return "\n".join([line, *_frames(error)])


def _frames(error: BaseException | None) -> Sequence[str]:
    if error is None:
        return []
    inner = error.exceptions[0] if isinstance(error, BaseExceptionGroup) else error.__cause__
    frames = "".join(traceback.format_tb(error.__traceback__))
    return [*_frames(inner), f"{frames}{type(error).__name__}"]
