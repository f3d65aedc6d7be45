"""Hear any new notes, then ask the backend for the next step."""

import asyncio
import json
import uuid
from dataclasses import replace
from typing import Any, Literal

from langgraph.runtime import Runtime
from langgraph.types import Command

from athena_r1.core.errors import AthenaError
from athena_r1.core.options import OutOfTimeError, RunOptions
from athena_r1.core.records import ToolCall
from athena_r1.core.trace import Entry, NoteEntry, NoticeEntry, ThoughtEntry
from athena_r1.models.reasoner import OnWriting, Part, Sampling, Situation, Step
from athena_r1.models.traits import TRAITS
from athena_r1.nodes import budget
from athena_r1.nodes.dispatch import Delegate, send_calls
from athena_r1.nodes.edits import notes_of_edits
from athena_r1.nodes.fitting import Fitter
from athena_r1.nodes.inbox import Mail, check_mail
from athena_r1.nodes.offer import FINISH_SPEC, offered_tools, own_tools, retrieved_tools
from athena_r1.nodes.reading_first import first_reading
from athena_r1.nodes.runtime import announce, options_of
from athena_r1.nodes.safety_net import prepare_review
from athena_r1.nodes.state import Agent, Draft, State, StopReason, Update, no_answer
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
    announce(runtime, agent, "round_start", None, round, max_round=budget.last_round(state))
    edits = await notes_of_edits(state, bench)
    for note in edits:
        announce(runtime, agent, "note", note["text"], key=note["key"])
    next_step = await _reason(state, runtime, mail, edits, bench, delegate)
    if state.get("patient"):
        return replace(next_step, update={**(next_step.update or {}), "patient": None})
    return next_step


async def _reason(
    state: State,
    runtime: Runtime[RunOptions],
    mail: Mail,
    heard: list[NoteEntry],
    bench: Workbench,
    delegate: Delegate,
) -> Command[Next]:
    """`heard` has a client's edits, and the notes of an attempt that ran out of time."""
    options, agent, round = options_of(runtime), state["agent"], state["round"] + 1
    notes = [*heard, *mail.unread([*state["trace"], *heard], round)]
    for note in notes[len(heard) :]:
        announce(runtime, agent, "note", note["text"], key=note["key"])

    stop = budget.reason_to_stop(state, options)
    if stop and not bench.settings.force_finish:
        return _finish({"trace": notes, "stop": stop}, no_answer())
    try:
        step, update = await _ask(state, [*state["trace"], *notes], stop, runtime, bench)
    except OutOfTimeError:
        if stop == "time":
            return _finish({"trace": notes, "stop": stop}, no_answer())
        return await _reason(state, runtime, await check_mail(runtime), notes, bench, delegate)
    except AthenaError as error:
        if agent["level"] == 0:
            raise  # the thread stays at this step, and can be resumed
        return _finish({"trace": notes}, {**no_answer(), "failure": str(error)})

    thought = _numbered(step.thought, len(state["trace"]) + len(notes), allow_calls=not stop)
    announce_thought(runtime, agent, thought, round)
    notices = [NoticeEntry(kind="notice", text=step.problem)] if step.problem else []
    spent = budget.add(state["spent"], budget.cost_of(thought))
    update |= {
        "trace": [*notes, thought, *notices],
        "round": round,
        "spent": spent,
        "malformed": state["malformed"] + 1 if step.problem else 0,
        "stop": stop,
        "calls": thought["calls"],
    }
    if thought["calls"] and options.review:
        return Command(update=update, goto="consult")
    if thought["calls"]:
        # Dispatched within this step, since a step of its own would cost each round a checkpoint.
        now: State = {**state, "trace": [*state["trace"], *update["trace"]], "spent": spent}
        sent, branches = await send_calls(thought["calls"], now, options, bench, delegate)
        if options.verify and not agent["level"] and TRAITS[bench.settings.backend].writes:
            await prepare_review(thought["calls"], now["trace"], options, bench)
        return Command(update=update | sent, goto=branches)
    if thought["answer"]:
        draft = Draft(
            text=thought["answer"],
            insufficient=step.insufficient,
            gaps=[*step.gaps],
            warnings=[*step.warnings],
            blocks=[*step.blocks],
            relied_on=[*step.relied_on],
            by_code=step.abstains,
        )
        return _finish(update, draft)
    return _finish(update, no_answer()) if stop else Command(update=update, goto="think")


async def _ask(
    state: State,
    trace: list[Entry],
    stop: StopReason | None,
    runtime: Runtime[RunOptions],
    bench: Workbench,
) -> tuple[Step, Update]:
    options, level = options_of(runtime), state["agent"]["level"]
    if stop is None and (made := await options.in_time(first_reading(trace, level, bench))):
        return made, {}
    backend = bench.backend_at(level)
    reasoner = await bench.reasoner(backend)
    fitter = Fitter(state, reasoner, bench.settings)
    ask = fitter.think if TRAITS[backend].needs_compaction else reasoner.think
    situation = Situation(
        trace, [FINISH_SPEC], (), Sampling.of(options), options.wrap_prompt, bool(stop)
    )
    if options.drafts:
        situation = replace(situation, on_writing=_passing_on(runtime, state))
    if stop is None:
        offered = await offered_tools(state, options, bench)
        own = [spec for spec in own_tools(bench.settings) if spec in offered]
        situation = replace(situation, offered=offered, retrieved=retrieved_tools(trace), own=own)
    if stop != "time":
        return await options.in_time(ask(situation)), fitter.update
    try:
        return await asyncio.wait_for(ask(situation), GRACE_SECONDS), fitter.update
    except TimeoutError:
        raise OutOfTimeError from None


def _passing_on(runtime: Runtime[RunOptions], state: State) -> OnWriting:
    agent, round = state["agent"], state["round"] + 1
    reply = uuid.uuid4().hex[:8]  # tells a round's second attempt from its first

    def pass_on(part: Part, piece: str) -> None:
        announce(runtime, agent, "writing", piece, round, part=part, reply=reply)

    return pass_on


def announce_thought(
    runtime: Runtime[RunOptions], agent: Agent, thought: ThoughtEntry, round: int
) -> None:
    parts: dict[str, Any] = {"reasoning": thought["reasoning"], "draft": thought["answer"]}
    if thought.get("by_code"):
        parts["by_code"] = True
    announce(runtime, agent, "reasoning", thought["raw"], round, **parts)
    for call in thought["calls"]:
        as_json = json.dumps({"name": call["name"], "arguments": call["arguments"]})
        announce(runtime, agent, "tool_call", as_json, round, tool_name=call["name"], id=call["id"])


def _numbered(thought: ThoughtEntry, position: int, *, allow_calls: bool) -> ThoughtEntry:
    """Ids come from the place in the trace, so that a resumed run gives the same ones."""
    calls = [
        ToolCall(id=f"call_{position}_{index}", name=call["name"], arguments=call["arguments"])
        for index, call in enumerate(thought["calls"] if allow_calls else [])
    ]
    return {**thought, "calls": calls}


def _finish(update: Update, draft: Draft) -> Command[Next]:
    return Command(update={**update, "draft": draft}, goto="finish")
