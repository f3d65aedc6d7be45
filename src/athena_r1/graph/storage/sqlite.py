"""Threads in a SQLite file that several processes share."""

import asyncio
import errno
import re
import sqlite3
import time
from collections.abc import AsyncIterator
from contextlib import (
    AbstractContextManager,
    AsyncExitStack,
    asynccontextmanager,
    closing,
    suppress,
)
from functools import partial
from pathlib import Path

import aiosqlite
from filelock import FileLock, Timeout

from athena_r1.core.errors import InputError, StorageError
from athena_r1.core.files import private_file, private_folder
from athena_r1.graph.storage.base import FULL, Storage, key_of
from athena_r1.graph.storage.packer import Packer
from athena_r1.graph.storage.reserve import lending_reserve
from athena_r1.graph.storage.sqlite_langgraph import Saver, Store
from athena_r1.graph.storage.sqlite_tables import (
    BUSY_SECONDS,
    ZERO_WHAT_IS_DELETED,
    Connection,
    SqliteTables,
)
from athena_r1.graph.storage.tables import once

# Small, because most rows carry a page of padding. An older file keeps the size that it has.
_PAGE_BYTES = 1024
# Emptying the log keeps writers out while it waits for readers, so it waits briefly and often.
_LOG_PATIENCE = 0.05
_LOCK_NAME = re.compile("[0-9a-f]+")
_ANY_ITEM = "SELECT 1 FROM store LIMIT 1"
_FORGET_SETUP = "DELETE FROM store_migrations"
_NO_ROOM = ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE", "SQLITE_IOERR_TRUNCATE")


class SqliteStorage(Storage):
    errors = (sqlite3.Error,)

    def __init__(
        self, path: Path, saver: Saver, store: Store, tables: SqliteTables, log: Connection
    ) -> None:
        super().__init__(saver, store, tables, Packer(_PAGE_BYTES))
        saver.serde = self.packer
        self._langgraph = saver, store
        self._writer = tables.writer
        self._log = log
        self._path = path
        self._lock_folder = _folder_of(path)
        self._files: dict[int, FileLock] = {}

    async def set_up(self) -> None:
        saver, store = self._langgraph
        if not await self.tables.exists("checkpoints"):
            await self._writer.execute(f"PRAGMA page_size = {_PAGE_BYTES}")
            await self._writer.execute("PRAGMA auto_vacuum = FULL")
            # The store's setup cannot go on from where it was killed, and holds nothing yet.
            if await self.tables.exists("store") and not await self.tables.read(_ANY_ITEM):
                await self.tables.write(once("DROP TABLE store"), once(_FORGET_SETUP))
        await store.setup()
        await saver.setup()
        ((page,),) = await saver.conn.execute_fetchall("PRAGMA page_size")
        self.packer.padding, store.padding = bytes(page), page
        for file in self._lock_folder.iterdir():
            if _LOCK_NAME.fullmatch(file.name):
                await self._is_taken(int(file.name, 16))  # which removes those that were left

    async def rewrite(self) -> None:
        for table, column in (("checkpoints", "checkpoint"), ("writes", "value")):
            plain = f"SELECT rowid FROM {table} WHERE type = 'msgpack' AND length({column}) > 1"
            read = f"SELECT type, {column} FROM {table} WHERE rowid = ?"
            update = f"UPDATE {table} SET type = ?, {column} = ? WHERE rowid = ?"
            for (row,) in await self.tables.read(plain):
                (stored,) = await self.tables.read(read, row)
                await self.tables.write(once(update, *self.packer.compressed(*stored), row))
        for prefix, key in await self.tables.read("SELECT prefix, key FROM store"):
            if item := await self.store.aget(tuple(prefix.split(".")), key):
                await self.store.aput(item.namespace, key, item.value, index=False)
        await self._writer.execute("PRAGMA auto_vacuum = FULL")
        await self._writer.execute("VACUUM")
        await self.shrink()

    async def shrink(self) -> None:
        await self._empty_log()

    async def scrub(self, patience: float) -> None:
        """Deleted text is zeroed in the file, but lives on in the log until that is emptied."""
        deadline = time.monotonic() + patience
        while not await self._empty_log():
            if time.monotonic() > deadline:
                raise StorageError(
                    f"The thread is deleted, but another program is reading {self._path}, so "
                    "traces remain in its write-ahead log. Delete it again when that has finished."
                )
            await asyncio.sleep(_LOG_PATIENCE)

    async def _empty_log(self) -> bool:
        ((busy, _, _),) = await self._log.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        return not busy

    def room_to_delete(self) -> AbstractContextManager[None]:
        return lending_reserve(self._lock_folder)

    def is_full(self, error: Exception) -> bool:
        return _is_full(error)

    def set_flag(self, name: str, is_set: bool) -> None:
        """An empty file takes no room either, and other processes see it."""
        try:
            self._flag(name).touch(0o600) if is_set else self._flag(name).unlink(missing_ok=True)
            super().set_flag(name, False)
        except OSError:
            super().set_flag(name, is_set)

    def has_flag(self, name: str) -> bool:
        return super().has_flag(name) or self._flag(name).exists()

    def _flag(self, name: str) -> Path:
        return self._lock_folder / f"{key_of(name):x}.flag"

    async def _take(self, key: int) -> bool:
        # The system drops a file lock when its process ends, however it ends.
        file = FileLock(self._lock_file(key), mode=0o600, thread_local=False)
        try:
            file.acquire(blocking=False)
        except Timeout:
            return False
        except OSError as error:
            raise StorageError(self.explain(error)) from error
        self._files[key] = file
        return True

    async def _release(self, key: int) -> None:
        # Removed while it is held. Whoever had it open notices, and tries a new one.
        with suppress(OSError):
            self._lock_file(key).unlink()
        self._files.pop(key).release()

    async def _is_taken(self, key: int) -> bool:
        """A file that nobody holds was left by a process that died, and goes."""
        if not self._lock_file(key).exists():
            return False
        if not await self._take(key):
            return True
        await self._release(key)
        return False

    def _lock_file(self, key: int) -> Path:
        return self._lock_folder / f"{key:x}"


