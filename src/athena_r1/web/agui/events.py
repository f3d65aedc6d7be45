"""A run's events as AG-UI events, in an order that the protocol's clients accept."""

import hashlib
import json
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import ag_ui.core as ag

from athena_r1.core.blocks import REJECTED
from athena_r1.core.events import RoundEvent
from athena_r1.core.result import AnswerResult
from athena_r1.web import drafts
from athena_r1.web.agui.interrupts import interrupt_of

Events = Iterator[ag.BaseEvent]

RESULT_CHARACTERS = 8_000
_MAIN = "main"
_CUT = " [cut short]"
_NO_NEW_RESULT = "No new result: this call repeated an earlier one, or was not run."
_REJECTED = f"{REJECTED}. It was not run, so what it would have shown is still open."


class _Thought:
    """A reasoning message."""

    def __init__(self, agent: "_Agent") -> None:
        self.live = drafts.LiveText()
        self._whose: dict[str, Any] = {
            "message_id": _new_id(agent),
            "subagent_run_id": agent.run_id,
        }

    def start(self) -> Events:
        yield ag.ReasoningStartEvent(**self._whose)
        yield ag.ReasoningMessageStartEvent(role="reasoning", **self._whose)

    def say(self, text: str) -> Events:
        if text:
            yield ag.ReasoningMessageContentEvent(delta=text, **self._whose)

    def end(self, last_words: str = "") -> Events:
        yield from self.say(last_words)
        yield ag.ReasoningMessageEndEvent(**self._whose)
        yield ag.ReasoningEndEvent(**self._whose)

    def whole(self, text: str) -> Events:
        yield from self.start()
        yield from self.end(text)


@dataclass
class _Agent:
    id: str
    run_id: str | None  # None for the main agent
    round: str | None = None  # the name of its open step
    message_id: str | None = None
    thought: _Thought | None = None  # while it is being written
    waiting: list[str] = field(default_factory=list)  # its calls that have no result yet


