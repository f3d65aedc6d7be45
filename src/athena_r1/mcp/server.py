"""The tools on the SDK's server, for either transport. It keeps nothing between requests."""

import asyncio
import itertools
import json
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, cast

import anyio
from mcp import McpError, types
from mcp.server.lowlevel import Server
from pydantic import TypeAdapter

from athena_r1 import __version__
from athena_r1.core.configuration import validated
from athena_r1.core.errors import AthenaError
from athena_r1.core.events import RoundEvent
from athena_r1.mcp.tools import INSTRUCTIONS, TOOLS
from athena_r1.service import Service
from athena_r1.service.replies import (
    Arguments,
    Question,
    Reply,
    consult_reply,
    failure_text,
    is_failure,
)
from athena_r1.service.service import new_thread_id

if TYPE_CHECKING:
    from athena_r1.graph.runs import Runs

# Clients give up on a call after a minute, unless it reports progress.
HEARTBEAT_SECONDS = 5
_log = logging.getLogger(__name__)

Submit = Callable[[], Future[Any]]


async def _at_once(submit: Submit) -> Any:
    return await asyncio.wrap_future(submit())


@dataclass(frozen=True)
class Caller:
    """Whose threads a consult joins, and the limit within which work is done."""

    service: Service
    new_thread: Callable[[], str] = new_thread_id
    attend: Callable[[Submit], Awaitable[Any]] = _at_once


def server_for(caller: Caller) -> Server:
    server = Server("athena-r1", __version__, INSTRUCTIONS)

    async def list_tools(_: object) -> types.ServerResult:
        return types.ServerResult(types.ListToolsResult(tools=_listed()))

    async def call_tool(request: types.CallToolRequest) -> types.ServerResult:
        return types.ServerResult(await _call(request.params, caller, _Progress(server)))

    # The SDK's decorators would hand a bug's message to the client, and call an unknown tool a
    # failed one.
    server.request_handlers[types.ListToolsRequest] = list_tools
    server.request_handlers[types.CallToolRequest] = call_tool
    return server


@cache
def _listed() -> list[types.Tool]:
    return [
        types.Tool(
            name=name,
            title=tool.title,
            description=tool.description,
            inputSchema=tool.arguments.model_json_schema(),
            outputSchema=TypeAdapter(tool.reply).json_schema(),
            annotations=types.ToolAnnotations(
                title=tool.title,
                readOnlyHint=name != "consult",  # it stores a thread, and may call the user's tools
                destructiveHint=False,
                openWorldHint=name != "calculate",
            ),
        )
        for name, tool in TOOLS.items()
    ]


class _Progress:
    """The steps of one request, if its client asked for them. A long step is told again."""

    def __init__(self, server: Server) -> None:
        self._request = server.request_context
        self._loop = asyncio.get_running_loop()
        self._steps: asyncio.Queue[str] = asyncio.Queue()

    async def listen(self, event: RoundEvent) -> None:
        """Called on the service's loop. A model's words are unchecked, so none is passed on."""
        if event.type == "round_start":
            self._loop.call_soon_threadsafe(self._steps.put_nowait, f"Round {event.round}")
        elif event.type == "tool_result":
            step = f"{event.metadata['name']}: {event.metadata['status']}"
            self._loop.call_soon_threadsafe(self._steps.put_nowait, step)

    async def report(self, step: str) -> None:
        meta, session = self._request.meta, self._request.session
        if meta is None or meta.progressToken is None:
            return
        with suppress(anyio.ClosedResourceError, anyio.BrokenResourceError):
            for count in itertools.count(1):
                await session.send_progress_notification(
                    meta.progressToken, count, None, step, str(self._request.request_id)
                )
                with anyio.move_on_after(HEARTBEAT_SECONDS):
                    step = await self._steps.get()


async def _call(
    call: types.CallToolRequestParams, caller: Caller, progress: _Progress
) -> types.CallToolResult:
    if (tool := TOOLS.get(call.name)) is None:
        message = f"There is no tool named {call.name[:80]!r}. The tools are {', '.join(TOOLS)}."
        raise McpError(types.ErrorData(code=types.INVALID_PARAMS, message=message))
    reporting = asyncio.create_task(progress.report(tool.title))
    try:
        # Models often write null for an argument that they mean to leave out.
        given = {name: value for name, value in (call.arguments or {}).items() if value is not None}
        reply = await _reply(validated(tool.arguments, given), caller, progress)
    except AthenaError as error:
        return _result(failure_text(error), is_error=True)
    except Exception:  # noqa: BLE001
        _log.exception("Unexpected failure")
        text = failure_text("The server failed unexpectedly. Its log says where.")
        return _result(text, is_error=True)
    finally:
        reporting.cancel()
    return _result(reply["answer"], dict(reply), is_error=is_failure(reply))


async def _reply(given: Arguments, caller: Caller, progress: _Progress) -> Reply:
    if isinstance(given, Question):
        start = caller.service.ask(
            given.question, {}, thread_id=caller.new_thread(), patient=given.patient
        )
        try:
            result = await caller.attend(lambda: start(progress.listen))
        except AthenaError as error:
            if (result := error.result) is None:
                raise
        return consult_reply(result, given.patient)

    async def job(runs: "Runs") -> Reply:
        from athena_r1.mcp.replies import reply_to

        return await reply_to(given, runs.engine()[0])

    return cast(Reply, await caller.attend(lambda: caller.service.submit(job)))


def _result(
    text: str, data: dict[str, Any] | None = None, *, is_error: bool
) -> types.CallToolResult:
    # A lone surrogate, echoed from an argument, would end the stream without a response.
    text, data = json.loads(json.dumps([text, data], ensure_ascii=False).encode(errors="replace"))
    content = types.TextContent(type="text", text=text)
    return types.CallToolResult(content=[content], structuredContent=data, isError=is_error)
