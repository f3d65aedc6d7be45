"""Hands a run's events to the journal and the listener, in their order."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from itertools import compress

from athena_r1.core.events import Listener, RoundEvent
from athena_r1.graph.journal import Journal
from athena_r1.graph.replay import Repeats

_BEAT_SECONDS = 0.2


class Announcer:
    """Pieces of writing gather between beats, so that their cost does not grow with their number
    and the model never waits for a reader. An agent's next event takes their place."""

    def __init__(self, journal: Journal, listener: Listener, repeats: Repeats) -> None:
        self._journal = journal
        self._listener = listener
        self._repeats = repeats
        self._unheard: list[RoundEvent] = []
        self._written: list[RoundEvent] = []
        self._stored: list[RoundEvent] = []
        self._has_news = asyncio.Event()
        self._turn = asyncio.Lock()

    async def announce(self, *events: RoundEvent) -> None:
        """Stored first, so that whatever a listener has seen can be replayed."""
        if not events:
            return
        async with self._turn:
            await self._withdraw({event.agent_id for event in events})
            are_new = [self._repeats.is_new(event) for event in events]
            await self._journal.add(*compress(events, are_new))
            for event, is_new in zip(events, are_new, strict=True):
                # The listener may not have seen the step begin, but a note is told once.
                if is_new or event.type != "note":
                    await self._listener(event)

    def add_piece(self, piece: RoundEvent) -> None:
        self._unheard = _joined(self._unheard, piece)
        current = [
            earlier
            for earlier in self._written
            if earlier.agent_id != piece.agent_id
            or earlier.metadata["reply"] == piece.metadata["reply"]
        ]
        self._written = _joined(current, piece)
        self._has_news.set()

    @asynccontextmanager
    async def relaying(self) -> AsyncIterator[None]:
        relay = asyncio.create_task(self._relay())
        try:
            yield
        except Exception:  # not a cancellation, after which the lease may be another's
            await self._finish(relay)
            raise
        else:
            await self._finish(relay)
        finally:
            relay.cancel()

    async def _relay(self) -> None:
        while await self._has_news.wait():
            await asyncio.sleep(_BEAT_SECONDS)
            async with self._turn:
                self._has_news.clear()
                await self._store(self._written)
                await self._tell()

    async def _finish(self, relay: asyncio.Task[None]) -> None:
        async with self._turn:
            if relay.done():
                relay.result()  # its failure is the run's
            relay.cancel()
            await self._withdraw({piece.agent_id for piece in self._written})

    async def _withdraw(self, agents: set[str]) -> None:
        """The listener hears the last of these agents' writing, and the store loses it."""
        await self._tell()
        self._written = [piece for piece in self._written if piece.agent_id not in agents]
        await self._store([piece for piece in self._stored if piece.agent_id not in agents])

    async def _store(self, writing: list[RoundEvent]) -> None:
        if writing != self._stored:
            await self._journal.set_writing(writing)
            self._stored = writing

    async def _tell(self) -> None:
        pieces, self._unheard = self._unheard, []
        for piece in pieces:
            await self._listener(piece)


def _joined(pieces: list[RoundEvent], piece: RoundEvent) -> list[RoundEvent]:
    """The piece goes onto the end of its agent's last one, if it continues that."""
    for index, last in reversed(list(enumerate(pieces))):
        if last.agent_id == piece.agent_id:
            if last.metadata != piece.metadata:
                break
            longer = replace(last, content=f"{last.content}{piece.content}")
            return [*pieces[:index], longer, *pieces[index + 1 :]]
    return [*pieces, piece]
