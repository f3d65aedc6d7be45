"""What a child receives: question, patient, notes, its task and a share of the budget."""

import time
from collections.abc import Sequence

from langgraph.runtime import Runtime
from langgraph.types import Send
from typing_extensions import TypedDict

from athena_r1.core.options import RunOptions
from athena_r1.core.records import ToolCall, tool_result
from athena_r1.core.trace import CALL_AGENT, Entry, NoteEntry, QuestionEntry
from athena_r1.nodes import budget
from athena_r1.nodes.edits import since_the_question
from athena_r1.nodes.results import not_run, result_entry
from athena_r1.nodes.runtime import announce
from athena_r1.nodes.state import (
    Agent,
    Allowance,
    Arrival,
    Compaction,
    Messages,
    State,
    Update,
    opening,
)

CHILD_ROUNDS = 20


class Assignment(TypedDict):
    agent: Agent
    task: str
    told: list[QuestionEntry | NoteEntry]
    allowance: Allowance


class ChildInput(TypedDict):
    assignment: Assignment
    # The question alone. agent-chat-ui shows the messages of whichever agent stepped last.
    messages: Messages


class ChildState(State):
    assignment: Assignment


def delegate(
    state: State, calls: Sequence[ToolCall], at_once: int
) -> tuple[list[Send], list[Arrival]]:
    """Start the next few children. What one leaves of its share goes to those that follow."""
    refusal = tool_result("bad_arguments", f"{CALL_AGENT} needs a `solution`: the plan, in words.")
    refused = [Arrival(result=result_entry(call, refusal)) for call in calls if not _task(call)]
    tasks = [call for call in calls if _task(call)]
    left = budget.left(state["allowance"], budget.with_children(state))
    if tasks and (reason := budget.exhausted(left)):
        because = budget.STOPPED_BECAUSE[reason]
        return [], [*refused, *(Arrival(result=not_run(call, because)) for call in tasks)]

    question = [*(since_the_question(state) or state["messages"])[:1]]
    sharers = min(len(tasks), left["rounds"])
    sends = [
        Send(
            "subagent",
            ChildInput(
                assignment=_assignment(state, call, number, _share(left, sharers)),
                messages=question,
            ),
        )
        for number, call in enumerate(tasks[: min(at_once, sharers)], state["children"] + 1)
    ]
    return sends, refused


async def receive(state: ChildState, runtime: Runtime[RunOptions]) -> Update:
    """A child's first step."""
    assignment = state["assignment"]
    agent, task = assignment["agent"], assignment["task"]
    assert agent["call"] is not None
    announce(runtime, agent, "subagent_start", task, call_id=agent["call"]["id"])
    return {
        **opening(assignment["agent"], assignment["allowance"], time.time()),
        "trace": assignment["told"],
        "compaction": Compaction(shortened_before=0, folded_before=0),
        "children": 0,
        "asked": [],
    }


def _task(call: ToolCall) -> str:
    task = call["arguments"].get("solution") or call["arguments"].get("plan")
    return task.strip() if isinstance(task, str) else ""


def _share(left: Allowance, sharers: int) -> Allowance:
    return Allowance(
        rounds=min(CHILD_ROUNDS, left["rounds"] // sharers),
        tokens=None if left["tokens"] is None else left["tokens"] // sharers,
    )


def _assignment(state: State, call: ToolCall, number: int, allowance: Allowance) -> Assignment:
    parent, trace = state["agent"], state["trace"]
    return Assignment(
        agent=Agent(
            id=f"{parent['id']}.sub-{number}",
            level=parent["level"] + 1,
            parent=parent["id"],
            call=call,
        ),
        task=_task(call),
        told=_told(trace, _task(call)),
        allowance=allowance,
    )


def _told(trace: Sequence[Entry], task: str) -> list[QuestionEntry | NoteEntry]:
    """The questions and notes in their order, so that later facts prevail for the child too."""
    told = [entry for entry in trace if entry["kind"] == "question" or entry["kind"] == "note"]
    latest, question = [(n, entry) for n, entry in enumerate(told) if entry["kind"] == "question"][
        -1
    ]
    part = f"\n\nYour part of this question: {task}"
    question = {**question, "text": question["text"] + part, "task": task}
    if "transcript" in question:
        question["transcript"] += part
    return [*told[:latest], question, *told[latest + 1 :]]
