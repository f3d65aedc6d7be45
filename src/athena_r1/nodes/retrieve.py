"""Tool_RAG: find the tools for a need."""

import json

from langgraph.runtime import Runtime

from athena_r1.core.blocking import off_loop
from athena_r1.core.options import OutOfTimeError, RunOptions
from athena_r1.core.records import ToolSpec, tool_result
from athena_r1.nodes.call_tool import CallInput
from athena_r1.nodes.results import arriving, not_run, result_entry
from athena_r1.nodes.runtime import announce, options_of
from athena_r1.nodes.state import Update
from athena_r1.nodes.workbench import Workbench

MAX_TOOLS = 20


async def retrieve(state: CallInput, runtime: Runtime[RunOptions], *, bench: Workbench) -> Update:
    call, agent = state["call"], state["agent"]
    need = call["arguments"].get("description")
    limit = str(call["arguments"].get("limit") or bench.settings.step_rag_num)
    if not bench.settings.enable_rag:  # a model that was trained on it calls it unoffered
        return _refused(state, runtime, "Tool_RAG is turned off. Call the tools that you have.")
    if not (isinstance(need, str) and need.strip() and limit.isdecimal() and len(limit) < 9):
        error = "Tool_RAG takes a `description` in words and, optionally, a whole number `limit`."
        return _refused(state, runtime, error)

    announce(runtime, agent, "tool_rag_query", need, arguments=call["arguments"])
    count = max(1, min(int(limit), MAX_TOOLS))
    try:
        found = await options_of(runtime).in_time(
            off_loop(lambda: bench.search().find(need, count))
        )
    except OutOfTimeError:
        return arriving(not_run(call, "the run's time was up"))
    specs = [tool.spec for tool in found.tools]
    names = [spec["name"] for spec in specs]
    announce(
        runtime,
        agent,
        "tools_retrieved",
        ", ".join(names),
        tools=names,
        method=found.method,
        remark=found.remark,
        id=call["id"],
    )
    result = tool_result("ok", listing(specs), remarks=[found.remark] if found.remark else [])
    return arriving(result_entry(call, result, specs))


def _refused(state: CallInput, runtime: Runtime[RunOptions], error: str) -> Update:
    call, content = state["call"], json.dumps({"error": error})
    about = {"name": call["name"], "id": call["id"], "status": "bad_arguments"}
    announce(runtime, state["agent"], "tool_result", content, None, **about)
    return arriving(result_entry(call, tool_result("bad_arguments", content)))


def listing(specs: list[ToolSpec]) -> str:
    # Lexical search finds nothing when no word matches.
    return json.dumps(specs or {"error": "No tool matched. Describe it in other words."}, indent=1)
