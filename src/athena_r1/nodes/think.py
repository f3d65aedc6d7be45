"""Hear any new notes, then ask the backend for the next step."""

import asyncio
import json
from dataclasses import replace
from typing import Literal, cast

from langgraph.runtime import Runtime
from langgraph.types import Command

from athena_r1.core.errors import AthenaError
from athena_r1.core.options import OutOfTimeError, RunOptions
from athena_r1.core.records import ToolCall
from athena_r1.core.settings import Backend
from athena_r1.core.trace import Entry, NoteEntry, NoticeEntry, ThoughtEntry
from athena_r1.models.reasoner import Sampling, Situation, Step
from athena_r1.nodes import budget
from athena_r1.nodes.dispatch import Delegate, dispatch
from athena_r1.nodes.fitting import Fitter
from athena_r1.nodes.inbox import Mail, check_mail
from athena_r1.nodes.offer import FINISH_SPEC, offered_tools, retrieved_tools
from athena_r1.nodes.runtime import announce, options_of
from athena_r1.nodes.safety_net import prepare_review
from athena_r1.nodes.state import Draft, Spent, State, StopReason, Update, no_answer
from athena_r1.nodes.workbench import Workbench

# How long the forced answer of a timed-out run may take, as published.
GRACE_SECONDS = 30

Next = Literal["think", "consult", "finish", "retrieve", "call_tool", "subagent", "integrate"]


async def think(
    state: State, runtime: Runtime[RunOptions], *, bench: Workbench, delegate: Delegate
) -> Command[Next]:
    mail = await check_mail(runtime)
    if mail.pause:
        return Command(goto="think")
    agent, round = state["agent"], state["round"] + 1
    announce(runtime, agent, "round_start", None, round, max_round=state["allowance"]["rounds"])
    return await _reason(state, runtime, mail, [], bench, delegate)


async def _reason(
    state: State,
    runtime: Runtime[RunOptions],
    mail: Mail,
    heard: list[NoteEntry],
    bench: Workbench,
    delegate: Delegate,
) -> Command[Next]:
    """`heard` has the notes of an attempt at this round that ran out of time."""
    options, agent, round = options_of(runtime), state["agent"], state["round"] + 1
    notes = [*heard, *mail.unread([*state["trace"], *heard], round)]
    for note in notes[len(heard) :]:
        announce(runtime, agent, "note", note["text"])

    stop = budget.reason_to_stop(state, options)
    if stop and not bench.settings.force_finish:
        return _finish({"trace": notes, "stop": stop}, no_answer())
    try:
        step, update = await _ask(state, [*state["trace"], *notes], stop, options, bench)
    except OutOfTimeError:
        if stop == "time":
            return _finish({"trace": notes, "stop": stop}, no_answer())
        return await _reason(state, runtime, await check_mail(runtime), notes, bench, delegate)
    except AthenaError as error:
        if agent["level"] == 0:
            raise  # the thread stays at this step, and can be resumed
        return _finish({"trace": notes}, {**no_answer(), "failure": str(error)})

    thought = _numbered(step.thought, len(state["trace"]) + len(notes), allow_calls=not stop)
    parts = {"reasoning": thought["reasoning"], "draft": thought["answer"]}
    announce(runtime, agent, "reasoning", thought["raw"], round, **parts)
    for call in thought["calls"]:
        as_json = json.dumps({"name": call["name"], "arguments": call["arguments"]})
        announce(runtime, agent, "tool_call", as_json, round, tool_name=call["name"], id=call["id"])
    notices = [NoticeEntry(kind="notice", text=step.problem)] if step.problem else []
    update |= {
        "trace": [*notes, thought, *notices],
        "round": round,
        "spent": budget.add(state["spent"], Spent(rounds=1, usage=thought["usage"], tools=[])),
        "malformed": state["malformed"] + 1 if step.problem else 0,
        "stop": stop,
        "calls": thought["calls"],
    }
    if thought["calls"] and options.review:
        return Command(update=update, goto="consult")
    if thought["calls"]:
        # Dispatched within this step, since a step of its own would cost each round a checkpoint.
        after = cast(State, {**state, **update, "trace": [*state["trace"], *update["trace"]]})
        if options.verify and not agent["level"] and bench.settings.backend is not Backend.QUOTES:
            await prepare_review(after, options, bench)
        sent = await dispatch(after, runtime, bench=bench, delegate=delegate)
        return Command(update=update | (sent.update or {}), goto=sent.goto)
    if thought["answer"]:
        draft = Draft(
            text=thought["answer"],
            insufficient=step.insufficient,
            gaps=[*step.gaps],
            warnings=[*step.warnings],
        )
        return _finish(update, draft)
    return _finish(update, no_answer()) if stop else Command(update=update, goto="think")


async def _ask(
    state: State, trace: list[Entry], stop: StopReason | None, options: RunOptions, bench: Workbench
) -> tuple[Step, Update]:
    backend = bench.backend_at(state["agent"]["level"])
    reasoner = await bench.reasoner(backend)
    fitter = Fitter(state, reasoner, bench.settings)
    # `quotes` has no context window, and reads findings that compaction would hide.
    ask = reasoner.think if backend is Backend.QUOTES else fitter.think
    situation = Situation(
        trace, [FINISH_SPEC], (), Sampling.of(options), options.wrap_prompt, bool(stop)
    )
    if stop is None:
        offered = await offered_tools(state, options, bench)
        situation = replace(situation, offered=offered, retrieved=retrieved_tools(trace))
    if stop != "time":
        return await options.in_time(ask(situation)), fitter.update
    try:
        return await asyncio.wait_for(ask(situation), GRACE_SECONDS), fitter.update
    except TimeoutError:
        raise OutOfTimeError from None


def _numbered(thought: ThoughtEntry, position: int, *, allow_calls: bool) -> ThoughtEntry:
    """Ids come from the place in the trace, so that a resumed run gives the same ones."""
    calls = [
        ToolCall(id=f"call_{position}_{index}", name=call["name"], arguments=call["arguments"])
        for index, call in enumerate(thought["calls"] if allow_calls else [])
    ]
    return {**thought, "calls": calls}


def _finish(update: Update, draft: Draft) -> Command[Next]:
    return Command(update={**update, "draft": draft}, goto="finish")
