"""Stored threads: looking at them, writing to them and deleting them, from any process."""

import logging
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.types import StateSnapshot

from athena_r1.core import consult_record
from athena_r1.core.errors import StorageError, ThreadStateError
from athena_r1.core.ledger import Ledger, latest_turn, patient_record, results_in
from athena_r1.core.result import AnswerResult, Note, Pending, Status
from athena_r1.core.settings import Backend
from athena_r1.core.text import checked_note
from athena_r1.evidence.patient import upgraded
from athena_r1.graph.archiving import archive, restore
from athena_r1.graph.journal import Journal
from athena_r1.graph.records import NoSuchThreadError, Record, Records, Selection, cursor_of
from athena_r1.graph.storage.base import Storage
from athena_r1.graph.storage.tables import once
from athena_r1.graph.wiring import Graph
from athena_r1.nodes.inbox import Inbox
from athena_r1.nodes.outcome import Answer, result_of
from athena_r1.nodes.state import State

# Looking at a lock can take it for an instant, which must not refuse a run.
_LEASE_PATIENCE = 1.0
_GATE_PATIENCE = 30.0
_SCRUB_PATIENCE = 30.0
_NOT_ARCHIVED = "An answer is stored, but not compactly. %s"
_log = logging.getLogger(__name__)


def config_of(thread_id: str) -> RunnableConfig:
    return {"configurable": {"thread_id": thread_id}}


