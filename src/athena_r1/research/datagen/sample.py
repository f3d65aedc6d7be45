"""One step of a trace as a sample, and a sample as the text that a model is trained on."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from athena_r1.core.records import ToolCall, ToolSpec
from athena_r1.core.trace import FINISH, Entry, ThoughtEntry, Turn
from athena_r1.models.athena.messages import assistant_message, messages_of, written_out
from athena_r1.models.athena.template import ChatTemplate
from athena_r1.models.conversation import output_of
from athena_r1.models.markup import read_output
from athena_r1.models.wording import Prompts

_FINISH_CALL = ToolCall(id="", name=FINISH, arguments={})
_THINK = "<think>\n"


def sample_of(
    shown: Sequence[Entry], step: ThoughtEntry, tools: Sequence[ToolSpec], prompts: Prompts
) -> dict[str, Any]:
    """Calls and tools are kept as text, so that Arrow finds the same columns in every row."""
    target = assistant_message(output_of(step), step["calls"] or [_FINISH_CALL])
    return {
        "prompt": [_as_text(message) for message in messages_of(shown, prompts, wrap=True)],
        "completion": [_as_text(target)],
        "tools": json.dumps(list(tools)),
    }


def rendered(sample: Mapping[str, Any], template: ChatTemplate) -> tuple[str, str]:
    """The prompt that inference sends, and the reply to learn, without its end-of-turn token."""
    prompt = template.render(list(map(_with_calls, sample["prompt"])), json.loads(sample["tools"]))
    target: str = sample["completion"][0]["content"]
    # Some templates open the thinking themselves.
    return prompt, target.removeprefix(_THINK) if prompt.endswith(_THINK) else target


def _as_text(message: Turn) -> Turn:
    return {"role": message["role"], "content": written_out(message)}


def _with_calls(message: Turn) -> Turn:
    if message["role"] != "assistant":
        return message
    output = read_output(message["content"])
    return assistant_message(output, output.calls)
