"""Results as they enter the trace."""

import json
import re
from collections.abc import Awaitable, Callable, Sequence
from typing import cast

from langchain_core.messages import ToolMessage
from langchain_core.runnables.config import ensure_config, get_async_callback_manager_for_config

from athena_r1.core.blocks import shortened
from athena_r1.core.records import Gap, ToolCall, ToolResult, ToolSpec, tool_result
from athena_r1.core.trace import CALL_AGENT, ResultEntry
from athena_r1.nodes.state import Arrival, Update


def result_entry(call: ToolCall, result: ToolResult, tools: Sequence[ToolSpec] = ()) -> ResultEntry:
    return cast(ResultEntry, {**result, "kind": "result", "call": call, "tools": list(tools)})


def not_run(call: ToolCall, because: str) -> ResultEntry:
    """The result of a call that was never completed, so that it cannot read as "nothing found"."""
    outcome = f"was not completed, because {because}."
    gap = Gap(what=f"The step “{in_words(call)}” {outcome}", why="not_checked")
    content = f"not_checked: {describe(call)} {outcome}"
    return result_entry(call, tool_result("unavailable", content, gaps=[gap]))


def rejected(call: ToolCall) -> ResultEntry:
    result = not_run(call, "the clinician rejected it")
    return {**result, "rejected": True, "gaps": [{**result["gaps"][0], "rejected": in_words(call)}]}


def tools_that_ran(results: Sequence[ResultEntry]) -> list[str]:
    """Only `call_tool` gives a result a memory key, which leaves out control tools and refusals."""
    ran = (result for result in results if "memory_key" in result)
    return list(dict.fromkeys(r["call"]["name"] for r in ran if r["status"] != "bad_arguments"))


def describe(call: ToolCall) -> str:
    arguments = json.dumps(call["arguments"], ensure_ascii=False)
    return f"{call['name']} {arguments[:200]}"


def in_words(call: ToolCall) -> str:
    """For a reader: "boxed warning (metformin)"."""
    name = "branch" if call["name"] == CALL_AGENT else tool_words(call["name"])
    about = shortened(", ".join(_values_in(call["arguments"])), 200)
    return f"{name} ({about})" if about else name


def tool_words(tool: str) -> str:
    return re.sub(r"^FDA_(?:get_)?|(?:_info\w*?)?_by_drug_names?$", "", tool).replace("_", " ")


def _values_in(given: object) -> list[str]:
    if isinstance(given, dict | list):
        parts = given.values() if isinstance(given, dict) else given
        return [value for part in parts for value in _values_in(part)]
    return [] if given is None else [str(given)]


async def as_tool_run(
    call: ToolCall, run: Callable[[], Awaitable[ResultEntry]], call_id: str | None = None
) -> ResultEntry:
    """Report a call to LangChain's callback handlers, as a tool of theirs would."""
    name, arguments, call_id = call["name"], call["arguments"], call_id or call["id"]
    callbacks = await get_async_callback_manager_for_config(ensure_config()).on_tool_start(
        {"name": name}, json.dumps(arguments), name=name, inputs=arguments, tool_call_id=call_id
    )
    try:
        result = await run()
    except BaseException as error:
        await callbacks.on_tool_error(error, tool_call_id=call_id)
        raise
    await callbacks.on_tool_end(as_message(result, call_id), name=name)
    return result


def as_message(result: ResultEntry, call_id: str) -> ToolMessage:
    return ToolMessage(
        result["content"],
        id=f"result-{call_id}",
        name=result["call"]["name"],
        tool_call_id=call_id,
        status="error" if result["status"] in ("unavailable", "bad_arguments") else "success",
    )


def arriving(result: ResultEntry) -> Update:
    return {"arrivals": [Arrival(result=result)]}
