"""The state of a new thread that shares its first rounds with another."""

import time

from athena_r1.core.errors import InputError
from athena_r1.core.ledger import latest_turn, made_rounds, results_in
from athena_r1.core.trace import Entry, NoteEntry
from athena_r1.nodes.edits import since_the_question
from athena_r1.nodes.results import tools_that_ran
from athena_r1.nodes.state import MAIN_AGENT, Compaction, State, Update, opening
from athena_r1.nodes.story import is_a_step


def forked_state(state: State, round: int, note: str | None) -> Update:
    """Keep the latest question's first `round` rounds. Later notes stay with the original."""
    trace = state["trace"]
    turn_start = len(trace) - len(latest_turn(trace))
    thoughts = [
        index for index in range(turn_start, len(trace)) if trace[index]["kind"] == "thought"
    ]
    if not isinstance(round, int) or not 0 <= round <= len(thoughts):
        raise InputError(f"The round to fork from must be between 0 and {len(thoughts)}.")
    # A round that gave the answer, or whose results are not in yet, is thought again.
    while round and not _has_results(trace, thoughts[round - 1]):
        round -= 1
    kept = trace[: thoughts[round] if round < len(thoughts) else len(trace)]
    if note:
        kept.append(NoteEntry(kind="note", text=note, round=round + 1, key=f"fork-{len(kept)}"))

    start = opening(MAIN_AGENT, state["allowance"], time.time())
    asked_at = len(state["messages"]) - len(since_the_question(state))
    return {
        **start,
        "messages": [one for one in state["messages"][: asked_at + 1] if not is_a_step(one)],
        "question_id": state["question_id"],
        "trace": kept,
        "round": round,
        "spent": {
            **start["spent"],
            "rounds": round - made_rounds(kept),
            "tools": tools_that_ran(results_in(latest_turn(kept))),
        },
        "compaction": Compaction(shortened_before=0, folded_before=0),
        "children": state["children"],
        "asked": [],
    }


def _has_results(trace: list[Entry], thought: int) -> bool:
    return any(entry["kind"] == "result" for entry in trace[thought + 1 : thought + 2])
