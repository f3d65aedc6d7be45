"""What nodes take from LangGraph's runtime: the options, the thread and the event stream."""

from typing import Any

from langgraph.runtime import Runtime

from athena_r1.core.events import EventType, RoundEvent
from athena_r1.core.options import RunOptions
from athena_r1.nodes.state import Agent


def options_of(runtime: Runtime[RunOptions]) -> RunOptions:
    return runtime.context or RunOptions()


def thread_of(runtime: Runtime[RunOptions]) -> str | None:
    return runtime.execution_info.thread_id if runtime.execution_info else None


def is_nested(runtime: Runtime[RunOptions]) -> bool:
    """Whether the graph of this node is itself a node of another."""
    return bool(runtime.execution_info and "|" in runtime.execution_info.checkpoint_ns)


def announce(
    runtime: Runtime[RunOptions],
    agent: Agent,
    kind: EventType,
    content: str | None = None,
    round: int | None = None,
    **metadata: Any,
) -> None:
    metadata["thread_id"] = thread_of(runtime)
    event = RoundEvent(kind, content, round, agent["id"], agent["level"], agent["parent"], metadata)
    runtime.stream_writer(vars(event))
