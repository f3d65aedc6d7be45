"""Threads that last as long as their agent."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing

from langgraph.checkpoint.memory import InMemorySaver
from langgraph.store.memory import InMemoryStore

from athena_r1.graph.storage.archive import ReadsArchive
from athena_r1.graph.storage.base import Storage
from athena_r1.graph.storage.packer import Packer
from athena_r1.graph.storage.sqlite_tables import SqliteTables


class _Saver(ReadsArchive, InMemorySaver):
    pass


class MemoryStorage(Storage):
    capacity = 500  # or a program that answers all day would never stop growing

    async def scrub(self, patience: float) -> None:
        """Memory keeps no journal."""

    async def _take(self, key: int) -> bool:
        return True

    async def _release(self, key: int) -> None:
        """No other process can hold these locks."""

    async def _is_taken(self, key: int) -> bool:
        return False


@asynccontextmanager
async def open_memory() -> AsyncIterator[Storage]:
    with closing(SqliteTables(None)) as tables:
        yield MemoryStorage(_Saver(), InMemoryStore(), tables, Packer())
