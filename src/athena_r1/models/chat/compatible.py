"""A server of `/chat/completions`.

OpenAI's own client belongs to one event loop, drops the fields that it does not know, and sends
the environment's OPENAI_* keys and headers to whichever server it is pointed at.
"""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolCall, ToolMessage
from pydantic import BaseModel, ConfigDict

from athena_r1.core.errors import InputError
from athena_r1.models import failures
from athena_r1.models.callbacks import as_model_run
from athena_r1.models.chat import truncation
from athena_r1.models.chat.deltas import merge
from athena_r1.models.chat.provider import Request
from athena_r1.models.chat.response import Preview, Response, RunawayError
from athena_r1.models.endpoint import Choice, Chunk, Ending, Endpoint, choose_among

logger = logging.getLogger(__name__)


class _Open(BaseModel):
    model_config = ConfigDict(extra="allow")


class _Function(_Open):
    name: str | None = None
    arguments: Any = None

    @property
    def argument_text(self) -> str:
        """The API says text, but some servers send the object itself."""
        given = "" if self.arguments is None else self.arguments
        return given if isinstance(given, str) else json.dumps(given)


class _Call(_Open):
    id: str | None = None
    function: _Function | None = None


class _Message(_Open):
    content: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    tool_calls: list[_Call] | None = None

    @property
    def thinking(self) -> str:
        return self.reasoning_content or self.reasoning or ""

    @property
    def functions(self) -> list[tuple[str, str]]:
        given = (call.function or _Function() for call in self.tool_calls or ())
        return [(function.name or "", function.argument_text) for function in given]


class _Choice(Choice):
    delta: _Message | None = None
    message: _Message | None = None


class _Chunk(Chunk):
    choices: list[_Choice] | None = None


@dataclass
class CompatibleProvider:
    endpoint: Endpoint
    model: str | None
    azure: bool = False
    refused: set[str] = field(default_factory=set)
    _beside_tools: dict[str, Any] = field(default_factory=dict)

    async def name(self) -> str:
        if self.model is None:
            served = await self.endpoint.models()
            if len(served) != 1:
                raise InputError(
                    f"No model is named for {self.endpoint.url}. {choose_among(served)}"
                )
            self.model = served[0]
        return self.model

    async def writer(self) -> str:
        return f"chat/completions:{await self.name()}"

    async def check(self) -> str:
        if not self.azure:
            return await self.endpoint.confirm_model(await self.name())
        # An Azure key cannot list deployments, so this costs one short reply.
        await self.respond(Request([HumanMessage("Reply with OK.")], [], {}), Preview())
        return f"{self.model} at {self.endpoint.url}"

    def learn_from(self, refusal: failures.RefusalError) -> bool:
        if not ("reasoning_effort" in refusal.detail and "none" in refusal.detail):
            return False
        if not self._beside_tools:
            logger.warning(
                "%s calls tools at this address only with its reasoning off, so it is turned off. "
                "--chat-model %sopenai:%s keeps it on.",
                self.model,
                "azure_" if self.azure else "",
                self.model,
            )
        self._beside_tools = {"reasoning_effort": "none"}
        return True

    async def respond(self, request: Request, preview: Preview) -> Response:
        model = await self.name()
        return await as_model_run(
            model,
            request.messages,
            {"tools": request.tools, **request.sampling},
            lambda: self._respond(model, request, preview),
            lambda response: response.message,
        )

    async def _respond(self, model: str, request: Request, preview: Preview) -> Response:
        body = {"model": model, "messages": _on_the_wire(request.messages), **request.sampling}
        if request.tools:
            body |= {"tools": request.tools, **self._beside_tools}
        whole: dict[str, Any] = {}

        def take(chunk: _Chunk) -> None:
            for choice in (chunk.choices or [])[:1]:
                if piece := choice.delta:
                    merge(whole, piece.model_dump(exclude_none=True))
                elif not whole and (piece := choice.message):
                    whole.update(piece.model_dump(exclude_none=True))
                if piece:
                    arguments = "".join(text for _, text in piece.functions)
                    preview.add(piece.thinking, piece.content or "", arguments)

        try:
            ending = await self.endpoint.stream("/chat/completions", body, _Chunk, take)
        except RunawayError:
            ending = Ending("length")
        if truncation.is_ollama(self.endpoint, ending.fingerprint):
            context = await truncation.context_of(self.endpoint, model)
            truncation.refuse_truncated(request, ending.usage["prompt_tokens"], context)
        if whole.get("refusal"):
            raise failures.declined()
        said, cut_off = _Message(**whole), self.endpoint.was_cut_off(ending.finish_reason)
        return Response(
            message=_as_message(whole, ending),
            ids=[call.id for call in said.tool_calls or ()],
            thinking=said.thinking,
            text=said.content or "",
            functions=said.functions,
            cut_off=cut_off,
            usage=ending.usage,
        )


def _as_message(whole: dict[str, Any], ending: Ending) -> AIMessage:
    """The calls stay as the server wrote them, among `additional_kwargs`."""
    others = {key: value for key, value in whole.items() if key not in {"role", "content"}}
    read, written = ending.usage["prompt_tokens"], ending.usage["completion_tokens"]
    message = AIMessage(whole.get("content", ""))
    # Set afterwards, or LangChain would parse the calls by its own, laxer rules.
    message.additional_kwargs = others
    message.usage_metadata = {
        "input_tokens": read,
        "output_tokens": written,
        "total_tokens": read + written,
    }
    return message


def _on_the_wire(messages: Sequence[BaseMessage]) -> list[dict[str, Any]]:
    sent = list(map(_turn, messages))
    # DeepSeek wants this field on every turn of its own, also where it thought nothing.
    if any("reasoning_content" in turn for turn in sent):
        for turn in sent:
            if turn["role"] == "assistant":
                turn.setdefault("reasoning_content", "")
    return sent


def _turn(message: BaseMessage) -> dict[str, Any]:
    if isinstance(message, ToolMessage):
        return {"role": "tool", "content": message.content, "tool_call_id": message.tool_call_id}
    if not isinstance(message, AIMessage):
        role = "user" if isinstance(message, HumanMessage) else "system"
        return {"role": role, "content": message.content}
    turn = {"role": "assistant", "content": message.content, **message.additional_kwargs}
    written = turn.pop("tool_calls", [])
    if calls := message.tool_calls:
        in_text: list[dict[str, Any]] = [{}] * (len(calls) - len(written))
        turn["content"] = message.content or None
        turn["tool_calls"] = list(map(_call, calls, [*in_text, *written]))
    return turn


def _call(call: ToolCall, written: dict[str, Any]) -> dict[str, Any]:
    function = written.get("function", {})
    arguments = function.get("arguments")
    if not (
        isinstance(arguments, str)
        and arguments.strip()
        and json.loads(arguments.strip()) == call["args"]
    ):
        arguments = json.dumps(call["args"], ensure_ascii=False)
    return {
        **{key: value for key, value in written.items() if key != "index"},
        "id": call["id"],
        "type": "function",
        "function": {**function, "name": call["name"], "arguments": arguments},
    }
