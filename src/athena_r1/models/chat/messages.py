"""A trace as chat messages."""

import json
from collections.abc import Collection, Sequence

from langchain_core.messages import (
    AIMessage,
    BaseMessage,
    HumanMessage,
    SystemMessage,
    ToolMessage,
)
from langchain_core.messages.tool import tool_call

from athena_r1.core.trace import ResultEntry, ThoughtEntry, Turn, as_shown
from athena_r1.models.chat.functions import function_name
from athena_r1.models.chat.relay import RELAY, relayed
from athena_r1.models.conversation import calls_of, enveloped, output_of
from athena_r1.models.markup import Output, defuse, defuse_arguments, envelope, read_output
from athena_r1.models.reasoner import Situation
from athena_r1.models.wording import Prompts

TRANSCRIPT_RESULT_CHARACTERS = 2000


def chat_messages(
    situation: Situation, prompts: Prompts, reasoning_field: str | None
) -> list[BaseMessage]:
    """`reasoning_field` is where this server puts reasoning; None for `<think>` in the text."""
    chat = _Chat(prompts.system)
    for entry in situation.trace:
        if entry["kind"] == "question":
            chat.add_user(prompts.asking(as_shown(entry), wrap=situation.wrap_prompt))
        elif entry["kind"] == "thought":
            chat.messages.append(_assistant(entry, reasoning_field))
        elif entry["kind"] == "result":
            chat.add_result(entry, situation.found_late)
        else:
            chat.add_user(enveloped(entry, ascii_only=False))
    if situation.must_answer:
        chat.add_user(envelope("program_notice", prompts.forced))
    return chat.messages


def transcript(conversation: Sequence[Turn]) -> str:
    """A published conversation as one text, for a model that did not take part in it."""
    lines = []
    for turn in conversation:
        role, text = turn.get("role"), str(turn.get("content") or "")
        if role == "assistant":
            output = read_output(text)
            calls = (f"Calls {c['name']} {json.dumps(c['arguments'])}" for c in calls_of(turn))
            parts = (output.thinking, output.said, *calls, output.answer or "")
            text = "\n".join(filter(None, map(str.strip, parts)))
        elif role == "tool":
            text = text[:TRANSCRIPT_RESULT_CHARACTERS]
        if role != "system":
            lines.append(f"{role}: {text}")
    return defuse("\n\n".join(lines))


class _Chat:
    """Keeps what servers insist on: each call has its result next to it, and roles alternate."""

    def __init__(self, system: str) -> None:
        self.messages: list[BaseMessage] = [SystemMessage(system)]
        self._calls = 0

    def add_user(self, text: str) -> None:
        if isinstance(self.messages[-1], HumanMessage):
            text = f"{self.messages.pop().text}\n\n{text}"
        self.messages.append(HumanMessage(text))

    def add_result(self, result: ResultEntry, found_late: Collection[str]) -> None:
        caller = next((m for m in reversed(self.messages) if isinstance(m, AIMessage)), None)
        if caller is None:
            self.messages.append(caller := AIMessage(""))
        self._calls += 1
        call_id = f"call{self._calls:05d}"  # Mistral's templates demand nine letters and digits.
        call = relayed(result["call"]) if result["call"]["name"] in found_late else result["call"]
        name, arguments = function_name(call["name"]), defuse_arguments(call)
        caller.tool_calls.append(tool_call(name=name, args=arguments, id=call_id))
        # A note that came while the calls ran waits until after their results.
        place = len(self.messages) - isinstance(self.messages[-1], HumanMessage)
        text = _result_text(result, found_late)
        self.messages.insert(place, ToolMessage(text, tool_call_id=call_id))


def _assistant(thought: ThoughtEntry, reasoning_field: str | None) -> AIMessage:
    output = output_of(thought)
    if reasoning_field is None or not output.thinking.strip():
        return AIMessage(Output(output.thinking, output.text).prose())
    reasoning = {reasoning_field: defuse(output.thinking.strip())}
    return AIMessage(defuse(output.text), additional_kwargs=reasoning)


def _result_text(result: ResultEntry, found_late: Collection[str]) -> str:
    if not result["tools"]:
        return enveloped(result, ascii_only=False)
    if any(spec["name"] in found_late for spec in result["tools"]):
        # From the specs themselves, which outlast the shortening of a result.
        found = f"You can now call these through {RELAY}: {json.dumps(result['tools'])}"
        return envelope("content", found, ascii_only=False)
    # Their specs are in the request's `tools` already.
    names = ", ".join(function_name(spec["name"]) for spec in result["tools"])
    return envelope("content", f"You can now call: {names}")
