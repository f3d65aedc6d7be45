"""`serve`, which the published launchers in web/ start too."""

import logging
import os
import signal
import sys
import threading
import webbrowser
from contextlib import closing, suppress
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from athena_r1.cli.invocation import Invocation
from athena_r1.core.errors import InputError, require_extra

if TYPE_CHECKING:
    import socket

    import uvicorn


def serve(
    call: Invocation,
    host: Annotated[
        str | None, typer.Option(help="HOST, else 127.0.0.1. Any other needs ATHENA_API_KEY.")
    ] = None,
    port: Annotated[
        str | None, typer.Option(metavar="N", help="AGUI_PORT, else 8090. 0 takes a free one.")
    ] = None,
    open: Annotated[bool, typer.Option("--open", help="Open the page in a browser.")] = False,
) -> None:
    """Serve the page, the thread routes, AG-UI and the OpenAI-compatible routes."""
    require_extra("web", "fastapi", "fastapi_offline", "uvicorn", "ag_ui")
    from athena_r1.service import Service
    from athena_r1.web import server
    from athena_r1.web.settings import ServerSettings

    layers, variables = call.service.layers, server_variables()
    settings = ServerSettings.of(variables)
    host = host or variables.get("HOST") or "127.0.0.1"
    settings.check_bind(host)
    number = _port(port or variables.get("AGUI_PORT") or "8090")
    logging.captureWarnings(True)
    for handler in logging.getLogger().handlers:
        handler.setFormatter(server.DiscreetFormatter())

    with (
        server.listen(host, number) as listening,
        closing(Service([*layers, server.DEFAULTS])) as service,
    ):
        service.open()
        web = server.Server(service, settings)
        serve_until_stopped(call, web, listening, "Ctrl-C pauses the runs and stops.", open)


def serve_until_stopped(
    call: Invocation, web: "uvicorn.Server", listening: "socket.socket", hint: str, open: bool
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
