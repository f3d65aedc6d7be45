"""Run one call. The calls of a round each get a branch of their own."""

from collections.abc import Sequence
from typing import Any

from langgraph.runtime import Runtime
from typing_extensions import TypedDict

from athena_r1.core.blocking import off_loop
from athena_r1.core.ledger import (
    PlacedCorrection,
    case_text,
    corrections_in,
    patient_record,
    said_in,
)
from athena_r1.core.options import OutOfTimeError, RunOptions
from athena_r1.core.records import ToolCall
from athena_r1.core.trace import Entry
from athena_r1.nodes.own_call import call_own
from athena_r1.nodes.results import arriving, not_run, result_entry
from athena_r1.nodes.runtime import options_of
from athena_r1.nodes.state import Agent, Update
from athena_r1.nodes.workbench import Workbench
from athena_r1.tools.context import CallContext


class CaseFacts(TypedDict):
    question: str
    said: str
    record: dict[str, Any] | None
    corrections: list[PlacedCorrection]


class CallInput(TypedDict):
    """All that a branch is given."""

    agent: Agent
    call: ToolCall
    case: CaseFacts
    memory_key: str


async def call_tool(state: CallInput, runtime: Runtime[RunOptions], *, bench: Workbench) -> Update:
    call, context = state["call"], context_of(state["case"], bench)
    tool = (await bench.catalogue()).get(call["name"]) if bench.settings.tools else None
    is_own = bool(tool and tool.own)
    if tool and is_own:
        running = call_own(tool, call, bench.settings)
    else:
        running = off_loop(lambda: bench.toolbox().run(call["name"], call["arguments"], context))
    try:
        result = await options_of(runtime).in_time(running)
    except OutOfTimeError:
        doubt = ", though it may have taken effect" * is_own
        entry = not_run(call, f"the run's time was up{doubt}")
    else:
        entry = {**result_entry(call, result), "memory_key": state["memory_key"]}
    return arriving({**entry, "stands": True} if is_own else entry)


def case_of(trace: Sequence[Entry]) -> CaseFacts:
    return CaseFacts(
        question=case_text(trace),
        said=said_in(trace, since_record=True),
        record=patient_record(trace),
        corrections=corrections_in(trace, since_record=True),
    )


def context_of(case: CaseFacts, bench: Workbench) -> CallContext:
    return CallContext(budget=bench.settings.result_budget, **case)
