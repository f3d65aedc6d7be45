"""Laying out a new database, and bringing one of the first release up to date.

Each step can be cut short and run again, and nothing old is removed before its copy is stored.
"""

import hashlib
import json
import logging
import math
from typing import cast

from langgraph.store.base import Item, PutOp

from athena_r1.core.errors import StorageError
from athena_r1.core.events import RoundEvent
from athena_r1.graph.journal import Journal
from athena_r1.graph.records import Record, Records
from athena_r1.graph.storage.base import Storage
from athena_r1.graph.storage.tables import LAYOUT
from athena_r1.graph.threads import Threads
from athena_r1.nodes.state import FORMAT

_OLD_RECORDS = ("athena-threads",)
_AT_ONCE = 100
_log = logging.getLogger(__name__)


async def upgrade(storage: Storage) -> None:
    try:
        # Others wait however long it takes. The lock goes with a process that dies.
        async with storage.lock("setup", math.inf):
            is_current = await storage.tables.layout() == LAYOUT
            await storage.set_up()
            if not is_current:
                await storage.tables.create()
            # At every opening, in case the first release has been used on it again.
            if await storage.store.asearch(_OLD_RECORDS, limit=1, offset=_AT_ONCE):
                _log.warning("Converting the threads of an earlier release. It can take minutes.")
            while items := await storage.store.asearch(_OLD_RECORDS, limit=_AT_ONCE):
                for item in items:
                    await _move(storage, item)
            if not is_current:
                await storage.rewrite()
                await storage.tables.mark_current()
    except storage.errors as error:
        raise StorageError(storage.explain(error)) from error


async def _move(storage: Storage, old: Item) -> None:
    thread_id = old.key
    namespace = ("athena-journal", hashlib.sha256(thread_id.encode()).hexdigest()[:32])
    journal = await storage.store.asearch(namespace, limit=2**31 - 1)
    numbered = {int(item.key): item.value["event"] for item in journal if item.key.isdecimal()}
    events = [RoundEvent(**json.loads(numbered[number])) for number in sorted(numbered)]
    record = _with_its_questions(cast(Record, old.value), events)
    if not await storage.tables.read("SELECT 1 FROM athena_threads WHERE thread_id = ?", thread_id):
        adding = [Journal(storage, thread_id).adding(events, len(events))] if events else []
        await storage.tables.write(Records(storage).saving(record), *adding)
    if record["format"] <= FORMAT:
        await Threads(storage).put_away(thread_id)
    await storage.store.abatch([PutOp(item.namespace, item.key, None) for item in [*journal, old]])


def _with_its_questions(record: Record, events: list[RoundEvent]) -> Record:
    """The old record holds only the latest. The journal has them all."""
    questions: list[str] = []
    forked_question = None
    for event in events:
        if event.type == "question":
            questions.append(event.content or "")
        elif event.metadata.get("forked_from"):
            forked_question = len(questions) or None
    earlier = questions[:-1] if questions[-1:] == [record["question"]] else questions
    return {
        **record,
        "title": [*earlier, record["question"]][0],
        "earlier_questions": earlier,
        "forked_question": forked_question,
    }
