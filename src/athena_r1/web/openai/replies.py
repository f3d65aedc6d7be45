"""A run as a chat completion, whole or in chunks."""

import time
import uuid
from collections.abc import AsyncIterator
from typing import Any

from athena_r1.core.events import RoundEvent
from athena_r1.core.result import AnswerResult
from athena_r1.web import drafts, sse
from athena_r1.web.failures import Failure
from athena_r1.web.running import Run

FINAL = "[final]"
_DONE = "data: [DONE]\n\n"
_LINE_CHARACTERS = 200


class Reply:
    def __init__(
        self, model: str, thread_id: str | None, include_usage: bool, ignored: list[str]
    ) -> None:
        self._include_usage = include_usage
        self._head = {
            "id": f"chatcmpl-{uuid.uuid4().hex}",
            "created": int(time.time()),
            "model": model,
            "thread_id": thread_id,
            **({"ignored": ignored} if ignored else {}),
        }

    def whole(self, result: AnswerResult) -> dict[str, Any]:
        message = {"role": "assistant", "content": result.answer}
        choice = {"index": 0, "message": message, "finish_reason": _finish_reason(result)}
        return {
            **self._head,
            "object": "chat.completion",
            "choices": [choice],
            "usage": _usage(result),
        }

    async def at_once(self, result: AnswerResult) -> AsyncIterator[str]:
        yield self._delta(role="assistant", content=result.answer) + self._closing(result)

    async def following(self, run: Run) -> AsyncIterator[str]:
        yield self._delta(role="assistant", content="")
        reasoning = _Reasoning()
        async for event in run.follow():
            if event is None:
                yield sse.HEARTBEAT
                continue
            if text := reasoning.add(event):
                yield self._delta(reasoning_content=text)
            if line := _line(event):
                # Only we may say where the checked answer begins.
                yield self._delta(content=line.replace(FINAL, "(final)") + "\n\n")
        if text := reasoning.end():
            yield self._delta(reasoning_content=text)
        try:
            result = await run.result()
        except Exception as error:  # noqa: BLE001
            failure = Failure.of(error)
            yield self._delta(content=f"[error] {failure.message}")
            yield sse.message(failure.for_openai()) + _DONE
        else:
            yield self._delta(content=f"{FINAL}\n{result.answer}") + self._closing(result)

    def _closing(self, result: AnswerResult) -> str:
        usage = self._chunk([], usage=_usage(result)) if self._include_usage else ""
        return self._delta(_finish_reason(result)) + usage + _DONE

    def _delta(self, finish_reason: str | None = None, **delta: str) -> str:
        return self._chunk([{"index": 0, "delta": delta, "finish_reason": finish_reason}])

    def _chunk(self, choices: list[dict[str, Any]], **more: Any) -> str:
        chunk = {**self._head, "object": "chat.completion.chunk", "choices": choices, **more}
        return sse.message(chunk)


class _Reasoning:
    """The text of `reasoning_content`, the field in which compatible servers send thinking."""

    def __init__(self) -> None:
        self._live: drafts.LiveText | None = None
        self._tail = ""

    def add(self, event: RoundEvent) -> str:
        match event.type:
            case "writing":
                self._live = self._live or drafts.LiveText()
                return self._without_final(self._live.add(event))
            case "reasoning" if self._live:
                self._live = None
                return "\n\n"
            case "sent_back":
                return f"{drafts.SENT_BACK}\n\n"
        return ""

    def end(self) -> str:
        return f"\n\n{drafts.UNFINISHED}" if self._live else ""

    def _without_final(self, piece: str) -> str:
        """The marker may come in several pieces, so it is its last character that changes."""
        text = (self._tail + piece).replace(FINAL, f"{FINAL[:-1]})")
        piece, self._tail = text[len(self._tail) :], text[-len(FINAL) :]
        return piece


def _line(event: RoundEvent) -> str:
    content = event.content or ""
    match event.type:
        case "round_start":
            return f"[round {event.round}]"
        case "reasoning":
            return drafts.raw_output(event)
        case "tool_rag_query" | "tools_retrieved" | "note":
            return f"[{event.type}] {content}"
        case "tool_call" | "tool_result":
            name = event.metadata.get("tool_name") or event.metadata["name"]
            return f"[{event.type} {name}] {' '.join(content.split())[:_LINE_CHARACTERS]}"
    return ""


def _finish_reason(result: AnswerResult) -> str:
    return "length" if result.forced or result.cancelled or result.status == "paused" else "stop"


def _usage(result: AnswerResult) -> dict[str, Any]:
    tokens = result.usage
    return {**tokens, "total_tokens": tokens["prompt_tokens"] + tokens["completion_tokens"]}
