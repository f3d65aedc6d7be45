"""Where a run goes on after a client has added to it or edited it."""

from collections.abc import Mapping
from typing import Any, cast

from langchain_core.messages import HumanMessage, convert_to_messages
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.graph import END, START
from langgraph.types import Command, StateSnapshot, StateUpdate

from athena_r1.nodes import story
from athena_r1.nodes.dispatch import open_calls
from athena_r1.nodes.own_call import begun_among, cut_off
from athena_r1.nodes.results import result_entry
from athena_r1.nodes.state import Arrival, State, Update

# On a message, it leaves an unfinished question behind.
NEW_QUESTION = "new_question"

_BRANCHES = frozenset({"retrieve", "call_tool", "subagent"})
# An update as one of these follows LangGraph's own rules: it has a fixed edge, or is no node.
_LEADS_ON = frozenset({START, END, "begin", "report", "__input__", "__copy__", *_BRANCHES})


def may_be_a_note(given: object) -> bool:
    if not (isinstance(given, Mapping) and (messages := given.get("messages"))):
        return False
    read = convert_to_messages(messages if isinstance(messages, list) else [messages])
    said = [one for one in read if isinstance(one, HumanMessage)]
    return bool(said) and not said[-1].additional_kwargs.get(NEW_QUESTION)


def is_paused(snapshot: StateSnapshot) -> bool:
    """Within a question. A run that failed or was cancelled has left its error on a task."""
    waiting = {task.name for task in snapshot.tasks} - {START, "begin"}
    return bool(waiting) and not any(task.error for task in snapshot.tasks)


def going_on(
    edit: StateUpdate, snapshot: StateSnapshot, saved: CheckpointTuple | None, *, is_latest: bool
) -> StateUpdate:
    """Our nodes name their successors, so LangGraph alone would end an edited run in silence."""
    if edit.as_node in _LEADS_ON or not isinstance(edit.values, Mapping | None):
        return edit
    values, state = dict(edit.values or {}), snapshot.values
    is_news = bool(values.get("messages") or values.get("patient"))
    waiting = [task.name for task in snapshot.tasks if task.name != START]
    if not state.get("question_id") or not waiting:
        goto = ["begin"] if is_news or waiting else []
    elif values.get("calls") or (_BRANCHES & {*waiting}):
        goto = ["dispatch"]
    elif values.get("draft") or (is_news and "consult" in waiting and state["draft"]):
        goto = ["finish"]
    elif is_news and "consult" in waiting and state["to_ask"]:  # it may be the missing fact
        goto, values = ["think"], {**values, "to_ask": None}
    else:
        goto = waiting[:1]
    # Studio and agent-chat-ui name a checkpoint even when it is the latest. A past step runs anew.
    is_under_way = is_latest or not all(task.result for task in snapshot.tasks)
    kept = _done_so_far(snapshot, saved) if is_under_way and _BRANCHES & {*waiting} else []
    commands: Any = [*(Command(update=one) for one in kept), Command(update=values, goto=goto)]
    if values.get("messages") and goto == ["consult"]:
        commands.append(Command(update={"messages": [story.still_waiting(cast(State, state))]}))
    return StateUpdate(commands, edit.as_node or "dispatch", edit.task_id)


def _done_so_far(snapshot: StateSnapshot, saved: CheckpointTuple | None) -> list[Update]:
    """An update drops what its step has stored, and a call must not be made twice."""
    done = [task.result for task in snapshot.tasks if task.name in _BRANCHES and task.result]
    state = cast(State, snapshot.values)
    begun = begun_among(value for *_, value in (saved and saved.pending_writes) or ())
    begun -= {arrival["result"]["call"]["id"] for one in done for arrival in one["arrivals"]}
    arrivals = [
        Arrival(result={**result_entry(call, cut_off(call)), "stands": True})
        for call in open_calls(state)
        if call["id"] in begun
    ]
    return [*done, story.told({"arrivals": arrivals}, state)] if arrivals else done
