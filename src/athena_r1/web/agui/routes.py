"""`POST /` and `POST /report`."""

import hashlib
import re
from asyncio import wrap_future
from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Any

import ag_ui.core as ag
from ag_ui.encoder import EventEncoder
from fastapi import APIRouter, Header, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel

from athena_r1.core.errors import InputError
from athena_r1.core.options import RunOptions
from athena_r1.core.result import AnswerResult
from athena_r1.core.text import checked_question
from athena_r1.service import reporting, viewing
from athena_r1.web import sse
from athena_r1.web.agui import interrupts
from athena_r1.web.agui.events import Translator
from athena_r1.web.caller import Call, Caller
from athena_r1.web.failures import Failure
from athena_r1.web.history import Chat, Said
from athena_r1.web.running import Run

router = APIRouter(tags=["AG-UI"])

_FITS_IN_A_PATH = re.compile(r"\w[\w.:@-]{0,120}", re.ASCII)
_SNAPSHOT_END = "\x1e"
_encode = EventEncoder().encode


class ReportRequest(BaseModel):
    question: str = ""
    final_answer: str = ""
    events: list[dict[str, Any]] = []


@router.post("/", response_class=sse.EventStream)
async def run_agent(
    body: ag.RunAgentInput,
    call: Caller,
    x_athena_multi_agent: Annotated[str | None, Header()] = None,
) -> Response:
    """Run a consult and stream it as AG-UI events. Disconnecting stops the run."""
    try:
        run = await (_resume(call, body) if body.resume else _ask(call, body, x_athena_multi_agent))
    except InputError as error:
        events = [ag.RunStartedEvent(thread_id=body.thread_id, run_id=body.run_id), _error(error)]
        return Response("".join(map(_encode, events)), media_type=sse.EventStream.media_type)
    run.stop_with(call.request)
    return sse.EventStream(_stream(run, body))


@router.post("/report", response_class=PlainTextResponse)
async def report(body: ReportRequest, call: Caller) -> str:
    """The report on a run, as growing snapshots that each end with U+001E."""
    question = checked_question(body.question)
    subject = await _stored_result(call, body) or reporting.sent(
        question, body.final_answer, _tool_results(body.events)
    )
    written = await call.runner.attend(
        call.request, lambda: reporting.report_on(call.service, subject)
    )
    text = written.markdown()
    cuts = [heading.start() for heading in re.finditer(r"\n## ", text)]
    return "".join(text[:cut].replace(_SNAPSHOT_END, " ") + _SNAPSHOT_END for cut in [*cuts, None])


async def _ask(call: Call, body: ag.RunAgentInput, switch: str | None) -> Run:
    context = [("system", f"{item.description}: {item.value}") for item in body.context or []]
    said = [(m.role, getattr(m, "content", None)) for m in body.messages if not m.subagent_run_id]
    chat = Chat.of([*context, *said])
    thread = call.user.thread(_tamed(body.thread_id))
    if await wrap_future(viewing.find(call.service, thread)) or call.runner.run_of(thread):
        if await _continues(call, thread, chat):
            chat = Chat(chat.turns[-1:])
        else:  # an edited chat or a reused id, which must not inherit the stored patient
            thread = call.user.new_thread()

    props = body.forwarded_props if isinstance(body.forwarded_props, dict) else {}
    options = {name: props[name] for name in RunOptions.model_fields if name in props}
    if (delegate := props.get("multi_agent") if switch is None else switch) is not None:
        options["call_agent"] = str(delegate).strip().lower() in {"1", "true", "yes"}
    start = call.service.ask(
        chat.question,
        {"drafts": True, **options},
        thread_id=thread,
        patient=props.get("patient"),
        transcript=chat.transcript,
    )
    return call.runner.start(thread, start)


async def _continues(call: Call, thread: str, chat: Chat) -> bool:
    """Whether the chat adds nothing to the stored thread but one more question."""
    if len(chat.turns) < 3 or any(turn.speaker == "System" for turn in chat.turns):
        return False
    stored = await _answer_in(call, thread)
    return stored is not None and chat.turns[-2] == Said("Assistant", stored.answer.strip())


async def _resume(call: Call, body: ag.RunAgentInput) -> Run:
    entry, *others = body.resume or []
    thread = call.user.thread(interrupts.thread_in(entry))
    if others or await wrap_future(viewing.find(call.service, thread)) is None:
        raise InputError("Resume one interrupt: the one with which your last run finished.")
    waiting = await wrap_future(call.service.show(thread))
    reply, decisions = interrupts.response_to(waiting, entry)
    request_id = waiting.pending["id"] if waiting.pending else None
    start = call.service.resume(thread, reply, decisions, request_id=request_id, drafts=True)
    return call.runner.start(thread, start)


async def _stream(run: Run, body: ag.RunAgentInput) -> AsyncIterator[str]:
    translator = Translator(run.thread_id, raw_rounds=body.protocol_version is None)
    stored_as = {"thread_id": run.thread_id}
    yield _encode(
        ag.RunStartedEvent(thread_id=body.thread_id, run_id=body.run_id, metadata=stored_as)
    )
    async for event in run.follow():
        if event is None:
            yield sse.HEARTBEAT
        elif encoded := "".join(map(_encode, translator.translate(event))):
            yield encoded
    try:
        closing = translator.finish(await run.result(), body)
    except Exception as error:  # noqa: BLE001
        closing = iter([*translator.close_steps(), _error(error)])
    yield "".join(map(_encode, closing))


def _error(error: Exception) -> ag.RunErrorEvent:
    failure = Failure.of(error)
    return ag.RunErrorEvent(message=failure.message, code=failure.code)


def _tamed(thread_id: str) -> str:
    if _FITS_IN_A_PATH.fullmatch(thread_id):
        return thread_id
    return hashlib.sha256(ascii(thread_id).encode()).hexdigest()[:32]


async def _answer_in(call: Call, thread: str) -> AnswerResult | None:
    record = await wrap_future(viewing.find(call.service, thread))
    return await wrap_future(call.service.show(thread)) if record and record["ended"] else None


async def _stored_result(call: Call, body: ReportRequest) -> AnswerResult | None:
    """The events may name a thread of ours, and then its own evidence is used in their place."""
    opened = [event.get("metadata") for event in body.events if event.get("type") == "RUN_STARTED"]
    if not (opened and isinstance(opened[-1], dict) and "thread_id" in opened[-1]):
        return None
    stored = await _answer_in(call, call.user.thread(str(opened[-1]["thread_id"])))
    return stored if stored and body.final_answer.strip() in {"", stored.answer.strip()} else None


def _tool_results(events: list[dict[str, Any]]) -> Iterator[tuple[str, str]]:
    names: dict[str, str] = {}
    for event in events:
        call_id = str(event.get("toolCallId"))
        if event.get("type") == "TOOL_CALL_START":
            names[call_id] = str(event.get("toolCallName"))
        elif event.get("type") == "TOOL_CALL_RESULT":
            yield names.get(call_id, "tool"), str(event.get("content") or "")