class Threads:
    def __init__(self, storage: Storage) -> None:
        self.storage = storage
        self.records = Records(storage)

    def inbox(self, thread_id: str) -> Inbox:
        return Inbox(self.storage.store, thread_id)

    def journal(self, thread_id: str) -> Journal:
        return Journal(self.storage, thread_id)

    @asynccontextmanager
    async def hold(self, thread_id: str, patience: float = _LEASE_PATIENCE) -> AsyncIterator[None]:
        """The sole right to drive, archive or delete a thread."""
        deadline = time.monotonic() + _GATE_PATIENCE
        while True:
            async with self.storage.lock(f"lease {thread_id}", patience) as held:
                if held:
                    yield
                    return
            # One that has ended is only being archived, which is worth waiting for.
            record = await self.records.find(thread_id)
            if not (patience and record and record["ended"] and time.monotonic() < deadline):
                raise ThreadStateError(
                    f"Thread {thread_id} is already running, here or in another process. "
                    "Send it a note, or pause it first."
                )

    @asynccontextmanager
    async def lease(self, thread_id: str) -> AsyncIterator[None]:
        """Hold a thread for a run, which fails, with the cause, if its database does."""
        async with self.hold(thread_id):
            try:
                await self.clear_remains(thread_id)
                yield
            except self.storage.errors as error:
                raise await self._failure(thread_id, error) from error

    async def _failure(self, thread_id: str, error: Exception) -> StorageError:
        failure = StorageError(self.storage.explain(error))
        with suppress(*self.storage.errors):
            if await self.records.find(thread_id):
                text = f"No answer: {failure}"
                failure.result = AnswerResult(text, thread_id=thread_id, status="failed")
                if self.storage.is_full(error):
                    self.records.mark_out_of_room(thread_id, True)
        return failure

    async def take_out(self, thread_id: str) -> None:
        """Before a run, on a thread that may have been put away."""
        await restore(self.storage, thread_id)

    async def put_away(self, thread_id: str) -> None:
        """Archive the thread if it has ended. Where that fails, it stands as it was."""
        try:
            if (record := await self.records.find(thread_id)) and record["ended"]:
                await archive(self.storage, thread_id)
                await self.storage.shrink()
        except self.storage.errors as error:
            _log.warning(_NOT_ARCHIVED, self.storage.explain(error))
        except Exception as error:  # noqa: BLE001  one damaged thread must not close the database
            _log.warning(_NOT_ARCHIVED, type(error).__name__)

    @asynccontextmanager
    async def gate(self, thread_id: str) -> AsyncIterator[None]:
        """Orders a note against the end of a run: the note is either heard or refused."""
        async with self.storage.lock(f"gate {thread_id}", _GATE_PATIENCE) as held:
            if not held:
                raise StorageError(f"Another process is stuck writing to thread {thread_id}.")
            yield

    async def note(self, thread_id: str, text: str) -> None:
        text = checked_note(text)
        async with self.gate(thread_id):
            if (await self.records.get(thread_id))["ended"]:
                raise ThreadStateError(
                    f"Thread {thread_id} has finished, so no note can reach it. Ask a follow-up "
                    f"instead: `ask --thread {thread_id} …`, or `answer(…, thread_id=…)`."
                )
            await self.records.touch(thread_id)  # its retention period starts again
            await self.inbox(thread_id).add_note(text)

    async def pause(self, thread_id: str) -> None:
        async with self.gate(thread_id):
            if (await self.records.get(thread_id))["ended"]:
                raise ThreadStateError(
                    f"Thread {thread_id} has finished, so there is nothing to pause."
                )
            await self.inbox(thread_id).ask_to_pause()

    async def is_running(self, record: Record) -> bool:
        return not record["ended"] and await self.is_leased(record["thread_id"])

    async def is_leased(self, thread_id: str) -> bool:
        return await self.storage.is_locked(f"lease {thread_id}")

    async def summaries(self, selection: Selection) -> list[dict[str, Any]]:
        return [
            {
                "thread_id": record["thread_id"],
                "status": "running" if await self.is_running(record) else record["status"],
                "question": record["question"],
                "updated_at": record["updated_at"],
                "forked_from": record["forked_from"],
                "title": record["title"],
                "rejected": record.get("rejected", False),
                "cursor": cursor_of(record),
            }
            for record in await self.records.page(selection)
        ]

    async def result(self, record: Record, snapshot: StateSnapshot) -> AnswerResult:
        """The thread's result; for one that has not ended, what it has so far."""
        state, thread_id = cast(State, snapshot.values), record["thread_id"]
        backend = Backend(record["settings"]["backend"])
        if record["ended"] and state["result"]:
            stored = AnswerResult(**state["result"])
            patient = stored.understood or patient_record(state["trace"])  # format 1 has only this
            understood = dict(upgraded(patient)) if patient else None
            return replace(stored, elapsed_s=record["elapsed_s"], understood=understood)

        pending = pending_of(unanswered(snapshot, record))
        text = _waiting_for(pending) or f"No answer: {record['error'] or 'the run has not ended.'}"
        status: Status = "needs_input" if pending else "failed" if record["error"] else "paused"
        if state.get("question_id") != record["question_id"]:  # stopped before its first step
            return AnswerResult(text, thread_id=thread_id, backend=backend.value, status=status)
        gaps = Ledger.of(results_in(latest_turn(state["trace"]))).gaps
        result = result_of(state, Answer(text, status, gaps), backend, thread_id)
        unread = (await self.inbox(thread_id).read()).unread(state["trace"], state["round"] + 1)
        result.notes += [Note(text=note["text"], round=note["round"]) for note in unread]
        result.pending, result.elapsed_s = pending, record["elapsed_s"]
        return result

    async def export(self, record: Record, graph: Graph) -> dict[str, Any]:
        snapshot = await graph.aget_state(config_of(record["thread_id"]))
        trace = snapshot.values.get("trace", [])
        return {
            "format": consult_record.FORMAT,
            "version": consult_record.VERSION,
            **{name: cast(dict[str, Any], record)[name] for name in _EXPORTED},
            **vars(await self.result(record, snapshot)),
            "patient": record["patient"] or patient_record(trace),  # a follow-up brings none
            "trace": trace,
        }

    async def delete(self, thread_id: str) -> None:
        """A delete that failed or was cut short can be asked for again."""
        if not await self.records.find(thread_id) and thread_id not in await self.being_deleted():
            raise NoSuchThreadError(thread_id)
        with self.storage.room_to_delete():
            async with self.hold(thread_id), self.gate(thread_id):
                await self.erase(thread_id)
            await self.scrub(_SCRUB_PATIENCE)

    async def erase(self, thread_id: str) -> None:
        """The thread goes at one stroke. It is listed as being deleted until nothing remains."""
        await self.storage.tables.write(
            self.records.erasure(thread_id),
            *self.storage.archive.erasure(thread_id),
            once("DELETE FROM athena_deleting WHERE thread_id = ?", thread_id),
            once("INSERT INTO athena_deleting VALUES (?, ?, FALSE)", uuid.uuid4().hex, thread_id),
            alone=True,
        )
        self.records.mark_out_of_room(thread_id, False)
        await self.clear_remains(thread_id)

    async def being_deleted(self) -> list[str]:
        rows = await self.storage.tables.read("SELECT thread_id FROM athena_deleting")
        return [thread_id for (thread_id,) in rows]

    async def clear_remains(self, thread_id: str) -> None:
        """What LangGraph holds of an erased thread, which a new one of that id must not find."""
        tables, uncleared = self.storage.tables, "WHERE thread_id = ? AND NOT cleared"
        if await tables.read(f"SELECT 1 FROM athena_deleting {uncleared}", thread_id):
            await self.storage.saver.adelete_thread(thread_id)
            await self.inbox(thread_id).erase()
            await tables.write(
                once(f"UPDATE athena_deleting SET cleared = TRUE {uncleared}", thread_id)
            )

    async def scrub(self, patience: float) -> None:
        if cleared := await self.storage.tables.read(
            "SELECT id FROM athena_deleting WHERE cleared"
        ):
            await self.storage.scrub(patience)
            await self.storage.tables.write(("DELETE FROM athena_deleting WHERE id = ?", cleared))

    async def make_room(self) -> None:
        """Drop the oldest idle threads from a storage that keeps only so many."""
        if self.storage.capacity is None:
            return
        for thread_id in await self.records.beyond(self.storage.capacity):
            with suppress(ThreadStateError):
                async with self.hold(thread_id, patience=0), self.gate(thread_id):
                    await self.erase(thread_id)
        await self.scrub(0)


_EXPORTED = ("question", "forked_from", "updated_at", "settings", "options")


def unanswered(snapshot: StateSnapshot, record: Record) -> StateSnapshot:
    """Without a request whose response was taken just before the run was cut short."""
    waiting = (one for one in snapshot.interrupts if one.id not in record.get("response", {}))
    return snapshot._replace(interrupts=tuple(waiting))


def pending_of(snapshot: StateSnapshot) -> Pending | None:
    if not snapshot.interrupts:
        return None
    request = snapshot.interrupts[0].value
    pending = Pending(
        id=snapshot.interrupts[0].id,
        kind=request["kind"],
        question=request["question"],
        action_requests=request["action_requests"],
    )
    if blocks := (snapshot.values.get("draft") or {}).get("preview_blocks"):
        pending["blocks"] = blocks
    if "remark" in request:
        pending["remark"], pending["edit"] = request["remark"], request["edit"]
    return pending


def _waiting_for(pending: Pending | None) -> str | None:
    if pending is None:
        return None
    review = f"No answer yet: the next step is waiting for your review. {pending.get('remark', '')}"
    return pending["question"] or review.strip()
