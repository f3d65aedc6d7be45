"""What a thread has been told so far, and the clinician's correction of one fact in it."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from athena_r1.core.blocking import off_loop
from athena_r1.core.blocks import Understood
from athena_r1.core.errors import ThreadStateError
from athena_r1.core.ledger import notes_in
from athena_r1.core.text import checked_text
from athena_r1.core.trace import Entry, NoteEntry, QuestionEntry
from athena_r1.evidence.case import after_earlier_words, patient_in
from athena_r1.evidence.patient import Patient, upgraded
from athena_r1.evidence.patient.chart import LONGEST_ITEM
from athena_r1.evidence.patient.corrections import Fact, facts_in, read_correction
from athena_r1.evidence.patient.medicines import FindMentions
from athena_r1.evidence.patient.record import Status
from athena_r1.evidence.patient.showing import understood_block
from athena_r1.graph.records import Record
from athena_r1.graph.runs import Runs
from athena_r1.graph.threads import config_of
from athena_r1.service.service import Service


@dataclass
class NoteView:
    key: str
    text: str
    is_heard: bool  # by a step that has finished; the `note` event with this key comes sooner


@dataclass
class CaseView:
    """The patient with every note and correction sent so far, heard yet or not."""

    patient: dict[str, Any]
    understood: list[Understood]
    facts: list[Fact]
    notes: list[NoteView]
    is_pausing: bool


def case(service: Service, thread_id: str) -> Future[CaseView]:
    async def look(runs: Runs) -> CaseView:
        return (await _case(runs, await runs.threads.records.get(thread_id)))[0]

    return service.submit(look)


def correct(
    service: Service, thread_id: str, fact_id: str, value: str | None, status: Status | None
) -> Future[bool]:
    """True if the thread had finished. It is then paused, and answers again when resumed."""
    typed = None if value is None else checked_text(value, "value", LONGEST_ITEM)

    async def leave(runs: Runs, record: Record) -> None:
        _, patient = await _case(runs, record)
        correction = await off_loop(
            read_correction, patient, fact_id, typed, status, _mentions(runs, record)
        )
        if correction is None:
            raise ThreadStateError("That fact has changed since it was shown. Look at it again.")
        await runs.threads.records.touch(thread_id)  # its retention period starts again
        text = f"Correction: {correction['words']}"
        await runs.threads.inbox(thread_id).add_note(text, correction)

    async def send(runs: Runs) -> bool:
        threads = runs.threads
        async with threads.gate(thread_id):
            if not (record := await threads.records.get(thread_id))["ended"]:
                await leave(runs, record)
                return False
        async with threads.lease(thread_id), threads.gate(thread_id):
            await leave(runs, record := await threads.records.get(thread_id))
            if had_ended := record["ended"]:
                await threads.records.save(
                    {**record, "ended": False, "status": "paused", "rejected": False}
                )
            return had_ended

    return service.submit(send)


async def _case(runs: Runs, record: Record) -> tuple[CaseView, Patient]:
    thread_id = record["thread_id"]
    state = (await runs.engine(record)[1].aget_state(config_of(thread_id))).values
    mail = await runs.threads.inbox(thread_id).read()
    trace: list[Entry] = state.get("trace", [])
    waiting = mail.unread(trace, 0)
    has_begun = state.get("question_id") == record["question_id"]
    answered_for = has_begun and not waiting and (state.get("result") or {}).get("understood")

    def read() -> Patient:
        if answered_for:
            return upgraded(answered_for)
        mentions = _mentions(runs, record)
        asked = [] if has_begun else [_question_of(record, trace, mentions)]
        return patient_in([*trace, *asked, *waiting], mentions)

    def shown(note: NoteEntry) -> NoteView:
        return NoteView(note["key"], note["text"], is_heard=note not in waiting)

    patient = await off_loop(read)
    notes = [*map(shown, [*notes_in(trace), *waiting])]
    doubts = [flag for flag in patient["flags"] if flag["kind"] != "corrected"]  # among the notes
    understood = understood_block({**patient, "flags": doubts})
    return CaseView(dict(patient), understood, facts_in(patient), notes, mail.pause), patient


def _mentions(runs: Runs, record: Record) -> FindMentions:
    bench, _ = runs.engine(record)
    return lambda text: bench.labels().mentions(text)  # opened off the loop, and only if needed


def _question_of(record: Record, trace: list[Entry], mentions: FindMentions) -> QuestionEntry:
    """The question that the graph has yet to take in."""
    entry = QuestionEntry(kind="question", text=record["question"])
    if record["patient"]:
        entry["patient"] = dict(after_earlier_words(upgraded(record["patient"]), trace, mentions))
    return entry