class Translator:
    """`raw_rounds` also sends each round's raw output as a text message, as first published."""

    def __init__(self, thread_id: str, *, raw_rounds: bool) -> None:
        self._thread_id = thread_id
        self._raw_rounds = raw_rounds
        self._open = {_MAIN: _Agent(_MAIN, None)}

    def translate(self, event: RoundEvent) -> Events:
        yield from self._start_child(event.agent_id, event.content, event.metadata.get("call_id"))
        agent, about = self._open[event.agent_id], event.metadata
        match event.type:
            case "round_start":
                yield from self._start_round(agent, event.round)
            case "writing":
                yield from self._writing(agent, event)
            case "reasoning":
                yield from self._reasoning(agent, event)
            case "tool_call":
                yield from self._call(agent, event)
            case "tools_retrieved":
                yield self._result(agent, about["id"], json.dumps(about["tools"]))
            case "tool_result":
                content = _REJECTED if about.get("rejected") else event.content
                yield self._result(agent, about["id"], content or "")
            case "note" | "sent_back":
                value = {"text": event.content}
                yield ag.CustomEvent(name=event.type, value=value, subagent_run_id=agent.run_id)
                if event.type == "sent_back":  # few clients show a custom event
                    yield from _Thought(agent).whole(drafts.SENT_BACK)
            case "subagent_end":
                yield from self._end_child(agent, event)

    def finish(self, result: AnswerResult, request: ag.RunAgentInput) -> Events:
        interrupt = interrupt_of(result)
        for child in reversed(list(self._open.values())[1:]):
            yield from self._close(child)
            suspended = ag.SubagentFinishedSuspendedOutcome()
            yield ag.SubagentFinishedEvent(subagent_run_id=str(child.run_id), outcome=suspended)
        main = self._open[_MAIN]
        yield from self._drop_thought(main)
        if interrupt is None or interrupt.reason == "input_required":
            yield from _text(main, result.answer)
        yield from self._end_round(main)
        tokens = result.usage
        yield ag.RunFinishedEvent(
            thread_id=request.thread_id,
            run_id=request.run_id,
            result={name: value for name, value in vars(result).items() if name != "conversation"},
            outcome=ag.RunFinishedInterruptOutcome(interrupts=[interrupt]) if interrupt else None,
            usage=[
                ag.TokenUsage(
                    input_tokens=tokens["prompt_tokens"], output_tokens=tokens["completion_tokens"]
                )
            ],
        )

    def close_steps(self) -> Events:
        for agent in reversed(self._open.values()):
            yield from self._close(agent)

    def _start_child(self, agent_id: str, task: str | None = None, call: Any = None) -> Events:
        """A child that a resumed run picks up is announced by whatever it does first."""
        if agent_id in self._open:
            return
        parent_id = agent_id.rpartition(".")[0]
        yield from self._start_child(parent_id)
        parent, run_id = self._open[parent_id], self._id("sa", agent_id)
        self._open[agent_id] = _Agent(agent_id, run_id)
        yield ag.SubagentStartedEvent(
            subagent_run_id=run_id,
            name=agent_id,
            description=task if call else None,
            parent_subagent_run_id=parent.run_id,
            parent_tool_call_id=self._id("tc", parent_id, call) if call else None,
        )
        yield ag.StepStartedEvent(step_name=f"{agent_id}/subagent", subagent_run_id=run_id)

    def _end_child(self, child: _Agent, event: RoundEvent) -> Events:
        yield from self._close(child)
        run_id, text = str(child.run_id), event.content or ""
        if event.metadata["status"] == "ok":
            draft = f"{drafts.UNCHECKED}\n\n{text}"
            yield ag.SubagentFinishedEvent(subagent_run_id=run_id, result=draft)
        else:
            yield ag.SubagentErrorEvent(subagent_run_id=run_id, message=text)
        del self._open[child.id]

    def _close(self, agent: _Agent) -> Events:
        yield from self._end_round(agent)
        if agent.run_id:
            yield ag.StepFinishedEvent(
                step_name=f"{agent.id}/subagent", subagent_run_id=agent.run_id
            )

    def _start_round(self, agent: _Agent, number: int | None) -> Events:
        for call in list(agent.waiting):
            yield self._result(agent, call, _NO_NEW_RESULT)
        yield from self._end_round(agent)
        agent.round = f"{agent.id}/round-{number}"
        yield ag.StepStartedEvent(step_name=agent.round, subagent_run_id=agent.run_id)

    def _end_round(self, agent: _Agent) -> Events:
        yield from self._drop_thought(agent)
        if agent.round:
            yield ag.StepFinishedEvent(step_name=agent.round, subagent_run_id=agent.run_id)
        agent.round = None

    def _writing(self, agent: _Agent, event: RoundEvent) -> Events:
        if agent.thought is None:
            agent.thought = _Thought(agent)
            yield from agent.thought.start()
        yield from agent.thought.say(agent.thought.live.add(event))

    def _drop_thought(self, agent: _Agent) -> Events:
        if agent.thought:
            yield from agent.thought.end(f"\n\n{drafts.UNFINISHED}")
        agent.thought = None

    def _reasoning(self, agent: _Agent, event: RoundEvent) -> Events:
        if agent.thought:
            yield from agent.thought.end()
        elif thinking := drafts.thinking(event):
            yield from _Thought(agent).whole(thinking)
        agent.thought = None
        agent.message_id = _new_id(agent)
        if self._raw_rounds and (raw := drafts.raw_output(event)):
            yield from _text(agent, raw, agent.message_id)

    def _call(self, agent: _Agent, event: RoundEvent) -> Events:
        call, call_id = json.loads(event.content or ""), event.metadata["id"]
        agent.waiting.append(call_id)
        whose: dict[str, Any] = {
            "tool_call_id": self._id("tc", agent.id, call_id),
            "subagent_run_id": agent.run_id,
        }
        yield ag.ToolCallStartEvent(
            tool_call_name=call["name"], parent_message_id=agent.message_id, **whose
        )
        yield ag.ToolCallArgsEvent(delta=json.dumps(call["arguments"]), **whose)
        yield ag.ToolCallEndEvent(**whose)

    def _result(self, agent: _Agent, call_id: str, content: str) -> ag.BaseEvent:
        agent.waiting = [call for call in agent.waiting if call != call_id]
        if len(content) > RESULT_CHARACTERS:
            content = content[: RESULT_CHARACTERS - len(_CUT)] + _CUT
        return ag.ToolCallResultEvent(
            message_id=_new_id(agent),
            tool_call_id=self._id("tc", agent.id, call_id),
            content=content,
            role="tool",
            subagent_run_id=agent.run_id,
        )

    def _id(self, kind: str, agent_id: str, name: str = "") -> str:
        """The same in a resumed run, whose results answer the calls of an earlier one."""
        digest = hashlib.sha256(f"{self._thread_id} {agent_id} {name}".encode()).hexdigest()
        return f"{kind}::{agent_id}::{digest[:12]}"


def _text(agent: _Agent, text: str, message_id: str | None = None) -> Events:
    whose: dict[str, Any] = {
        "message_id": message_id or _new_id(agent),
        "subagent_run_id": agent.run_id,
    }
    yield ag.TextMessageStartEvent(role="assistant", **whose)
    yield ag.TextMessageContentEvent(delta=text, **whose)
    yield ag.TextMessageEndEvent(**whose)


def _new_id(agent: _Agent) -> str:
    return f"msg::{agent.id}::{uuid.uuid4().hex[:12]}"
