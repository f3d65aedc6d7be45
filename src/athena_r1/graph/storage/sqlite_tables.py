"""Our tables in SQLite. A transaction runs in one go, so no busy event loop can prolong it."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from athena_r1.graph.storage.base import to_its_end
from athena_r1.graph.storage.tables import Row, Statement, Tables

T = TypeVar("T")

BUSY_SECONDS = 30
ZERO_WHAT_IS_DELETED = "PRAGMA secure_delete = ON"


class Connection:
    """With a thread of its own, unless it is in memory and so never waits."""

    def __init__(self, path: Path | None, patience: float = BUSY_SECONDS) -> None:
        self._thread = ThreadPoolExecutor(1, "athena-r1-sqlite") if path else None
        self._db = sqlite3.connect(
            path or ":memory:", patience, isolation_level=None, check_same_thread=False
        )
        self._db.execute(ZERO_WHAT_IS_DELETED)

    async def run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        if self._thread is None:
            return work(self._db)
        return await to_its_end(asyncio.wrap_future(self._thread.submit(work, self._db)))

    async def execute(self, sql: str, *parameters: Any) -> list[Row]:
        return await self.run(lambda db: db.execute(sql, parameters).fetchall())

    def close(self) -> None:
        self._db.close()
        if self._thread:
            self._thread.shutdown(wait=False)


class SqliteTables(Tables):
    def __init__(self, path: Path | None) -> None:
        self.writer = Connection(path)
        self._reader = Connection(path) if path else self.writer

    async def read(self, sql: str, *parameters: Any) -> list[Row]:
        return await self._reader.execute(sql, *parameters)

    async def write(self, *statements: Statement, alone: bool = False) -> None:
        def transaction(db: sqlite3.Connection) -> None:
            with db:
                db.execute("BEGIN IMMEDIATE")
                for sql, rows in statements:
                    for row in rows:
                        db.execute(sql, row)

        await self.writer.run(transaction)

    async def exists(self, table: str) -> bool:
        return bool(await self.read("SELECT 1 FROM sqlite_master WHERE name = ?", table))

    def close(self) -> None:
        self._reader.close()
        self.writer.close()
