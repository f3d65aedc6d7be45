"""The thread routes. A run that they start outlives the connection."""

import asyncio
import time
from asyncio import wrap_future
from collections import Counter
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Header, HTTPException, Query, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from athena_r1.core.blocks import Block
from athena_r1.core.errors import ThreadStateError
from athena_r1.core.events import OPENING, RoundEvent
from athena_r1.core.options import RunOptions
from athena_r1.core.result import AnswerResult
from athena_r1.evidence.patient.record import Status
from athena_r1.service import reporting, steering, viewing
from athena_r1.service.streams import Start
from athena_r1.web import sse
from athena_r1.web.caller import Call, Caller
from athena_r1.web.guard import LOCKED_DOWN
from athena_r1.web.running import HEARTBEAT_SECONDS

router = APIRouter(prefix="/threads", tags=["Threads"])

# How often a run on another replica is looked in on.
_POLL_SECONDS = 0.25


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Options(RunOptions):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Question(_Body):
    question: str
    patient: str | dict[str, Any] | None = Field(None, description="Text, JSON or a data: URL.")
    options: Options = Field(default_factory=lambda: Options())
    thread_id: str | None = Field(None, description="The thread that this question follows up.")


class NewNote(_Body):
    text: str


class NewCorrection(_Body):
    fact: str = Field(description="The id of one of the `facts` of the thread's case.")
    value: str | None = Field(description="What is right, as you would write it. Null removes it.")
    status: Status | None = Field(None, description="Of a medicine, allergy or condition.")


class Resumption(_Body):
    reply: str | None = None
    decisions: list[dict[str, Any]] | None = None
    request_id: str | None = Field(
        None, description="`pending.id` of what this answers. If that was decided already: 409."
    )


class Fork(_Body):
    round: int
    note: str | None = None


class Started(BaseModel):
    thread_id: str


async def _own_thread(thread_id: str, call: Caller) -> str:
    thread = call.user.thread(thread_id)
    if await wrap_future(viewing.find(call.service, thread)) is None:
        raise HTTPException(404, "You have no thread with this id.")
    return thread


Thread = Annotated[str, Depends(_own_thread)]


@router.post("", status_code=202)
async def ask(body: Question, call: Caller) -> Started:
    """Start a consult, or ask a follow-up."""
    follows = body.thread_id
    thread = call.user.new_thread() if follows is None else await _own_thread(follows, call)
    # Each follower chooses for itself whether it sees drafts.
    options = body.options.model_dump(exclude_unset=True) | {"drafts": True}
    start = call.service.ask(body.question, options, thread_id=thread, patient=body.patient)
    return await _launch(call, thread, start)


@router.get("/{thread_id}")
async def show(thread: Thread, call: Caller) -> viewing.ThreadView:
    """The thread's status and, unless it is running, its result."""
    return await wrap_future(viewing.view(call.service, thread))


@router.get("/{thread_id}/events", response_class=sse.EventStream)
async def events(
    thread: Thread,
    call: Caller,
    last_event_id: Annotated[int, Header(ge=0, le=2**31)] = 0,
    drafts: Annotated[bool, Query(description="Also send `event: writing`.")] = False,
) -> Response:
    """Replay the thread's events, follow it while it runs, and close with `event: end`."""
    return sse.EventStream(_follow(call, thread, last_event_id, drafts))


@router.post("/{thread_id}/notes", status_code=204)
async def note(thread: Thread, body: NewNote, call: Caller) -> None:
    """Tell a running or paused consult something."""
    await wrap_future(call.service.note(thread, body.text))


@router.get("/{thread_id}/case")
async def case(thread: Thread, call: Caller) -> steering.CaseView:
    """The patient and the notes as they stand now, also while the thread runs or waits."""
    return await wrap_future(steering.case(call.service, thread))


@router.post("/{thread_id}/corrections", status_code=204)
async def correct(thread: Thread, body: NewCorrection, call: Caller) -> None:
    """Change or remove one fact. It is heard as a note is; a finished consult answers again."""
    sent = steering.correct(call.service, thread, body.fact, body.value, body.status)
    if await wrap_future(sent):
        # If it cannot start now, the thread is left paused with the correction waiting.
        with suppress(HTTPException, ThreadStateError):
            await _launch(call, thread, call.service.resume(thread, drafts=True))


@router.post("/{thread_id}/pause", status_code=204)
async def pause(thread: Thread, call: Caller) -> None:
    """Stop the run after its current step."""
    await wrap_future(call.service.pause(thread))


