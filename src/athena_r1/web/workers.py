"""The server in several of uvicorn's worker processes, which share a socket and a database."""

import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from uvicorn.config import STARTUP_FAILURE
from uvicorn.supervisors.multiprocess import SIGNALS, Multiprocess

from athena_r1.core.configuration import Layer, load_settings
from athena_r1.core.errors import AthenaError, InputError
from athena_r1.core.settings import Backend, Settings
from athena_r1.web.settings import ServerSettings

if TYPE_CHECKING:
    from starlette.types import ASGIApp

# Each takes some 300 MB, and a container may see far more cores than it is given.
_MOST_BY_DEFAULT = 4
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def worker_count(asked: int | None, settings: Settings) -> int:
    in_memory = settings.database is None or settings.database.get_secret_value() == ":memory:"
    if asked and asked > 1 and in_memory:
        raise InputError(
            "Workers cannot share threads that are kept in memory. "
            "Give --workers 1, or a file or a Postgres URL as --database."
        )
    if asked:
        return asked
    return 1 if in_memory or _holds_weights(settings) else min(_cores(), _MOST_BY_DEFAULT)


def _holds_weights(settings: Settings) -> bool:
    """Each worker would load a copy, and one copy already keeps every core busy."""
    has_own_retriever = settings.rag_model not in {"lexical", Settings().rag_model}
    return settings.local or settings.backend is Backend.EMBEDDED or has_own_retriever


def _cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Workers:
    """uvicorn replaces a worker that dies. Settings and keys reach a worker through a pipe.

    `prepare` is the first thing that each worker calls.
    """

    def __init__(
        self,
        layers: Sequence[Layer],
        settings: ServerSettings,
        count: int,
        prepare: Callable[[], None],
    ) -> None:
        arguments, *ambient = layers
        share = max(1, load_settings(layers).openfda_rate // count)
        self._layers = [{**arguments, "openfda_rate": share}, *ambient]
        self._settings = settings
        self._count = count
        self._prepare = prepare

    def run(self, sockets: list[socket.socket]) -> None:
        from athena_r1.web.server import configured

        with tempfile.TemporaryDirectory(prefix="athena-r1-runs-") as places:
            config = configured(
                partial(self._app, Path(places)),
                factory=True,
                workers=self._count,
                timeout_worker_healthcheck=30,  # a busy worker is not a dead one
            )
            # uvicorn would take a closed terminal as a call to restart, and others to add workers.
            kept = {one: signal.getsignal(one) for one in SIGNALS if one not in _STOP_SIGNALS}
            supervisor = Multiprocess(config, sockets)
            for number, handler in kept.items():
                signal.signal(number, handler)
            supervisor.run()
        if any(process.exitcode == STARTUP_FAILURE for process in supervisor.processes):
            raise AthenaError("A worker could not start. The line above says why.")

    def _app(self, places: Path) -> "ASGIApp":
        """Runs in the worker, which imports the rest only now that it answers uvicorn's pings."""
        threading.Thread(target=_end_with_parent, daemon=True).start()
        self._prepare()
        from athena_r1.web.server import worker_app

        try:
            return worker_app(self._layers, self._settings, places)
        except AthenaError as error:
            print(error, file=sys.stderr)
            sys.exit(STARTUP_FAILURE)


def _end_with_parent() -> None:
    """A killed server must leave nothing behind that holds its port or its threads."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
