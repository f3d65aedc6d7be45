"""Send the round's open calls to their branches."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from langgraph.runtime import Runtime
from langgraph.types import Command, Send

from athena_r1.core.ledger import results_in
from athena_r1.core.options import RunOptions
from athena_r1.core.records import ToolCall
from athena_r1.core.trace import ASK_CLINICIAN, CALL_AGENT, TOOL_RAG
from athena_r1.nodes.call_tool import CallInput, case_of
from athena_r1.nodes.memory import memory_key, recall
from athena_r1.nodes.offer import may_ask, may_delegate
from athena_r1.nodes.runtime import options_of
from athena_r1.nodes.state import Arrival, State, Update
from athena_r1.nodes.workbench import Workbench

# Starts some of the waiting CallAgent calls, and answers those that cannot start.
Delegate = Callable[[State, Sequence[ToolCall], int], tuple[list[Send], list[Arrival]]]

Next = Literal["retrieve", "call_tool", "subagent", "consult", "integrate"]


async def dispatch(
    state: State, runtime: Runtime[RunOptions], *, bench: Workbench, delegate: Delegate
) -> Command[Next]:
    """A round passes through here again while calls are left: children go a few at a time."""
    waiting = open_calls(state)
    update, branches = await send_calls(waiting, state, options_of(runtime), bench, delegate)
    return Command(update=update, goto=branches)


async def send_calls(
    waiting: Sequence[ToolCall],
    state: State,
    options: RunOptions,
    bench: Workbench,
    delegate: Delegate,
) -> tuple[Update, Any]:
    """The results that memory or a refusal gives at once, and where the other calls go."""
    agent = state["agent"]
    if may_ask(agent, options) and any(call["name"] == ASK_CLINICIAN for call in waiting):
        return {}, "consult"

    delegating = may_delegate(agent, options, bench)
    for_children = [call for call in waiting if delegating and call["name"] == CALL_AGENT]
    # Under review a child stops at every round, so one at a time keeps one request pending.
    at_once = 1 if options.review else bench.settings.max_parallel_agents
    children, arrivals = delegate(state, for_children, at_once)

    catalogue = await bench.catalogue()
    case = case_of(state["trace"])
    # An outage may have passed, so it answers only a twin in the same round.
    remembered = [
        result for result in results_in(state["trace"]) if result["status"] != "unavailable"
    ]
    remembered += [arrival["result"] for arrival in state["arrivals"]]
    branches: dict[str, Send] = {}
    for call in (call for call in waiting if call not in for_children):
        key = memory_key(call, case["question"], catalogue)
        if earlier := recall(remembered, key):
            arrivals.append(Arrival(result={**earlier, "call": call}))
            continue
        given = CallInput(agent=agent, call=call, case=case, memory_key=key)
        branches.setdefault(
            key, Send("retrieve" if call["name"] == TOOL_RAG else "call_tool", given)
        )
    update = {"arrivals": arrivals, "children": state["children"] + len(children)}
    return update, [*branches.values(), *children] or "integrate"


def open_calls(state: State) -> list[ToolCall]:
    answered = {arrival["result"]["call"]["id"] for arrival in state["arrivals"]}
    return [call for call in state["calls"] if call["id"] not in answered]