@router.post("/{thread_id}/resume", status_code=202)
async def resume(thread: Thread, call: Caller, body: Resumption | None = None) -> Started:
    """Go on, with the reply or the decisions that the thread is waiting for."""
    body = body or Resumption()
    start = call.service.resume(
        thread, body.reply, body.decisions, request_id=body.request_id, drafts=True
    )
    return await _launch(call, thread, start)


@router.post("/{thread_id}/fork", status_code=202)
async def fork(thread: Thread, body: Fork, call: Caller) -> Started:
    """Start a new thread from the end of one of this thread's rounds."""
    fork_id = call.user.new_thread()
    start = call.service.fork(thread, body.round, body.note, fork_id, drafts=True)
    return await _launch(call, fork_id, start)


@router.get("/{thread_id}/original")
async def original(thread: Thread, call: Caller) -> AnswerResult | None:
    """For a fork, its original's answer to the same question, if there is one."""
    return await wrap_future(viewing.original(call.service, thread))


@router.get("/{thread_id}/export")
async def export(thread: Thread, call: Caller) -> dict[str, Any]:
    """The consult record."""
    return await wrap_future(call.service.export(thread))


@router.get("/{thread_id}/report", response_class=Response)
async def report(
    thread: Thread, call: Caller, format: Literal["markdown", "html", "json"] = "markdown"
) -> Response:
    """The detailed report on the thread's answer."""
    result = (await wrap_future(viewing.view(call.service, thread))).result
    if result is None or result.status not in {"answered", "insufficient_evidence"}:
        raise ThreadStateError("This thread has no answer to report on yet.")
    written = await call.runner.attend(
        call.request, lambda: reporting.report_on(call.service, result)
    )
    if format == "json":
        evidence = list(written.dossier.ledger.evidence.values())
        return JSONResponse({"sections": written.blocks(), "evidence": evidence})
    if format == "markdown":
        return Response(written.markdown(), media_type="text/markdown")
    policy = {"Content-Security-Policy": f"{LOCKED_DOWN}; style-src 'unsafe-inline'"}
    return Response(written.html(), headers=policy, media_type="text/html")


@router.get("/{thread_id}/evidence")
async def further_evidence(thread: Thread, call: Caller) -> list[Block]:
    """What was read for the latest answer, and is not shown in it."""
    return await wrap_future(viewing.further(call.service, thread))


@router.get("/{thread_id}/evidence/{evidence_id}")
async def evidence(thread: Thread, evidence_id: str, call: Caller) -> viewing.PassageView:
    """The label's section, cut at a passage that this thread has read."""
    if passage := await wrap_future(viewing.passage(call.service, thread, evidence_id)):
        return passage
    raise HTTPException(404, "This thread holds no evidence with this id.")


async def _launch(call: Call, thread: str, start: Start) -> Started:
    """Reply once the thread is stored, so that bad input is still refused to its sender."""
    await call.runner.start(thread, start).reach(lambda event: event.type in OPENING)
    return Started(thread_id=thread)


async def _follow(call: Call, thread: str, seen: int, drafts: bool) -> AsyncIterator[str]:
    sent: list[RoundEvent] = []
    beat = time.monotonic()
    while not (call.runner.stopping or await call.request.is_disconnected()):
        run = call.runner.run_of(thread)
        known = len(run.events) if run else 0
        # Read first, so that it is current if the journal then proves to have nothing new.
        writing = await wrap_future(viewing.writing(call.service, thread)) if drafts else []
        fresh, status = await wrap_future(viewing.news(call.service, thread, seen))
        for event in fresh:
            seen += 1
            yield sse.message(vars(event), id=seen)
        if status:
            yield sse.message({"status": status}, event="end")
            return
        if drafts and fresh:
            continue
        for piece in _additions(sent, writing):
            yield sse.message(vars(piece), event="writing")
        sent = writing
        await (run.wait_past(known) if run else asyncio.sleep(_POLL_SECONDS))
        if time.monotonic() - beat >= HEARTBEAT_SECONDS:
            beat = time.monotonic()
            yield sse.HEARTBEAT


def _additions(before: list[RoundEvent], now: list[RoundEvent]) -> Iterator[RoundEvent]:
    """A reply only grows at its end."""
    sent: Counter[str] = Counter()
    for piece in before:
        sent[piece.metadata["reply"]] += len(piece.content or "")
    for piece in now:
        text, reply = piece.content or "", piece.metadata["reply"]
        if addition := text[sent[reply] :]:
            yield replace(piece, content=addition)
        sent[reply] = max(0, sent[reply] - len(text))
