"""A trace as the messages that a chat template takes, for inference and training alike."""

import json
from collections.abc import Sequence

from athena_r1.core.records import ToolCall
from athena_r1.core.trace import Entry, Turn, as_shown
from athena_r1.models.calls import call_block
from athena_r1.models.conversation import calls_of, enveloped, output_of
from athena_r1.models.markup import Output, defuse, defuse_arguments, read_output
from athena_r1.models.repeats import without_repeats
from athena_r1.models.wording import Prompts


def messages_of(trace: Sequence[Entry], prompts: Prompts, *, wrap: bool) -> list[Turn]:
    system = {"role": "system", "content": prompts.system}
    return [system, *(_message(entry, prompts, wrap) for entry in without_repeats(trace))]


def published_message(turn: Turn) -> Turn:
    content = str(turn.get("content") or "")
    if turn.get("role") != "assistant":
        return {"role": turn.get("role"), "content": defuse(content)}
    return assistant_message(read_output(content), calls_of(turn))


def assistant_message(output: Output, calls: Sequence[ToolCall]) -> Turn:
    shown = [{"name": call["name"], "arguments": defuse_arguments(call)} for call in calls]
    return {"role": "assistant", "content": output.prose(), "tool_calls": shown}


def written_out(message: Turn) -> str:
    """A message and its calls as one text, which is how a model writes them."""
    text: str = message["content"]
    for call in message.get("tool_calls", ()):
        text += "\n" if text and not text.endswith("\n") else ""
        text += call_block(call["name"], json.dumps(call["arguments"]))
    return text


def _message(entry: Entry, prompts: Prompts, wrap: bool) -> Turn:
    if entry["kind"] == "question":
        return {"role": "user", "content": prompts.asking(as_shown(entry), wrap=wrap)}
    if entry["kind"] == "thought":
        return assistant_message(output_of(entry), entry["calls"])
    # Notes too: after a user turn, Qwen3's template hides all earlier thinking.
    return {"role": "tool", "content": enveloped(entry)}