def _folder_of(path: Path) -> Path:
    return private_folder(path.with_name(f"{path.name}-locks"))


def _is_full(error: Exception) -> bool:
    """A quota, or a limit on the size of files, reaches SQLite as a failed write."""
    if isinstance(error, OSError):
        return error.errno in {errno.ENOSPC, errno.EDQUOT}
    return getattr(error, "sqlite_errorname", None) in _NO_ROOM


@asynccontextmanager
async def open_sqlite(path: Path) -> AsyncIterator[Storage]:
    if path.is_dir():
        raise InputError(f"The database {path} is a folder. Name a file in it.")
    private_file(path)
    async with AsyncExitStack() as opened:
        try:
            connect = partial(aiosqlite.connect, path, timeout=BUSY_SECONDS)
            for_checkpoints = await opened.enter_async_context(connect())
            for_store = await opened.enter_async_context(connect(isolation_level=None))
            for connection in (for_checkpoints, for_store):
                await connection.execute_fetchall(ZERO_WHAT_IS_DELETED)
            tables = opened.enter_context(closing(SqliteTables(path)))
            log = opened.enter_context(closing(Connection(path, _LOG_PATIENCE)))
            with lending_reserve(_folder_of(path)):  # the first read makes the log's index
                await tables.exists("checkpoints")  # fails for a file of another kind
        except sqlite3.Error as error:
            if _is_full(error):
                raise StorageError(FULL) from error
            raise InputError(f"Cannot use {path} as the database of threads: {error}.") from error
        yield SqliteStorage(path, Saver(for_checkpoints), Store(for_store), tables, log)
