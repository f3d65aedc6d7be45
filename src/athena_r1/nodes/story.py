"""The run as `messages`, which take text over from the trace instead of copying it.

Nodes read and write whole entries. On the way to the checkpointer, a thought's reasoning and a
result's content move into a message, the rest of a result into `returned`, and the trace keeps a
stub that names the message. `whole` undoes that.
"""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, cast

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, ToolMessage

from athena_r1.core.records import ToolCall
from athena_r1.core.trace import Entry, NoteEntry, ResultEntry, ThoughtEntry
from athena_r1.nodes.results import as_message
from athena_r1.nodes.state import State, Update

UNCHECKED = "Thinking, not checked: "
_DRAFTED = "A draft is written. It is checked before it is shown."
_STILL_WAITING = "Your note is heard after the step that still waits for you."
_REMOVED = "This was removed from the conversation."
_THOUGHT, _ANSWER = "thought-", "answer-"
_IN_A_STUB = frozenset({"kind", "call", "notes_heard"})


def whole(values: Mapping[str, Any]) -> State:
    """The state as nodes read it. Entries of format 1 are whole already."""
    if "trace" not in values:
        return cast(State, values)
    messages = {message.id: message for message in values.get("messages", [])}
    returned = values.get("returned", {})

    def filled(entry: Mapping[str, Any]) -> Mapping[str, Any]:
        if "shown_in" not in entry:
            return entry
        message = messages.get(id := entry["shown_in"])
        if entry["kind"] == "thought":
            full = {**entry, "reasoning": _reasoning_in(message) if message else ""}
        else:
            full = {**returned[id], "content": _text_in(message) if message else _REMOVED, **entry}
        del full["shown_in"]
        return full

    arrivals = [{**one, "result": filled(one["result"])} for one in values.get("arrivals", [])]
    return cast(State, {**values, "trace": [*map(filled, values["trace"])], "arrivals": arrivals})


def told(update: Update, state: State) -> Update:
    """A node's update as it is stored."""
    story = _Story(state)
    stored = dict(update)
    if entries := update.get("trace"):
        stored["trace"] = [*map(story.add, entries, count(len(state["trace"])))]
    if arrivals := update.get("arrivals"):
        stored["arrivals"] = [{**one, "result": story.add(one["result"])} for one in arrivals]
    if update.get("calls") and state.get("calls"):
        story.revise(update["calls"])
    if missing := update.get("to_ask"):
        id = f"{_THOUGHT}{story.turn}-asking-{len(state['trace']) + len(entries or ())}"
        story.messages.append(AIMessage(missing["question"], id=id))
    if story.messages:
        stored["messages"] = [*story.messages, *update.get("messages", [])]
    if story.returned:
        stored["returned"] = story.returned
    return stored


def told_by_a_branch(update: Update, call_id: str | None) -> Update:
    """A branch sees no state. It is given the id that its call has in `messages`, if it has one."""
    if call_id is None:
        return update
    (arrival,) = update["arrivals"]
    stub, message, rest = _split(arrival["result"], call_id)
    return {
        "arrivals": [{**arrival, "result": stub}],
        "messages": [message],
        "returned": {message.id: rest},
    }


def ids_in_messages(messages: Sequence[AnyMessage], state: State) -> dict[str, str]:
    """For each call of the latest round. A parent graph needs them to differ between questions."""
    latest = _latest_calls(messages, _turn_of(state))
    ids = (str(call["id"]) for call in (latest.tool_calls if latest else ()))
    return {id.rpartition("_")[0]: id for id in ids}


def answer_message(state: State, text: str) -> AIMessage:
    """It says which record it rests on, for a parent graph that hands both in again."""
    questions = (entry for entry in reversed(state["trace"]) if entry["kind"] == "question")
    record = next((entry["record_key"] for entry in questions if "record_key" in entry), None)
    id = f"{_ANSWER}{_turn_of(state)}-{len(state['trace'])}"
    return AIMessage(text, id=id, response_metadata={"record_key": record} if record else {})


def still_waiting(state: State) -> AIMessage:
    """agent-chat-ui shows a request only under an AI message that is the last."""
    id = f"{_THOUGHT}{_turn_of(state)}-waiting-{len(state['messages'])}"
    return AIMessage(_STILL_WAITING, id=id)


def note_id(note: NoteEntry, state: State) -> str:
    return note.get("message_id") or f"note-{_turn_of(state)}-{note['key']}"


def is_an_answer(message: AnyMessage) -> bool:
    return str(message.id).startswith(_ANSWER)


