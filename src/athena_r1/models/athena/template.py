"""Rendering messages as a prompt.

The published model was prompted through plain Jinja, whose `tojson` sorts keys and escapes
more than that of transformers. A template comes from outside, so it runs in a sandbox.
"""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from athena_r1.core.errors import InputError
from athena_r1.core.records import ToolSpec
from athena_r1.core.trace import Turn
from athena_r1.models.athena.messages import written_out
from athena_r1.models.markup import defuse
from athena_r1.models.wording import prompt_file

_MEND = "Give chat_template= a Qwen3-style template, as text or as a path."

_PROBE_TOOLS = [ToolSpec(name="probe_tool", description="", parameter={})]
_PROBE: list[Turn] = [
    {"role": "system", "content": "probe_system"},
    {"role": "user", "content": "probe_question"},
    {"role": "assistant", "content": "", "tool_calls": [{"name": "probe_call", "arguments": {}}]},
    {"role": "tool", "content": "probe_result"},
]
_PROBE_WORDS = ("system", "question", "tool", "call", "result")


class ChatTemplate:
    def __init__(self, source: str) -> None:
        environment = ImmutableSandboxedEnvironment(extensions=["jinja2.ext.loopcontrols"])
        try:
            self._template = environment.from_string(source, {"raise_exception": _refuse})
        except TemplateError as error:
            raise InputError(f"The chat template is not valid Jinja: {error}. {_MEND}") from error
        self._tools_block = prompt_file("tools_block")
        try:
            self._knows_tools = not _lost(self._fill(_PROBE, _PROBE_TOOLS, thinking=True))
        except InputError:
            self._knows_tools = False
        if lost := _lost(self.render(_PROBE, _PROBE_TOOLS)):
            raise InputError(f"The chat template leaves out the {lost[0]} message. {_MEND}")

    def render(
        self, messages: Sequence[Turn], tools: Sequence[ToolSpec] = (), *, thinking: bool = True
    ) -> str:
        if self._knows_tools:
            return self._fill(messages, tools, thinking=thinking)
        return self._fill(self._spelled_out(messages, tools), (), thinking=thinking)

    def _fill(self, messages: Sequence[Turn], tools: Sequence[ToolSpec], *, thinking: bool) -> str:
        switches = {} if thinking else {"enable_thinking": False}
        try:
            return self._template.render(
                messages=messages, tools=list(tools) or None, add_generation_prompt=True, **switches
            )
        except (TemplateError, TypeError, ValueError, ArithmeticError, RecursionError) as error:
            raise InputError(f"The chat template failed: {error}. {_MEND}") from error

    def _spelled_out(self, messages: Sequence[Turn], tools: Sequence[ToolSpec]) -> list[Turn]:
        """A model whose template drops tools would answer from memory, so write them as text."""
        plain = [_plain_turn(message) for message in messages]
        if tools:
            specs = defuse("\n".join(json.dumps(spec) for spec in tools))
            plain.insert(1, ("system", self._tools_block.format(tools=specs)))
        return [
            {"role": role, "content": "\n".join(text for _, text in turns)}
            for role, turns in groupby(plain, key=lambda turn: turn[0])
        ]


def _plain_turn(message: Turn) -> tuple[str, str]:
    if message["role"] == "tool":
        return "user", f"<tool_response>\n{message['content']}\n</tool_response>"
    return message["role"], written_out(message)


def _lost(prompt: str) -> list[str]:
    return [word for word in _PROBE_WORDS if f"probe_{word}" not in prompt]


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
