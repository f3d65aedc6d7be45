"""`mcp`, which an assistant starts and talks to."""

import os
import signal
import sys

from athena_r1.cli.invocation import Invocation


def mcp(call: Invocation) -> None:
    """Serve an assistant over the Model Context Protocol, on standard input and output."""
    # Whatever a library or a child process prints from here on goes to standard error.
    protocol = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8", newline="\n")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    # Python would wait for the thread that reads the next line. Threads survive any end.
    signal.signal(signal.SIGINT, signal.SIG_DFL)

    import anyio
    from mcp.server.stdio import stdio_server

    from athena_r1.mcp.server import Caller, server_for

    server = server_for(Caller(call.service))
    if sys.stdin.isatty():
        call.out.aside("An assistant starts this command: see docs/server.md. Ctrl-D ends it.")

    async def serve() -> None:
        async with stdio_server(stdout=anyio.wrap_file(protocol)) as (reading, writing):
            await server.run(reading, writing, server.create_initialization_options())

    anyio.run(serve)
