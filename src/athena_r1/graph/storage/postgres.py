"""Threads in Postgres, which replicas share."""

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import psycopg
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from langgraph.store.postgres.aio import AsyncPostgresStore
from psycopg.rows import DictRow, dict_row, tuple_row
from psycopg_pool import AsyncConnectionPool

from athena_r1.core.errors import InputError, StorageError
from athena_r1.graph.storage.archive import ReadsArchive
from athena_r1.graph.storage.base import Storage, key_of, to_its_end
from athena_r1.graph.storage.packer import Packer
from athena_r1.graph.storage.tables import Row, Statement, Tables

Connection = psycopg.AsyncConnection[DictRow]

_CONNECTION: dict[str, Any] = {
    "autocommit": True,
    "row_factory": dict_row,
    "prepare_threshold": 0,
    "connect_timeout": 10,
}
# Makes the server notice within half a minute that a lock's holder has lost power or network.
_KEEPALIVES = (
    "SELECT set_config('tcp_keepalives_idle', '10', false),"
    " set_config('tcp_keepalives_interval', '5', false),"
    " set_config('tcp_keepalives_count', '3', false)"
)
_TABLES_OF_RUNS = "checkpoints, checkpoint_blobs, checkpoint_writes, athena_events"
_SHARE_OF_TIME_VACUUMING = 0.1


class _Saver(ReadsArchive, AsyncPostgresSaver):
    pass


class _Tables(Tables):
    def __init__(self, pool: AsyncConnectionPool[Connection]) -> None:
        self._pool = pool

    async def read(self, sql: str, *parameters: Any) -> list[Row]:
        async with self._pool.connection() as db, db.cursor(row_factory=tuple_row) as cursor:
            # Not prepared: a plan that was made for a small table would scan it when it is large.
            await cursor.execute(sql.replace("?", "%s"), parameters, prepare=False, binary=True)
            return await cursor.fetchall()

    async def write(self, *statements: Statement, alone: bool = False) -> None:
        async def transaction() -> None:
            async with self._pool.connection() as db, db.pipeline(), db.transaction():
                if alone:
                    await db.execute("SELECT pg_advisory_xact_lock(%s)", [key_of("shared rows")])
                for sql, rows in statements:
                    for row in rows:
                        await db.execute(sql.replace("?", "%s"), row, prepare=False)

        await to_its_end(transaction())

    async def exists(self, table: str) -> bool:
        return await self.read("SELECT to_regclass(?) IS NOT NULL", table) == [(True,)]


class PostgresStorage(Storage):
    """Locks are advisory locks on one connection, so they end when it does."""

    errors = (psycopg.Error,)

    def __init__(
        self, url: str, pool: AsyncConnectionPool[Connection], locking: Connection
    ) -> None:
        packer = Packer()
        self._langgraph = _Saver(pool, serde=packer), AsyncPostgresStore(pool)
        super().__init__(*self._langgraph, _Tables(pool), packer)
        self._url = url
        self._pool = pool
        self._next_vacuum = 0.0
        self.locking = locking

    async def set_up(self) -> None:
        for tables in self._langgraph:
            await tables.setup()

    def is_full(self, error: Exception) -> bool:
        return isinstance(error, psycopg.errors.DiskFull)

    async def shrink(self) -> None:
        """Autovacuum comes once a minute at best, and until then no run could reuse the room."""
        if (started := time.monotonic()) >= self._next_vacuum:
            await self._vacuum(_TABLES_OF_RUNS)
            self._next_vacuum = started + (time.monotonic() - started) / _SHARE_OF_TIME_VACUUMING

    async def scrub(self, patience: float) -> None:
        """It frees dead rows. No client can make Postgres overwrite them, or its log."""
        await self._vacuum(f"{_TABLES_OF_RUNS}, store, athena_threads, athena_archive")

    async def _vacuum(self, tables: str) -> None:
        async with self._pool.connection() as connection:
            await connection.execute(f"VACUUM (SKIP_LOCKED, TRUNCATE FALSE) {tables}")

    async def _take(self, key: int) -> bool:
        try:
            return await self._advisory("pg_try_advisory_lock", key)
        except psycopg.OperationalError:
            if self.locking.closed:  # the server restarted since the last lock
                self.locking = await _connect(self._url)
            return await self._advisory("pg_try_advisory_lock", key)

    async def _release(self, key: int) -> None:
        with suppress(psycopg.OperationalError):  # a lost connection has released it already
            await self._advisory("pg_advisory_unlock", key)

    async def _is_taken(self, key: int) -> bool:
        look = "SELECT pg_try_advisory_xact_lock_shared(?::bigint)"
        return await self.tables.read(look, key) == [(False,)]

    async def _advisory(self, function: str, key: int) -> bool:
        cursor = await self.locking.execute(f"SELECT {function}(%s::bigint) AS done", [key])
        (row,) = await cursor.fetchall()
        return bool(row["done"])


@asynccontextmanager
async def open_postgres(url: str) -> AsyncIterator[Storage]:
    locking = await _connect(url)
    # A pool, because one cancelled query closes a lone connection for good.
    pool = AsyncConnectionPool[Connection](
        url,
        kwargs=_CONNECTION,
        min_size=1,
        max_size=10,
        open=False,
        check=AsyncConnectionPool.check_connection,
    )
    storage = PostgresStorage(url, pool, locking)
    try:
        async with pool:
            yield storage
    finally:
        await storage.locking.close()


async def _connect(url: str) -> Connection:
    try:
        connection = await Connection.connect(url, **_CONNECTION)
    except psycopg.OperationalError as error:
        reason = str(error).splitlines()[0]
        raise StorageError(f"Cannot reach Postgres ({reason}). Check `database`.") from None
    except psycopg.ProgrammingError:
        # Its message quotes the URL, which can hold a password.
        raise InputError("database is not a valid postgresql:// URL.") from None
    await connection.execute(_KEEPALIVES)
    return connection
