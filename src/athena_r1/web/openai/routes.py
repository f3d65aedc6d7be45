"""`/v1/models` and `/v1/chat/completions`."""

from dataclasses import replace
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from athena_r1.core.errors import InputError
from athena_r1.core.result import AnswerResult
from athena_r1.service import reporting
from athena_r1.web import drafts, sse
from athena_r1.web.caller import Call, Caller
from athena_r1.web.history import Chat
from athena_r1.web.openai.background import background_reply
from athena_r1.web.openai.replies import FINAL, Reply

router = APIRouter(prefix="/v1", tags=["OpenAI-compatible"])

# Clients send these by habit, and none changes the form of a reply. `stop` is among them because
# an answer that was cut short would lose its warnings.
_IGNORED = (
    "tools",
    "functions",
    "stop",
    "presence_penalty",
    "frequency_penalty",
    "logit_bias",
    "logprobs",
)


class Part(BaseModel):
    type: str
    text: str = ""


class Message(BaseModel):
    role: str
    content: str | list[Part] | None = None

    @property
    def said(self) -> str | list[Part] | None:
        """A streamed reply comes back with its trace, of which only the answer is kept."""
        if self.role == "assistant" and isinstance(self.content, str):
            return self.content.split(FINAL, 1)[-1]
        return self.content


class StreamOptions(BaseModel):
    include_usage: bool = False


class Completion(BaseModel):
    model_config = ConfigDict(extra="allow")

    model: str | None = None
    messages: list[Message]
    temperature: float | None = Field(None, ge=0, le=2)
    top_p: float | None = Field(None, gt=0, le=1)
    max_tokens: int | None = Field(None, gt=0, description="Tokens of one round.")
    max_completion_tokens: int | None = Field(None, gt=0, description="The same.")
    seed: int | None = None
    n: Literal[1] | None = None
    stream: bool | None = None
    stream_options: StreamOptions | None = None
    report: bool = Field(False, description="Return the detailed report in place of the answer.")
    patient: str | dict[str, Any] | None = Field(None, description="Text, JSON or a data: URL.")

    def sampling(self) -> dict[str, Any]:
        given = self.model_dump(include={"temperature", "top_p", "seed"})
        given["max_new_tokens"] = self.max_completion_tokens or self.max_tokens
        return {name: value for name, value in given.items() if value is not None}

    def ignored(self) -> list[str]:
        return [name for name in _IGNORED if getattr(self, name, None)]

    def check_form(self) -> None:
        """A client that demands another form would fail on our Markdown, or misread it."""
        form = getattr(self, "response_format", None) or "text"
        if (form.get("type") if isinstance(form, dict) else form) != "text":
            raise InputError(
                "The answer is checked Markdown, so `response_format` can only be text. "
                "For the same as data, use POST /threads, or the tool `consult` at /mcp."
            )
        for name in ("tool_choice", "function_call"):
            if (getattr(self, name, None) or "auto") not in ("auto", "none"):
                raise InputError(
                    f"This model never calls a client's tools, so `{name}` can only be auto or "
                    "none. To use it beside other tools, connect your agent to /mcp."
                )
        if (getattr(self, "modalities", None) or ["text"]) != ["text"]:
            raise InputError("The answer is text, so `modalities` can only be that.")


@router.get("/models")
async def list_models(call: Caller) -> dict[str, Any]:
    return {"object": "list", "data": [_model(call)]}


@router.get("/models/{model:path}")
async def show_model(model: str, call: Caller) -> dict[str, Any]:
    if model != call.settings.ATHENA_MODEL_ID:
        raise HTTPException(404, f"The only model here is {call.settings.ATHENA_MODEL_ID}.")
    return _model(call)


@router.post("/chat/completions")
async def complete(body: Completion, call: Caller) -> Response:
    """Run a consult on the chat. It never delegates, and disconnecting stops it."""
    if body.report and body.stream:
        raise InputError("A report cannot be streamed. Leave out `stream` or `report`.")
    latest = body.messages[-1].content if body.messages else None
    if isinstance(latest, str) and (text := background_reply(latest)):
        reply, result = _reply(call, body, None), AnswerResult(text)
        if body.stream:
            return sse.EventStream(reply.at_once(result))
        return JSONResponse(reply.whole(result))

    body.check_form()
    chat = Chat.of((message.role, message.said) for message in body.messages)
    thread = call.user.new_thread()
    start = call.service.ask(
        chat.question,
        {**body.sampling(), "call_agent": False, "drafts": bool(body.stream)},
        thread_id=thread,
        patient=body.patient,
        transcript=chat.transcript,
    )
    run, reply = call.runner.start(thread, start), _reply(call, body, thread)
    run.stop_with(call.request)
    if body.stream:
        await run.reach(drafts.is_the_models)  # until then, an outage can still be a 5xx
        return sse.EventStream(reply.following(run))
    result = await run.result()
    if body.report:
        result = await _reported(call, result, body.sampling())
    return JSONResponse(reply.whole(result))


async def _reported(call: Call, result: AnswerResult, sampling: dict[str, Any]) -> AnswerResult:
    written = await call.runner.attend(
        call.request, lambda: reporting.report_on(call.service, result, sampling)
    )
    usage = result.usage.copy()
    if written.usage:
        usage["prompt_tokens"] += written.usage["prompt_tokens"]
        usage["completion_tokens"] += written.usage["completion_tokens"]
    return replace(result, answer=written.markdown(), usage=usage)


def _reply(call: Call, body: Completion, thread_id: str | None) -> Reply:
    include_usage = bool(body.stream_options and body.stream_options.include_usage)
    return Reply(call.settings.ATHENA_MODEL_ID, thread_id, include_usage, body.ignored())


def _model(call: Call) -> dict[str, Any]:
    created = int(call.request.app.state.started_at)
    name = call.settings.ATHENA_MODEL_ID
    return {"id": name, "object": "model", "created": created, "owned_by": "mims-harvard"}
