"""A call of the user's own tool, which may have side effects and so is never made twice unasked."""

import uuid
from collections.abc import Iterable

from langgraph.func import task

from athena_r1.core.records import ToolCall, ToolResult
from athena_r1.core.settings import Settings
from athena_r1.tools.own.results import failed
from athena_r1.tools.own.running import MAY_HAVE_ACTED, is_read_only, run_own
from athena_r1.tools.tool import Tool

_BEGUN = "begun_call"


async def call_own(tool: Tool, call: ToolCall, settings: Settings) -> ToolResult:
    attempt = {_BEGUN: call["id"], "attempt": uuid.uuid4().hex}
    if not is_read_only(tool.own) and await first_attempt(attempt) != attempt:
        return cut_off(call)
    return await run_own(tool, call, settings)


def cut_off(call: ToolCall) -> ToolResult:
    return failed(call, "The run stopped during the call, which was not repeated.", MAY_HAVE_ACTED)


def begun_among(written: Iterable[object]) -> set[str]:
    """The ids of the calls that have begun, from the values that a step's tasks have stored."""
    return {one[_BEGUN] for one in written if isinstance(one, dict) and _BEGUN in one}


@task
async def first_attempt(attempt: dict[str, str]) -> dict[str, str]:
    """LangGraph stores a task's result, and gives it back when a resumed step runs again."""
    return attempt
