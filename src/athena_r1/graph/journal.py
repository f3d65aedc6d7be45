"""A thread's events in order, so that any process can replay them and follow a run elsewhere."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace

from athena_r1.core.events import RoundEvent
from athena_r1.graph.storage.base import Storage
from athena_r1.graph.storage.tables import Statement, once

# A row holds the events that were added together, under the number of its last one.
_ROWS = "FROM athena_events WHERE thread_id = ? AND last_event"
_WRITING = 0


class Journal:
    """Events are numbered from 1 without holes. Only the holder of the thread's lease writes."""

    def __init__(self, storage: Storage, thread_id: str) -> None:
        self._storage = storage
        self._thread_id = thread_id
        self._length: int | None = None

    async def read(self, after: int = 0) -> list[RoundEvent]:
        return _events(await self.lines(after))

    async def lines(self, after: int = 0) -> list[bytes]:
        """The archive is read second, since events move there while others read."""
        storage = self._storage
        found: dict[int, bytes] = {}
        sql = f"SELECT last_event, body {_ROWS} > ?"
        for last, body in await storage.tables.read(sql, self._thread_id, after):
            lines = storage.packer.unpack(body).splitlines(keepends=True)
            found |= dict(enumerate(lines, last - len(lines) + 1))
        if after + 1 not in found:
            _, last = await storage.archive.reach(self._thread_id)
            if last > after and (archived := await storage.archive.read(self._thread_id)):
                found |= dict(enumerate(archived.events.splitlines(keepends=True), 1))
        return [found[number] for number in sorted(found) if number > after]

    async def add(self, *events: RoundEvent) -> None:
        if not events:
            return
        if self._length is None:
            sql = f"SELECT max(last_event) {_ROWS} > 0"
            ((last,),) = await self._storage.tables.read(sql, self._thread_id)
            self._length = last or (await self._storage.archive.reach(self._thread_id))[1]
        await self._storage.tables.write(self.adding(events, self._length + len(events)))
        self._length += len(events)

    def adding(self, events: Iterable[RoundEvent], last: int) -> Statement:
        lines = "".join(f"{json.dumps(vars(_without_conversation(event)))}\n" for event in events)
        body = self._storage.packer.pack(lines.encode())
        return once("INSERT INTO athena_events VALUES (?, ?, ?)", self._thread_id, last, body)

    async def writing(self) -> list[RoundEvent]:
        """What models have written so far of the replies under way. It has no number."""
        rows = await self._storage.tables.read(
            f"SELECT body {_ROWS} = ?", self._thread_id, _WRITING
        )
        return _events(self._storage.packer.unpack(rows[0][0]).splitlines()) if rows else []

    def blank_writing(self) -> Statement:
        return self.adding([], _WRITING)

    async def set_writing(self, pieces: Sequence[RoundEvent]) -> None:
        await self._storage.tables.write(
            once(f"DELETE {_ROWS} = ?", self._thread_id, _WRITING),
            *([self.adding(pieces, _WRITING)] if pieces else []),
        )


def _events(lines: Iterable[bytes]) -> list[RoundEvent]:
    return [RoundEvent(**json.loads(line)) for line in lines]


def until_round(events: Sequence[RoundEvent], rounds: int) -> Sequence[RoundEvent]:
    """The earlier questions, and this many rounds of the latest."""
    asked = max((n for n, event in enumerate(events) if event.type == "question"), default=0)
    later = (
        n
        for n, event in enumerate(events[asked:], asked)
        if event.type == "round_start" and not event.agent_level and (event.round or 0) > rounds
    )
    return events[: next(later, len(events))]


def _without_conversation(event: RoundEvent) -> RoundEvent:
    """The conversation repeats all earlier events, and would make the journal grow as a square."""
    if "result" not in event.metadata:
        return event
    metadata = {**event.metadata, "result": {**event.metadata["result"]}}
    for holder in (metadata, metadata["result"]):
        holder.pop("conversation", None)  # an event copied for a fork has none
    return replace(event, metadata=metadata)
