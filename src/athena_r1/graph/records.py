"""A small record of each thread, so that threads can be listed without reading their traces."""

import base64
import json
import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, NotRequired

from typing_extensions import TypedDict

from athena_r1.core.errors import InputError
from athena_r1.core.result import Status
from athena_r1.graph.storage.base import FULL, Storage
from athena_r1.graph.storage.tables import Statement, once
from athena_r1.nodes.state import FORMAT

MAX_SEARCH_CHARACTERS = 200
ALL = 10**9  # as a limit

_SAVE = """
    INSERT INTO athena_threads VALUES (?, ?, ?, ?, ?, ?, ?, ?)
    ON CONFLICT (thread_id) DO UPDATE SET updated_at = excluded.updated_at,
    ended = excluded.ended, words = excluded.words, record = excluded.record"""


class NoSuchThreadError(InputError):
    def __init__(self, thread_id: str) -> None:
        super().__init__(f"There is no thread {thread_id} in this database; see `threads list`.")


class Record(TypedDict):
    format: int
    thread_id: str
    title: str  # the first question
    earlier_questions: list[str]
    question: str
    transcript: NotRequired[str | None]  # the chat that a client sent with the question
    question_id: str
    patient: Any
    # "paused" from the start, which is then also right after a crash. The lock tells if it runs.
    status: Status
    rejected: NotRequired[bool]  # there is no answer, because the clinician rejected it
    # A reply or decisions, by the request's id. It is acknowledged before a checkpoint holds it.
    response: NotRequired[dict[str, Any]]
    ended: bool
    error: str | None
    elapsed_s: float
    updated_at: str
    forked_from: str | None
    forked_question: int | None  # which of the original's questions it answers again, from 1
    options: dict[str, Any]
    settings: dict[str, Any]


@dataclass(frozen=True)
class Selection:
    """Which threads to list, newest first."""

    owner: str = ""  # as in "anna:", with which the ids of her threads begin; empty for all
    search: str = ""
    before: str | None = None  # the cursor of the last thread of the page before
    forked_from: str | None = None
    limit: int = ALL


class Records:
    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._tables = storage.tables

    async def find(self, thread_id: str) -> Record | None:
        found = await self._select("WHERE thread_id = ?", thread_id)
        if found and found[0]["format"] > FORMAT:
            raise InputError(
                f"Thread {thread_id} was stored by a newer athena-r1. Upgrade to open it."
            )
        return found[0] if found else None

    async def get(self, thread_id: str) -> Record:
        if record := await self.find(thread_id):
            return record
        raise NoSuchThreadError(thread_id)

    async def page(self, selection: Selection) -> list[Record]:
        if len(selection.search) > MAX_SEARCH_CHARACTERS:
            raise InputError(f"A search may have {MAX_SEARCH_CHARACTERS} characters, no more.")
        words = _words(selection.search)
        if selection.search.strip() and not words:
            return []
        conditions: list[tuple[str, Any]] = [("words LIKE ?", [f"% {word}%"]) for word in words]
        if selection.owner:
            conditions.append(("owner = ?", [selection.owner]))
        if selection.forked_from:
            conditions.append(("forked_from = ?", [selection.forked_from]))
        if selection.before:
            conditions.append(("(updated_at, thread_id) < (?, ?)", _place(selection.before)))
        where = " AND ".join(sql for sql, _ in conditions) or "TRUE"
        return await self._select(
            f"WHERE {where} ORDER BY updated_at DESC, thread_id DESC LIMIT ?",
            *(value for _, values in conditions for value in values),
            selection.limit,
        )

    async def count(self) -> int:
        ((count,),) = await self._tables.read("SELECT count(*) FROM athena_threads")
        return int(count)

    async def unused_since(self, moment: str) -> list[str]:
        sql = "SELECT thread_id FROM athena_threads WHERE updated_at < ?"
        return [thread_id for (thread_id,) in await self._tables.read(sql, moment)]

    async def not_archived(self) -> list[str]:
        """The threads that ended, and whose process died before it had put them away."""
        sql = """
            SELECT thread_id FROM (SELECT DISTINCT thread_id FROM athena_events) AS live
            WHERE (SELECT ended FROM athena_threads WHERE thread_id = live.thread_id)"""
        return [thread_id for (thread_id,) in await self._tables.read(sql)]

    async def beyond(self, newest: int) -> list[str]:
        sql = "SELECT thread_id FROM athena_threads ORDER BY updated_at DESC"
        return [thread_id for (thread_id,) in (await self._tables.read(sql))[newest:]]

    async def save(self, record: Record) -> None:
        record["updated_at"] = stamp(datetime.now(UTC))
        await self._tables.write(self.saving(record))
        self.mark_out_of_room(record["thread_id"], False)

    async def touch(self, thread_id: str) -> None:
        sql = "UPDATE athena_threads SET updated_at = ? WHERE thread_id = ?"
        await self._tables.write(once(sql, stamp(datetime.now(UTC)), thread_id))

    def mark_out_of_room(self, thread_id: str, is_out: bool) -> None:
        """Until it is saved again, the record reads as failed, which could not be written."""
        self._storage.set_flag(_out_of_room(thread_id), is_out)

    def erasure(self, thread_id: str) -> Statement:
        return once("DELETE FROM athena_threads WHERE thread_id = ?", thread_id)

    def saving(self, record: Record) -> Statement:
        thread_id = record["thread_id"]
        words = _words(" ".join(questions_of(record)))
        return once(
            _SAVE,
            thread_id,
            thread_id[: thread_id.find(":") + 1],
            record["updated_at"],
            record["forked_from"],
            record["ended"],
            self._storage.packer.padding,
            "".join(f" {word}" for word in words),
            json.dumps(record),
        )

    async def _select(self, which: str, *parameters: Any) -> list[Record]:
        sql = f"SELECT updated_at, record FROM athena_threads {which}"
        records = []
        for updated_at, text in await self._tables.read(sql, *parameters):
            record: Record = json.loads(text) | {"updated_at": updated_at}
            if not record["ended"] and self._storage.has_flag(_out_of_room(record["thread_id"])):
                record.update({"status": "failed", "error": FULL})
            records.append(record)
        return records


def questions_of(record: Record) -> list[str]:
    return [*record["earlier_questions"], record["question"]]


def stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="microseconds")


def cursor_of(record: Record) -> str:
    place = f"{record['updated_at']} {record['thread_id']}"
    return base64.urlsafe_b64encode(place.encode()).decode().rstrip("=")


def _place(cursor: str) -> list[str]:
    try:
        updated_at, thread_id = base64.urlsafe_b64decode(f"{cursor}==").decode().split(" ", 1)
        if "\0" not in thread_id:
            return [stamp(datetime.fromisoformat(updated_at)), thread_id]
    except ValueError:
        pass
    raise InputError("`before` must be the cursor of a thread, as a list of threads gives it.")


def _words(text: str) -> list[str]:
    """Without case or accents, so that both kinds of database match alike."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    return list(dict.fromkeys(re.findall(r"[^\W_]+", re.sub("[\u0300-\u036f]", "", letters))))


def _out_of_room(thread_id: str) -> str:
    return f"out of room {thread_id}"
