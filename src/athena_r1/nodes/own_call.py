"""A call of the user's own tool, which may have side effects and so is never made twice unasked."""

import uuid

from langgraph.func import task

from athena_r1.core.records import ToolCall, ToolResult
from athena_r1.core.settings import Settings
from athena_r1.tools.own.results import failed
from athena_r1.tools.own.running import MAY_HAVE_ACTED, is_read_only, run_own
from athena_r1.tools.tool import Tool


async def call_own(tool: Tool, call: ToolCall, settings: Settings) -> ToolResult:
    attempt = uuid.uuid4().hex
    if not is_read_only(tool.own) and await first_attempt(attempt) != attempt:
        return failed(
            call, "The run stopped during the call, which was not repeated.", MAY_HAVE_ACTED
        )
    return await run_own(tool, call, settings)


@task
async def first_attempt(attempt: str) -> str:
    """LangGraph stores a task's result, and gives it back when a resumed step runs again."""
    return attempt
