"""Where threads are kept: in memory, in a SQLite file or in Postgres."""

from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from athena_r1.core.errors import InputError, require_extra
from athena_r1.graph.storage.base import Storage


@asynccontextmanager
async def open_storage(database: str | None) -> AsyncIterator[Storage]:
    """Ready for use: a new database is laid out, and an older one brought up to date."""
    from athena_r1.graph.upgrading import upgrade

    async with _connect(database) as storage:
        await upgrade(storage)
        yield storage


def _connect(database: str | None) -> AbstractAsyncContextManager[Storage]:
    if database is None or database == ":memory:":
        from athena_r1.graph.storage.memory import open_memory

        return open_memory()
    if database.startswith(("postgres://", "postgresql://")):
        require_extra("postgres", "psycopg", "psycopg_pool")
        from athena_r1.graph.storage.postgres import open_postgres

        return open_postgres(database)
    if "://" in database or not database.strip():
        raise InputError("database must be the path of a SQLite file or a postgresql:// URL.")
    from athena_r1.graph.storage.sqlite import open_sqlite

    return open_sqlite(Path(database).expanduser().resolve())
