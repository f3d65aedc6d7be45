"""`serve`, which the published launchers in web/ start too."""

import gc
import logging
import os
import signal
import sys
import threading
import webbrowser
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from athena_r1.cli.invocation import GC_THRESHOLD, Invocation, start_log
from athena_r1.core.errors import InputError, require_extra

if TYPE_CHECKING:
    import socket

    import uvicorn

    from athena_r1.web.workers import Workers


def serve(
    call: Invocation,
    host: Annotated[
        str | None, typer.Option(help="HOST, else 127.0.0.1. Any other needs ATHENA_API_KEY.")
    ] = None,
    port: Annotated[
        str | None, typer.Option(metavar="N", help="AGUI_PORT, else 8090. 0 takes a free one.")
    ] = None,
    workers: Annotated[
        int | None,
        typer.Option(
            metavar="N", min=1, max=64, help="Processes: ATHENA_WORKERS, else one a core, up to 4."
        ),
    ] = None,
    open: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Serve the page, the thread routes, AG-UI and the OpenAI-compatible routes."""
    require_extra("web", "fastapi", "fastapi_offline", "uvicorn", "ag_ui")
    from athena_r1.web import server
    from athena_r1.web.settings import ServerSettings
    from athena_r1.web.workers import Workers, worker_count

    layers, variables = call.service.layers, server_variables()
    settings = ServerSettings.of(variables)
    host = host or variables.get("HOST") or "127.0.0.1"
    settings.check_bind(host)
    number = _port(port or variables.get("AGUI_PORT") or "8090")
    count = worker_count(workers or settings.ATHENA_WORKERS, call.service.settings)
    _prepare_process()

    with server.listen(host, number) as listening, closing(server.service_for(layers)) as service:
        service.open()  # also for workers, so that a fault shows once and an index is built once
        web: uvicorn.Server | Workers
        if count == 1:
            web = server.Server(service, settings)
        else:
            service.close()
            web = Workers(layers, settings, count, _prepare_process)
        serve_until_stopped(call, web, listening, "Ctrl-C pauses the runs and stops.", open)


def _prepare_process() -> None:
    from athena_r1.web.server import DiscreetFormatter

    start_log()
    logging.captureWarnings(True)
    for handler in logging.getLogger().handlers:
        handler.setFormatter(DiscreetFormatter())
    gc.set_threshold(GC_THRESHOLD)
    # A thread that comes back from the database or a socket waits this long for one that
    # computes. A question does so hundreds of times, and Python's default is 5 ms.
    sys.setswitchinterval(0.0005)


def serve_until_stopped(
    call: Invocation,
    web: "uvicorn.Server | Workers",
    listening: "socket.socket",
    hint: str,
    open: bool,
) -> None:
    from athena_r1.web.server import address_of

    url = address_of(listening)
    # uvicorn raises the signal again once it has stopped, and the caller's stores are open then.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        call.out.line({"url": url}, f"Serving on {url}. {hint}")
        if open:
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
        web.run([listening])


def launch(port_variable: str, port: int) -> NoReturn:
    """Run `serve` with this process's arguments, among which --port still wins."""
    from athena_r1.cli import main

    sys.argv[1:1] = ["serve", "--port", server_variables().get(port_variable, str(port))]
    main()


def server_variables() -> dict[str, str]:
    from dotenv import dotenv_values

    given = [*dotenv_values(".env", encoding="utf-8-sig").items(), *os.environ.items()]
    return {name: value for name, value in given if value}


def _port(text: str) -> int:
    if not (text.strip().isdecimal() and len(text) < 9 and int(text) < 2**16):
        raise InputError(f"The port must be a number from 0 to 65535, not {text!r}.")
    return int(text)
