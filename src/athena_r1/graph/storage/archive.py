"""Ended threads, each in one row. A label's passage is kept once, for all that cite it."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    BaseCheckpointSaver,
    CheckpointTuple,
    DeltaChannelHistory,
    get_checkpoint_id,
)
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer

from athena_r1.graph.storage.packer import Packer
from athena_r1.graph.storage.tables import Statement, Tables, once

_LEVEL = 5
# One statement, so that the row and its passages are of the same moment.
_READ = """
    SELECT 0, body FROM athena_archive WHERE thread_id = ? UNION ALL
    SELECT 1, (SELECT body FROM athena_passages WHERE id = passage)
    FROM athena_citations WHERE thread_id = ?"""
_DROP_UNCITED = """
    DELETE FROM athena_passages WHERE id IN (
        SELECT passage FROM athena_citations AS own WHERE thread_id = ? AND (
            SELECT 1 FROM athena_citations AS other
            WHERE other.passage = own.passage AND other.thread_id <> own.thread_id LIMIT 1
        ) IS NULL)"""


@dataclass
class Archived:
    checkpoint: Any  # the last, with the whole value of every channel
    metadata: Any
    earlier: list[Any]  # the answers before the last
    events: bytes  # the journal, a line for each


class Archive:
    def __init__(self, tables: Tables, packer: Packer) -> None:
        self._tables = tables
        self._packer = packer
        self._serializer = JsonPlusSerializer()

    async def read(self, thread_id: str) -> Archived | None:
        if not (rows := await self._tables.read(_READ, thread_id, thread_id)):
            return None
        body, *passages = (data for _, data in sorted(rows))
        packed = self._packer.unpack(body, b"".join(passages))
        return Archived(**self._serializer.loads_typed(("msgpack", packed)))

    async def reach(self, thread_id: str) -> tuple[str, int]:
        """The id of the archived checkpoint, and the number of the last archived event."""
        sql = "SELECT checkpoint_id, last_event FROM athena_archive WHERE thread_id = ?"
        rows = await self._tables.read(sql, thread_id)
        return rows[0] if rows else ("", 0)

    async def write(
        self, thread_id: str, archived: Archived, passages: Iterable[str], *also: Statement
    ) -> None:
        """It takes the place of the thread's journal. `passages` must hold nobody's own words."""
        texts = sorted({passage.encode() for passage in passages})
        by_id = {hashlib.sha256(text).digest()[:16]: text for text in texts}
        _, packed = self._serializer.dumps_typed(vars(archived))
        body = self._packer.pack(packed, b"".join(texts), _LEVEL)
        row = thread_id, archived.checkpoint["id"], archived.events.count(b"\n"), body
        await self._tables.write(
            *self.erasure(thread_id),
            once("INSERT INTO athena_archive VALUES (?, ?, ?, ?)", *row),
            ("INSERT INTO athena_passages VALUES (?, ?) ON CONFLICT DO NOTHING", [*by_id.items()]),
            ("INSERT INTO athena_citations VALUES (?, ?)", [(thread_id, id) for id in by_id]),
            *also,
            alone=True,
        )

    @staticmethod
    def erasure(thread_id: str) -> list[Statement]:
        """Removes the thread's row and journal, and the passages that only it cites."""
        tables = ("athena_citations", "athena_archive", "athena_events")
        return [
            once(_DROP_UNCITED, thread_id),
            *(once(f"DELETE FROM {table} WHERE thread_id = ?", thread_id) for table in tables),
        ]


class ReadsArchive(BaseCheckpointSaver[str]):
    """Mixed into one of LangGraph's savers, so that a graph also finds archived threads."""

    archive: Archive

    async def aget_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        found, place = await super().aget_tuple(config), config["configurable"]
        if found or place.get("checkpoint_ns"):
            return found
        archived = await self.archive.read(place["thread_id"])
        if archived is None or get_checkpoint_id(config) not in {None, archived.checkpoint["id"]}:
            return None
        where = {"checkpoint_ns": "", "checkpoint_id": archived.checkpoint["id"]}
        config = {"configurable": {"thread_id": place["thread_id"], **where}}
        return CheckpointTuple(config, archived.checkpoint, archived.metadata, None, [])

    async def aget_delta_channel_history(
        self, *, config: RunnableConfig, channels: Sequence[str]
    ) -> Mapping[str, DeltaChannelHistory]:
        """A thread may be archived between reading its checkpoint and the writes behind it."""
        history = await super().aget_delta_channel_history(config=config, channels=channels)
        place, wanted = config["configurable"], get_checkpoint_id(config)
        if not wanted or place.get("checkpoint_ns"):
            return history
        last, _ = await self.archive.reach(place["thread_id"])
        if last < wanted or await super().aget_tuple(config):
            return history
        archived = await self.archive.read(place["thread_id"])
        values = archived.checkpoint["channel_values"] if archived else {}
        return {name: {"seed": values.get(name), "writes": []} for name in channels}
