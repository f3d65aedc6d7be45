"""Add the round's results to the trace, in the order of their calls."""

from typing import Literal

from langgraph.runtime import Runtime
from langgraph.types import Command

from athena_r1.core.ledger import notes_in
from athena_r1.core.options import RunOptions
from athena_r1.core.trace import CALL_AGENT, TOOL_RAG, ResultEntry
from athena_r1.nodes import budget
from athena_r1.nodes.dispatch import open_calls
from athena_r1.nodes.missing import fact_to_ask_for
from athena_r1.nodes.offer import may_ask
from athena_r1.nodes.results import tools_that_ran
from athena_r1.nodes.runtime import announce, options_of
from athena_r1.nodes.state import Agent, State

Next = Literal["dispatch", "consult", "think"]


async def integrate(state: State, runtime: Runtime[RunOptions]) -> Command[Next]:
    if open_calls(state):
        return Command(goto="dispatch")

    heard = len(notes_in(state["trace"]))
    by_call = {arrival["result"]["call"]["id"]: arrival["result"] for arrival in state["arrivals"]}
    results: list[ResultEntry] = []
    for call in state["calls"]:
        result = by_call[call["id"]]
        # A child hears notes by itself, and so may have heard more.
        own = result.get("notes_heard", heard) if call["name"] == CALL_AGENT else heard
        results.append({**result, "notes_heard": own})
        announce_result(runtime, state["agent"], result)

    spent = budget.with_children(state)
    added = [*results, *state["afterword"]]
    ask = may_ask(state["agent"], options_of(runtime)) and await fact_to_ask_for(
        [*state["trace"], *added], state["asked"], runtime
    )
    return Command(
        update={
            "trace": added,
            "spent": {
                **spent,
                "tools": list(dict.fromkeys([*spent["tools"], *tools_that_ran(results)])),
            },
            "calls": [],
            "arrivals": None,
            "afterword": [],
            "to_ask": ask or None,
        },
        goto="consult" if ask else "think",
    )


def announce_result(runtime: Runtime[RunOptions], agent: Agent, result: ResultEntry) -> None:
    call = result["call"]
    if call["name"] != TOOL_RAG:
        announce(
            runtime,
            agent,
            "tool_result",
            result["content"],
            name=call["name"],
            id=call["id"],
            arguments=call["arguments"],
            status=result["status"],
            rejected=result.get("rejected", False),
            evidence=[item["id"] for item in result["evidence"]],
        )
