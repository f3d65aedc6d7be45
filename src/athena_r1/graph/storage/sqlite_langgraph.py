"""LangGraph's SQLite saver and store, made safe to share, to cancel and to run out of room."""

from collections.abc import AsyncIterator, Awaitable, Iterable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

import aiosqlite
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.store.base import Item, Op, PutOp, Result
from langgraph.store.sqlite.aio import AsyncSqliteStore

from athena_r1.graph.storage.archive import ReadsArchive
from athena_r1.graph.storage.base import to_its_end

T = TypeVar("T")

_PADDING = " "  # its key in a stored value; see `Packer`


class Saver(ReadsArchive, AsyncSqliteSaver):
    async def aput(self, *arguments: Any, **named: Any) -> RunnableConfig:
        return await to_its_end(self._whole(super().aput(*arguments, **named)))

    async def aput_writes(
        self, config: RunnableConfig, writes: Any, task_id: str, task_path: str = ""
    ) -> None:
        await to_its_end(self._whole(super().aput_writes(config, writes, task_id, task_path)))

    async def adelete_thread(self, thread_id: str) -> None:
        await to_its_end(self._whole(super().adelete_thread(thread_id)))

    async def _whole(self, write: Awaitable[T]) -> T:
        """A transaction that is left open would lock every other writer out."""
        try:
            return await write
        except aiosqlite.Error:
            async with self.lock:
                await self.conn.rollback()
            raise


class Store(AsyncSqliteStore):
    padding = 0

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        """Write apart from reading: SQLite refuses at once, without waiting for another writer,
        a transaction that has read and then wants to write."""
        batch = list(ops)
        writes = [self._padded(op) for op in batch if isinstance(op, PutOp)]
        reads = [op for op in batch if not isinstance(op, PutOp)]
        results = await super().abatch(reads) if reads else []
        for result in results:
            for item in result if isinstance(result, list) else [result]:
                if isinstance(item, Item):
                    item.value.pop(_PADDING, None)
        if writes:
            await super().abatch(writes)
        found = iter(results)
        return [None if isinstance(op, PutOp) else next(found) for op in batch]

    def _padded(self, op: PutOp) -> PutOp:
        return op._replace(value={_PADDING: " " * self.padding, **op.value}) if op.value else op

    @asynccontextmanager
    async def _cursor(self, *, transaction: bool = True) -> AsyncIterator[aiosqlite.Cursor]:
        """LangGraph's commits after a failure too, and that error hides the first."""
        async with super()._cursor(transaction=False) as cursor:
            try:
                await cursor.execute("BEGIN")
                yield cursor
                await self.conn.commit()
            except BaseException:
                await self.conn.rollback()
                raise
