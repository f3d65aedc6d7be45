"""How writes to `messages` add up. They are stored as additions, and replayed on every read."""

import uuid
from collections.abc import Sequence
from typing import Any, cast

from langchain_core.messages import (
    AIMessage,
    AnyMessage,
    BaseMessage,
    RemoveMessage,
    ToolMessage,
    convert_to_messages,
)
from langgraph.graph.message import REMOVE_ALL_MESSAGES

# agent-chat-ui answers a waiting call with "Successfully handled tool call." under such an id.
_MADE_UP_BY_A_CLIENT = "do-not-render-"


def merge_messages(messages: list[AnyMessage], writes: Sequence[Any]) -> list[AnyMessage]:
    """As LangGraph's `add_messages`, and each result stands by its call, whatever came between."""
    by_id: dict[str, BaseMessage] = {str(message.id): message for message in messages}
    for write in writes:
        for message in convert_to_messages(write if isinstance(write, list) else [write]):
            # Never random, or each replay would give another.
            id = message.id or uuid.uuid5(uuid.NAMESPACE_OID, f"{len(by_id)} {message!r}").hex
            if id == REMOVE_ALL_MESSAGES:
                by_id.clear()
            elif isinstance(message, RemoveMessage):
                by_id.pop(id, None)
            elif not (isinstance(message, ToolMessage) and id.startswith(_MADE_UP_BY_A_CLIENT)):
                by_id[id] = message if message.id else message.model_copy(update={"id": id})
    return cast(list[AnyMessage], _results_by_their_calls([*by_id.values()]))


def _results_by_their_calls(messages: Sequence[BaseMessage]) -> list[BaseMessage]:
    groups: list[list[BaseMessage]] = []
    group_of: dict[str | None, list[BaseMessage]] = {}
    for message in messages:
        if isinstance(message, ToolMessage) and message.tool_call_id in group_of:
            group_of[message.tool_call_id].append(message)
            continue
        groups.append([message])
        if isinstance(message, AIMessage):
            group_of |= {call["id"]: groups[-1] for call in message.tool_calls}
    return [message for group in groups for message in group]
