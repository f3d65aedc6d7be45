"""Keeps a thread's events true to its state when a run that was cut short goes on.

A step's events and its checkpoint are two writes, so a crash can leave either without the other.
"""

from collections.abc import Sequence
from typing import Any

from langgraph.runtime import Runtime

from athena_r1.core.events import RoundEvent
from athena_r1.core.ledger import latest_turn, results_in
from athena_r1.core.options import RunOptions
from athena_r1.graph.records import Record, questions_of
from athena_r1.nodes import budget
from athena_r1.nodes.integrate import announce_result
from athena_r1.nodes.runtime import announce
from athena_r1.nodes.state import State
from athena_r1.nodes.think import announce_thought


class Repeats:
    """A step that starts again announces again what the journal has of it."""

    def __init__(self, stored: Sequence[RoundEvent]) -> None:
        self._of_last_rounds: list[RoundEvent] = []
        for event in _of_latest_question(stored):
            self._forget_before(event)
            self._of_last_rounds.append(event)

    def is_new(self, event: RoundEvent) -> bool:
        self._forget_before(event)
        if event.type == "resumed" or event not in self._of_last_rounds:
            return True
        if event.type == "round_start":  # as released, a round with no thought yet starts again
            own = (one for one in self._of_last_rounds if one.agent_id == event.agent_id)
            return all(one.type != "reasoning" for one in own)
        self._of_last_rounds.remove(event)
        return False

    def _forget_before(self, event: RoundEvent) -> None:
        """An agent that begins a new round has saved the one before, with its children's."""
        if event.type == "round_start" and event not in self._of_last_rounds:
            self._of_last_rounds = [
                earlier
                for earlier in self._of_last_rounds
                if not f"{earlier.agent_id}.".startswith(f"{event.agent_id}.")
            ]


def lacking(stored: Sequence[RoundEvent], record: Record, state: State) -> list[RoundEvent]:
    """The events of the question, or of the main agent's last round, that were never stored."""
    about = {"thread_id": record["thread_id"]}
    if state.get("question_id") != record["question_id"]:
        is_stored = sum(event.type == "question" for event in stored) >= len(questions_of(record))
        return [] if is_stored else [RoundEvent("question", record["question"], metadata=about)]
    known = set(map(_identity, _of_latest_question(stored)))
    due = (RoundEvent(**{**one, "metadata": one["metadata"] | about}) for one in _last_round(state))
    return [event for event in due if _identity(event) not in known]


def _last_round(state: State) -> list[dict[str, Any]]:
    events: list[dict[str, Any]] = []
    runtime: Runtime[RunOptions] = Runtime(stream_writer=events.append)
    turn, agent, round = latest_turn(state["trace"]), state["agent"], state["round"]
    for index, entry in reversed([*enumerate(turn)]):
        if entry["kind"] == "thought":
            announce(runtime, agent, "round_start", None, round, max_round=budget.last_round(state))
            announce_thought(runtime, agent, entry, round)
            for result in results_in(turn[index:]):
                announce_result(runtime, agent, result)
            break
    return events


def _identity(event: RoundEvent) -> tuple[object, ...]:
    return event.type, event.agent_id, event.round, event.metadata.get("id")


def _of_latest_question(events: Sequence[RoundEvent]) -> Sequence[RoundEvent]:
    return events[max((n for n, one in enumerate(events) if one.type == "question"), default=0) :]
