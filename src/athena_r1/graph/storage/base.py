"""What all storage offers: checkpoints, a store, tables, and locks that die with their holder."""

import asyncio
import hashlib
import os
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable
from contextlib import AbstractContextManager, asynccontextmanager, nullcontext
from typing import TypeVar

from langgraph.store.base import BaseStore

from athena_r1.graph.storage.archive import Archive, ReadsArchive
from athena_r1.graph.storage.packer import Packer
from athena_r1.graph.storage.tables import Tables, once

T = TypeVar("T")

FULL = (
    "The database of threads cannot be written: its disk is full, or refuses more. "
    "Nothing stored is lost. Make room, then resume."
)

_POLL_SECONDS = 0.02
_PROBE_BYTES = 256 * 1024


async def to_its_end(work: Awaitable[T]) -> T:
    """Cancellation waits for it, since a query cut in half can leave a lock that nobody holds."""
    task = asyncio.ensure_future(work)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        await asyncio.gather(task, return_exceptions=True)
        raise


def key_of(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:7])


class Storage(ABC):
    # The errors of the database's driver, which are reported as a fault of the storage.
    errors: tuple[type[Exception], ...] = ()
    # How many threads are kept before the oldest idle ones go. None keeps all.
    capacity: int | None = None

    def __init__(
        self, saver: ReadsArchive, store: BaseStore, tables: Tables, packer: Packer
    ) -> None:
        self.saver = saver
        self.store = store
        self.tables = tables
        self.packer = packer
        self.archive = saver.archive = Archive(tables, packer)
        self._held: set[int] = set()
        self._flags: set[str] = set()

    async def set_up(self) -> None:  # noqa: B027
        """Create the tables of LangGraph's that are missing. The caller holds a lock for it."""

    async def rewrite(self) -> None:  # noqa: B027
        """Store anew what an earlier release left, so that deleting it leaves no copy."""

    async def shrink(self) -> None:  # noqa: B027
        """Give back the room of what was just removed, if that takes no waiting."""

    def room_to_delete(self) -> AbstractContextManager[None]:
        """Around a delete, which has to write before it frees anything."""
        return nullcontext()

    def is_full(self, error: Exception) -> bool:
        return False

    def explain(self, error: Exception) -> str:
        """The message for one of `errors`. A full disk is also remembered, for `fault`."""
        if not self.is_full(error):
            return f"The database of threads failed: {error}"
        self.set_flag("full", True)
        return FULL

    async def fault(self) -> str | None:
        """Why threads cannot be stored now. A disk that was full is tried with a write."""
        try:
            await self.tables.read("SELECT 1 FROM athena_threads LIMIT 1")
            if self.has_flag("full"):
                probe = "INSERT INTO athena_events VALUES ('', 0, ?) ON CONFLICT DO NOTHING"
                await self.tables.write(once(probe, os.urandom(_PROBE_BYTES)))
                await self.tables.write(once("DELETE FROM athena_events WHERE thread_id = ''"))
                self.set_flag("full", False)
        except self.errors as error:
            return FULL if self.is_full(error) else "The database of threads cannot be reached."
        return None

    def set_flag(self, name: str, is_set: bool) -> None:
        """A flag needs no room in the database, so it can tell that there is none."""
        (self._flags.add if is_set else self._flags.discard)(name)

    def has_flag(self, name: str) -> bool:
        return name in self._flags

    @asynccontextmanager
    async def lock(self, name: str, patience: float) -> AsyncIterator[bool]:
        """Hold a lock against every task and process. Gives False if it stayed taken."""
        key = key_of(name)
        deadline = time.monotonic() + patience
        held = False

        async def attempt() -> bool:
            nonlocal held
            held = await self._try(key)
            return held

        try:
            while not await to_its_end(attempt()) and time.monotonic() < deadline:
                await asyncio.sleep(_POLL_SECONDS)
            yield held
        finally:
            if held:
                try:
                    await to_its_end(self._release(key))
                finally:
                    self._held.discard(key)

    async def is_locked(self, name: str) -> bool:
        """Two that look at once, from any processes, do not take each other for a holder."""
        key = key_of(name)
        return key in self._held or await self._is_taken(key)

    async def _try(self, key: int) -> bool:
        if key in self._held:
            return False
        self._held.add(key)
        taken = False
        try:
            taken = await self._take(key)
        finally:
            if not taken:
                self._held.discard(key)
        return taken

    @abstractmethod
    async def scrub(self, patience: float) -> None:
        """Remove what deleted rows have left behind."""

    @abstractmethod
    async def _take(self, key: int) -> bool:
        """Take the lock against other processes, without waiting."""

    @abstractmethod
    async def _release(self, key: int) -> None: ...

    @abstractmethod
    async def _is_taken(self, key: int) -> bool: ...
