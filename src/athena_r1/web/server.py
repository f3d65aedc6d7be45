"""The application on uvicorn: its socket, its log and its shutdown."""

import logging
import socket
import traceback
from collections.abc import Sequence

import uvicorn
from starlette.types import ASGIApp

from athena_r1.core.configuration import Layer
from athena_r1.core.errors import InputError
from athena_r1.service import Service
from athena_r1.web.app import create_app
from athena_r1.web.settings import ServerSettings

# As published: the server delegates one level down unless it is told otherwise.
DEFAULTS: Layer = {"max_agent_level": 1}


class Server(uvicorn.Server):
    def __init__(self, service: Service, settings: ServerSettings) -> None:
        self.app = create_app(service, settings)
        super().__init__(configured(self.app))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Pause the runs first, because uvicorn waits for their streams to end."""
        self.app.state.runner.stop()
        await super().shutdown(sockets)


def configured(app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        log_config=None,
        access_log=False,  # a client chooses what its paths say
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=5,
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
