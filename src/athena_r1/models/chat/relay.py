"""One function through which tools that were found late in a run are called.

A server puts the functions at the head of the prompt, so a new one makes it read everything again.
"""

import json

from athena_r1.core.records import ToolCall, ToolSpec
from athena_r1.core.trace import RELAY as RELAY
from athena_r1.models.calls import MalformedCallError, native_call
from athena_r1.models.markup import Output

RELAY_SPEC = ToolSpec(
    name=RELAY,
    description="Call a tool that Tool_RAG described, but that is not one of your functions.",
    parameter={
        "type": "object",
        "properties": {
            "name": {"type": "string", "description": "The tool's name."},
            "arguments": {"type": "object", "additionalProperties": True},
        },
        "required": ["name", "arguments"],
    },
)


def relayed(call: ToolCall) -> ToolCall:
    inner = {"name": call["name"], "arguments": call["arguments"]}
    return ToolCall(id=call["id"], name=RELAY, arguments=inner)


def unwrap_calls(output: Output) -> None:
    """The trace, and so a reviewer, sees the tool's own call."""
    try:
        output.calls = [_inner(call) if call["name"] == RELAY else call for call in output.calls]
    except MalformedCallError as error:
        output.calls, output.fault = [], str(error)


def _inner(call: ToolCall) -> ToolCall:
    name, given = call["arguments"].get("name", ""), call["arguments"].get("arguments")
    return native_call(name, given if isinstance(given, str) else json.dumps(given))
