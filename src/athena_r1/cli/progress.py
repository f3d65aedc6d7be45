"""A run in the terminal: one line of progress or every step, and a model's words as they come."""

import json
import re
import textwrap
import threading
from typing import Any

from athena_r1.cli.output import Output, line_width
from athena_r1.core.events import RoundEvent
from athena_r1.core.text import printable

_MARKUP = re.compile(r"<tool_call>.*|\[FinalAnswer\].*|</?think>", re.DOTALL)
_ALWAYS_SHOWN = ("note", "sent_back")
_NARROWEST = 20
_NOTE = "Note (Enter sends it): "


class Progress:
    """Whole lines scroll. Below them stands a note being typed, a line being written or a step."""

    def __init__(self, out: Output, *, trace: bool = False) -> None:
        self._out = out
        self._trace = trace
        self._status = ""
        self._replies: dict[str, _Reply] = {}  # by agent
        self._note = ""
        self._lock = threading.Lock()  # the keyboard has a thread of its own

    def show(self, event: RoundEvent) -> None:
        with self._lock:
            self._print(self._write(event) if event.type == "writing" else self._step(event))

    def show_note(self, typed: str) -> None:
        with self._lock:
            self._note = typed
            self._print([])

    def close(self) -> None:
        with self._lock:
            replies, self._replies = self._replies.values(), {}
            self._status = ""
            self._print([line for reply in replies for line in reply.withdraw()])

    def _write(self, piece: RoundEvent) -> list[str]:
        lines = []
        reply = self._replies.get(piece.agent_id)
        if reply is None or reply.id != piece.metadata["reply"]:
            lines = reply.withdraw() if reply else []
            reply = self._replies[piece.agent_id] = _Reply(piece)
        return lines + reply.add(piece)

    def _step(self, event: RoundEvent) -> list[str]:
        reply = self._replies.pop(event.agent_id, None)
        if reply and event.type == "reasoning":
            return reply.end()
        text = _text(event)
        if not (self._trace or event.type in _ALWAYS_SHOWN):
            self._status, text = _status(event) or self._status, None
        return (reply.withdraw() if reply else []) + ([_from(event, text)] if text else [])

    def _print(self, lines: list[str]) -> None:
        if self._note:
            self._out.open_line(_NOTE + self._note[-max(line_width() - len(_NOTE) - 1, 1) :])
        else:
            unfinished = (reply.open_line for reply in self._replies.values())
            self._out.open_line(next(filter(None, unfinished), self._status), dim=True)
        if lines:
            self._out.aside("\n".join(lines), dim=True)


class _Reply:
    """One reply, cut into lines. Each has the label, so that none can pass for the answer."""

    def __init__(self, first: RoundEvent) -> None:
        self.id = first.metadata["reply"]
        self._first = first
        self._label = ""
        self._rest = ""

    @property
    def open_line(self) -> str:
        return self._label + self._rest.lstrip() if self._rest.strip() else ""

    def add(self, piece: RoundEvent) -> list[str]:
        label = _from(piece, f"  {piece.metadata['part']} (unchecked): ")
        lines = [] if label == self._label else self.end()
        self._label = label
        width = max(line_width() - len(label), _NARROWEST)
        text = self._rest + printable(piece.content or "")
        *whole, self._rest = [
            line
            for paragraph in text.split("\n")
            for line in textwrap.wrap(
                paragraph, width, drop_whitespace=False, break_on_hyphens=False
            )
            or [""]
        ]
        return lines + [label + line.strip() for line in whole if line.strip()]

    def end(self) -> list[str]:
        line, self._rest = self.open_line, ""
        return [line.rstrip()] if line else []

    def withdraw(self) -> list[str]:
        return [*self.end(), _from(self._first, "  that reply was not finished, and is withdrawn")]


def _from(event: RoundEvent, text: str) -> str:
    return f"{'    ' * event.agent_level}[{event.agent_id}] {text}" if event.agent_level else text


def _status(event: RoundEvent) -> str:
    if event.type == "tool_call":
        arguments = _arguments(json.loads(event.content or "")["arguments"])
        return _from(
            event, f"Round {event.round}: {event.metadata['tool_name']}({arguments})"
        ).strip()
    return _from(event, f"Round {event.round}").strip() if event.type == "round_start" else ""


def _text(event: RoundEvent) -> str | None:
    content, about = event.content or "", event.metadata
    match event.type:
        case "round_start":
            return f"Round {event.round}"
        case "reasoning" if about.get("by_code"):
            return f"  the program reads for the model: {_brief(about['reasoning'], 300)}"
        case "reasoning" if thought := _MARKUP.sub("", content).strip():
            return f"  thinking (unchecked): {_brief(thought, 300)}"
        case "tool_call":
            return f"  call {about['tool_name']}({_arguments(json.loads(content)['arguments'])})"
        case "tools_retrieved":
            return f"  found {content}" + (
                " (lexical search)" if about["method"] == "lexical" else ""
            )
        case "tool_result" if about.get("rejected"):
            return f"  rejected by you: {about['name']}"
        case "tool_result":
            return (
                f"  {about['status']}: {about['name']}, {len(about.get('evidence', []))} passages"
            )
        case "subagent_start":
            return f"started: {_brief(content, 200)}"
        case "subagent_end":
            return "done" if about["status"] == "ok" else "failed"
        case "note":
            return f"  heard your note: {_brief(content, 200)}"
        case "sent_back":
            return "  the draft failed the check, so it is withdrawn and goes back to the model"
        case _:
            return None


def _arguments(arguments: dict[str, Any]) -> str:
    return _brief(
        ", ".join(json.dumps(value, ensure_ascii=False) for value in arguments.values()), 160
    )


def _brief(text: str, width: int) -> str:
    return textwrap.shorten(text[: 4 * width], width, placeholder=" …")
