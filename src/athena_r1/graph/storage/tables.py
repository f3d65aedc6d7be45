"""Our own tables, beside LangGraph's. One SQL serves SQLite and Postgres."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from athena_r1.core.errors import InputError

# The first release kept everything in LangGraph's tables, which counts as 1.
LAYOUT = 2

Row = tuple[Any, ...]
# SQL with `?` for its parameters, and the parameters of each time that it runs.
Statement = tuple[str, Sequence[Row]]

# In each table, what people wrote comes last and behind padding; see `Packer`.
_SCHEMA = (
    """CREATE TABLE IF NOT EXISTS athena_threads (
        thread_id TEXT PRIMARY KEY, owner TEXT NOT NULL, updated_at TEXT NOT NULL,
        forked_from TEXT, ended BOOLEAN NOT NULL,
        padding BYTEA NOT NULL, words TEXT NOT NULL, record TEXT NOT NULL)""",
    "CREATE INDEX IF NOT EXISTS athena_threads_by_time ON athena_threads (updated_at, thread_id)",
    """CREATE INDEX IF NOT EXISTS athena_threads_by_owner
        ON athena_threads (owner, updated_at, thread_id)""",
    """CREATE INDEX IF NOT EXISTS athena_threads_by_original
        ON athena_threads (forked_from, updated_at, thread_id) WHERE forked_from IS NOT NULL""",
    """CREATE TABLE IF NOT EXISTS athena_events (
        thread_id TEXT NOT NULL, last_event INTEGER NOT NULL, body BYTEA NOT NULL,
        PRIMARY KEY (thread_id, last_event))""",
    """CREATE TABLE IF NOT EXISTS athena_archive (
        thread_id TEXT PRIMARY KEY, checkpoint_id TEXT NOT NULL, last_event INTEGER NOT NULL,
        body BYTEA NOT NULL)""",
    "CREATE TABLE IF NOT EXISTS athena_passages (id BYTEA PRIMARY KEY, body BYTEA NOT NULL)",
    """CREATE TABLE IF NOT EXISTS athena_citations (
        thread_id TEXT NOT NULL, passage BYTEA NOT NULL, PRIMARY KEY (thread_id, passage))""",
    "CREATE INDEX IF NOT EXISTS athena_citations_by_passage ON athena_citations (passage)",
    """CREATE TABLE IF NOT EXISTS athena_deleting (
        id TEXT PRIMARY KEY, thread_id TEXT NOT NULL UNIQUE, cleared BOOLEAN NOT NULL)""",
    "CREATE TABLE IF NOT EXISTS athena_layout (version INTEGER PRIMARY KEY)",
)


class Tables(ABC):
    @abstractmethod
    async def read(self, sql: str, *parameters: Any) -> list[Row]: ...

    @abstractmethod
    async def write(self, *statements: Statement, alone: bool = False) -> None:
        """All or none. `alone` is for rows that threads share: such writes take turns."""

    @abstractmethod
    async def exists(self, table: str) -> bool: ...

    async def layout(self) -> int:
        rows = []
        if await self.exists("athena_layout"):
            rows = await self.read("SELECT version FROM athena_layout")
        layout: int = max((version for (version,) in rows), default=1)
        if layout > LAYOUT:
            raise InputError(
                f"This database of threads was written by a newer athena-r1 (layout {layout}; "
                f"this one reads up to {LAYOUT}). Upgrade to open it."
            )
        return layout

    async def create(self) -> None:
        await self.write(*(once(sql) for sql in _SCHEMA))

    async def mark_current(self) -> None:
        await self.write(once("INSERT INTO athena_layout VALUES (?)", LAYOUT))


def once(sql: str, *parameters: Any) -> Statement:
    return sql, [parameters]
