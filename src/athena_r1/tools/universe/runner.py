"""Run a tool of ToolUniverse's, here or on the tool server."""

import re
from collections.abc import Iterable
from typing import Any

from athena_r1.core.blocking import give_way
from athena_r1.core.errors import SourceUnavailableError
from athena_r1.core.records import ToolResult
from athena_r1.core.settings import Settings
from athena_r1.tools.arguments import BadArgumentsError
from athena_r1.tools.context import CallContext
from athena_r1.tools.specs import READ_ON
from athena_r1.tools.tool import Tool
from athena_r1.tools.universe.child import ChildUniverse
from athena_r1.tools.universe.environment import redact, secrets
from athena_r1.tools.universe.reply import Reply, Universe
from athena_r1.tools.universe.results import result_of

_OPENFDA_SYNTAX = re.compile(r'["\\]')
_ADDRESS_SYNTAX = re.compile(r"[?#]|\.\.")


class UniverseRunner:
    def __init__(self, settings: Settings, tools: Iterable[Tool]) -> None:
        offered = list(tools)
        self._secrets = secrets(settings, offered)
        published = [tool for tool in offered if tool.definition is None]
        self._child = ChildUniverse(settings, [] if settings.tool_server else published)
        self._universe: Universe = self._child
        if settings.tool_server:
            from athena_r1.tools.universe.server import ServerUniverse

            self._universe = ServerUniverse(settings.tool_server, settings, published)

    def run(self, tool: Tool, arguments: dict[str, Any], context: CallContext) -> ToolResult:
        sent = {name: value for name, value in arguments.items() if name != READ_ON}
        _refuse_syntax(tool, sent)
        give_way()
        try:
            if tool.definition:  # which a tool server, shared with others, is never given
                reply = self._child.call(tool.name, sent, tool.definition)
            else:
                reply = self._universe.call(tool.name, sent)
        except SourceUnavailableError as error:
            raise SourceUnavailableError(redact(str(error), self._secrets)) from None
        reply = Reply(self._redacted(reply.result), self._redacted(reply.exchanges))
        return result_of(tool, sent, reply, arguments.get(READ_ON, 0), context.budget)

    def check(self) -> str:
        return self._universe.check()

    def close(self) -> None:
        self._universe.close()
        self._child.close()

    def _redacted(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._redacted(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._redacted(item) for item in value]
        return redact(value, self._secrets) if isinstance(value, str) else value


def _refuse_syntax(tool: Tool, arguments: dict[str, Any]) -> None:
    """ToolUniverse pastes text into openFDA's queries, and ids into addresses, unescaped."""
    asks_openfda = (tool.category or "").startswith("fda_drug_")
    for name, value in arguments.items():
        if not asks_openfda and not name.lower().endswith("id"):
            continue
        syntax = _OPENFDA_SYNTAX if asks_openfda else _ADDRESS_SYNTAX
        for text in value if isinstance(value, list) else [value]:
            if found := syntax.search(str(text)):
                raise BadArgumentsError(f"{name} cannot hold {found[0]!r}. Leave it out.")
