"""Call a tool of the user's, once. Whatever goes wrong in it is a gap."""

import asyncio
import logging
import traceback
from collections.abc import Mapping
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import ensure_config, var_child_runnable_config
from langchain_core.tools import BaseTool, StructuredTool, ToolException
from langchain_core.tools import Tool as SimpleTool
from langsmith import tracing_context
from pydantic import ValidationError

from athena_r1.core.blocking import give_way, off_loop
from athena_r1.core.caller import callers_loop
from athena_r1.core.records import ToolCall, ToolResult
from athena_r1.core.settings import Settings
from athena_r1.tools.arguments import BadArgumentsError, bad_arguments, checked_arguments
from athena_r1.tools.own.describing import takes_call_id
from athena_r1.tools.own.results import failed, result_of
from athena_r1.tools.tool import Tool

MAY_HAVE_ACTED = "It may have taken effect all the same."

_log = logging.getLogger(__name__)


async def run_own(tool: Tool, call: ToolCall, settings: Settings) -> ToolResult:
    try:
        call = {**call, "arguments": checked_arguments(tool, call["arguments"])}
    except BadArgumentsError as error:
        return bad_arguments(str(error))
    work = _outcome(tool.own, call, settings.result_budget)
    loop = (_is_async(tool.own) and callers_loop()) or asyncio.get_running_loop()
    running = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, loop))
    try:
        await asyncio.wait([running], timeout=settings.tool_timeout)
        if running.done() and not running.cancelled():
            return running.result()
        late = f"It gave no answer in {settings.tool_timeout:g} s."
        why = "It was cancelled." if running.done() else late
    finally:
        running.cancel()
    return failed(call, why, "" if is_read_only(tool.own) else MAY_HAVE_ACTED)


def is_read_only(tool: BaseTool) -> bool:
    """As an MCP server declares it, and the adapter passes it on."""
    return (tool.metadata or {}).get("readOnlyHint") is True


async def _outcome(tool: BaseTool, call: ToolCall, budget: int) -> ToolResult:
    """The graph reports the call to tracers. The tool's own report would add its error's text."""
    given = dict(call["arguments"])
    options: dict[str, Any] = {"config": _users_config()}
    # With an id, LangChain turns the result into a message, and dates and models into their repr.
    if tool.response_format != "content" or takes_call_id(tool):
        options["tool_call_id"] = call["id"]
    var_child_runnable_config.set(None)
    try:
        with tracing_context(enabled=False):
            if _is_async(tool):
                returned = await tool.arun(given, **options)
            else:
                returned = await off_loop(_run, tool, given, options)
        return await off_loop(result_of, call, returned, budget)
    except Exception as error:  # noqa: BLE001 (the user's code may raise anything)
        if isinstance(error, ValidationError) and error.title == _schema_name(tool):
            faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()[:5])
            return bad_arguments("; ".join(fault.removeprefix(": ") for fault in faults))
        if isinstance(error, ToolException):
            return failed(call, "It reported an error.")
        return _failure(call, error)


def _run(tool: BaseTool, given: dict[str, Any], options: Mapping[str, Any]) -> Any:
    give_way()
    try:
        return tool.run(given, **options)
    except SystemExit as error:  # it would end the loop that every run shares
        raise RuntimeError from error


def _failure(call: ToolCall, error: BaseException) -> ToolResult:
    """An error's text may hold a key, so only its type and place are told."""
    *_, last = traceback.extract_tb(error.__traceback__)
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    kind = type(error).__name__
    _log.warning("The tool %s raised %s at %s:%s.", call["name"], kind, last.filename, last.lineno)
    return failed(call, f"It raised {kind}.")


def _is_async(tool: BaseTool) -> bool:
    if isinstance(tool, StructuredTool | SimpleTool):
        return tool.coroutine is not None
    return type(tool)._arun is not BaseTool._arun


def _schema_name(tool: BaseTool) -> str | None:
    return getattr(tool.args_schema, "__name__", None)


def _users_config() -> RunnableConfig:
    """What the caller of the graph set, without LangGraph's handles on the run's state."""
    given = ensure_config().get("configurable", {})
    return {
        "configurable": {k: v for k, v in given.items() if not k.startswith(("__", "checkpoint_"))}
    }
