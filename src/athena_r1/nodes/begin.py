"""Take in a question with the turns before it, or a follow-up to the thread's earlier ones."""

import hashlib
import json
import time
from collections.abc import Sequence

from langchain_core.messages import AnyMessage, HumanMessage
from langgraph.runtime import Runtime

from athena_r1.core.blocking import off_loop
from athena_r1.core.errors import InputError
from athena_r1.core.options import RunOptions
from athena_r1.core.text import MAX_QUESTION_CHARACTERS
from athena_r1.core.trace import Entry, QuestionEntry, ResultEntry
from athena_r1.evidence.case import after_earlier_words
from athena_r1.evidence.patient import Patient, describe
from athena_r1.nodes.earlier_turns import earlier_turns, first_with_record
from athena_r1.nodes.edits import is_told, since_the_question, text_of, understood, unheard
from athena_r1.nodes.results import not_run
from athena_r1.nodes.runtime import is_nested, options_of
from athena_r1.nodes.state import MAIN_AGENT, Allowance, Compaction, State, Update, opening
from athena_r1.nodes.story import is_an_answer
from athena_r1.nodes.workbench import Workbench


async def begin(state: State, runtime: Runtime[RunOptions], *, bench: Workbench) -> Update:
    new = _new_messages(state)
    asked_at = max((at for at, one in enumerate(new) if isinstance(one, HumanMessage)), default=-1)
    if asked_at < 0 and not state.get("question_id"):
        raise InputError("The input holds no message from the user.")
    if asked_at < 0:
        return _reopened(state)

    question = new[asked_at]
    asked = text_of(question)
    await bench.open()  # a broken label file shows now, before any model is called
    before = new[:asked_at]
    entries: list[Entry] = [*earlier_turns(before)]
    entries.append(latest := QuestionEntry(kind="question", text=asked, asked=asked))
    if transcript := question.additional_kwargs.get("transcript"):
        latest["transcript"] = transcript
    patient = await understood(state.get("patient"), bench)
    if patient and not (is_nested(runtime) and _is_in_force(patient, state["trace"])):
        at = _place_of(patient, before, entries) if is_nested(runtime) else len(entries) - 1
        entries[at] = await _with_record(patient, [*state["trace"], *entries[: at + 1]], bench)
    options = options_of(runtime)
    allowance = Allowance(
        rounds=options.max_round or bench.settings.max_round, tokens=options.max_total_tokens
    )
    return {
        **opening(MAIN_AGENT, allowance, time.time()),
        "question_id": question.id,
        "trace": [*_abandoned(state), *entries],
        "patient": None,
        "arrivals": None,
        "compaction": state.get("compaction", Compaction(shortened_before=0, folded_before=0)),
        "children": state.get("children", 0),
        "asked": [] if patient else state.get("asked", []),
    }


def _new_messages(state: State) -> Sequence[AnyMessage]:
    """Those that the trace has not taken in, less any that were refused for their length."""
    if not state.get("question_id"):
        return state["messages"]
    since, unread = since_the_question(state), unheard(state)
    added = (at for at, one in enumerate(since) if one in unread and one.id != state["question_id"])
    if (first := next(added, None)) is None:
        return []
    return [
        one
        for one in since[first:]
        if not (is_an_answer(one) or (is_told(one) and one not in unread))
        and (one is since[-1] or len(one.text) <= MAX_QUESTION_CHARACTERS)
    ]


def _reopened(state: State) -> Update:
    """No new question: the run goes on, as for a note that came as it ended."""
    closed = _abandoned(state)
    left = {"trace": closed, "calls": [], "arrivals": None, "afterword": []} if closed else {}
    return {**left, "result": None, "draft": None, "to_ask": None}


async def _with_record(patient: Patient, trace: Sequence[Entry], bench: Workbench) -> QuestionEntry:
    """The question with which `trace` ends."""
    *earlier, entry = trace
    assert entry["kind"] == "question"
    key = _key_of(patient)
    if earlier:
        patient = await off_loop(after_earlier_words, patient, earlier, bench.labels().mentions)
    head = f"The patient:\n{await off_loop(describe, patient)}\n\n"
    entry = {**entry, "text": head + entry["text"], "patient": dict(patient), "record_key": key}
    if "transcript" in entry:
        entry["transcript"] = head + entry["transcript"]
    return entry


# A parent graph hands its `patient` in again at every turn. Taken as new each time, it would
# undo what the clinician has said since.
def _is_in_force(patient: Patient, trace: Sequence[Entry]) -> bool:
    keys = [one["record_key"] for one in trace if one["kind"] == "question" and "record_key" in one]
    return keys[-1:] == [_key_of(patient)]


def _place_of(patient: Patient, before: Sequence[AnyMessage], entries: Sequence[Entry]) -> int:
    first = first_with_record(before, _key_of(patient))
    later = earlier_turns(before[first:]) if first is not None else []
    questions = [at for at, entry in enumerate(entries) if entry["kind"] == "question"]
    return questions[-1 - sum(entry["kind"] == "question" for entry in later)]


def _key_of(patient: Patient) -> str:
    return hashlib.sha256(json.dumps(patient, sort_keys=True).encode()).hexdigest()[:16]


def _abandoned(state: State) -> list[ResultEntry]:
    """Close the calls that new input interrupted, since every call needs a result."""
    return [not_run(call, "a new question was asked first") for call in state.get("calls", [])]