def is_a_step(message: AnyMessage) -> bool:
    """A thought, call or result of any agent, as against what people and assistants said."""
    if isinstance(message, AIMessage):
        return bool(message.tool_calls) or str(message.id).startswith(_THOUGHT)
    return isinstance(message, ToolMessage)


class _Story:
    """What one update adds."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._call_ids = ids_in_messages(state["messages"], state)
        self.turn = _turn_of(state)
        self.messages: list[AnyMessage] = []
        self.returned: dict[str, Mapping[str, Any]] = {}

    def add(self, entry: Entry, position: int = 0) -> Mapping[str, Any]:
        if entry["kind"] == "thought" and not entry.get("given"):
            return self._thought(entry, position)
        if entry["kind"] == "result":
            return self._result(entry)
        if entry["kind"] == "note" and self._is_to_be_shown(entry):
            id, about = note_id(entry, self._state), {"note_key": entry["key"]}
            self.messages.append(HumanMessage(entry["text"], id=id, response_metadata=about))
        return entry

    def revise(self, calls: list[ToolCall]) -> None:
        """Show the calls as a reviewer changed them."""
        latest = _latest_calls(self._state["messages"], self.turn)
        if latest and calls != self._state["calls"]:
            self.messages.append(latest.model_copy(update={"tool_calls": self._as_shown(calls)}))

    def _is_to_be_shown(self, note: NoteEntry) -> bool:
        """An edit of the state shows already, and a child's notes are its parent's."""
        is_an_edit = "message_id" in note or "record" in note or "correction" in note
        return not (is_an_edit or self._state["agent"]["level"])

    def _thought(self, thought: ThoughtEntry, position: int) -> Mapping[str, Any]:
        id, reasoning = f"{_THOUGHT}{self.turn}-{position}", thought["reasoning"]
        if thought["answer"] is not None:  # its reasoning may hold the draft's conclusion
            message = AIMessage(_DRAFTED, id=id, additional_kwargs={"reasoning_content": reasoning})
        elif thought["calls"] or reasoning:
            text = UNCHECKED + reasoning if reasoning else ""
            message = AIMessage(text, id=id, tool_calls=self._as_shown(thought["calls"]))
        else:
            return thought
        self.messages.append(message)
        return {key: value for key, value in thought.items() if key != "reasoning"} | {
            "shown_in": id
        }

    def _result(self, result: ResultEntry) -> Mapping[str, Any]:
        if (call_id := self._call_ids.get(result["call"]["id"])) is None:
            return result  # its call was made in format 1, or its message was removed
        stub, message, rest = _split(result, call_id)
        if (kept := self._state["returned"].get(str(message.id))) is None:
            self.messages.append(message)
            self.returned[str(message.id)] = kept = rest
        return stub | {key: value for key, value in rest.items() if kept.get(key) != value}

    def _as_shown(self, calls: Sequence[ToolCall]) -> list[dict[str, Any]]:
        return [
            {
                "id": f"{call['id']}_{self.turn}",
                "name": call["name"],
                "args": call["arguments"],
                "type": "tool_call",
            }
            for call in calls
        ]


def _split(result: ResultEntry, call_id: str) -> tuple[dict[str, Any], ToolMessage, dict[str, Any]]:
    message = as_message(result, call_id)
    stub = {key: value for key, value in result.items() if key in _IN_A_STUB}
    rest = {key: value for key, value in result.items() if key not in {*_IN_A_STUB, "content"}}
    return {**stub, "shown_in": message.id}, message, rest


def _reasoning_in(message: AnyMessage) -> str:
    kept: str | None = message.additional_kwargs.get("reasoning_content")
    return _text_in(message).removeprefix(UNCHECKED) if kept is None else kept


def _text_in(message: AnyMessage) -> str:
    """`text` copies the content, and each step reads every message."""
    return message.content if isinstance(message.content, str) else str(message.text)


def _latest_calls(messages: Sequence[AnyMessage], turn: str) -> AIMessage | None:
    ours = (one for one in reversed(messages) if str(one.id).startswith(_THOUGHT + turn))
    return next((one for one in ours if isinstance(one, AIMessage) and one.tool_calls), None)


def _turn_of(state: State) -> str:
    """Short, since some providers take no more than 40 characters as a call's id."""
    agent = state["agent"]["id"] if "agent" in state else ""
    return hashlib.sha256(f"{state.get('question_id')} {agent}".encode()).hexdigest()[:12]
