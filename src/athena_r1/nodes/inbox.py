"""A thread's inbox: notes and a request to pause, left in the store by any process."""

import hashlib
import time
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore

from athena_r1.core.errors import InputError
from athena_r1.core.ledger import notes_in
from athena_r1.core.options import RunOptions
from athena_r1.core.trace import Correction, Entry, NoteEntry
from athena_r1.nodes.runtime import thread_of

MAX_NOTES = 200
_PAUSE = "pause"


@dataclass(frozen=True)
class Mail:
    notes: dict[str, dict[str, Any]]  # by key, oldest first: the text, and any correction
    pause: bool = False

    def unread(self, trace: Sequence[Entry], round: int) -> list[NoteEntry]:
        """The notes that this agent's trace lacks. Reading leaves them for the other agents."""
        heard = {note["key"] for note in notes_in(trace)} if self.notes else set()
        return [
            cast(NoteEntry, {**note, "kind": "note", "round": round, "key": key})
            for key, note in self.notes.items()
            if key not in heard
        ]


class Inbox:
    def __init__(self, store: BaseStore, thread_id: str) -> None:
        self._store = store
        # Stores match namespaces by prefix and refuse periods; a hash is safe from both.
        self._namespace = ("athena-inbox", hashlib.sha256(thread_id.encode()).hexdigest()[:32])

    async def read(self) -> Mail:
        items = await self._store.asearch(self._namespace, limit=2 * MAX_NOTES)
        values = {item.key: item.value for item in sorted(items, key=lambda item: item.key)}
        pause = values.pop(_PAUSE, None) is not None
        return Mail(values, pause)

    async def add_note(self, text: str, correction: Correction | None = None) -> None:
        if len((await self.read()).notes) >= MAX_NOTES:
            raise InputError(f"A thread holds at most {MAX_NOTES} notes. Start a new one.")
        key = f"{time.time_ns():020}-{uuid.uuid4().hex[:8]}"
        note = {"text": text, "correction": correction} if correction else {"text": text}
        await self._store.aput(self._namespace, key, note, index=False)

    async def ask_to_pause(self) -> None:
        await self._store.aput(self._namespace, _PAUSE, {}, index=False)

    async def lift_pause(self) -> None:
        if (await self.read()).pause:
            await self._store.adelete(self._namespace, _PAUSE)

    async def erase(self) -> None:
        await self.lift_pause()
        for key in (await self.read()).notes:
            await self._store.adelete(self._namespace, key)


async def check_mail(runtime: Runtime[RunOptions]) -> Mail:
    """Read the run's inbox. On a request to pause, the graph stops after the current step."""
    thread_id = thread_of(runtime)
    if runtime.store is None or thread_id is None:
        return Mail({})
    mail = await Inbox(runtime.store, thread_id).read()
    if mail.pause and runtime.control is not None:
        runtime.control.request_drain("pause")
        return mail
    return Mail(mail.notes)
